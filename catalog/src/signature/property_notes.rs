//! What a property says of itself outside its description.

use serde_json::Value;

use super::syntax::literal;
use crate::{schema, text};

/// `"a": means A; "b": means B`, if the branches of a union are single values and any is explained.
pub(super) fn meanings(branches: &[Value]) -> Option<String> {
    let meaning = |branch: &Value| {
        let listed = schema::list(branch, "enum");
        let value = branch.get("const").or(listed.first().filter(|_| listed.len() == 1))?;
        Some(format!("{}: {}", literal(value), branch["description"].as_str()?.trim_end_matches('.')))
    };
    let meanings: Vec<_> = branches.iter().filter_map(meaning).collect();
    (!meanings.is_empty()).then(|| meanings.join("; "))
}

/// The title, unless it only respells the name, as those of generators do.
pub(super) fn title<'a>(name: &str, property: &'a Value) -> Option<&'a str> {
    let title = property["title"].as_str()?;
    let name = text::words(name).concat();
    text::words(title).iter().any(|word| !name.contains(word)).then_some(title)
}

/// The first example, unless the type or the default already shows one.
pub(super) fn example(property: &Value) -> Option<&Value> {
    let is_shown = ["enum", "const", "default"].iter().any(|keyword| !property[keyword].is_null());
    schema::list(property, "examples").first().filter(|example| !is_shown && !example.is_boolean())
}
