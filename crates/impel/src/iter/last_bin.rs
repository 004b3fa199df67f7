//! Makes a bin's number of a float.

use impel_ir::language::{Method, name};
use impel_ir::trace::{Flow, Value};
use impel_ir::{Binary, Scalar};

use crate::Element;

#[derive(Clone, Copy, Element)]
pub(super) struct LastBin {
    pub(super) number: usize,
}

impl LastBin {
    /// `(place as usize).min(self.number)`, which as it is written would not vectorise on the CPU.
    #[inline(always)]
    pub(super) fn or_below(self, place: f64) -> usize {
        if self.number > i32::MAX as usize {
            return (place as usize).min(self.number);
        }
        let (place, last) = (if place > 0.0 { place } else { 0.0 }, f64::from(self.number as i32));
        // SAFETY: it is from 0 to an `i32`.
        unsafe { if place < last { place } else { last }.to_int_unchecked::<i32>() as u32 as usize }
    }
}

impl Method<{ name("or_below") }> for LastBin {
    fn trace(arguments: &[Value]) -> Flow {
        Some(arguments[1].convert(Scalar::U64).binary(Binary::Min, arguments[0].field("number")))
    }
}
