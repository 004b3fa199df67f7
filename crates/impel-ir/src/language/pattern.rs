//! The steps of matching a pattern.

use super::method::by_value;
use super::sequence::contains;
use super::variant::{has_value, inside};
use super::{Operator, operate};
use crate::Member;
use crate::trace::{HAS_VALUE, Value, branch, unsupported};

/// The part of `place` that a field's or an item's pattern meets.
#[inline(never)]
pub fn part(place: Value, member: impl Into<Member>) -> Value {
    place.matched(match member.into() {
        Member::Index(index) => place.find_field(index).unwrap_or_else(|| place.at(Value::constant(index))),
        name => place.field(name),
    })
}

/// The part of a tuple or an array that is `distance` before its end.
pub fn last_part(place: Value, distance: i64) -> Value {
    let index = place.len() - distance;
    index.known().map_or_else(|| place.matched(place.at(index)), |index| part(place, index as u32))
}

/// Holds, unless a struct's pattern has met an `Option` or a `Result` by another name.
pub fn is_struct(place: Value) -> Value {
    if place.target().is_tagged() {
        unsupported("a pattern must call `Some`, `Ok` and `Err` by these names");
    }
    Value::constant(true)
}

/// Whether a slice has `len` items, or with `or_more`, at least that many.
pub fn has_len(place: Value, len: i64, or_more: bool) -> Value {
    if or_more { place.len().ge(len) } else { place.len().eq(len) }
}

/// A literal with these bits, of the type of what it is matched against.
pub fn pattern_literal(place: Value, bits: u128) -> Value {
    Value::from_bits(by_value(place).ty(), bits)
}

/// Whether `place` holds `constant`.
pub fn is_equal(place: Value, constant: Value) -> Value {
    match constant.find_field(HAS_VALUE).map(Value::known) {
        None => operate(Operator::Eq, place, constant),
        Some(Some(0)) => !has_value(place),
        Some(_) => {
            let contents = || Some(is_equal(inside(place), inside(constant)));
            branch(has_value(place), &contents, &|| Some(Value::constant(false)))
                .unwrap_or_else(Value::undefined)
        }
    }
}

/// Whether `place` holds something in `range`.
pub fn is_within(place: Value, range: Value) -> Value {
    let less = |a, b, or_equal| Some(operate(if or_equal { Operator::Le } else { Operator::Lt }, a, b));
    contains(range, place, less).unwrap_or_else(Value::undefined)
}
