//! How a message names an argument and shows its value.

use jsonschema::ValidationError;
use serde_json::Value;
use toolcrib_catalog::text;

/// The keys and positions that lead to the value that `error` is about.
pub(super) fn error_path(error: &ValidationError) -> Vec<String> {
    let steps = error.instance_path().as_str().split('/').skip(1);
    steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
}

/// A field as messages name it: `filter.rules[0].op`.
pub(super) fn field(path: &[String]) -> String {
    let mut name = String::new();
    for step in path {
        name += &match step.parse::<usize>() {
            Ok(index) => format!("[{index}]"),
            Err(_) if name.is_empty() => step.clone(),
            Err(_) => format!(".{step}"),
        };
    }
    format!("`{}`", if name.is_empty() { "arguments".into() } else { text::escaped(&text::clip(&name, 120)) })
}

/// A value as messages show it.
pub(super) fn shown(value: &Value) -> String {
    text::escaped(&text::clip(&value.to_string(), 60))
}
