//! A chain as data, with no types left in it: what to check before it runs, and what a GPU builds it from.
//!
//! The nodes decide the kernel's code. Everything that can change without a new kernel is in the arguments.

use std::ops::Range;

use impel_ir::Layout;
use smallvec::SmallVec;

use crate::device::{Access, Use};
use crate::memory::Lease;
use crate::operator::{Description, Mode, Twin};
use crate::{Element, Result};

/// Wide accesses need their memory aligned to this.
const WIDE_ALIGNMENT: u64 = 16;

/// An element type.
#[derive(Clone, Copy, Hash)]
pub struct Type {
    pub(crate) size: usize,
    pub(crate) layout: fn() -> Layout,
}

impl Type {
    pub(crate) const fn of<T: Element>() -> Self {
        Self { size: size_of::<T>(), layout: T::layout }
    }

    /// At least the size of a pair of this and a `u64`, however the two are aligned.
    pub(crate) fn size_with_count(self) -> usize {
        (self.size + size_of::<u64>()).next_multiple_of(1 << self.size.max(1).trailing_zeros().max(4))
    }

    /// A type that only the CPU meets, and so only by its size.
    pub(crate) const fn opaque<T>() -> Self {
        Self { size: size_of::<T>(), layout: <()>::layout }
    }
}

/// A value among the arguments.
#[derive(Clone, Copy, Hash)]
pub struct Argument {
    pub(crate) ty: Type,
    pub(crate) offset: u32,
}

/// An operator, and where its captures are among the arguments.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Operator {
    pub(crate) twin: Twin,
    pub(crate) captures: u32,
}

/// A slice that is read or written in step with the chain.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Column {
    pub(crate) ty: Type,
    /// Where it starts, or ends if it is reversed.
    pub(crate) address: Argument,
    pub(crate) is_reversed: bool,
    pub(crate) is_aligned: bool,
}

/// A step of a chain. They come in postfix order.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Node {
    Read(Column),
    /// Yields `&mut` to each item.
    Update(Column),
    Count {
        first: Argument,
        is_reversed: bool,
    },
    Repeat(Argument),
    Zip,
    /// Takes the latest items as indices. Up to the matching `Leave`, sources are read at those that are below `len`.
    Enter {
        len: Argument,
        may_be_scattered: bool,
    },
    Leave,
    /// Of two inputs, takes each item from the one that has it.
    Either,
    Map(Operator),
    Filter(Operator),
    /// It is exclusive if it has an initial value.
    Scan {
        operator: Operator,
        ty: Type,
        initial: Option<Argument>,
    },
    /// Takes the latest items as positions, and gives the number of each one's segment in these `Marks`.
    SegmentNumbers(Argument),
    /// Puts `((), is_head)` before each item. Their positions among the `Marks` count up or down from `first`.
    SegmentHeads {
        first: Argument,
        marks: Argument,
        is_even: bool,
        is_reversed: bool,
    },
    /// Makes a tuple of the items of the last so many chains.
    Tuple(u32),
    /// Pairs each item with what the operator makes of it.
    Label(Operator),
    /// Holds each item against the one before it.
    Adjacent {
        operator: Operator,
        ty: Type,
        comparison: Comparison,
        /// The first node of its input, if a GPU may run those again for an item.
        rerun_from: Option<u32>,
    },
    /// A `Scan` of the values of `((key, is_head), value)` that starts afresh at each head.
    RunScan {
        operator: Operator,
        ty: Type,
        initial: Option<Argument>,
    },
    /// Turns the same items into a `ty` for each run: its first key and its total. It has one more position than
    /// its input, at which the last run ends.
    RunTotals {
        operator: Operator,
        ty: Type,
    },
}

/// What comes of an item and the one before it.
#[derive(Clone, Copy, Hash)]
pub enum Comparison {
    /// The operator's result. The first item stays as it is.
    Difference,
    /// The item, and whether the operator denies that they belong together.
    Head,
}

impl Node {
    /// The type of the items that this stage hands on from each tile or chunk to the next, if it does.
    #[inline]
    pub(crate) fn handed_on(&self) -> Option<Type> {
        match *self {
            Self::Scan { ty, .. }
            | Self::Adjacent { ty, rerun_from: None, .. }
            | Self::RunScan { ty, .. }
            | Self::RunTotals { ty, .. } => Some(ty),
            _ => None,
        }
    }

    pub(crate) fn is_keyed(&self) -> bool {
        matches!(self, Self::RunScan { .. } | Self::RunTotals { .. })
    }

    /// Whether the stage's item at a position depends on nothing but its input's there.
    fn is_pointwise(&self) -> bool {
        self.handed_on().is_none() && !matches!(self, Self::Filter(_) | Self::Adjacent { .. })
    }
}

/// How many more positions these stages have than their input.
#[inline]
pub(crate) fn extra_positions(nodes: &[Node]) -> u32 {
    nodes.iter().filter(|node| matches!(node, Node::RunTotals { .. })).count() as u32
}

/// A column that takes a part of each final item.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Output {
    pub(crate) column: Column,
    pub(crate) part: Part,
}

/// A path through nested tuples, as hexadecimal digits that are one more than the field numbers.
#[derive(Clone, Copy, Default, Hash)]
pub struct Part(u128);

impl Part {
    #[inline]
    pub(crate) fn field(self, index: u32) -> Self {
        Self(self.0 * 16 + u128::from(index) + 1)
    }

    pub(crate) fn fields(self) -> impl Iterator<Item = u32> {
        (0..32).rev().filter_map(move |digit| ((self.0 >> (4 * digit)) as u32 % 16).checked_sub(1))
    }
}

/// Which of a stage's positions are wanted, and in which direction.
#[derive(Clone)]
pub struct Window {
    pub(crate) positions: Range<usize>,
    pub(crate) is_reversed: bool,
}

impl Window {
    #[inline]
    pub(crate) fn whole(len: usize) -> Self {
        Self { positions: 0..len, is_reversed: false }
    }
}

/// Values, as a kernel will read them.
#[derive(Default)]
pub struct Arguments(pub(crate) SmallVec<[u8; 128]>);

impl Arguments {
    /// Where a value with this alignment goes if the arguments so far end at `end`.
    #[inline]
    pub(crate) fn place(end: u32, align: u32) -> u32 {
        end.next_multiple_of(align.min(16))
    }

    pub(crate) fn push<T: Element>(&mut self, value: &T) -> Argument {
        self.push_or_zero(Some(value))
    }

    #[inline]
    pub(crate) fn push_or_zero<T: Element>(&mut self, value: Option<&T>) -> Argument {
        let offset = Self::place(self.0.len() as u32, align_of::<T>() as u32);
        (self.0.len()..offset as usize).for_each(|_| self.0.push(0));
        self.0.reserve(size_of::<T>());
        // SAFETY: there is room for the zeros. `resize` would write them one by one.
        unsafe {
            self.0.as_mut_ptr().add(offset as usize).write_bytes(0, size_of::<T>());
            self.0.set_len(offset as usize + size_of::<T>());
        }
        if let Some(value) = value {
            write_scalars(value, &mut self.0[offset as usize..]);
        }
        Argument { ty: Type::of::<T>(), offset }
    }

    /// The value of an argument that is an address or a length.
    pub(crate) fn word(&self, argument: Argument) -> u64 {
        u64::from_le_bytes(*self.0[argument.offset as usize..].first_chunk().expect("the argument is a word"))
    }
}

/// Copies all of `value` but its padding, which is not bytes.
pub(crate) fn write_scalars<T: Element>(value: &T, bytes: &mut [u8]) {
    T::scalars(0, &mut |offset, size| {
        // SAFETY: `Element` promises a scalar there, and a scalar's bytes are all initialised.
        let scalar =
            unsafe { std::slice::from_raw_parts((&raw const *value).cast::<u8>().add(offset), size) };
        bytes[offset..offset + size].copy_from_slice(scalar);
    });
}

/// One pass over a chain.
#[derive(Default)]
pub struct Plan<'a> {
    pub(crate) len: usize,
    /// Present if a GPU holds the number of positions, as a [`Limit`](crate::gpu::Limit). `len` is then the most.
    pub(crate) limit: Option<Argument>,
    pub(crate) nodes: SmallVec<[Node; 6]>,
    pub(crate) outputs: SmallVec<[Output; 2]>,
    pub(crate) arguments: Arguments,
    /// Whether the first outputs are the columns that the items come from, unchanged.
    pub(crate) compacts_in_place: bool,
    /// Whether no kernel will be made of it.
    pub(crate) is_for_host: bool,
    uses: SmallVec<[Use<'a>; 4]>,
    leases: Vec<Lease>,
}

impl<'a> Plan<'a> {
    #[inline]
    pub(crate) fn touch(&mut self, usage: Use<'a>) {
        self.uses.push(usage);
    }

    /// Like [`touch`](Self::touch), for memory that the plan keeps alive.
    pub(crate) fn hold(&mut self, lease: Lease) {
        self.leases.push(lease);
    }

    /// The `window` of a slice at `address`.
    #[inline]
    pub(crate) fn column(&mut self, ty: Type, address: u64, window: &Window) -> Column {
        let Window { ref positions, is_reversed } = *window;
        let edge = address + (if is_reversed { positions.end } else { positions.start } * ty.size) as u64;
        let is_aligned = edge.is_multiple_of(WIDE_ALIGNMENT);
        Column { ty, address: self.arguments.push(&edge), is_reversed, is_aligned }
    }

    #[inline]
    pub(crate) fn operator(
        &mut self,
        Description { twin, captured, mut leases, .. }: Description,
    ) -> Operator {
        if !leases.is_empty() {
            self.leases.append(&mut leases);
        }
        let bytes = &mut self.arguments.0;
        if captured.0.is_empty() {
            return Operator { twin, captures: bytes.len() as u32 };
        }
        let captures = bytes.len().next_multiple_of(16);
        bytes.resize(captures, 0);
        bytes.extend_from_slice(&captured.0);
        Operator { twin, captures: captures as u32 }
    }

    /// The same for the operator in `op`, which `describe` describes. The CPU needs only the slices that it captures,
    /// and to reach those it would hold a pointer.
    #[inline(always)]
    pub(crate) fn operator_of<M: Mode>(
        &mut self,
        op: &impl Sized,
        describe: impl FnOnce() -> Result<Description>,
    ) -> Result<Operator> {
        if M::IS_HOST || self.is_for_host && (size_of_val(op) == 0 || align_of_val(op) < align_of::<&()>()) {
            return Ok(Operator { twin: Twin::of_host_closure(), captures: 0 });
        }
        Ok(self.operator(describe()?))
    }

    /// Lends `work` what [`uses`](Self::uses) gives, which seldom needs a copy.
    #[inline(always)]
    pub(crate) fn with_uses<R>(&self, work: impl FnOnce(&[Use<'_>]) -> R) -> R {
        let all;
        work(if self.leases.is_empty() {
            &self.uses
        } else {
            all = self.uses();
            &all
        })
    }

    /// Every slice that the pass touches.
    pub(crate) fn uses(&self) -> SmallVec<[Use<'_>; 8]> {
        self.each_use().collect()
    }

    #[inline]
    pub(crate) fn each_use(&self) -> impl Iterator<Item = Use<'_>> {
        self.uses.iter().copied().chain(self.leases.iter().map(Lease::usage))
    }

    /// Whether an operator reaches memory by its own indices.
    pub(crate) fn has_captured_slices(&self) -> bool {
        !self.leases.is_empty()
    }

    /// Whether running the pass twice would show.
    #[inline]
    pub(crate) fn has_effects(&self) -> bool {
        self.each_use().any(|usage| usage.access == Access::Update)
    }

    /// Whether a source is read at indices.
    pub(crate) fn has_look_up(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node, Node::Leave))
    }

    /// Whether the chain from node `first` on can be run again at any one position, with no one the wiser.
    pub(crate) fn can_rerun_from(&self, first: usize) -> bool {
        self.nodes[first..].iter().all(Node::is_pointwise) && !self.has_effects()
    }

    /// The same for the whole chain, which may also have filters, but no limit.
    pub(crate) fn can_reread(&self) -> bool {
        self.nodes.iter().all(|node| node.is_pointwise() || matches!(node, Node::Filter(_)))
            && self.limit.is_none()
            && !self.has_effects()
    }

    /// Declares that the outputs so far may be written only in part, so that they keep any poison.
    #[inline]
    pub(crate) fn write_in_part(&mut self) {
        self.uses.iter_mut().for_each(|usage| usage.is_whole = false);
    }

    /// The most items that the chain can yield.
    #[inline]
    pub(crate) fn most_items(&self) -> usize {
        self.len.saturating_sub(extra_positions(&self.nodes) as usize)
    }

    /// The item type of each stage that waits for earlier tiles or chunks, as a scan does.
    #[inline]
    pub(crate) fn scans(&self) -> impl Iterator<Item = Type> {
        self.nodes.iter().filter_map(Node::handed_on)
    }

    /// Whether an output starts where an input does.
    pub(crate) fn writes_over_input(&self) -> bool {
        let start = |column: Column| self.arguments.word(column.address);
        self.inputs().any(|input| self.outputs.iter().any(|output| start(output.column) == start(input)))
    }

    /// The columns that are read.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = Column> {
        let column = |node: &Node| if let Node::Read(c) | Node::Update(c) = node { Some(*c) } else { None };
        self.nodes.iter().filter_map(column)
    }
}
