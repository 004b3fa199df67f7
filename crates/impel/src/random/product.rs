//! The whole product of two words.

use impel_ir::Binary;
use impel_ir::language::{Method, name};
use impel_ir::trace::{Flow, Value};

use crate::Element;

/// Written with `u64`, each such product would cost an NVIDIA GPU an addition of zero as well.
#[derive(Clone, Copy, Element)]
pub(super) struct Factor {
    pub(super) word: u32,
}

impl Factor {
    /// The low word and the high one.
    #[inline(always)]
    pub(super) fn times(self, other: u32) -> (u32, u32) {
        let whole = u64::from(self.word) * u64::from(other);
        (whole as u32, (whole >> 32) as u32)
    }
}

impl Method<{ name("times") }> for Factor {
    fn trace(arguments: &[Value]) -> Flow {
        let (a, b) = (arguments[0].field("word"), arguments[1]);
        Some(Value::tuple(&[a * b, a.binary(Binary::MulHigh, b)]))
    }
}
