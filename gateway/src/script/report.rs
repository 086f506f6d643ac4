//! What a model reads when its script has ended.

use std::collections::HashSet;

use toolcrib_catalog::text;

use super::failure::Failure;
use super::inner_call::NeededApproval;
use super::journal::{CallEffect, Journal};
use super::messages::{ReplyKind, Returned};
use super::run::ScriptRun;
use crate::call::{CallOutput, Refusal};
use crate::protocol::{ToolResult, content};
use crate::secrets::Place;
use crate::shapes::ResultShape;

/// Of shapes, and of the calls' notes.
const MAX_REMARKS: usize = 5;
const MAX_SHAPE_CHARS: usize = 600;
const LOST_CALLS: &str = "The script returned before its timers ended, so the calls that waited for them were NOT \
                          made. Await them, with `for...of` or Promise.all in place of forEach.";

/// All that the script or a server could have worded is in the content, which is marked if any call was untrusted.
/// Only toolcrib's own words are in the notes.
pub(super) fn output(run: &ScriptRun, ending: &Result<Returned, Failure>, code: &str) -> CallOutput {
    let logs = (!run.logs.is_empty()).then(|| format!("Logged:\n{}", run.logs.join("\n")));
    let (mut result, shows_shapes) = match ending {
        Ok(Returned { text: Some(text), has_gaps, .. }) => {
            (ToolResult::text(if text.is_empty() { "\"\"" } else { text }), *has_gaps)
        }
        Ok(Returned { has_gaps, .. }) if logs.is_some() => (ToolResult::success(Vec::new()), *has_gaps),
        Ok(_) => {
            (ToolResult::text("The script returned undefined. Use `return` for what you want to read."), true)
        }
        Err(failure) => (ToolResult::error(failure.explain(code)), failure.may_be_wrong_field()),
    };
    result.content.extend(logs.map(content::text));
    let shapes = if shows_shapes { shapes(&run.journal) } else { Vec::new() };
    let remarks = [shapes, call_notes(&run.journal)].concat();
    result.content.extend((!remarks.is_empty()).then(|| content::note(&remarks.join("\n"))));
    result.content.iter_mut().for_each(|block| _ = Place::Prose.redact_json(&mut block["text"]));

    let is_silent = run.logs.is_empty() && matches!(ending, Ok(Returned { text: None, .. }));
    let has_lost_calls = matches!(ending, Ok(Returned { has_lost_calls: true, .. }));
    let mut notes = Vec::from_iter(has_lost_calls.then(|| LOST_CALLS.to_owned()));
    notes.extend((ending.is_err() || is_silent || has_lost_calls).then(|| calls_that_ran(run)));
    CallOutput { notes, is_untrusted: run.journal.calls().any(|call| call.is_untrusted), ..result.into() }
}

/// For a script whose journal is stored until a person has approved.
pub(super) fn paused(run: &ScriptRun) -> Refusal {
    let mut seen = HashSet::new();
    let approvals = run.approvals.iter().filter(|approval| seen.insert(&approval.code));
    let approvals: Vec<&NeededApproval> = approvals.collect();
    let others = approvals.iter().skip(1).map(|approval| format!("`toolcrib approve {}`", approval.code));
    let others = others.collect::<Vec<_>>().join(", ");
    let lines = [
        Some(format!("The script is paused. {}", calls_that_ran(run))),
        approvals.first().map(|first| first.message.clone()),
        Some(
            "That means this whole script, unchanged: it goes on from here, and no call runs twice."
                .to_owned(),
        ),
        (!others.is_empty()).then(|| format!("More of its calls wait for {others}.")),
    ];
    let code = approvals.first().map(|first| first.code.clone()).unwrap_or_default();
    Refusal::Unapproved { message: lines.into_iter().flatten().collect::<Vec<_>>().join("\n"), code }
}

fn calls_that_ran(run: &ScriptRun) -> String {
    let ended = run.journal.calls().filter_map(|call| Some((call.tool.as_deref()?, call.effect)));
    let cancelled = run.unfinished.values().map(|id| (id.as_str(), CallEffect::Unknown));
    let mut counts: Vec<(_, usize)> = Vec::new();
    for call in ended.chain(cancelled).filter(|(_, effect)| *effect != CallEffect::NotSent) {
        match counts.iter_mut().find(|(earlier, _)| *earlier == call) {
            Some((_, count)) => *count += 1,
            None => counts.push((call, 1)),
        }
    }
    if counts.is_empty() {
        return "No call ran.".to_owned();
    }
    let describe = |((id, effect), count): ((&str, CallEffect), usize)| {
        let times = if count > 1 { format!(" {count} times") } else { String::new() };
        let outcome = match effect {
            CallEffect::Failed => " (reported an error)",
            CallEffect::Unknown => " (no answer; may have taken effect)",
            CallEffect::Succeeded | CallEffect::NotSent => "",
        };
        format!("{}{times}{outcome}", text::escaped(id))
    };
    format!("Calls that already ran: {}.", counts.into_iter().map(describe).collect::<Vec<_>>().join(", "))
}

/// Of the last result of each tool, the latest first.
fn shapes(journal: &Journal) -> Vec<String> {
    let results = journal.entries.iter().rev().filter(|entry| entry.reply.kind != ReplyKind::Error);
    let results = results.filter_map(|entry| Some((entry.call.as_ref()?.tool.as_deref(), &entry.reply)));
    let mut seen = HashSet::new();
    let latest = results.filter(|(tool, _)| seen.insert(*tool)).take(MAX_REMARKS);
    latest
        .map(|(tool, reply)| {
            let shape = match reply.kind {
                ReplyKind::Json => ResultShape::of_json(&reply.text).written(MAX_SHAPE_CHARS),
                _ => "a string that is not JSON".to_owned(),
            };
            format!("{} gave {shape}", tool.unwrap_or("The stored result"))
        })
        .collect()
}

fn call_notes(journal: &Journal) -> Vec<String> {
    let notes = journal.calls().flat_map(|call| call.notes.iter().map(move |note| (&call.tool, note)));
    let mut seen = HashSet::new();
    let distinct = notes.filter(|(_, note)| seen.insert(*note)).take(MAX_REMARKS);
    distinct
        .map(|(tool, note)| tool.as_ref().map_or_else(|| note.clone(), |id| format!("{id}: {note}")))
        .collect()
}
