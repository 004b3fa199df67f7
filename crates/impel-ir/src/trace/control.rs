//! Branches, loops and calls.

use super::builder::{Checks, Effects, RegionId, Step, compute, emit, inside, new_region, unsupported, with};
use super::memory::Location;
use super::value::{Node, Value};
use crate::{Expression, Label, Operand, Statement};

/// The deepest nest of calls. Calls are inlined, so this is what stops recursion.
const MAX_DEPTH: u32 = 100;

/// A branch this short becomes a selection. The vendor's compiler would do the same, but takes longer over it.
const MAX_SELECTED_OPERATIONS: usize = 8;

/// An expression's value, or `None` if control never gets past it.
pub type Flow = Option<Value>;

/// The way out of a [`block`].
#[derive(Clone, Copy)]
pub struct Exit(Label);

impl Exit {
    /// Leaves the block, which then has this value.
    pub fn leave(self, value: Value) -> Flow {
        with(|builder| {
            let current = builder.current();
            builder.region(current).exit = Some(self.0);
            builder.arrivals[self.0.0 as usize].push((current, value));
        });
        None
    }
}

/// Traces the body of a function or closure that makes these checks.
pub fn frame(checks: Checks, body: &dyn Fn() -> Flow) -> Flow {
    let (outer, depth) = with(|builder| (builder.checks, builder.depth));
    if depth == MAX_DEPTH {
        unsupported("a device function cannot be recursive");
    }
    with(|builder| (builder.checks, builder.depth) = (checks, depth + 1));
    let flow = body();
    with(|builder| (builder.checks, builder.depth) = (outer, depth));
    flow
}

/// A labelled block.
pub fn block(body: &dyn Fn(Exit) -> Flow) -> Flow {
    let label = with(|builder| {
        builder.arrivals.push(Vec::new());
        Label(builder.arrivals.len() as u32 - 1)
    });
    let region = new_region();
    let end = inside(region, || body(Exit(label)));
    let mut arms = with(|builder| {
        builder.push(Step::Block(label, region));
        std::mem::take(&mut builder.arrivals[label.0 as usize])
    });
    arms.extend(end.map(|value| (region, value)));
    merge(&arms, true)
}

/// `if condition { then } else { otherwise }`. Only one arm is traced if the condition is known.
pub fn branch(condition: Value, then: &dyn Fn() -> Flow, otherwise: &dyn Fn() -> Flow) -> Flow {
    match condition.known() {
        Some(0) => otherwise(),
        Some(_) => then(),
        None => fork(condition, then, otherwise),
    }
}

/// A [`branch`] that traces both arms, whatever is known.
pub(super) fn fork(condition: Value, then: &dyn Fn() -> Flow, otherwise: &dyn Fn() -> Flow) -> Flow {
    let ((then, is_first_harmless), (otherwise, is_second_harmless)) = (watch(then), watch(otherwise));
    let length = |(region, _): Arm| with(|builder| builder.straight_length(region));
    if let ((Some(a), Some(b)), (Some(first), Some(second))) =
        ((then.1, otherwise.1), (length(then), length(otherwise)))
        && is_first_harmless
        && is_second_harmless
        && first + second <= MAX_SELECTED_OPERATIONS
        && is_selectable(a, b)
    {
        [then.0, otherwise.0]
            .into_iter()
            .for_each(|region| with(|builder| builder.push(Step::Inline(region))));
        return Some(select(condition, a, b));
    }
    join(condition, then, otherwise)
}

fn is_selectable(a: Value, b: Value) -> bool {
    match (a.node(), b.node()) {
        (Node::Scalar(_), Node::Scalar(_)) => true,
        (first @ Node::Record(_), second) if first.matches(&second) => {
            first.children().into_iter().zip(second.children()).all(|(a, b)| is_selectable(a, b))
        }
        _ => false,
    }
}

/// Whether `body` could run on any values with no one the wiser. It adds nothing to the kernel.
pub fn is_harmless(body: &dyn Fn() -> Flow) -> bool {
    watch(body).1
}

/// `if condition { then }`.
pub fn when(condition: Value, then: &dyn Fn() -> Flow) -> Flow {
    branch(condition, then, &|| Some(Value::unit()))
}

/// `then` where `condition` holds, else `otherwise`. If no one could tell, `then` runs everywhere instead, which
/// saves the branch.
pub fn speculate(condition: Value, then: &dyn Fn() -> Flow, otherwise: Value) -> Flow {
    if condition.known() == Some(1) {
        return then();
    }
    match watch(then) {
        ((region, Some(value)), true) => {
            with(|builder| builder.push(Step::Inline(region)));
            Some(value)
        }
        (then, _) => join(condition, then, (new_region(), Some(otherwise))),
    }
}

type Arm = (RegionId, Flow);

fn arm(body: &dyn Fn() -> Flow) -> Arm {
    let region = new_region();
    (region, inside(region, body))
}

fn join(condition: Value, then: Arm, otherwise: Arm) -> Flow {
    let condition = condition.operand();
    with(|builder| builder.push(Step::If(condition, then.0, otherwise.0)));
    let arms: Vec<_> =
        [then, otherwise].into_iter().filter_map(|(region, flow)| Some((region, flow?))).collect();
    merge(&arms, true)
}

/// Traces `body` into a region of its own, and says whether it does nothing but compute its value.
fn watch(body: &dyn Fn() -> Flow) -> (Arm, bool) {
    let clean = with(|builder| Effects {
        visible: false,
        oldest_variable_written: builder.variables.len(),
        oldest_local_written: builder.kernel.local_bytes.len(),
    });
    let outer = with(|builder| std::mem::replace(&mut builder.effects, clean));
    let arm = arm(body);
    let inner = with(|builder| {
        let inner = builder.effects;
        builder.effects = Effects {
            visible: outer.visible | inner.visible,
            oldest_variable_written: outer.oldest_variable_written.min(inner.oldest_variable_written),
            oldest_local_written: outer.oldest_local_written.min(inner.oldest_local_written),
        };
        inner
    });
    (arm, inner == clean)
}

/// Repeats `body` until it leaves a block around the loop.
pub fn repeat(body: &dyn Fn() -> Flow) -> Flow {
    with(|builder| builder.effects.visible = true);
    looped(false, body)
}

fn looped(rolled: bool, body: &dyn Fn() -> Flow) -> Flow {
    let region = new_region();
    with(|builder| builder.region(region).repeats = true);
    inside(region, body);
    with(|builder| builder.push(Step::Loop { body: region, rolled }));
    None
}

/// Repeats `body` until it gives false, in a loop that stays a loop.
pub fn repeat_while(body: &dyn Fn() -> Flow) -> Flow {
    with(|builder| builder.effects.visible = true);
    block(&|done| looped(true, &|| when(!body()?, &|| done.leave(Value::unit()))))
}

/// A loop over `0..count`, which is not empty, that stays a loop.
pub(super) fn count_up(count: u32, body: impl Fn(Value)) {
    let counter = Value::constant(0u32).variable();
    repeat_while(&|| {
        let index = counter.read();
        body(index);
        counter.write(index + 1);
        Some((index + 1).lt(i64::from(count)))
    });
}

/// `if condition { then } else { otherwise }` on scalars or structs of them, with no branch.
pub fn select(condition: Value, then: Value, otherwise: Value) -> Value {
    match condition.known() {
        Some(0) => otherwise,
        Some(_) => then,
        None if !then.is_scalar() => {
            let pairs = then.node().children().into_iter().zip(otherwise.node().children());
            then.node().with_children(&pairs.map(|(a, b)| select(condition, a, b)).collect::<Vec<_>>())
        }
        None if then.operand() == otherwise.operand() => then,
        None => {
            compute(then.ty(), Expression::Select(condition.operand(), then.operand(), otherwise.operand()))
                .into()
        }
    }
}

/// The value that is whichever arm's value control comes from. Unless `may_load`, its references may point
/// anywhere.
fn merge(arms: &[(RegionId, Value)], may_load: bool) -> Flow {
    let is_defined = |value: Value| !matches!(value.node(), Node::Undefined(_));
    let Some(&(_, model)) = arms.iter().find(|arm| is_defined(arm.1)) else { return Some(arms.first()?.1) };
    let each = |change: &dyn Fn(Value) -> Value| -> Vec<_> {
        arms.iter().map(|&(region, value)| (region, inside(region, || change(value)))).collect()
    };
    let is_in_memory = |value: Value| matches!(value.node(), Node::Memory(_));
    let is_copy =
        |value: Value| matches!(value.node(), Node::Scalar(_) | Node::Record(_)) && !value.is_place();
    let node = model.node();
    if arms.iter().all(|arm| arm.1 == model) {
        Some(model)
    } else if !arms.iter().all(|arm| is_defined(arm.1)) {
        merge(&each(&|value| if is_defined(value) { value } else { model.zeroed() }), may_load)
    } else if let Node::Scalar(operand) = node {
        if arms.iter().all(|arm| arm.1.operand() == operand) {
            return Some(model);
        }
        let ty = model.ty();
        let register = with(|builder| builder.register(ty));
        each(&|value| {
            emit(Statement::Assign(register, Expression::Copy(value.operand())));
            value
        });
        Some(Operand::Register(register).into())
    } else if arms.iter().all(|arm| arm.1.node().matches(&node)) {
        let may_load = may_load && !model.is_tagged();
        let child = |index| merge(&each(&|value| value.node().children()[index]), may_load);
        Some(node.with_children(&(0..node.children().len()).map(child).collect::<Option<Vec<_>>>()?))
    } else if may_load && arms.iter().any(|arm| is_in_memory(arm.1)) && arms.iter().any(|arm| is_copy(arm.1))
    {
        // Only a shared reference holds a copy, so other copies will do.
        merge(&each(&Value::read), may_load)
    } else if let Node::Array(array) = node {
        let copy = Location::local(array.layout);
        each(&|value| {
            copy.store(value);
            value
        });
        Some(Node::Array(copy).value())
    } else {
        unsupported(
            "a device cannot choose at run time between closures, or references into different variables",
        )
    }
}
