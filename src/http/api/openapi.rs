//! The route table as an OpenAPI 3.1 document.

use std::collections::BTreeMap;

use schemars::Schema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use toolcrib_catalog::schema;

use super::reply::Envelope;
use super::route::Route;
use super::{Code, Error};

/// What any route can answer, most of it from the layers around the API.
const COMMON_ERRORS: [Code; 8] = [
    Code::BadRequest,
    Code::Unauthorized,
    Code::Forbidden,
    Code::TooSlow,
    Code::TooLarge,
    Code::RateLimited,
    Code::Internal,
    Code::Unavailable,
];

pub(super) fn document(table: &[Route]) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    // A field with a default is optional on the way in and always there on the way out.
    let mut inputs = settings.clone().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut outputs = settings.for_serialize().into_generator();
    let mut paths = json!({});
    for route in table {
        let mut operation = (route.input)(&mut inputs);
        operation["operationId"] = route.name.into();
        operation["summary"] = route.summary.into();
        operation["responses"] =
            json!({"200": {"description": "Done", "content": content((route.output)(&mut outputs))}});
        for (status, codes) in errors(route) {
            let failure = content(json!({"$ref": "#/components/schemas/Failure"}));
            operation["responses"][status] = json!({"description": codes.join(", "), "content": failure});
        }
        paths[route.path][route.method] = operation;
    }
    let failure = outputs.subschema_for::<Envelope<(), Error>>();
    let mut schemas = outputs.take_definitions(true);
    schemas.insert("Failure".into(), failure.into());
    json!({
        "openapi": "3.1.0",
        "info": {"title": "toolcrib", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION")},
        "paths": paths,
        // A server without tokens needs none.
        "security": [{"token": []}, {}],
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    })
}

/// The route's error codes, by status.
fn errors(route: &Route) -> BTreeMap<String, Vec<String>> {
    let mut by_status = BTreeMap::<_, Vec<_>>::new();
    for code in COMMON_ERRORS.iter().chain(&route.errors) {
        by_status.entry(code.status().as_str().to_owned()).or_default().push(json!(code).to_string());
    }
    by_status
}

pub(super) fn content(schema: impl Into<Value>) -> Value {
    json!({"application/json": {"schema": schema.into()}})
}

/// The fields of an object as parameters in `place`.
pub(super) fn parameters(place: &str, object: &Schema) -> Vec<Value> {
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
