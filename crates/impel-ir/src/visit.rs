//! The parts of a statement, for passes that treat all statements alike.

use crate::{Address, Expression, Operand, Register, Space, Statement, Update};

/// Defines the accessors once for shared references and once for mutable ones.
macro_rules! accessors {
    ($inputs:ident, $outputs:ident, $address:ident, $lists:ident, $slice:ident $(, $mut:tt)?) => {
        impl Statement {
            /// The operands that this statement reads, apart from those in its lists.
            pub(crate) fn $inputs(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Operand> {
                let mut stored: &$($mut)? [Operand] = &$($mut)? [];
                let operands = match self {
                    Self::Assign(_, expression) => match expression {
                        Expression::Position(_) => [None, None, None],
                        Expression::Copy(a)
                        | Expression::Unary(_, a)
                        | Expression::Convert(a)
                        | Expression::Reinterpret(a)
                        | Expression::Ballot(a)
                        | Expression::Match(a, _) => [Some(a), None, None],
                        Expression::Binary(_, a, b) | Expression::Shuffle(_, a, b) => [Some(a), Some(b), None],
                        Expression::MulAdd(a, b, c) | Expression::Select(a, b, c) => [Some(a), Some(b), Some(c)],
                    },
                    Self::Load { from: Address { offset, .. }, .. } => [Some(offset), None, None],
                    Self::Store { values, to: Address { offset, .. }, .. } => {
                        stored = values;
                        [Some(offset), None, None]
                    }
                    Self::Print { values, .. } => {
                        stored = values;
                        [None, None, None]
                    }
                    Self::Atomic { update, at: Address { offset, .. }, value, .. } => match update {
                        Update::SwapIf(expected) => [Some(offset), Some(value), Some(expected)],
                        _ => [Some(offset), Some(value), None],
                    },
                    Self::If { condition: only, .. } | Self::Prefetch { address: only, .. } => [Some(only), None, None],
                    Self::Fence(_)
                    | Self::Barrier
                    | Self::WarpBarrier
                    | Self::Sleep(_)
                    | Self::Block(..)
                    | Self::Loop { .. }
                    | Self::Break(_) => [None, None, None],
                };
                operands.into_iter().flatten().chain(stored)
            }

            /// The registers that this statement assigns, apart from those in its lists.
            pub(crate) fn $outputs(&$($mut)? self) -> &$($mut)? [Register] {
                match self {
                    Self::Assign(register, _) | Self::Atomic { old: register, .. } => std::slice::$slice(register),
                    Self::Load { into, .. } => into,
                    _ => &$($mut)? [],
                }
            }

            /// The memory that this statement accesses.
            pub(crate) fn $address(&$($mut)? self) -> Option<&$($mut)? Address> {
                match self {
                    Self::Load { from: at, .. } | Self::Store { to: at, .. } | Self::Atomic { at, .. } => Some(at),
                    _ => None,
                }
            }

            /// The lists directly inside this statement.
            pub(crate) fn $lists(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Vec<Statement>> {
                let lists = match self {
                    Self::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
                    Self::Block(_, body) | Self::Loop { body, .. } => [Some(body), None],
                    _ => [None, None],
                };
                lists.into_iter().flatten()
            }
        }
    };
}

accessors!(inputs, outputs, address, lists, from_ref);
accessors!(inputs_mut, outputs_mut, address_mut, lists_mut, from_mut, mut);

impl Statement {
    /// The registers among [`inputs`](Self::inputs).
    pub(crate) fn input_registers(&self) -> impl Iterator<Item = Register> {
        self.inputs().filter_map(|operand| match operand {
            Operand::Register(register) => Some(*register),
            Operand::Constant(_) => None,
        })
    }

    /// The number of the local that this statement accesses.
    pub(crate) fn local(&self) -> Option<usize> {
        match self.address()?.space {
            Space::Local(local) => Some(local as usize),
            _ => None,
        }
    }
}

/// A statement, and where it is.
///
/// A statement's *number* is its position in the kernel's text, where it comes before those inside it.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub(crate) statement: &'a Statement,
    /// The number of the statement directly around this one.
    pub(crate) parent: Option<usize>,
    /// The number of the first statement of the list that this one is in, which identifies the list.
    pub(crate) list: usize,
}

/// Every statement in `body`, by number.
pub(crate) fn flatten(body: &[Statement]) -> Vec<Placed<'_>> {
    fn add<'a>(statements: &'a [Statement], parent: Option<usize>, all: &mut Vec<Placed<'a>>) {
        let list = all.len();
        for statement in statements {
            let number = all.len();
            all.push(Placed { statement, parent, list });
            statement.lists().for_each(|inner| add(inner, Some(number), all));
        }
    }
    let mut all = Vec::new();
    add(body, None, &mut all);
    all
}
