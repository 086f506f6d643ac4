//! JSON numbers keep their digits, but most libraries read them as floats.

use serde_json::{Number, Value};

/// Whether a 64-bit integer or a float holds all its digits.
pub fn is_exact(number: &Number) -> bool {
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let float = || number.as_f64().map(|float| format!("{float:e}"));
    number.is_i64()
        || number.is_u64()
        || float().is_some_and(|float| digits(&float) == digits(number.as_str()))
}

/// Whether any number in `value` passes `test`.
pub fn any(value: &Value, test: fn(&Number) -> bool) -> bool {
    match value {
        Value::Number(number) => test(number),
        Value::Array(items) => items.iter().any(|item| any(item, test)),
        Value::Object(fields) => fields.values().any(|field| any(field, test)),
        _ => false,
    }
}

/// Whether it is no 64-bit integer.
pub(crate) fn is_float(number: &Number) -> bool {
    !number.is_i64() && !number.is_u64()
}

/// Gives equal floats one spelling, so that `1.50` and `15e-1` are the same text. No digit is lost.
pub fn respell(value: &mut Value) {
    match value {
        Value::Number(number) if is_float(number) && is_exact(number) => {
            *value = number.as_f64().into();
        }
        Value::Array(items) => items.iter_mut().for_each(respell),
        Value::Object(fields) => fields.values_mut().for_each(respell),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_spelling_changes() {
        let kept = "340282366920938463463374607431768211455,0.1234567890123456789,1e+999,1e-999,7";
        let mut value = format!("[1.50,1e3,{kept}]").parse().unwrap();
        respell(&mut value);
        assert_eq!(value.to_string(), format!("[1.5,1000.0,{kept}]"));
    }
}
