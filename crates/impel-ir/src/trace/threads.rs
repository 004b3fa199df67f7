//! What threads know of each other.

use super::builder::{compute, emit, with};
use super::control::Flow;
use super::value::{Node, Value};
use crate::{Expression, Position, Scalar, Shuffle, Statement};

/// Where the thread is.
pub fn position(position: Position) -> Value {
    let blocks = with(|builder| builder.blocks).filter(|_| position == Position::Blocks);
    blocks.unwrap_or_else(|| compute(Scalar::U32, Expression::Position(position)).into())
}

/// Traces `body` as if the launch had only `count` blocks. The later ones must not run it.
pub fn with_blocks(count: Value, body: &dyn Fn() -> Flow) -> Flow {
    let outer = with(|builder| builder.blocks.replace(count));
    let flow = body();
    with(|builder| builder.blocks = outer);
    flow
}

/// The lanes of the warp in which `condition` holds.
pub fn ballot(condition: Value) -> Value {
    compute(Scalar::U64, Expression::Ballot(condition.operand())).into()
}

/// The lanes of the warp whose `U32` agrees with this lane's in the low `bits`.
pub fn matching_lanes(value: Value, bits: u32) -> Value {
    compute(Scalar::U64, Expression::Match(value.operand(), bits)).into()
}

/// Adds a barrier, a fence or a pause, and gives `()`.
pub fn synchronize(statement: Statement) -> Value {
    with(|builder| builder.effects.visible = true);
    emit(statement);
    Value::unit()
}

impl Value {
    /// This value as another lane holds it.
    pub fn shuffle(self, shuffle: Shuffle, lane: Value) -> Self {
        // Fields cross apart, so that a constant one stays a constant.
        if let node @ Node::Record(_) = self.node() {
            let fields = node.children().into_iter().map(|field| field.shuffle(shuffle, lane));
            return node.with_children(&fields.collect::<Vec<_>>());
        }
        let cross = |word: Value, _| match word.known() {
            Some(_) => word,
            None => compute(Scalar::U32, Expression::Shuffle(shuffle, word.operand(), lane.operand())).into(),
        };
        self.words().map_words(&cross).words_as(&self.layout())
    }
}
