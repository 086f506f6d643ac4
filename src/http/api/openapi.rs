//! The route table as an OpenAPI 3.1 document.

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::parameters::json_content;
use super::reply::Envelope;
use super::reply::{ApiError, ErrorCode};
use super::route::Route;

/// What any route can answer, most of it from the layers around the API.
const COMMON_ERRORS: [ErrorCode; 8] = [
    ErrorCode::BadRequest,
    ErrorCode::Unauthorized,
    ErrorCode::Forbidden,
    ErrorCode::TooSlow,
    ErrorCode::TooLarge,
    ErrorCode::RateLimited,
    ErrorCode::Internal,
    ErrorCode::Unavailable,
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
            json!({"200": {"description": "Done", "content": json_content((route.output)(&mut outputs))}});
        for (status, codes) in errors(route) {
            let failure = json_content(json!({"$ref": "#/components/schemas/Failure"}));
            operation["responses"][status] = json!({"description": codes.join(", "), "content": failure});
        }
        paths[route.path][route.method] = operation;
    }
    let failure = outputs.subschema_for::<Envelope<(), ApiError>>();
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
