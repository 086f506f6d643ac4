//! Taking a parameter out of a schema.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::dialect::plain;
use crate::{schema, text};

/// References may loop. Those past this many are left out.
const MAX_REFERENCES: usize = 24;

/// Removes a top-level parameter that will always be `value`, so that arguments without it are valid.
pub(super) fn hide(root: &mut Value, name: &str, value: &Value) -> Result<(), String> {
    inline_root_reference(root);
    let Some(hidden) = root["properties"].get(name).cloned() else {
        let nearest = text::by_likeness(name, schema::properties(root).map(|(name, _)| name));
        let nearest = text::escaped(&text::some_of(&nearest, 5));
        return Err(format!("it has no parameter {} to hide; it has {nearest}", text::quoted(name)));
    };
    if !schema::lists_value(schema::follow(root, &hidden), value) {
        return Err(format!(
            "the value of {} is not of that parameter's type, or not in its enum",
            text::quoted(name)
        ));
    }
    let original = root.clone();
    Forgetting { name, original: &original, references_left: MAX_REFERENCES }.forget(root);
    keep_references(root, name, hidden);
    Ok(())
}

/// Some generators put the parameters in a definition that the root only refers to.
fn inline_root_reference(root: &mut Value) {
    let target = schema::follow(root, root).clone();
    let required = Vec::from_iter(schema::required(root).chain(schema::required(&target)).map(Value::from));
    let Some(keywords) = root.as_object_mut().filter(|it| !it.contains_key("properties")) else { return };
    if let (Some(_), Value::Object(target)) = (keywords.shift_remove("$ref"), target) {
        keywords.extend(target);
        let mut seen = HashSet::new();
        keywords.insert(
            "required".into(),
            required.into_iter().filter(|name| seen.insert(name.clone())).collect(),
        );
    }
}

/// Takes a name out of all that a schema says of the object as a whole. The result accepts no less: a condition on
/// the hidden value is left to the server.
struct Forgetting<'a> {
    name: &'a str,
    original: &'a Value,
    references_left: usize,
}

impl Forgetting<'_> {
    fn forget(&mut self, node: &mut Value) {
        if let Value::Array(items) = node {
            items.retain(|item| item != self.name);
            return items.iter_mut().for_each(|item| self.forget(item));
        }
        let Some(keywords) = node.as_object_mut() else { return };
        for condition in ["not", "if"] {
            if keywords.get(condition).is_some_and(|it| self.may_mention(it)) {
                keywords.shift_remove(condition);
            }
        }
        let mut members = Vec::new();
        // The hidden value may be all that told the branches apart.
        if keywords.get("oneOf").is_some_and(|it| self.may_mention(it)) {
            members.extend(keywords.shift_remove("oneOf").map(|branches| json!({"anyOf": branches})));
        }
        // Other parameters may share a definition, so it is copied and not changed.
        if let Some(Value::String(reference)) = keywords.shift_remove("$ref") {
            self.references_left = self.references_left.saturating_sub(1);
            members.extend(
                schema::resolve(self.original, &reference).filter(|_| self.references_left > 0).cloned(),
            );
        }
        if !members.is_empty()
            && let Value::Array(all) = keywords.entry("allOf").or_insert(json!([]))
        {
            all.extend(members);
        }
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("required" | "allOf" | "anyOf" | "then" | "else", inner) => self.forget(inner),
                ("properties", Value::Object(named)) => drop(named.shift_remove(self.name)),
                ("dependentRequired" | "dependentSchemas" | "dependencies", Value::Object(named)) => {
                    named.shift_remove(self.name);
                    named.values_mut().for_each(|inner| self.forget(inner));
                }
                _ => {}
            }
        }
    }

    fn may_mention(&self, part: &Value) -> bool {
        let text = part.to_string();
        text.contains(&json!(self.name).to_string()) || text.contains("\"$ref\"")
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
