//! Titles that a generator made from a name: `"user_id": {"title": "User Id"}`.

use serde_json::{Map, Value};
use toolcrib_catalog::{each_schema, text};

/// What generators add to a function's name, to name the type of its arguments.
const SUFFIXES: [&str; 7] = ["arguments", "args", "input", "params", "parameters", "request", "schema"];

pub(super) fn remove(root: &mut Value, tool: &str) -> bool {
    let mut any =
        root.as_object_mut().is_some_and(|root| remove_if(root, |title| names_arguments(title, tool)));
    each_schema(root, &mut |node| {
        for keyword in ["properties", "$defs", "definitions"] {
            for (name, inner) in node.get_mut(keyword).and_then(Value::as_object_mut).into_iter().flatten() {
                let respells = |title: &str| letters(title) == letters(name);
                any |= inner.as_object_mut().is_some_and(|inner| remove_if(inner, respells));
            }
        }
    });
    any
}

fn remove_if(schema: &mut Map<String, Value>, is_generated: impl Fn(&str) -> bool) -> bool {
    schema.get("title").and_then(Value::as_str).is_some_and(is_generated)
        && schema.shift_remove("title").is_some()
}

/// `get_userArguments`, `GetUser` or `UserInput`.
fn names_arguments(title: &str, tool: &str) -> bool {
    let has_suffix = text::words(title).last().is_some_and(|word| SUFFIXES.contains(&word.as_str()));
    (has_suffix && !title.contains(' ')) || letters(title) == letters(tool)
}

/// Signs are kept, since the title `Price (%)` says more than `price`.
fn letters(name: &str) -> String {
    name.to_lowercase().replace([' ', '_', '-'], "")
}
