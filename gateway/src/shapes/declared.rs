//! Small output schemas, as shapes for the tools that have not been called yet.
//!
//! Many SDKs wrap a tool's text in an object of one field, which no model would guess. A larger schema costs too
//! much for every answer, and is shown when its tool is looked up.

use std::collections::HashMap;

use serde_json::Value;
use toolcrib_catalog::Tool;

use super::shape::{FieldShape, ObjectShape, ResultShape, Scalar};

const MAX_CHARS: usize = 60;

/// By id, for the tools whose results have only a few plain fields.
pub(crate) fn declared_shapes<'a>(tools: impl Iterator<Item = &'a Tool>) -> HashMap<String, String> {
    let written = |tool: &Tool| Some(flat_shape(&tool.output_schema()?)?.written(usize::MAX));
    let shapes = tools.filter_map(|tool| Some((tool.id().to_owned(), written(tool)?)));
    shapes.filter(|(_, shape)| shape.len() <= MAX_CHARS).collect()
}

fn flat_shape(schema: &Value) -> Option<ResultShape> {
    let required = toolcrib_catalog::schema::list(schema, "required");
    let field = |(name, property): (&String, &Value)| {
        let scalar = match property["type"].as_str()? {
            "string" => Scalar::String,
            "number" | "integer" => Scalar::Number,
            "boolean" => Scalar::Boolean,
            _ => return None,
        };
        let is_optional = !required.iter().any(|required| required.as_str() == Some(name.as_str()));
        Some(FieldShape { name: name.clone(), is_optional, shape: ResultShape::scalar(scalar) })
    };
    let properties = schema["properties"].as_object().filter(|properties| !properties.is_empty())?;
    let fields = properties.iter().map(field).collect::<Option<_>>()?;
    Some(ResultShape { object: Some(ObjectShape { fields, others: None }), ..ResultShape::default() })
}
