//! A line of text, through the `printf` that both compilers have built in.

use super::value::Value;
use crate::Scalar;

pub(super) fn printf(texts: &[String], values: impl Iterator<Item = Value>) -> String {
    let (mut format, mut arguments) = (escaped(&texts[0]), String::new());
    for (value, text) in values.zip(&texts[1..]) {
        // The digits are enough to tell any two floats apart.
        let (conversion, argument) = match value.ty {
            Scalar::Bool => ("%s", format!(r#"{value} ? "true" : "false""#)),
            Scalar::F32 => ("%.9g", format!("(f64){value}")),
            Scalar::F64 => ("%.17g", value.to_string()),
            Scalar::U128 | Scalar::I128 => ("0x%llx%016llx", format!("(u64)({value} >> 64), (u64){value}")),
            ty if ty.is_signed() => ("%lld", format!("(i64){value}")),
            _ => ("%llu", format!("(u64){value}")),
        };
        format += &format!("{conversion}{}", escaped(text));
        arguments += &format!(", {argument}");
    }
    format!(r#"printf("{format}\n"{arguments});"#)
}

fn escaped(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'%' => "%%".to_owned(),
        b'"' | b'\\' | b'?' | ..b' ' | 127.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    };
    text.bytes().map(escape).collect()
}
