//! The kernel under construction on this thread.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::control::Flow;
use super::fault::Faults;
use super::value::Node;
use crate::{Binary, Expression, Kernel, Label, Operand, Program, Register, Scalar, Statement};

/// How a kernel will be launched.
#[derive(Clone, Copy, Debug, Default)]
pub struct Launch {
    /// Threads in a block.
    pub threads: u32,
    /// Lanes in a warp.
    pub warp_width: u32,
    /// Blocks that should fit one multiprocessor, or 0.
    pub resident_blocks: u32,
    /// Bytes of arguments.
    pub argument_bytes: u32,
    /// How many items of the input a block takes at a time.
    pub block_items: u32,
}

/// Which of Rust's run-time checks the code being traced makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checks {
    /// None, as in the library's own kernels.
    #[default]
    None,
    /// Indices, divisors and assertions.
    Release,
    /// Overflow too.
    Debug,
}

/// Code that rustc accepts and that no kernel can express.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RegionId(usize);

/// A statement list. It stays open to additions, since values that meet after a branch are assigned at the
/// end of each arm once all the arms are known.
#[derive(Default)]
pub(super) struct Region {
    steps: Vec<Step>,
    pub(super) exit: Option<Label>,
    pub(super) repeats: bool,
}

pub(super) enum Step {
    Simple(Statement),
    Inline(RegionId),
    If(Operand, RegionId, RegionId),
    Block(Label, RegionId),
    Loop { body: RegionId, rolled: bool },
}

/// A mutable scalar, and what it is known to hold while the region that last touched it stays open.
pub(super) struct Variable {
    pub(super) register: Register,
    pub(super) known: Option<(Operand, RegionId)>,
}

#[derive(Default)]
pub(super) struct Builder {
    launch: Launch,
    pub(super) kernel: Kernel,
    pub(super) nodes: Vec<Node>,
    pub(super) variables: Vec<Variable>,
    computed: HashMap<(Scalar, Expression), (Register, RegionId)>,
    regions: Vec<Region>,
    /// The regions around the current statement, outermost first.
    pub(super) open: Vec<RegionId>,
    /// For each label, the regions that leave by it and the values they carry.
    pub(super) arrivals: Vec<Vec<(RegionId, super::Value)>>,
    pub(super) effects: Effects,
    pub(super) faults: Faults,
    pub(super) checks: Checks,
    pub(super) depth: u32,
    /// What stands for the number of blocks, where only the first ones take part.
    pub(super) blocks: Option<super::Value>,
    hoisted: HashMap<u32, super::Value>,
}

/// What the code traced so far has done that an observer could notice.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Effects {
    /// Whether it may fault, loop, or touch memory that is not the thread's own.
    pub(super) visible: bool,
    pub(super) oldest_variable_written: usize,
    pub(super) oldest_local_written: usize,
}

thread_local! {
    static BUILDER: RefCell<Builder> = RefCell::default();
}

pub(super) fn with<R>(action: impl FnOnce(&mut Builder) -> R) -> R {
    BUILDER.with_borrow_mut(action)
}

/// Traces `body` into a kernel.
pub fn record(name: String, launch: Launch, body: impl FnOnce() -> Flow) -> Result<Program, Unsupported> {
    record_boxed(name, launch, Box::new(body))
}

fn record_boxed(
    name: String,
    launch: Launch,
    body: Box<dyn FnOnce() -> Flow + '_>,
) -> Result<Program, Unsupported> {
    let Launch { threads, warp_width, resident_blocks, argument_bytes, block_items } = launch;
    let kernel = Kernel { name, threads, warp_width, resident_blocks, argument_bytes, ..Kernel::default() };
    let outer = BUILDER.replace(Builder { kernel, launch, ..Builder::default() });
    let traced = catch_unwind(AssertUnwindSafe(|| {
        let root = new_region();
        inside(root, || {
            Faults::begin();
            body()
        });
        root
    }));
    let mut builder = BUILDER.replace(outer);
    let root = traced.map_err(|panic| *panic.downcast().unwrap_or_else(|other| resume_unwind(other)))?;
    let mut body = Vec::new();
    builder.flatten(root, &mut body);
    let mut kernel = Kernel { body, ..builder.kernel };
    kernel.prune();
    Ok(Program { kernel, block_items, faults: builder.faults.sites, operators: builder.faults.operators })
}

/// Abandons the trace.
#[cold]
#[inline(never)]
pub fn unsupported(what: impl Display) -> ! {
    let operator = with(|builder| builder.faults.location());
    let place =
        operator.map(|(file, line)| format!(", in the operator at {file}:{line}")).unwrap_or_default();
    resume_unwind(Box::new(Unsupported(format!("{what}{place}"))))
}

/// The launch that is being traced for.
pub fn launch() -> Launch {
    with(|builder| builder.launch)
}

/// The checks of the function that is being traced.
pub fn checks() -> Checks {
    with(|builder| builder.checks)
}

/// What `load` gives, which is traced once for each `key`, outside every branch and loop. It must be safe to run
/// there, and use no value from inside them. The code around the call stays harmless.
pub fn hoist(key: u32, load: &dyn Fn() -> super::Value) -> super::Value {
    if let Some(known) = with(|builder| builder.hoisted.get(&key).copied()) {
        return known;
    }
    let (inner, effects) = with(|builder| (builder.open.split_off(1), builder.effects));
    let value = load();
    with(|builder| {
        builder.open.extend(inner);
        builder.effects = effects;
        builder.hoisted.insert(key, value);
    });
    value
}

pub(super) fn new_region() -> RegionId {
    with(|builder| {
        builder.regions.push(Region::default());
        RegionId(builder.regions.len() - 1)
    })
}

/// Runs `body`, adding its statements to `region`.
pub(super) fn inside<R>(region: RegionId, body: impl FnOnce() -> R) -> R {
    with(|builder| builder.open.push(region));
    let result = body();
    with(|builder| builder.open.pop());
    result
}

pub(super) fn emit(statement: Statement) {
    with(|builder| builder.push(Step::Simple(statement)));
}

/// A register that holds `expression`: a new one, unless the same has been computed on the way here.
pub(super) fn compute(ty: Scalar, expression: Expression) -> Operand {
    let can_repeat = !matches!(
        expression,
        Expression::Copy(_) | Expression::Shuffle(..) | Expression::Ballot(_) | Expression::Match(..)
    );
    // What follows from a thread's number is cheap, and would take registers for the whole of a long loop.
    let is_at_hand = |builder: &Builder, region| match expression {
        Expression::Position(_) => builder.follows(region),
        _ => builder.open.contains(&region),
    };
    Operand::Register(with(|builder| match builder.computed.get(&(ty, expression)) {
        Some(&(register, region)) if can_repeat && is_at_hand(builder, region) => register,
        _ => {
            let register = builder.register(ty);
            builder.push(Step::Simple(Statement::Assign(register, expression)));
            builder.computed.insert((ty, expression), (register, builder.current()));
            register
        }
    }))
}

impl Builder {
    pub(super) fn register(&mut self, ty: Scalar) -> Register {
        self.kernel.registers.push(ty);
        Register(self.kernel.registers.len() as u32 - 1)
    }

    /// What `register` was computed from, if [`compute`] made it.
    pub(super) fn definition(&self, register: Register) -> Option<Expression> {
        self.computed.iter().find(|(_, made)| made.0 == register).map(|(&(_, expression), _)| expression)
    }

    pub(super) fn region(&mut self, id: RegionId) -> &mut Region {
        &mut self.regions[id.0]
    }

    pub(super) fn current(&self) -> RegionId {
        *self.open.last().expect("values exist only while a kernel is traced")
    }

    pub(super) fn push(&mut self, step: Step) {
        let current = self.current();
        self.region(current).steps.push(step);
    }

    /// Whether every path to the current statement has come straight from `region`, with no turn of a loop.
    pub(super) fn follows(&self, region: RegionId) -> bool {
        let mut outwards = self.open.iter().rev();
        outwards.find(|&&open| open == region || self.regions[open.0].repeats) == Some(&region)
    }

    /// How many operations the region has, if it is a plain row of those that are cheap and cannot go wrong.
    pub(super) fn straight_length(&self, region: RegionId) -> Option<usize> {
        let Region { steps, exit: None, .. } = &self.regions[region.0] else { return None };
        let length = |step: &Step| match step {
            Step::Inline(inner) | Step::Block(_, inner) => self.straight_length(*inner),
            Step::Simple(Statement::Assign(_, expression)) => match expression {
                Expression::Shuffle(..) | Expression::Ballot(_) | Expression::Match(..) => None,
                Expression::Binary(Binary::Div | Binary::Rem, ..) => None,
                Expression::Binary(Binary::Shl | Binary::Shr, _, Operand::Register(_)) => None,
                _ => Some(expression.cost() as usize),
            },
            _ => None,
        };
        steps.iter().map(length).sum()
    }

    fn flatten(&mut self, region: RegionId, list: &mut Vec<Statement>) {
        let Region { steps, exit, .. } = std::mem::take(self.region(region));
        for step in steps {
            let mut nested = |region| {
                let mut list = Vec::new();
                self.flatten(region, &mut list);
                list
            };
            match step {
                Step::Simple(statement) => list.push(statement),
                Step::Inline(region) => list.append(&mut nested(region)),
                Step::If(condition, then, otherwise) => {
                    list.push(Statement::If { condition, then: nested(then), otherwise: nested(otherwise) });
                }
                Step::Block(label, body) => list.push(Statement::Block(label, nested(body))),
                Step::Loop { body, rolled } => list.push(Statement::Loop { body: nested(body), rolled }),
            }
        }
        list.extend(exit.map(Statement::Break));
    }
}
