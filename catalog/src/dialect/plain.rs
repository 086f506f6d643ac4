//! Near relatives of JSON Schema (Gemini's, OpenAPI 3.0's, Python's type names) to JSON Schema itself.

use serde_json::{Map, Value};

/// Keywords whose value is a schema or a list of them.
pub(crate) const NESTING: [&str; 16] = [
    "items",
    "prefixItems",
    "additionalItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "unevaluatedItems",
    "contentSchema",
    "propertyNames",
    "anyOf",
    "oneOf",
    "allOf",
    "not",
    "if",
    "then",
    "else",
];
/// Keywords whose value maps names to schemas.
pub(crate) const NAMING: [&str; 5] =
    ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
/// Gemini takes these in snake case too, and writes their 64-bit numbers as strings.
const COUNTS: [(&str, &str); 6] = [
    ("minItems", "min_items"),
    ("maxItems", "max_items"),
    ("minLength", "min_length"),
    ("maxLength", "max_length"),
    ("minProperties", "min_properties"),
    ("maxProperties", "max_properties"),
];

/// JSON Schema's name for a type.
pub(crate) fn type_name(name: &str) -> Option<&'static str> {
    Some(match name.to_ascii_lowercase().as_str() {
        "object" | "dict" => "object",
        "array" | "list" | "tuple" => "array",
        "string" | "str" => "string",
        "number" | "float" | "double" => "number",
        "integer" | "int" | "long" => "integer",
        "boolean" | "bool" => "boolean",
        "null" => "null",
        _ => return None,
    })
}

/// Whether the root's type is spelled as JSON Schema does not.
pub(crate) fn has_foreign_type(schema: &Value) -> bool {
    schema["type"].as_str().is_some_and(|name| type_name(name).is_some_and(|plain| plain != name))
}

/// Rewrites a schema and all within it. Plain JSON Schema does not change.
pub(crate) fn rewrite(schema: &mut Value) {
    each_schema(schema, &mut |schema| {
        rename(schema, "any_of", "anyOf");
        rewrite_type(schema);
        rewrite_bounds(schema);
    });
}

/// Visits a schema and then those within it, but not data such as a `default` or an `enum`.
pub fn each_schema(schema: &mut Value, visit: &mut impl FnMut(&mut Map<String, Value>)) {
    match schema {
        Value::Array(list) => list.iter_mut().for_each(|schema| each_schema(schema, visit)),
        Value::Object(schema) => {
            visit(schema);
            for (keyword, value) in schema {
                if NESTING.contains(&keyword.as_str()) {
                    each_schema(value, visit);
                } else if let Value::Object(named) = value
                    && (NAMING.contains(&keyword.as_str()) || keyword == "dependencies")
                {
                    named.values_mut().for_each(|schema| each_schema(schema, visit));
                }
            }
        }
        _ => {}
    }
}

fn rewrite_type(schema: &mut Map<String, Value>) {
    let Some(name) = schema.get("type").and_then(Value::as_str) else { return };
    if name.eq_ignore_ascii_case("any") || name.eq_ignore_ascii_case("type_unspecified") {
        schema.shift_remove("type");
    } else if let Some(name) = type_name(name) {
        let nullable = schema.shift_remove("nullable") == Some(true.into()) && name != "null";
        schema["type"] = if nullable { [name, "null"].into() } else { name.into() };
        if let (true, Some(Value::Array(values))) = (nullable, schema.get_mut("enum"))
            && !values.contains(&Value::Null)
        {
            values.push(Value::Null);
        }
    }
}

fn rewrite_bounds(schema: &mut Map<String, Value>) {
    for (keyword, snake_case) in COUNTS {
        rename(schema, snake_case, keyword);
        if let Some(count) = schema.get(keyword).and_then(|count| count.as_str()?.parse::<u64>().ok()) {
            schema[keyword] = count.into();
        }
    }
    rewrite_exclusive_flags(schema);
}

/// Older drafts mark a bound as exclusive with a flag beside it. Says whether there was one.
pub(crate) fn rewrite_exclusive_flags(schema: &mut Map<String, Value>) -> bool {
    let mut has_flag = false;
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(exclusive) = schema.get(flag).and_then(Value::as_bool) {
            has_flag = true;
            schema.shift_remove(flag);
            if exclusive {
                rename(schema, bound, flag);
            }
        }
    }
    has_flag
}

fn rename(schema: &mut Map<String, Value>, from: &str, to: &str) {
    if let Some(value) = schema.shift_remove(from) {
        schema.insert(to.to_owned(), value);
    }
}
