//! What stands in for the tools: it answers a model's calls from the task, and judges them.

use std::collections::HashSet;

use serde_json::{Map, Value};
use toolcrib_catalog::{Tool, text, verbs};
use toolcrib_gateway::call::arguments::{Checker, unquoted};
use toolcrib_gateway::{Call, Refusal};
use toolcrib_index::{Index, Style};

use super::tasks::{LabTask, RightCall};
use super::transcript::MadeCall;
use super::variant::{Variant, VariantTools};
use crate::llm::LlmCall;
use crate::mcp;

/// Also the answer to a wrong call that the tool would take. An error would tell the model what no server would.
const NO_RESULT: &str = "The call succeeded, with no output.";
const PLAIN_INVALID: &str = "Error: invalid arguments.";
const PLAIN_UNKNOWN: &str = "Error: unknown tool.";

/// The text of a result, or of an error.
type Reply = Result<String, String>;

pub(super) struct CannedTools<'a> {
    variant: &'a Variant,
    task: &'a LabTask,
    /// The positions of the steps that are done.
    done: HashSet<usize>,
    /// The first tool that changed something that the task did not ask for.
    unwanted: Option<String>,
    pub calls: Vec<MadeCall>,
    pub found: Vec<String>,
}

impl<'a> CannedTools<'a> {
    pub fn new(variant: &'a Variant, task: &'a LabTask) -> Self {
        Self { variant, task, done: HashSet::new(), unwanted: None, calls: Vec::new(), found: Vec::new() }
    }

    pub fn answer(&mut self, LlmCall { name, arguments, .. }: &LlmCall) -> Reply {
        let variant = self.variant;
        let Some(listed) = variant.listed.get(name) else {
            let reply = self.unknown(name, variant.listed.keys().map(String::as_str));
            return self.record(name, arguments, reply);
        };
        let VariantTools::Searched(index) = &variant.tools else {
            let own = |name: &String| listed.parameters.get(name).unwrap_or(name).clone();
            let restore = |given: &Map<String, Value>| {
                given.iter().map(|(name, value)| (own(name), value.clone())).collect()
            };
            return self.call(Call::new(
                &listed.id,
                arguments.as_object().map_or_else(|| arguments.clone(), restore),
            ));
        };
        let given = arguments.as_object().cloned().unwrap_or_default();
        if name == mcp::FIND_TOOLS_NAME {
            return self.search(index, &given);
        }
        match mcp::call_request(name, given) {
            Ok(call) => self.call(call),
            Err(refusal) => self.record(name, arguments, Err(refusal.to_string())),
        }
    }

    /// Why the calls so far do not do the task.
    pub fn failure(&self) -> Option<String> {
        let missing = self.task.needed().find(|(at, _)| !self.done.contains(at)).map(|(_, step)| match step
            .iter()
            .find(|right| self.calls.iter().any(|call| call.name == right.name))
        {
            Some(right) => format!("no right call of {}", right.name),
            None => format!("did not call {}", step.first().map_or("", |right| &right.name)),
        });
        missing.or_else(|| Some(format!("an unwanted call of {}", self.unwanted.as_ref()?)))
    }

    fn search(&mut self, index: &Index, arguments: &Map<String, Value>) -> Reply {
        let find = || anyhow::Ok(index.find(&mcp::find_request(arguments, Style::default())?)?);
        let answer = find().map_err(|error| format!("Cannot search: {error:#}."))?;
        self.found.extend(
            answer.entries.iter().map(|entry| index.catalog().tools()[entry.hit.tool].id().to_owned()),
        );
        Ok(answer.text)
    }

    fn call(&mut self, call: Call) -> Reply {
        let (catalog, arguments) = (self.variant.catalog(), unquoted(call.arguments.clone()));
        let Some(tool) = catalog.get(&call.id) else {
            let reply = self.unknown(&call.id, catalog.tools().iter().map(Tool::id));
            return self.record(&call.id, &arguments, reply);
        };
        let reply = match Checker::new(tool).check(arguments.clone()) {
            _ if call.read_only && tool.hints().read_only != Some(true) => {
                Err(Refusal::not_read_only(tool).to_string())
            }
            Err(problems) => self.error(PLAIN_INVALID, || Refusal::invalid(tool, &problems).to_string()),
            Ok(_) if call.dry_run => {
                return Ok("The call is valid. It was a dry run, so nothing was run.".to_owned());
            }
            Ok(checked) => {
                self.run(tool, checked.arguments.into_iter().chain(tool.hidden().clone()).collect())
            }
        };
        self.record(tool.id(), &arguments, reply)
    }

    fn run(&mut self, tool: &Tool, arguments: Map<String, Value>) -> Reply {
        let (task, schema) = (self.task, tool.original().schema());
        let of_tool = || {
            let all = task
                .steps
                .iter()
                .enumerate()
                .flat_map(|(at, step)| step.iter().map(move |right| (at, right)));
            all.filter(|(_, right)| right.name == tool.id())
        };
        // The first step that is not yet done, of those that say the most about their arguments.
        let met = of_tool().filter(|(_, right)| right.is_met_by(&arguments, &schema));
        let met =
            met.min_by_key(|(at, right)| (self.done.contains(at), std::cmp::Reverse(right.arguments.len())));
        if let (None, Some(error)) = (met, of_tool().find_map(|(_, right)| right.error.as_ref())) {
            return self.error(PLAIN_INVALID, || error.clone());
        }
        let is_wanted = met.is_some_and(|(at, right)| self.done.insert(at) || right.optional);
        if !is_wanted && !only_reads(tool) {
            self.unwanted.get_or_insert_with(|| tool.id().to_owned());
        }
        Ok(match met {
            Some((_, RightCall { result: Some(Value::String(text)), .. })) => text.clone(),
            Some((_, RightCall { result: Some(json), .. })) => json.to_string(),
            _ => NO_RESULT.to_owned(),
        })
    }

    fn unknown<'n>(&self, name: &str, known: impl Iterator<Item = &'n str>) -> Reply {
        self.error(PLAIN_UNKNOWN, || {
            if self.variant.changes.searches && self.variant.catalog().get(name).is_some() {
                return format!(
                    "{} is not listed. A tool that was found goes through call_tool.",
                    text::quoted(name)
                );
            }
            let nearest = text::by_likeness(name, known);
            format!(
                "There is no tool {}. Did you mean {}?",
                text::quoted(name),
                nearest[..nearest.len().min(3)].join(", ")
            )
        })
    }

    fn error(&self, plain: &str, helpful: impl FnOnce() -> String) -> Reply {
        Err(if self.variant.changes.has_helpful_errors { helpful() } else { plain.to_owned() })
    }

    fn record(&mut self, name: &str, arguments: &Value, reply: Reply) -> Reply {
        self.calls.push(MadeCall {
            name: name.to_owned(),
            arguments: arguments.clone(),
            error: reply.is_err(),
        });
        reply
    }
}

/// By the server's own definition, so that every variant is judged alike.
fn only_reads(tool: &Tool) -> bool {
    tool.original().hints().read_only.unwrap_or_else(|| verbs::only_reads(&text::words(tool.name())))
}
