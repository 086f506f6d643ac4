//! Taking a parameter out of a schema.

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::dialect::plain;
use crate::{schema, text};

/// Copies of definitions can multiply. References past this many are left out.
const MAX_COPIES: usize = 256;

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
    Forgetting { name, original: &original, open: vec!["#".to_owned()], copies: 0 }.forget(root);
    keep_references(root, name, hidden);
    // A schema with such a reference would check nothing.
    let is_broken =
        |to: &String| schema::resolve(root, to).is_none() && schema::resolve(&original, to).is_some();
    match references(root).into_iter().find(is_broken) {
        Some(to) => Err(format!(
            "{} points into a condition on {}; `set` it first",
            text::quoted(&to),
            text::quoted(name)
        )),
        None => Ok(()),
    }
}

fn references(part: &Value) -> Vec<String> {
    let mut all = Vec::new();
    plain::each_schema(&mut part.clone(), &mut |node| {
        all.extend(node.get("$ref").and_then(Value::as_str).map(str::to_owned))
    });
    all
}

/// Some generators put the parameters in a definition that the root only refers to.
fn inline_root_reference(root: &mut Value) {
    let target = schema::follow(root, root).clone();
    let required = Value::from_iter(schema::required(root).chain(schema::required(&target)).unique());
    let Some(keywords) = root.as_object_mut().filter(|it| !it.contains_key("properties")) else { return };
    if let (Some(_), Value::Object(target)) = (keywords.shift_remove("$ref"), target) {
        keywords.extend(target);
        keywords.insert("required".into(), required);
    }
}

/// Takes a name out of all that a schema says of the object as a whole. The result accepts no less: a condition on
/// the hidden value is left to the server.
struct Forgetting<'a> {
    name: &'a str,
    original: &'a Value,
    /// The references that are being copied, since they may loop.
    open: Vec<String>,
    copies: usize,
}

impl Forgetting<'_> {
    /// Says whether a part was left out.
    fn forget(&mut self, node: &mut Value) -> bool {
        if let Value::Array(items) = node {
            items.retain(|item| item != self.name);
            return items.iter_mut().fold(false, |any, item| self.forget(item) | any);
        }
        let Some(keywords) = node.as_object_mut() else { return false };
        let [not, condition, one_of, reference] = ["not", "if", "oneOf", "$ref"].map(|keyword| {
            let is_affected =
                keywords.get(keyword).is_some_and(|part| self.mentions(&json!({keyword: part})));
            is_affected.then(|| keywords.shift_remove(keyword)).flatten()
        });
        let mut is_partial = not.is_some() || condition.is_some();
        for (keyword, value) in keywords.iter_mut() {
            match (keyword.as_str(), value) {
                ("required" | "allOf" | "anyOf" | "then" | "else", inner) => is_partial |= self.forget(inner),
                ("properties", Value::Object(named)) => drop(named.shift_remove(self.name)),
                ("dependentRequired" | "dependentSchemas" | "dependencies", Value::Object(named)) => {
                    is_partial |= named.shift_remove(self.name).is_some();
                    named.values_mut().for_each(|inner| is_partial |= self.forget(inner));
                }
                _ => {}
            }
        }
        // The hidden value may be all that told the branches apart.
        let mut members = Vec::from_iter(one_of.map(|branches| json!({"anyOf": branches})));
        members.iter_mut().for_each(|union| is_partial |= self.forget(union));
        if let Some(Value::String(reference)) = reference {
            let (copy, is_copy_partial) = self.copy(reference);
            members.push(copy);
            is_partial |= is_copy_partial;
        }
        if !members.is_empty()
            && let Value::Array(all) = keywords.entry("allOf").or_insert(json!([]))
        {
            all.extend(members);
        }
        // It would refuse the parameters that only such a part declared.
        if is_partial {
            keywords.shift_remove("unevaluatedProperties");
        }
        is_partial
    }

    /// Other parameters may share a definition, so it is copied and not changed.
    fn copy(&mut self, reference: String) -> (Value, bool) {
        self.copies += 1;
        let may_copy = self.copies <= MAX_COPIES && !self.open.contains(&reference);
        let target = schema::resolve(self.original, &reference).filter(|_| may_copy);
        let Some(mut copy) = target.cloned() else { return (json!({}), true) };
        self.open.push(reference);
        let is_partial = self.forget(&mut copy);
        self.open.pop();
        (copy, is_partial)
    }

    /// Whether the name is anywhere in `part`, or in what that refers to.
    fn mentions(&self, part: &Value) -> bool {
        let (quoted, mut pending, mut seen) = (json!(self.name).to_string(), vec![part], HashSet::new());
        while let Some(part) = pending.pop() {
            if part.to_string().contains(&quoted) {
                return true;
            }
            let further = references(part).into_iter().filter(|to| seen.insert(to.clone()));
            pending.extend(further.filter_map(|to| schema::resolve(self.original, &to)));
        }
        false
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
