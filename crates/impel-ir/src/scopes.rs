//! How long each register and local has to exist.

use std::collections::HashMap;
use std::iter;
use std::ops::Range;

use crate::visit::{Placed, flatten};
use crate::{Kernel, Register, Statement};

/// The numbers of the first and last statements that mention a variable.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) first: usize,
    pub(crate) last: usize,
}

impl Span {
    /// Notes a mention that comes after all those in `span`.
    pub(crate) fn extend(span: &mut Option<Self>, number: usize) {
        span.get_or_insert(Self { first: number, last: number }).last = number;
    }

    /// The innermost list that holds both ends, and so everything between them.
    fn list(self, statements: &[Placed]) -> usize {
        let mut inner = statements[self.last];
        while inner.list > self.first {
            inner = statements[inner.parent.expect("the outermost list starts at 0")];
        }
        inner.list
    }

    /// Widens each end to the loops that repeat it within the span's list. `ends` has each statement's last number.
    fn with_loops(self, statements: &[Placed], ends: &[usize]) -> Self {
        let list = self.list(statements);
        let outermost_loop = |number: usize| {
            let around = iter::successors(statements[number].parent, |&inner| statements[inner].parent);
            let is_loop = |&outer: &usize| matches!(statements[outer].statement, Statement::Loop { .. });
            around.take_while(|&outer| outer >= list).filter(is_loop).last()
        };
        Self {
            first: outermost_loop(self.first).unwrap_or(self.first),
            last: outermost_loop(self.last).map_or(self.last, |outer| ends[outer]),
        }
    }
}

pub(crate) struct Scopes {
    temporaries: Vec<Option<Span>>,
    locals_by_list: HashMap<usize, Vec<usize>>,
    /// Each local and the span outside which its contents are not needed, in the order that they start.
    lifetimes: Vec<(usize, Span)>,
}

/// Locals laid out in one array, where those that are never needed together overlap.
pub(crate) struct Frame {
    pub(crate) offsets: Vec<Option<u32>>,
    pub(crate) bytes: u32,
}

impl Scopes {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let statements = flatten(&kernel.body);
        let mut registers = vec![None; kernel.registers.len()];
        let mut locals = vec![None; kernel.local_bytes.len()];
        for (number, Placed { statement, .. }) in statements.iter().enumerate() {
            for register in statement.input_registers().chain(statement.outputs().iter().copied()) {
                Span::extend(&mut registers[register.0 as usize], number);
            }
            if let Some(local) = statement.local() {
                Span::extend(&mut locals[local], number);
            }
        }

        for (register, span) in (0..).map(Register).zip(&mut registers) {
            *span = span.filter(|span| {
                let first = statements[span.first];
                first.statement.input_registers().all(|read| read != register)
                    && span.list(&statements) == first.list
            });
        }
        let mut ends = Vec::from_iter(0..statements.len());
        for (number, placed) in statements.iter().enumerate().rev() {
            if let Some(parent) = placed.parent {
                ends[parent] = ends[parent].max(ends[number]);
            }
        }
        let (mut locals_by_list, mut lifetimes) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (local, span) in locals.into_iter().enumerate() {
            if let Some(span) = span {
                locals_by_list.entry(span.list(&statements)).or_default().push(local);
                lifetimes.push((local, span.with_loops(&statements, &ends)));
            }
        }
        lifetimes.sort_by_key(|(_, span)| span.first);
        Self { temporaries: registers, locals_by_list, lifetimes }
    }

    /// The span of a *temporary*: a register whose first mention assigns it, in a list that holds all the
    /// others. No value of it is needed outside that span. Any other register lasts for the whole kernel.
    pub(crate) fn temporary(&self, register: Register) -> Option<Span> {
        self.temporaries[register.0 as usize]
    }

    /// The locals that last as long as the list which starts with the statement numbered `list`.
    pub(crate) fn locals(&self, list: usize) -> &[usize] {
        self.locals_by_list.get(&list).map_or(&[], Vec::as_slice)
    }

    /// The frame of the locals that `include` picks.
    pub(crate) fn frame(&self, kernel: &Kernel, include: impl Fn(usize) -> bool) -> Frame {
        let mut frame = Frame { offsets: vec![None; kernel.local_bytes.len()], bytes: 0 };
        // The bytes in use, in order, each with the last statement that needs them.
        let mut taken: Vec<(Range<u32>, usize)> = Vec::new();
        for &(local, span) in self.lifetimes.iter().filter(|&&(local, _)| include(local)) {
            taken.retain(|&(_, last)| last >= span.first);
            let bytes = kernel.local_bytes[local].next_multiple_of(16);
            let (mut start, mut place) = (0, 0);
            while let Some((other, _)) = taken.get(place).filter(|(other, _)| other.start < start + bytes) {
                (start, place) = (other.end, place + 1);
            }
            taken.insert(place, (start..start + bytes, span.last));
            frame.offsets[local] = Some(start);
            frame.bytes = frame.bytes.max(start + bytes);
        }
        frame
    }
}
