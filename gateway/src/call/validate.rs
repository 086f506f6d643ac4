//! Arguments checked against the tool's schema, before anything is sent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::arguments::Checker;
use serde_json::{Map, Value};
use toolcrib_catalog::{Tool, text};

use super::refusal::Refusal;
use crate::protocol::{ToolResult, json_text};

/// The compiled schemas of each tool that has been called, with the definition that they are from.
#[derive(Default)]
pub(super) struct Checkers(Mutex<HashMap<String, (String, Arc<Checker>)>>);

impl Checkers {
    pub(super) fn of(&self, tool: &Tool) -> Arc<Checker> {
        let compiled = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, checker)) =
            compiled().get(tool.id()).filter(|(definition, _)| definition == tool.json())
        {
            return checker.clone();
        }
        let checker = Arc::new(tokio::task::block_in_place(|| Checker::new(tool)));
        compiled().insert(tool.id().to_owned(), (tool.json().to_owned(), checker.clone()));
        checker
    }
}

/// The arguments to send, and notes of what was repaired or is doubtful in them.
pub(super) fn arguments(
    checker: &Checker,
    tool: &Tool,
    given: Value,
) -> Result<(Map<String, Value>, Vec<String>), Refusal> {
    // Long arguments against a large schema take a while, and must hold up no other request.
    let checked = tokio::task::block_in_place(|| checker.check(given))
        .map_err(|problems| Refusal::invalid(tool, &problems))?;
    let repairs =
        (!checked.repairs.is_empty()).then(|| format!("Repaired: {}.", text::some_of(&checked.repairs, 10)));
    Ok((checked.arguments, repairs.into_iter().chain(checked.doubts).collect()))
}

/// A note if the result breaks the tool's `outputSchema`. A large one is not worth its memory as a tree.
pub(super) fn result(checker: &Checker, result: &ToolResult) -> Option<String> {
    match &result.structured {
        _ if result.is_error() || !checker.has_output_schema() => None,
        Some(structured) if structured.get().len() > json_text::MAX_PARSED_BYTES => None,
        Some(structured) => checker.check_result(Some(&structured.get().parse().ok()?)),
        None => checker.check_result(None),
    }
}
