//! DLPack's types of items.

use dlpark::ffi::{DLDataType, DLDataTypeCode};

use crate::Element;

/// An element that DLPack has a type for. Needs the `dlpack` feature.
///
/// The integers of up to 64 bits, the floats and `bool` are, and with their features `f16`, `bf16` and `Complex`.
///
/// ```
/// assert_eq!(<f32 as impel::TensorElement>::DTYPE, dlpark::ffi::DLDataType::F32);
/// ```
///
/// # Safety
/// The type has the size and the values of `DTYPE`.
pub unsafe trait TensorElement: Element {
    /// That type.
    const DTYPE: DLDataType;
}

macro_rules! tensor_elements {
    ($code:ident: $($ty:ty),*) => {$(
        // SAFETY: the code says what kind of number it is, and the size is its own.
        unsafe impl TensorElement for $ty {
            const DTYPE: DLDataType = DLDataType::scalar(DLDataTypeCode::$code, (8 * size_of::<$ty>()) as u8);
        }
    )*};
}

tensor_elements!(BOOL: bool);
tensor_elements!(INT: i8, i16, i32, i64, isize);
tensor_elements!(UINT: u8, u16, u32, u64, usize);
tensor_elements!(FLOAT: f32, f64);
#[cfg(feature = "half")]
tensor_elements!(FLOAT: half::f16);
#[cfg(feature = "half")]
tensor_elements!(BFLOAT: half::bf16);
#[cfg(feature = "num-complex")]
tensor_elements!(COMPLEX: num_complex::Complex32, num_complex::Complex64);

/// The name that NumPy would give it, such as `float32`.
pub(super) fn name_of(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let lane = match code {
        DLDataTypeCode::BOOL if bits == 8 => "bool".into(),
        DLDataTypeCode::INT => format!("int{bits}"),
        DLDataTypeCode::UINT => format!("uint{bits}"),
        DLDataTypeCode::FLOAT => format!("float{bits}"),
        DLDataTypeCode::BFLOAT => format!("bfloat{bits}"),
        DLDataTypeCode::COMPLEX => format!("complex{bits}"),
        DLDataTypeCode(code) => format!("code {code} of {bits} bits"),
    };
    if lanes == 1 { lane } else { format!("{lane}x{lanes}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_have_their_usual_names() {
        let dtypes =
            [bool::DTYPE, u16::DTYPE, DLDataType::C128, DLDataType::new(DLDataTypeCode::FLOAT, 32, 4)];
        assert_eq!(dtypes.map(name_of), ["bool", "uint16", "complex128", "float32x4"]);
    }
}
