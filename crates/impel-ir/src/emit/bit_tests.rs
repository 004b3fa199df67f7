//! Tests of several bits of one word, which must be hidden from `ptxas`.
//!
//! It turns them into one instruction that fills fixed predicates, and can then read one of those after the next
//! such instruction has overwritten it. Versions 12.8 to 13.3 and 13.5 do, and 13.0 even at `-O1`.

use std::collections::{HashMap, HashSet};

use crate::visit::flatten;
use crate::{Binary, Expression, Kernel, Operand, Register, Scalar, Statement};

/// For each register that holds such a bit and is compared, the operand that it is masked from, and the bit's index.
pub(super) fn of(kernel: &Kernel) -> HashMap<Register, (Operand, u32)> {
    let (mut shifted, mut masked, mut compared) = (HashMap::new(), HashMap::new(), HashSet::new());
    for placed in flatten(&kernel.body) {
        let &Statement::Assign(register, Expression::Binary(op, a, b)) = placed.statement else { continue };
        let ((word @ Operand::Register(_), Operand::Constant(constant))
        | (Operand::Constant(constant), word @ Operand::Register(_))) = (a, b)
        else {
            continue;
        };
        match op {
            Binary::Shr if word == a => _ = shifted.insert(Operand::Register(register), word),
            Binary::And if constant.bits().is_power_of_two() && kernel.type_of(word) != Scalar::Bool => {
                masked.insert(register, (word, constant.bits().ilog2()));
            }
            Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le => _ = compared.insert(word),
            _ => {}
        }
    }
    masked.retain(|&register, _| compared.contains(&Operand::Register(register)));

    let origin = |word: Operand| shifted.get(&word).copied().unwrap_or(word);
    let mut tests = HashMap::<Operand, HashSet<(Operand, u32)>>::new();
    for &test in masked.values() {
        tests.entry(origin(test.0)).or_default().insert(test);
    }
    masked.retain(|_, &mut (word, _)| tests[&origin(word)].len() > 1);
    masked
}
