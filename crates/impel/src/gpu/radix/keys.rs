//! A key as one unsigned number.

use std::rc::Rc;

use impel_ir::trace::{Flow, Value};
use impel_ir::{Layout, Scalar, Unary, language};
use impel_macros::intrinsic;

use super::carriers::unload;
use super::sorter::DIGIT_BITS;
use crate::gpu::bits::Bits;
use crate::gpu::intrinsics::*;
use crate::gpu::pipeline::Pipeline;
use crate::gpu::table::record_bytes;
use crate::key::KeyType;
use crate::plan::{Operator, Plan};

const MAX_BITS: u32 = 128;

/// The bits of a key that one launch sorts by.
#[derive(Clone, Copy, Hash)]
pub(super) struct Piece {
    key: KeyType,
    op: Option<Operator>,
    low: u32,
    is_stable: bool,
}

/// The digits of the longest piece of a key of so many bits.
pub(super) fn digits(bits: u32) -> u32 {
    bits.min(MAX_BITS).div_ceil(DIGIT_BITS)
}

#[derive(Clone, Copy)]
pub(super) struct Keys {
    pub(super) of: fn(Item) -> Bits,
    pub(super) digits: u32,
    pub(super) has_floats: bool,
    /// Whether different records always need their order kept.
    pub(super) is_stable: bool,
    /// Whether they may, if `is_ambiguous` holds for any. Otherwise equal keys are equal records.
    pub(super) may_be_ambiguous: bool,
    pub(super) is_ambiguous: fn(Item) -> bool,
    /// Whether a record is one scalar, whose low bits differ from its key's by a constant.
    pub(super) is_plain: bool,
}

impl Piece {
    /// The pieces of a key, from the least significant. Each later one must keep the order that it finds.
    pub(super) fn all(key: KeyType, op: Option<Operator>, is_stable: bool) -> impl Iterator<Item = Self> {
        let piece = move |low| Self { key, op, low, is_stable: is_stable || low > 0 };
        (0..key.bits).step_by(MAX_BITS as usize).map(piece)
    }

    /// The piece's [`Keys`].
    pub(super) fn traced(self, plan: &Plan<'_>, pipeline: &Pipeline) -> Flow {
        let op = self.op.map(|op| pipeline.operator(op));
        let key_of = move |record: Value| match op {
            Some(op) => Some((self.key.trace)(op.call(&[record])?.field("value"))),
            None => Some((self.key.trace)(record)),
        };
        let is_whole = self.op.is_none() && self.key.bits <= MAX_BITS;
        let is_one_scalar = is_whole
            && plan.outputs.len() == 1
            && key_of(Value::zero(&(plan.outputs[0].column.ty.layout)()))?.digits.len() == 1;
        let layouts: Rc<[_]> = plan.outputs.iter().map(|output| output.column.ty.layout).collect();
        let key_of = move |carried: &[Value]| key_of(unload(carried[0], &layouts));
        let key_again = key_of.clone();
        Some(Value::record(&[
            ("of", Value::closure(move |record| Some(self.join(&key_of(record)?.digits)))),
            ("digits", Value::constant(digits(self.key.bits - self.low))),
            ("has_floats", Value::constant(self.key.has_floats)),
            ("is_stable", Value::constant(self.is_stable && !is_whole)),
            ("may_be_ambiguous", Value::constant(is_whole && self.key.has_floats)),
            ("is_ambiguous", Value::closure(move |record| Some(key_again(record)?.is_ambiguous))),
            ("is_plain", Value::constant(is_one_scalar && record_bytes(plan) as u32 * 8 == self.key.bits)),
        ]))
    }

    /// The piece's bits among `digits`.
    fn join(self, digits: &[Value]) -> Value {
        let bits = (self.key.bits - self.low).min(MAX_BITS);
        let ty = Scalar::unsigned_of_size(bits.div_ceil(8).next_power_of_two().max(4));
        let (mut joined, mut position) = (Value::from_bits(ty, 0), -i64::from(self.low));
        for &digit in digits.iter().rev() {
            let width = i64::from(digit.ty().bits());
            if position + width > 0 && position < i64::from(bits) {
                joined = joined | (digit >> (-position).max(0)).convert(ty) << position.max(0);
            }
            position += width;
        }
        joined
    }
}

/// The bits of a plain record.
#[intrinsic]
pub(super) fn plain_bits(record: Item) -> u128 {
    let unsigned = Layout::from(Scalar::unsigned_of_size(record.layout().size()));
    record.words().words_as(&unsigned).convert(Scalar::U128)
}

/// The plain record for `column` with these bits.
#[intrinsic]
pub(super) fn plain_record(column: Pointer<Item>, bits: u128) -> Item {
    bits.words().words_as(&column.field(0).pointee())
}

/// Gives 1 if `a` comes before `b`, by key and then by tie-breaker, and else 0. As one wide number, that is a single
/// chain of instructions.
#[intrinsic]
pub(super) fn count_before(a: (Bits, u32), b: (Bits, u32)) -> u32 {
    let join = |pair: Value, wide| pair.field(0).convert(wide) << 32 | pair.field(1).convert(wide);
    match a.field(0).ty() {
        Scalar::U128 => language::operate(language::Operator::Lt, a, b).convert(Scalar::U32),
        // The vendors' compilers compare 128 bits in halves, but subtract them whole.
        Scalar::U64 => {
            let borrow = ((join(a, Scalar::U128) - join(b, Scalar::U128)) >> 96).convert(Scalar::U32);
            borrow.unary(Unary::Pin).unary(Unary::Neg)
        }
        _ => join(a, Scalar::U64).lt(join(b, Scalar::U64)).convert(Scalar::U32),
    }
}
