//! Taking a parameter out of a schema.

use serde_json::{Value, json};

use crate::dialect::plain;
use crate::{schema, text};

/// Removes a top-level parameter, so that arguments without it are valid.
pub(super) fn hide(root: &mut Value, name: &str) -> Result<(), String> {
    let Some(hidden) = root.get_mut("properties").and_then(|all| all.as_object_mut()?.shift_remove(name))
    else {
        let nearest = text::by_likeness(name, schema::properties(root).map(|(name, _)| name));
        let nearest = text::escaped(&text::some_of(&nearest, 5));
        return Err(format!("it has no parameter {} to hide, only {nearest}", text::quoted(name)));
    };
    stop_requiring(root, name);
    keep_references(root, name, hidden);
    Ok(())
}

fn stop_requiring(schema: &mut Value, name: &str) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("required", Value::Array(names)) => names.retain(|required| required != name),
            ("properties", Value::Object(properties)) => drop(properties.shift_remove(name)),
            ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
                branches.iter_mut().for_each(|branch| stop_requiring(branch, name));
            }
            _ => {}
        }
    }
}

/// Some generators write a repeated type as a `$ref` to the first parameter that has it.
fn keep_references(root: &mut Value, name: &str, hidden: Value) {
    let mut key = name.to_owned();
    while root["$defs"].get(&key).is_some() {
        key.push('_');
    }
    let (old, new) = (schema::pointer_to("#/properties", name), schema::pointer_to("#/$defs", &key));
    let redirect = |schema: &mut Value| {
        let mut any = false;
        plain::each_schema(schema, &mut |node| {
            let rest = node.get("$ref").and_then(|to| to.as_str()?.strip_prefix(&old));
            if let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                node["$ref"] = format!("{new}{rest}").into();
                any = true;
            }
        });
        any
    };
    if redirect(root) {
        if !root["$defs"].is_object() {
            root["$defs"] = json!({});
        }
        root["$defs"][&key] = hidden;
        redirect(root);
    }
}
