//! A shape as a TypeScript type.

use toolcrib_catalog::text;

use super::shape::{FieldShape, MAX_DEPTH, ObjectShape, ResultShape, Scalar};

impl ResultShape {
    /// With as many levels of objects as fit in `max_chars`.
    pub fn written(&self, max_chars: usize) -> String {
        let mut candidates = (1..=MAX_DEPTH).rev().map(|depth| self.write(depth));
        let fitting = candidates.find(|written| written.chars().count() <= max_chars);
        fitting.unwrap_or_else(|| text::clip(&self.write(1), max_chars))
    }

    fn write(&self, depth: usize) -> String {
        let choices = self.choices(depth);
        if choices.is_empty() { "unknown".to_owned() } else { choices.join(" | ") }
    }

    fn choices(&self, depth: usize) -> Vec<String> {
        let object = self.object.as_ref().map(|object| write_object(object, depth));
        let array = self.items.as_ref().map(|items| match &items.choices(depth)[..] {
            [] => "unknown[]".to_owned(),
            [only] => format!("{only}[]"),
            several => format!("({})[]", several.join(" | ")),
        });
        object
            .into_iter()
            .chain(array)
            .chain(self.scalars.iter().map(|scalar| name(*scalar).to_owned()))
            .collect()
    }
}

fn write_object(ObjectShape { fields, others }: &ObjectShape, depth: usize) -> String {
    let Some(below) = depth.checked_sub(1) else { return "object".to_owned() };
    let field = |FieldShape { name, is_optional, shape }: &FieldShape| {
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let name = if is_plain { name.clone() } else { text::quoted(name) };
        format!("{name}{}: {}", if *is_optional { "?" } else { "" }, shape.write(below))
    };
    let others = others.iter().map(|shape| format!("[key: string]: {}", shape.write(below)));
    format!("{{{}}}", fields.iter().map(field).chain(others).collect::<Vec<_>>().join(", "))
}

fn name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::String => "string",
        Scalar::Number => "number",
        Scalar::BigInt => "bigint",
        Scalar::Boolean => "boolean",
        Scalar::Null => "null",
    }
}
