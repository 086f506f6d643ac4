//! A handler's input as OpenAPI describes it.

use schemars::Schema;
use serde_json::{Value, json};
use toolcrib_catalog::schema;

pub(super) fn json_content(schema: impl Into<Value>) -> Value {
    json!({"application/json": {"schema": schema.into()}})
}

/// The fields of an object as parameters in `place`.
pub(super) fn of_object(place: &str, object: &Schema) -> Vec<Value> {
    let required: Vec<_> = schema::required(object.as_value()).collect();
    let parameter = |(name, field): (&str, &Value)| json!({"name": name, "in": place, "required": required.contains(&name), "schema": without_null(field)});
    schema::properties(object.as_value()).map(parameter).collect()
}

/// A URL has no null: an optional parameter is left out.
fn without_null(field: &Value) -> Value {
    let (kind, mut field) = (schema::types(field).find(|&kind| kind != "null"), field.clone());
    if let Some(kind) = kind {
        field["type"] = kind.into();
    }
    if let Some(Value::Array(options)) = field.get_mut("anyOf") {
        options.retain(|option| option["type"] != "null");
    }
    field
}
