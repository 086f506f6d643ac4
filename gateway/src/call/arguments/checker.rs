//! One tool's compiled schemas, and the check of a call against them.

use std::rc::Rc;

use jsonschema::Validator;
use serde_json::{Map, Value};
use toolcrib_catalog::Tool;

use super::shapes::Shapes;
use super::{compile, explain, repair, undeclared};

/// A tool's schemas, compiled once. One that does not compile checks nothing, so it cannot block its tool.
pub struct Checker {
    schema: Value,
    input: Option<Validator>,
    output: Option<(Validator, Value)>,
}

/// Arguments that can be sent.
#[derive(Debug)]
pub struct Checked {
    /// As given, but for the repairs.
    pub arguments: Map<String, Value>,
    /// What was changed.
    pub repairs: Vec<String>,
    /// A sentence for each key that is sent although the tool does not declare it.
    pub doubts: Vec<String>,
}

/// Everything that is wrong with a call, one a line, each with its field and what would work.
#[derive(Debug, thiserror::Error)]
#[error("- {}", .0.join("\n- "))]
pub struct Problems(Vec<String>);

impl Checker {
    /// Compiles `tool`'s schemas. Nothing is fetched.
    pub fn new(tool: &Tool) -> Self {
        let schema = tool.schema();
        let output = tool.output_schema().and_then(|schema| Some((compile::validator(&schema)?, schema)));
        Self { input: compile::validator(&schema), output, schema }
    }

    /// Takes an object, that object as JSON text, or nothing. Valid arguments never become invalid, unless
    /// they hold an option of toolcrib's that the tool does not declare.
    pub fn check(&self, arguments: Value) -> Result<Checked, Problems> {
        let given = object(arguments).map_err(|problem| Problems(vec![problem]))?;
        let mut repaired = given.clone();
        let shapes = Shapes::of(&self.schema);
        let changes = repair::repair(&shapes, &mut repaired);
        let misplaced = undeclared::take_options(&shapes, &mut repaired);
        let problems = [&misplaced[..], &self.problems(&shapes, &repaired)].concat();
        let (arguments, repairs) = if problems.is_empty() {
            (repaired, changes)
        } else if misplaced.is_empty() && !changes.is_empty() && self.problems(&shapes, &given).is_empty() {
            (given, Vec::new())
        } else {
            return Err(Problems(problems));
        };
        let doubts = undeclared::notes(&shapes, &arguments);
        let arguments = if let Value::Object(map) = arguments { map } else { Map::new() };
        Ok(Checked { arguments, repairs, doubts })
    }

    /// Whether results can be checked.
    pub fn has_output_schema(&self) -> bool {
        self.output.is_some()
    }

    /// A note if a result breaks the tool's `outputSchema`. It quotes neither, since it stands outside the
    /// markers of an untrusted server.
    pub fn check_result(&self, structured: Option<&Value>) -> Option<String> {
        let (validator, schema) = self.output.as_ref()?;
        let Some(structured) = structured else {
            return Some(
                "The tool declares an outputSchema, but its result has no structured content.".into(),
            );
        };
        let error =
            compile::is_affordable(schema, structured).then(|| validator.validate(structured).err())??;
        Some(format!(
            "The result does not match the tool's outputSchema (it fails `{}`), so check it.",
            error.kind().keyword()
        ))
    }

    fn problems(&self, shapes: &Rc<Shapes>, arguments: &Value) -> Vec<String> {
        let input = self.input.iter().filter(|_| compile::is_affordable(&self.schema, arguments));
        let errors: Vec<_> = input.flat_map(|input| input.iter_errors(arguments)).collect();
        explain::lines(shapes, &errors)
    }
}

/// The object that JSON text spells, since some models and providers can send only that. Anything else stays
/// as it is, for [`Checker::check`] to explain.
pub fn unquoted(arguments: Value) -> Value {
    let parsed = arguments.as_str().and_then(|json| serde_json::from_str(json).ok());
    parsed.map_or(arguments, Value::Object)
}

fn object(arguments: Value) -> Result<Value, String> {
    let parsed = match arguments {
        Value::String(json) if json.trim().is_empty() => Value::Null,
        Value::String(json) => serde_json::from_str(&json)
            .map_err(|error| format!("`arguments` is not valid JSON ({error}); send an object"))?,
        other => other,
    };
    match parsed {
        Value::Null => Ok(Map::new().into()),
        Value::Object(_) => Ok(parsed),
        _ => Err("`arguments` must be an object that maps parameter names to values".into()),
    }
}
