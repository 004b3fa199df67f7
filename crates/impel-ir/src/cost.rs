//! A guess at how much machine code a kernel makes.

use crate::{Binary, Expression, Kernel, Operand, Statement, Unary};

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
        Statement::Assign(_, Expression::Copy(_) | Expression::Reinterpret(_)) | Statement::Block(..) => 0,
        Statement::Assign(_, Expression::Unary(operation, _)) => match operation {
            Unary::Sqrt => DIVISION,
            _ if *operation as u8 >= Unary::Cbrt as u8 => MATH_FUNCTION,
            _ => 1,
        },
        Statement::Assign(_, Expression::Binary(operation, _, right)) => match (operation, right) {
            (Binary::Powf | Binary::Atan2 | Binary::Hypot, _) => MATH_FUNCTION,
            (Binary::Div | Binary::Rem, Operand::Constant(divisor)) if !divisor.ty().is_float() => 2,
            (Binary::Div | Binary::Rem, _) => DIVISION,
            _ => 1,
        },
        _ => 1,
    };
    list.iter()
        .map(|statement| own(statement) + statement.lists().map(|list| cost_of(list)).sum::<u32>())
        .sum()
}
