//! The file of tasks: requests, and the calls that are right for them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolcrib_catalog::{Catalog, Tool, schema, text};
use toolcrib_gateway::secrets::Place;
use toolcrib_index::eval::{self, LabelledQuery};

const EXAMPLE: &str =
    r#"{"request": "close ticket 7", "calls": [{"name": "server__tool", "arguments": {"id": 7}}]}"#;

#[derive(Serialize)]
pub struct LabTask {
    pub id: String,
    pub request: String,
    /// For each step, the calls that each do it.
    pub(super) steps: Vec<Vec<RightCall>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a call with a name")]
pub(super) struct RightCall {
    /// A tool's id, once the task is read.
    pub name: String,
    /// Those that matter.
    #[serde(default)]
    pub arguments: Map<String, Value>,
    pub result: Option<Value>,
    /// The tool refuses other arguments, and this is the helpful way to say so.
    pub error: Option<String>,
    /// It may be made, but the task is done without it.
    #[serde(default)]
    pub optional: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "a task")]
struct Line {
    id: Option<Value>,
    #[serde(alias = "query")]
    request: String,
    calls: Vec<Value>,
}

impl LabTask {
    /// Parses JSON Lines, or one list. A task that no call of `catalog` could do is an error, since it would be paid for.
    pub fn parse_all(text: &str, catalog: &Catalog) -> Result<Vec<Self>, String> {
        let (mut tasks, mut ids) = (Vec::new(), HashSet::new());
        for (number, mut line) in (1..).zip(eval::parse_lines::<Value>(text, EXAMPLE)?) {
            Place::Prose.redact_json(&mut line);
            let task =
                Self::parse(number, line, catalog).map_err(|cause| format!("entry {number}: {cause}"))?;
            if !ids.insert(task.id.clone()) {
                return Err(format!(
                    "entry {number} repeats the id {}; give each task its own",
                    text::quoted(&task.id)
                ));
            }
            tasks.push(task);
        }
        if tasks.is_empty() { Err(format!("it has no tasks; a line is {EXAMPLE}")) } else { Ok(tasks) }
    }

    fn parse(number: usize, line: Value, catalog: &Catalog) -> Result<Self, String> {
        let misshapen = |error| format!("{error}; a line is {EXAMPLE}");
        let Line { id, request, calls } = serde_json::from_value(line).map_err(misshapen)?;
        if request.trim().is_empty() {
            return Err("its request is empty; write what a person would ask".to_owned());
        }
        let step = |step: Value| -> Result<Vec<RightCall>, String> {
            let calls = if let Value::Array(calls) = step { calls } else { vec![step] };
            let read = |call| serde_json::from_value::<RightCall>(call).map_err(misshapen)?.resolved(catalog);
            calls.into_iter().map(read).collect()
        };
        let id = match id.unwrap_or(number.into()) {
            Value::String(id) => id.trim().to_owned(),
            id => id.to_string(),
        };
        Ok(Self { id, request, steps: calls.into_iter().map(step).collect::<Result<_, _>>()? })
    }

    /// The id of a tool that it calls and `catalog` lacks.
    pub fn tool_missing_from(&self, catalog: &Catalog) -> Option<&str> {
        self.steps.iter().flatten().map(|call| call.name.as_str()).find(|id| catalog.get(id).is_none())
    }

    /// The steps that have to be done, each with its position.
    pub(super) fn needed(&self) -> impl Iterator<Item = (usize, &Vec<RightCall>)> {
        self.steps.iter().enumerate().filter(|(_, step)| step.iter().any(|call| !call.optional))
    }

    /// As `eval` knows it.
    pub(super) fn labelled(&self) -> LabelledQuery {
        let groups = self.needed().map(|(_, step)| step.iter().map(|call| call.name.clone()).collect());
        LabelledQuery { id: self.id.as_str().into(), query: self.request.clone(), groups: groups.collect() }
    }
}

impl RightCall {
    fn resolved(self, catalog: &Catalog) -> Result<Self, String> {
        let Some(tool) = catalog.get(&self.name) else {
            let nearest = text::by_likeness(&self.name, catalog.tools().iter().map(Tool::id));
            let nearest = text::some_of(&nearest[..nearest.len().min(3)], 3);
            return Err(format!("{} names no one tool; the nearest are {nearest}", text::quoted(&self.name)));
        };
        let root = tool.original().schema();
        let declared: Vec<_> = schema::properties(&root).map(|(name, _)| name).collect();
        let is_open = declared.is_empty()
            || root.get("additionalProperties").is_some_and(|more| *more != false)
            || schema::COMBINATORS.iter().any(|keyword| root.get(keyword).is_some());
        match self.arguments.keys().find(|name| !is_open && !declared.contains(&name.as_str())) {
            Some(name) => {
                let nearest = text::some_of(&text::by_likeness(name, declared), 5);
                Err(format!("{} has no parameter {}, only {nearest}", tool.id(), text::quoted(name)))
            }
            None => Ok(Self { name: tool.id().to_owned(), ..self }),
        }
    }

    /// Whether `given` has the arguments that matter. One that is left out has its default in `schema`.
    pub fn is_met_by(&self, given: &Map<String, Value>, schema: &Value) -> bool {
        self.arguments.iter().all(|(name, wanted)| match given.get(name).filter(|value| !value.is_null()) {
            Some(value) => holds(value, wanted),
            None => wanted.is_null() || holds(&schema["properties"][name]["default"], wanted),
        })
    }
}

/// Whether `given` is `wanted`, but for further keys in its objects.
fn holds(given: &Value, wanted: &Value) -> bool {
    match (given, wanted) {
        (Value::Object(_), Value::Object(wanted)) => {
            wanted.iter().all(|(key, value)| holds(&given[key], value))
        }
        (Value::Array(given), Value::Array(wanted)) => {
            given.len() == wanted.len()
                && given.iter().zip(wanted).all(|(given, wanted)| holds(given, wanted))
        }
        (Value::Number(given), Value::Number(wanted)) if given.is_f64() || wanted.is_f64() => {
            given.as_f64() == wanted.as_f64()
        }
        _ => given == wanted,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_arguments_that_a_task_names_have_to_match() {
        let wanted = json!({"n": 2, "to": [{"id": "a"}], "sort": "new", "cc": null});
        let call: RightCall = serde_json::from_value(json!({"name": "t", "arguments": wanted})).unwrap();
        let schema = json!({"properties": {"sort": {"default": "new"}}});
        for (given, is_met) in [
            (json!({"n": 2.0, "to": [{"id": "a", "more": 1}], "note": "any"}), true),
            (json!({"n": 2, "to": [{"id": "a"}], "sort": "old"}), false),
            (json!({"n": 2, "to": [{"id": "A"}]}), false),
            (json!({"n": 2, "to": [{"id": "a"}, {"id": "b"}]}), false),
            (json!({"n": 2, "to": [{"id": "a"}], "cc": "b"}), false),
            (json!({"to": [{"id": "a"}]}), false),
        ] {
            assert_eq!(call.is_met_by(given.as_object().unwrap(), &schema), is_met, "{given}");
        }
    }
}
