//! A model's recorded calls, scored against labelled queries. Nothing is run.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_catalog::Catalog;
use toolcrib_catalog::export::Names;
use toolcrib_index::eval::{self, LabelledQuery, QueryResult};

use toolcrib_gateway::call::arguments::Checker;

/// The calls that a model made for one query, in order.
#[derive(Debug, Deserialize)]
pub struct Recording {
    id: Value,
    calls: Vec<Value>,
}

/// How the recorded calls went.
#[derive(Debug, Default, Serialize)]
pub struct Score {
    /// The queries that have a recording.
    pub queries: usize,
    /// The ids of the recordings that belong to no query.
    pub unmatched: Vec<Value>,
    /// The sum over `tools`.
    pub total: Failures,
    /// By id, or by what the model wrote if there is no such tool.
    pub tools: BTreeMap<String, Failures>,
}

/// The three ways to fail with a tool.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Failures {
    /// All calls of it.
    pub calls: usize,
    /// Queries that needed it and were shown it, in which neither it nor an equal was called.
    pub found_not_called: usize,
    /// Calls that toolcrib would have refused: an unknown id, or invalid arguments.
    pub called_wrongly: usize,
    /// Queries in which its last call was wrong or is recorded as an error.
    pub not_recovered: usize,
}

impl Recording {
    /// Parses JSON Lines.
    pub fn parse(text: &str) -> Result<Vec<Self>, String> {
        const EXAMPLE: &str = r#"{"id": "q1", "calls": [{"name": "server__tool", "arguments": {}}]}"#;
        let recordings: Vec<Self> = eval::parse_lines(text, EXAMPLE)?;
        match recordings
            .iter()
            .position(|recording| recording.calls.iter().any(|call| parts(call).0.is_empty()))
        {
            Some(at) => Err(format!("entry {} has a call with no name; a line is {EXAMPLE}", at + 1)),
            None if recordings.is_empty() => Err(format!("it has no recordings; a line is {EXAMPLE}")),
            None => Ok(recordings),
        }
    }
}

/// The tool and the arguments of a call as MCP, OpenAI, Anthropic or Gemini record it, through `call_tool` or not.
fn parts(call: &Value) -> (String, Value) {
    let call = ["function", "functionCall"].iter().find_map(|key| call.get(key)).unwrap_or(call);
    let name = call["name"].as_str().or(call["id"].as_str()).unwrap_or_default();
    let arguments =
        ["arguments", "input", "args"].iter().find_map(|key| call.get(key)).cloned().unwrap_or_default();
    if ["call_tool", "call_read_tool"].iter().any(|own| is_toolcribs(name, own)) {
        let inner = arguments.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or(arguments);
        return (inner["id"].as_str().unwrap_or(name).to_owned(), inner["arguments"].clone());
    }
    (name.to_owned(), arguments)
}

/// One program writes an id as `7`, and another as `"7"`.
fn key(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), |text| text.trim().to_owned())
}

/// Clients put their own prefix on toolcrib's tools.
fn is_toolcribs(name: &str, own: &str) -> bool {
    name == own || name.ends_with(&format!("toolcrib__{own}"))
}

impl Score {
    /// `outcomes` are those of `queries`, in order.
    pub fn new(
        catalog: &Catalog,
        queries: &[LabelledQuery],
        outcomes: &[QueryResult],
        recordings: &[Recording],
    ) -> Self {
        let (exported, mut checkers, mut score) = (Names::new(catalog), HashMap::new(), Self::default());
        let by_id: HashMap<_, _> = queries.iter().zip(outcomes).map(|run| (key(&run.0.id), run)).collect();
        for recording in recordings {
            let Some((query, outcome)) = by_id.get(&key(&recording.id)) else {
                score.unmatched.push(recording.id.clone());
                continue;
            };
            score.queries += 1;
            // For each tool that was called, whether its last call failed.
            let mut failed = HashMap::new();
            for call in &recording.calls {
                let (name, arguments) = parts(call);
                if is_toolcribs(&name, "find_tools") || name == "toolcrib__next_page" {
                    continue;
                }
                let tool = catalog.get(exported.id(&name).unwrap_or(&name));
                let valid = tool.is_some_and(|tool| {
                    checkers.entry(tool.id()).or_insert_with(|| Checker::new(tool)).check(arguments).is_ok()
                });
                let id = tool.map_or(name, |tool| tool.id().to_owned());
                score.add(&id, |failures| {
                    failures.calls += 1;
                    failures.called_wrongly += usize::from(!valid);
                });
                let errored = !valid || call["error"] == true;
                // Any later success makes good an id that does not exist.
                failed.retain(|id: &String, _| errored || catalog.get(id).is_some());
                failed.insert(id, errored);
            }
            failed
                .iter()
                .filter(|(_, failed)| **failed)
                .for_each(|(id, _)| score.add(id, |f| f.not_recovered += 1));
            let called: Vec<_> = failed.into_keys().collect();
            for id in
                query.missing(&called).filter_map(|group| outcome.shown.iter().find(|id| group.contains(id)))
            {
                score.add(id, |failures| failures.found_not_called += 1);
            }
        }
        score
    }

    fn add(&mut self, id: &str, change: impl Fn(&mut Failures)) {
        change(self.tools.entry(id.to_owned()).or_default());
        change(&mut self.total);
    }
}
