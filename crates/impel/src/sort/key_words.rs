//! A key as the words that a GPU sorts it by, when it sorts by index.

use impel_ir::trace::{Flow, Value};
use impel_ir::{Layout, Scalar};

use crate::Key;
use crate::key::KeyType;
use crate::operator::Description;
use crate::plan::Type;

/// A key type, and how it is cut into unsigned words, the least significant first.
pub(super) struct Words {
    pub(super) key: KeyType,
    /// An array of them all.
    pub(super) ty: Type,
    pub(super) of_key: Description,
}

impl Words {
    pub(super) fn of<K: Key>() -> Self {
        let layout = || {
            let (word, count) = Self::shape(K::BITS_OF_KEY);
            Layout::from(word).array(count)
        };
        let (word, count) = Self::shape(K::BITS_OF_KEY);
        Self {
            key: KeyType::of::<K>(),
            ty: Type { size: (word.size() * count) as usize, layout },
            of_key: Description::built_in(|_, arguments| {
                Self::trace(KeyType::of::<K>(), arguments[1].field(0))
            }),
        }
    }

    /// The type of each word, and their number.
    fn shape(bits: u32) -> (Scalar, u32) {
        if bits <= 32 { (Scalar::U32, 1) } else { (Scalar::U64, bits.div_ceil(64)) }
    }

    fn trace(ty: KeyType, key: Value) -> Flow {
        let (word, count) = Self::shape(ty.bits);
        let (mut words, mut low) = (vec![Value::from_bits(word, 0); count as usize], 0);
        for digit in (ty.trace)(key).digits.into_iter().rev() {
            let end = low + digit.ty().bits();
            for index in low / word.bits()..end.div_ceil(word.bits()) {
                let shift = i64::from(low) - i64::from(index * word.bits());
                let part = (digit >> (-shift).max(0)).convert(word) << shift.max(0);
                words[index as usize] = words[index as usize] | part;
            }
            low = end;
        }
        Some(Value::array(&words))
    }
}
