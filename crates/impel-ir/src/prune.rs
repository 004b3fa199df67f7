//! Removes what cannot affect memory.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use crate::scopes::Span;
use crate::visit::{Placed, flatten};
use crate::{Access, Address, Kernel, Label, Operand, Register, Scalar, Space, Statement};

impl Kernel {
    /// Removes the statements that nothing depends on and the blocks that nothing breaks, then renumbers the
    /// registers and locals that are left.
    pub fn prune(&mut self) {
        let statements = flatten(&self.body);
        let live = live_statements(self, &statements);
        let broken = statements.iter().zip(&live).filter_map(|(placed, live)| match placed.statement {
            Statement::Break(label) if *live => Some(*label),
            _ => None,
        });
        let mut sweep = Sweep {
            broken: broken.collect(),
            live: live.into_iter(),
            registers: Renumbering::new(&self.registers),
            locals: Renumbering::new(&self.local_bytes),
        };
        self.body = sweep.list(take(&mut self.body));
        (self.registers, self.local_bytes) = (sweep.registers.kept, sweep.locals.kept);
    }
}

/// Whether a statement is needed for its own sake. A loop is, since it may never end.
fn has_effect(statement: &Statement) -> bool {
    match statement {
        Statement::Load { access, .. } => matches!(access, Access::Atomic(..)),
        Statement::Store { .. } => statement.local().is_none(),
        Statement::Assign(..) | Statement::If { .. } | Statement::Block(..) | Statement::Break(_) => false,
        Statement::Atomic { .. }
        | Statement::Fence(_)
        | Statement::Barrier
        | Statement::WarpBarrier
        | Statement::Prefetch { .. }
        | Statement::Sleep(_)
        | Statement::Print { .. }
        | Statement::Loop { .. } => true,
    }
}

/// For each statement, whether an effect depends on it.
fn live_statements(kernel: &Kernel, statements: &[Placed]) -> Vec<bool> {
    // What becomes live when a register is read, a local is loaded from, or a block is entered.
    let mut writers = vec![Vec::new(); kernel.registers.len()];
    let mut stores = vec![Vec::new(); kernel.local_bytes.len()];
    let mut breaks = HashMap::<Label, Vec<usize>>::new();
    let mut local_spans = vec![None; kernel.local_bytes.len()];
    let mut pending = Vec::new();
    for (number, Placed { statement, .. }) in statements.iter().enumerate() {
        statement.outputs().iter().for_each(|register| writers[register.0 as usize].push(number));
        match (statement, statement.local()) {
            (Statement::Break(label), _) => breaks.entry(*label).or_default().push(number),
            (Statement::Store { .. }, Some(local)) => stores[local].push(number),
            _ if has_effect(statement) => pending.push(number),
            _ => {}
        }
        if let Some(local) = statement.local() {
            Span::extend(&mut local_spans[local], number);
        }
    }

    let mut live = vec![false; statements.len()];
    while let Some(number) = pending.pop() {
        if std::mem::replace(&mut live[number], true) {
            continue;
        }
        let Placed { statement, parent, .. } = statements[number];
        pending.extend(parent);
        statement.input_registers().for_each(|register| pending.append(&mut writers[register.0 as usize]));
        if let Statement::Block(label, _) = statement {
            pending.extend(breaks.remove(label).into_iter().flatten());
        }
        if let Some(local) = statement.local() {
            pending.append(&mut stores[local]);
            // These two decide how long the local's contents last, even if they are dead loads.
            pending.extend(local_spans[local].take().into_iter().flat_map(|span| [span.first, span.last]));
        }
    }
    live
}

/// Gives new numbers to the entries of a table, in the order that they are asked for.
struct Renumbering<'a, T> {
    old: &'a [T],
    numbers: Vec<Option<u32>>,
    kept: Vec<T>,
}

impl<'a, T: Copy> Renumbering<'a, T> {
    fn new(old: &'a [T]) -> Self {
        Self { old, numbers: vec![None; old.len()], kept: Vec::new() }
    }

    fn rename(&mut self, number: &mut u32) {
        let old = *number as usize;
        *number = *self.numbers[old].get_or_insert_with(|| {
            self.kept.push(self.old[old]);
            self.kept.len() as u32 - 1
        });
    }
}

struct Sweep<'a> {
    live: std::vec::IntoIter<bool>,
    broken: HashSet<Label>,
    registers: Renumbering<'a, Scalar>,
    locals: Renumbering<'a, u32>,
}

impl Sweep<'_> {
    fn list(&mut self, statements: Vec<Statement>) -> Vec<Statement> {
        let mut kept = Vec::new();
        for mut statement in statements {
            let live = self.live.next() == Some(true);
            if live {
                self.rename(&mut statement);
            }
            statement.lists_mut().for_each(|inner| *inner = self.list(take(inner)));
            match statement {
                Statement::Block(label, body) if !self.broken.contains(&label) => kept.extend(body),
                _ if live => kept.push(statement),
                _ => {}
            }
        }
        kept
    }

    fn rename(&mut self, statement: &mut Statement) {
        for operand in statement.inputs_mut() {
            if let Operand::Register(Register(number)) = operand {
                self.registers.rename(number);
            }
        }
        statement.outputs_mut().iter_mut().for_each(|Register(number)| self.registers.rename(number));
        if let Some(Address { space: Space::Local(number), .. }) = statement.address_mut() {
            self.locals.rename(number);
        }
    }
}
