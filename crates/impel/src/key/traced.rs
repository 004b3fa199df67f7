//! Keys inside a kernel.

use impel_ir::Scalar;
use impel_ir::trace::{Value, branch, select};

use super::Key;

/// One scalar of a traced key. The forms that a kernel does not use are pruned from it.
#[derive(Clone, Copy)]
pub struct Digit {
    unsigned: Value,
    /// The form that is cheapest to compare.
    compared: Value,
    is_ambiguous: Value,
}

impl Digit {
    /// The digit that is `integer`.
    pub fn of_integer(integer: Value) -> Self {
        let ty = integer.ty();
        let unsigned =
            if ty.is_signed() { integer ^ integer.least() } else { integer }.convert(ty.unsigned());
        Self { unsigned, compared: integer, is_ambiguous: Value::constant(false) }
    }

    /// Negating the negatives makes the two zeros one, and leaves trailing zero bits as they are.
    pub(super) fn of_float_bits(bits: Value, is_nan: Value) -> Self {
        let signed = bits.reinterpret(bits.ty().signed());
        let sign = signed.least().reinterpret(bits.ty());
        let unsigned =
            select(is_nan, bits.greatest(), select(signed.lt(0), bits.zeroed() - bits, bits | sign));
        Self { unsigned, compared: unsigned, is_ambiguous: is_nan | bits.eq(sign) }
    }

    pub(super) fn of_float(float: Value) -> Self {
        Self {
            compared: float,
            ..Self::of_float_bits(float.reinterpret(float.ty().unsigned()), float.ne(float))
        }
    }

    pub(super) fn reversed(self) -> Self {
        Self { unsigned: !self.unsigned, compared: !self.unsigned, ..self }
    }
}

/// A key type, as kernels see it.
#[derive(Clone, Copy, Hash)]
pub(crate) struct KeyType {
    pub bits: u32,
    pub has_floats: bool,
    pub trace: fn(Value) -> TracedKey,
    pub precedes: fn(Value, Value) -> Value,
}

/// A key within a trace.
pub(crate) struct TracedKey {
    /// Unsigned scalars, the most significant first, whose widths add up to [`KeyType::bits`].
    pub digits: Vec<Value>,
    /// Holds for a NaN or `-0.0`. Among the keys for which it does not, equal digits mean equal bits.
    pub is_ambiguous: Value,
}

impl KeyType {
    pub(crate) fn of<K: Key>() -> Self {
        let trace = |key| {
            let digits = digits_of::<K>(key);
            TracedKey {
                is_ambiguous: digits
                    .iter()
                    .fold(Value::constant(false), |any, digit| any | digit.is_ambiguous),
                digits: digits.iter().map(|digit| digit.unsigned).collect(),
            }
        };
        Self { bits: K::BITS_OF_KEY, has_floats: K::HAS_FLOAT_DIGITS, trace, precedes: trace_precedes::<K> }
    }

    /// The narrowest of `u32`, `u64` and `u128` that holds a key of up to 128 bits.
    pub(crate) fn scalar(self) -> Scalar {
        Scalar::unsigned_of_size(self.bits.div_ceil(8).next_power_of_two().max(4))
    }

    /// Such a key as one number.
    pub(crate) fn joined(self, key: Value) -> Value {
        let (mut joined, mut low) = (Value::from_bits(self.scalar(), 0), 0);
        for digit in (self.trace)(key).digits.into_iter().rev() {
            joined = joined | digit.convert(self.scalar()) << low;
            low += i64::from(digit.ty().bits());
        }
        joined
    }
}

pub(super) fn digits_of<K: Key>(key: Value) -> Vec<Digit> {
    let mut digits = Vec::new();
    K::trace_digits(key, &mut digits);
    digits
}

/// The twin of [`Key::precedes`].
pub(crate) fn trace_precedes<K: Key>(a: Value, b: Value) -> Value {
    let is_less = |a: Value, b: Value| if a.ty().is_float() { !a.ge(b) & a.eq(a) } else { a.lt(b) };
    let pairs = digits_of::<K>(a).into_iter().zip(digits_of::<K>(b)).map(|(a, b)| (a.compared, b.compared));
    let in_turn = |pairs: &[(Value, Value)]| {
        pairs.iter().rfold(Value::constant(false), |rest, &(a, b)| is_less(a, b) | !is_less(b, a) & rest)
    };
    match Vec::from_iter(pairs)[..] {
        // A long chain of comparisons is worth a branch.
        [(a, b), ref rest @ ..] if K::BITS_OF_KEY > u128::BITS => {
            let is_tied = if a.ty().is_float() { !is_less(a, b) & !is_less(b, a) } else { a.eq(b) };
            branch(is_tied, &|| Some(in_turn(rest)), &|| Some(is_less(a, b))).expect("both arms have a value")
        }
        ref pairs => in_turn(pairs),
    }
}
