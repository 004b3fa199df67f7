//! A chain as data, with no types left in it: what to check before it runs, and what a GPU builds it from.
//!
//! The nodes decide the kernel's code. Everything that can change without a new kernel is in the arguments.
//! A plan for the CPU skips both, as to write them down would take longer than a short pass.

mod arguments;
mod nodes;

use std::ops::Range;

pub(crate) use arguments::write_scalars;
pub use arguments::{Argument, Arguments, Type};
pub use nodes::Comparison;
use nodes::Nodes;
pub(crate) use nodes::{Column, Node, Operator, extra_positions};
use smallvec::SmallVec;

use crate::device::{Access, Use};
use crate::memory::Lease;
use crate::operator::{Data, Description, Mode, Twin};
use crate::{Device, OnDevice, Result};

/// Wide accesses need their memory aligned to this.
const WIDE_ALIGNMENT: u64 = 16;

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

/// One pass over a chain.
pub struct Plan<'a> {
    pub(crate) len: usize,
    /// Present if a GPU holds the number of positions, as a [`Limit`](crate::gpu::Limit). `len` is then the most.
    pub(crate) limit: Option<Argument>,
    pub(crate) nodes: Nodes,
    pub(crate) outputs: SmallVec<[Output; 2]>,
    pub(crate) arguments: Arguments,
    /// Whether the first outputs are the columns that the items come from, unchanged.
    pub(crate) compacts_in_place: bool,
    /// Where each column starts, in the order that they were described.
    starts: SmallVec<[u64; 4]>,
    uses: SmallVec<[Use<'a>; 4]>,
    leases: Vec<Lease>,
}

impl Default for Plan<'_> {
    /// A derived one would build the lists aside, and copy all their unused room.
    #[inline(always)]
    fn default() -> Self {
        Self {
            len: 0,
            limit: None,
            nodes: Nodes::new(),
            outputs: SmallVec::new(),
            arguments: Arguments(SmallVec::new()),
            compacts_in_place: false,
            starts: SmallVec::new(),
            uses: SmallVec::new(),
            leases: Vec::new(),
        }
    }
}

impl<'a> Plan<'a> {
    /// Says where an empty plan will run.
    #[inline(always)]
    pub(crate) fn aim_at<M: Mode>(&mut self, device: &Device) {
        self.nodes.are_unlisted = M::IS_HOST || device.is_host();
    }

    /// Whether no kernel will be made of it.
    #[inline(always)]
    pub(crate) fn is_for_host(&self) -> bool {
        self.nodes.are_unlisted
    }

    /// Fails unless `device` can reach all that the plan touches.
    #[inline(always)]
    pub(crate) fn check_device<M: Mode>(&self, device: &Device) -> Result<()> {
        if M::IS_HOST {
            return Ok(());
        }
        // One loop over both lists would not be inlined.
        for usage in &self.uses {
            device.check_same(usage.device)?;
        }
        self.leases.iter().try_for_each(|lease| device.check_same(lease.usage().device))
    }

    /// Passes a value to the kernel, if there will be one.
    #[inline(always)]
    pub(crate) fn argument<M, T: Data<M>>(&mut self, value: &T) -> Argument {
        let offset = if self.is_for_host() { 0 } else { value.push(&mut self.arguments).offset };
        Argument { ty: T::TYPE, offset }
    }

    #[inline(always)]
    pub(crate) fn touch(&mut self, usage: Use<'a>) {
        self.uses.push(usage);
    }

    /// Like [`touch`](Self::touch), for memory that the plan keeps alive.
    pub(crate) fn hold(&mut self, lease: Lease) {
        self.leases.push(lease);
    }

    /// The `window` of a slice at `address`.
    #[inline(always)]
    pub(crate) fn column(&mut self, ty: Type, address: u64, window: &Window) -> Column {
        let Window { ref positions, is_reversed } = *window;
        let edge = address + (if is_reversed { positions.end } else { positions.start } * ty.size) as u64;
        let is_aligned = edge.is_multiple_of(WIDE_ALIGNMENT);
        self.starts.push(edge);
        Column { ty, address: self.argument::<OnDevice, _>(&edge), is_reversed, is_aligned }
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
        if captured.0.is_empty() || self.nodes.are_unlisted {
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
        if M::IS_HOST || self.is_for_host() && (size_of_val(op) == 0 || align_of_val(op) < align_of::<&()>())
        {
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
        let is_pointwise = match first {
            0 => !self.nodes.has_context,
            _ => self.nodes[first..].iter().all(Node::is_pointwise),
        };
        is_pointwise && !self.has_effects()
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
        self.len.saturating_sub(self.nodes.extra_positions)
    }

    /// The item type of each stage that waits for earlier tiles or chunks, as a scan does.
    #[inline]
    pub(crate) fn scans(&self) -> impl Iterator<Item = Type> {
        self.nodes.iter().filter_map(Node::handed_on)
    }

    /// Whether the last column, which is the output, starts where another does.
    pub(crate) fn writes_over_input(&self) -> bool {
        self.starts.split_last().is_some_and(|(output, inputs)| inputs.contains(output))
    }

    /// The columns that are read.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = Column> {
        let column = |node: &Node| if let Node::Read(c) | Node::Update(c) = node { Some(*c) } else { None };
        self.nodes.iter().filter_map(column)
    }
}
