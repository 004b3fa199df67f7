//! Recognises the operators that have a well-known identity.

use super::builder::with;
use super::control::{Flow, is_harmless};
use super::value::{Node, Value};
use crate::{Binary, Expression, Operand};

/// The value that `op` can be given on either side to no effect, if `op` is one plain operation on each scalar of
/// values like `model`. It adds nothing to the kernel.
pub fn identity_of(model: Value, op: &dyn Fn(Value, Value) -> Flow) -> Option<Value> {
    examine(model, op, identity)
}

/// The one plain operation that `op` is on scalars like `model`, with its operands in either order. It adds nothing
/// to the kernel.
pub fn operation_of(model: Value, op: &dyn Fn(Value, Value) -> Flow) -> Option<Binary> {
    examine(model, op, operation)
}

/// What `judge` makes of two unknown operands and of `op`'s result on them, if `op` is harmless.
fn examine<T: Copy>(
    model: Value,
    op: &dyn Fn(Value, Value) -> Flow,
    judge: fn(Value, Value, Value) -> Option<T>,
) -> Option<T> {
    let (a, b, found) = (unknown(model)?, unknown(model)?, std::cell::Cell::new(None));
    let is_harmless = is_harmless(&|| {
        found.set(judge(a, b, op(a, b)?));
        None
    });
    found.get().filter(|_| is_harmless)
}

fn unknown(model: Value) -> Option<Value> {
    match model.node() {
        Node::Scalar(_) => {
            let ty = model.ty();
            Some(Operand::Register(with(|builder| builder.register(ty))).into())
        }
        node @ Node::Record(_) => {
            Some(node.with_children(&node.children().into_iter().map(unknown).collect::<Option<Vec<_>>>()?))
        }
        _ => None,
    }
}

fn identity(a: Value, b: Value, result: Value) -> Option<Value> {
    if let node @ Node::Record(_) = result.node() {
        let fields = (a.items().into_iter().zip(b.items())).zip(node.children());
        let identities = fields.map(|((a, b), result)| identity(a, b, result));
        return Some(node.with_children(&identities.collect::<Option<Vec<_>>>()?));
    }
    let (operation, zero) = (operation(a, b, result)?, result.zeroed());
    match operation {
        Binary::Add if result.ty().is_float() => Some(-zero),
        Binary::Mul => Some(zero + 1),
        _ if result.ty().is_float() => None,
        Binary::Add | Binary::Or | Binary::Xor => Some(zero),
        Binary::And => Some(!zero),
        Binary::Min => Some(zero.greatest()),
        Binary::Max => Some(zero.least()),
        _ => None,
    }
}

fn operation(a: Value, b: Value, result: Value) -> Option<Binary> {
    let Node::Scalar(Operand::Register(register)) = result.node() else { return None };
    let Expression::Binary(operation, x, y) = with(|builder| builder.definition(register))? else {
        return None;
    };
    [(x, y), (y, x)].contains(&(a.operand(), b.operand())).then_some(operation)
}
