//! A guess at how much machine code a kernel makes.

use crate::{Binary, Expression, Kernel, Operand, Space, Statement, Unary};

const MATH_FUNCTION: u32 = 100;
const DIVISION: u32 = 25;

impl Kernel {
    /// Roughly the number of instructions, which is what compiling takes time for.
    pub fn cost(&self) -> u32 {
        cost_of(&self.body)
    }
}

fn cost_of(list: &[Statement]) -> u32 {
    let own = |statement: &Statement| match statement {
        Statement::Assign(_, expression) => expression.cost(),
        // These end up in registers.
        Statement::Load { from: at, .. } | Statement::Store { to: at, .. }
            if matches!((at.space, at.offset), (Space::Local(_), Operand::Constant(_))) =>
        {
            0
        }
        _ => 1,
    };
    list.iter()
        .map(|statement| own(statement) + statement.lists().map(|list| cost_of(list)).sum::<u32>())
        .sum()
}

impl Expression {
    pub(crate) fn cost(&self) -> u32 {
        match *self {
            Self::Copy(_) | Self::Reinterpret(_) => 0,
            Self::Unary(Unary::Sqrt, _) => DIVISION,
            Self::Unary(operation, _) if operation as u8 >= Unary::Cbrt as u8 => MATH_FUNCTION,
            Self::Binary(Binary::Powf | Binary::Atan2 | Binary::Hypot, ..) => MATH_FUNCTION,
            Self::Binary(Binary::Div | Binary::Rem, _, Operand::Constant(divisor))
                if !divisor.ty().is_float() =>
            {
                2
            }
            Self::Binary(Binary::Div | Binary::Rem, ..) => DIVISION,
            Self::Match(_, bits) => 3 * bits,
            _ => 1,
        }
    }
}
