//! The steps of a chain.

use std::ops::Deref;

use smallvec::SmallVec;

use super::{Argument, Type};
use crate::operator::Twin;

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
    #[inline]
    pub(super) fn is_pointwise(&self) -> bool {
        self.handed_on().is_none() && !matches!(self, Self::Filter(_) | Self::Adjacent { .. })
    }
}

/// How many more positions these stages have than their input.
#[inline]
pub(crate) fn extra_positions(nodes: &[Node]) -> u32 {
    nodes.iter().filter(|node| matches!(node, Node::RunTotals { .. })).count() as u32
}

/// A chain's steps. For the CPU, which has them as code, the list stays empty, and only the totals are kept.
pub(crate) struct Nodes {
    list: SmallVec<[Node; 6]>,
    pub(super) are_unlisted: bool,
    /// The size of all that the stages hand on for an item, if any does.
    pub(crate) handed_on_bytes: Option<usize>,
    /// Whether what they hand on may be rounded, so that the CPU's cuts would show.
    pub(crate) may_round: bool,
    pub(super) extra_positions: usize,
    /// Whether they do more than read one column, or repeat one value.
    pub(crate) has_stages: bool,
    /// Whether an item depends on more than the sources' at its position.
    pub(super) has_context: bool,
}

impl Nodes {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            list: SmallVec::new(),
            are_unlisted: false,
            handed_on_bytes: None,
            may_round: false,
            extra_positions: 0,
            has_stages: false,
            has_context: false,
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, node: Node) {
        if let Some(ty) = node.handed_on() {
            self.handed_on_bytes = Some(self.handed_on_bytes.unwrap_or(0) + ty.size);
        }
        self.may_round |= matches!(node, Node::Scan { .. });
        self.extra_positions += usize::from(matches!(node, Node::RunTotals { .. }));
        self.has_stages |= !matches!(node, Node::Read(_) | Node::Repeat(_));
        self.has_context |= !node.is_pointwise();
        if !self.are_unlisted {
            self.list.push(node);
        }
    }

    #[inline(always)]
    pub(crate) fn extend(&mut self, nodes: impl IntoIterator<Item = Node>) {
        for node in nodes {
            self.push(node);
        }
    }
}

impl Deref for Nodes {
    type Target = [Node];

    #[inline]
    fn deref(&self) -> &[Node] {
        &self.list
    }
}
