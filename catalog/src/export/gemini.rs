//! JSON Schema as the subset of OpenAPI 3.0 that Gemini's `parameters` takes.

use serde_json::{Map, Value, json};

use super::loss::{Loss, Losses};
use super::subschemas::add_to_description;
use crate::schema;

/// Gemini has no `$ref`, and inlining can multiply a schema, so each tool has these limits.
const MAX_INLINED_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 32;

const TYPES: [&str; 6] = ["string", "number", "integer", "boolean", "array", "object"];
const FORMATS: [&str; 6] = ["date-time", "enum", "int32", "int64", "float", "double"];

/// Converts `schema`, whose references point into `root`.
pub(super) fn subset(schema: &Value, root: &Value, losses: &mut Losses) -> Value {
    Converter { root, losses, open: vec![root], inlined: 0 }.convert(schema, 0)
}

struct Converter<'a> {
    root: &'a Value,
    losses: &'a mut Losses,
    /// The targets that are being inlined.
    open: Vec<&'a Value>,
    inlined: usize,
}

impl Converter<'_> {
    fn changed(&mut self, how: &'static str) {
        self.losses.insert(Loss::Changed(how));
    }

    fn convert(&mut self, schema: &Value, depth: usize) -> Value {
        let mut out = self.keywords(schema, depth);
        self.complete(&mut out);
        out
    }

    /// An object with what can be said of `schema` in Gemini's keywords.
    fn keywords(&mut self, schema: &Value, depth: usize) -> Value {
        let Some(keywords) = schema.as_object() else {
            self.changed("a schema that is not an object became {}");
            return json!({});
        };
        if depth > MAX_DEPTH {
            self.changed("a schema that is nested too deep was cut to its type");
            return outline(schema);
        }
        let mut out = json!({});
        let mut parts = Vec::new();
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("title" | "description" | "pattern", Value::String(_))
                | ("minimum" | "maximum" | "minLength" | "maxLength", Value::Number(_))
                | ("minItems" | "maxItems" | "minProperties" | "maxProperties", Value::Number(_))
                | ("nullable", Value::Bool(_))
                | ("required", Value::Array(_))
                | ("default" | "example", _) => out[keyword] = value.clone(),
                ("format", Value::String(name)) if FORMATS.contains(&name.as_str()) => {
                    out[keyword] = value.clone()
                }
                ("type", _) => parts.push(self.types(schema)),
                ("properties", Value::Object(properties)) => {
                    let converted =
                        properties.iter().map(|(name, inner)| (name, self.convert(inner, depth + 1)));
                    out[keyword] = converted.collect();
                }
                ("items", Value::Object(_)) => out[keyword] = self.convert(value, depth + 1),
                ("items" | "prefixItems", Value::Array(positions)) => {
                    self.changed("a tuple became an array of any of its items");
                    let mut items = self.union(positions, depth + 1);
                    self.complete(&mut items);
                    parts.push(json!({"items": items}));
                }
                ("anyOf" | "oneOf", Value::Array(branches)) => {
                    if keyword == "oneOf" {
                        self.changed("oneOf became anyOf");
                    }
                    parts.insert(0, self.union(branches, depth));
                }
                ("allOf", Value::Array(all)) => {
                    self.changed("allOf was merged into one schema");
                    parts.extend(all.iter().map(|part| self.keywords(part, depth + 1)));
                }
                ("$ref", Value::String(reference)) => parts.push(self.inline(reference, depth)),
                // These need the rest in place.
                ("enum", Value::Array(_)) | ("const", _) => {}
                ("exclusiveMinimum" | "exclusiveMaximum", Value::Number(_)) => {}
                _ => _ = self.losses.insert(Loss::Keyword(keyword.clone())),
            }
        }
        let mut out = merged(out, parts);
        self.values(schema, &mut out);
        self.exclusive_bounds(schema, &mut out);
        out
    }

    fn types(&mut self, schema: &Value) -> Value {
        let known: Vec<_> =
            TYPES.into_iter().filter(|name| schema::types(schema).any(|one| one == *name)).collect();
        let mut out = match known[..] {
            [] => json!({}),
            [only] => json!({"type": only}),
            _ => {
                let mut branches: Vec<_> = known.iter().map(|name| json!({"type": name})).collect();
                branches.iter_mut().for_each(|branch| self.complete(branch));
                json!({"anyOf": branches})
            }
        };
        if schema::types(schema).any(|name| name == "null") {
            out["nullable"] = true.into();
        }
        if out["type"] != schema["type"] {
            self.changed("a type that Gemini lacks was rewritten with nullable or anyOf, or left out");
        }
        out
    }

    fn union(&mut self, branches: &[Value], depth: usize) -> Value {
        let (nulls, others): (Vec<_>, Vec<_>) = branches.iter().partition(|branch| branch["type"] == "null");
        let mut out = match others[..] {
            [] => json!({}),
            [only] => self.keywords(only, depth + 1),
            _ => {
                json!({"anyOf": Value::from_iter(others.iter().map(|branch| self.convert(branch, depth + 1)))})
            }
        };
        if !nulls.is_empty() {
            out["nullable"] = true.into();
        }
        if !nulls.is_empty() || others.len() < 2 {
            self.changed("a union lost its null branch to nullable, or had one branch and became it");
        }
        out
    }

    fn inline(&mut self, reference: &str, depth: usize) -> Value {
        let Some(target) = schema::resolve(self.root, reference) else {
            self.changed("a $ref that points outside the schema was left out");
            return json!({});
        };
        if self.open.iter().any(|open| std::ptr::eq(*open, target)) {
            self.changed("a recursive $ref was cut to its type");
            return outline(target);
        }
        if self.inlined > MAX_INLINED_BYTES {
            self.changed("a $ref past the limit on inlining was cut to its type");
            return outline(target);
        }
        self.changed("a $ref was inlined");
        self.inlined += target.to_string().len();
        self.open.push(target);
        let out = self.keywords(target, depth + 1);
        self.open.pop();
        out
    }

    /// Gemini's `enum` holds only strings.
    fn values(&mut self, schema: &Value, out: &mut Value) {
        let values = match (schema.get("const"), schema["enum"].as_array()) {
            (Some(only), _) => {
                self.changed("const became an enum of one value");
                std::slice::from_ref(only)
            }
            (None, Some(values)) => values,
            (None, None) => return,
        };
        let strings: Vec<_> = values.iter().filter(|value| value.is_string()).cloned().collect();
        let rest_is_null = values.iter().all(|value| value.is_string() || value.is_null());
        if strings.is_empty() || !rest_is_null || out.get("type").is_some_and(|name| name != "string") {
            self.changed("an enum that is not of strings moved into the description");
            add_to_description(out, &format!("One of {}.", json!(values)));
            return;
        }
        if strings.len() < values.len() {
            self.changed("null in an enum became nullable");
            out["nullable"] = true.into();
        }
        out["enum"] = strings.into();
    }

    fn exclusive_bounds(&mut self, schema: &Value, out: &mut Value) {
        for (exclusive, inclusive, step) in
            [("exclusiveMinimum", "minimum", 1), ("exclusiveMaximum", "maximum", -1)]
        {
            let Some(bound) = schema.get(exclusive).filter(|bound| bound.is_number()) else { continue };
            self.changed("an exclusive bound became an inclusive one");
            let next =
                bound.as_i64().filter(|_| out["type"] == "integer").and_then(|bound| bound.checked_add(step));
            if out.get(inclusive).is_none() {
                out[inclusive] = next.map_or_else(|| bound.clone(), Value::from);
            }
        }
    }

    /// Adds what Gemini insists on, once nothing more will be merged in.
    fn complete(&mut self, out: &mut Value) {
        let implied = [("properties", "object"), ("items", "array"), ("enum", "string")];
        if let Some((_, name)) = implied.iter().find(|(keyword, _)| out.get(keyword).is_some())
            && out.get("type").is_none()
            && out.get("anyOf").is_none()
        {
            self.changed("a schema without a type got the one that its keywords imply");
            out["type"] = (*name).into();
        }
        if out["type"] == "array" && out["items"].as_object().is_none_or(Map::is_empty) {
            self.changed("an array of anything became an array of strings");
            out["items"] = json!({"type": "string"});
        }
        let declared = schema::required(out).filter(|name| out["properties"].get(name).is_some());
        let declared: Vec<_> = declared.map(Value::from).collect();
        if declared.len() < schema::list(out, "required").len() {
            self.changed("a required name that is not a property was left out");
            out["required"] = declared.into();
        }
    }
}

/// All that is left of a schema that cannot be written out.
fn outline(schema: &Value) -> Value {
    let name = TYPES.into_iter().find(|name| schema["type"] == *name);
    name.map_or(json!({}), |name| json!({"type": name}))
}

/// Joins object schemas. Properties and required names add up; of other keywords, the first stands.
fn merged(own: Value, parts: Vec<Value>) -> Value {
    let mut out = Map::new();
    for part in std::iter::once(own).chain(parts) {
        let Value::Object(keywords) = part else { continue };
        for (keyword, value) in keywords {
            match (keyword.as_str(), out.get_mut(&keyword), value) {
                ("properties", Some(Value::Object(have)), Value::Object(more)) => {
                    more.into_iter().for_each(|(name, property)| _ = have.entry(name).or_insert(property));
                }
                ("required", Some(Value::Array(have)), Value::Array(more)) => have.extend(more),
                ("type", None, value) => _ = out.shift_insert(0, keyword, value),
                (_, None, value) => _ = out.insert(keyword, value),
                _ => {}
            }
        }
    }
    if let Some(Value::Array(required)) = out.get_mut("required") {
        let mut seen = std::collections::HashSet::new();
        required.retain(|name| seen.insert(name.to_string()));
    }
    out.into()
}
