//! How long each register and local has to exist.

use std::collections::HashMap;

use crate::visit::{Placed, flatten};
use crate::{Kernel, Register};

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
}

pub(crate) struct Scopes {
    temporaries: Vec<Option<Span>>,
    locals_by_list: HashMap<usize, Vec<usize>>,
    /// Each list, from outer to inner, and the list around it.
    nesting: Vec<(usize, Option<usize>)>,
}

/// Locals laid out in one array, where those that never exist together overlap.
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
        let mut locals_by_list = HashMap::<_, Vec<_>>::new();
        for (local, span) in locals.into_iter().enumerate() {
            if let Some(span) = span {
                locals_by_list.entry(span.list(&statements)).or_default().push(local);
            }
        }
        let firsts = statements.iter().enumerate().filter(|(number, placed)| placed.list == *number);
        let nesting =
            firsts.map(|(list, first)| (list, first.parent.map(|outer| statements[outer].list))).collect();
        Self { temporaries: registers, locals_by_list, nesting }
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
        let mut ends = HashMap::new();
        for &(list, outer) in &self.nesting {
            let mut end = outer.map_or(0, |outer| ends[&outer]);
            for &local in self.locals(list).iter().filter(|&&local| include(local)) {
                frame.offsets[local] = Some(end);
                end += kernel.local_bytes[local].next_multiple_of(16);
            }
            ends.insert(list, end);
            frame.bytes = frame.bytes.max(end);
        }
        frame
    }
}
