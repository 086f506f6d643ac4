//! A server's instructions, given to the model when it first meets one of that server's tools.

use std::sync::PoisonError;

use serde_json::json;
use toolcrib_catalog::{text, tokens};

use crate::context::Context;
use crate::registry::Registry;
use crate::untrusted;

/// The id of the unlisted tool that gives all of a server's instructions.
pub const INSTRUCTIONS: &str = "toolcrib__instructions";

/// The most that one answer spends on instructions.
pub(super) const MAX_TOKENS: usize = 400;
/// Fewer characters than this would say nothing.
const MIN_CHARS: usize = 40;

/// The servers among these that have instructions which the model has not been given, each with them.
pub(super) fn pending<'a>(
    registry: &Registry,
    context: &Context,
    servers: impl Iterator<Item = &'a str>,
) -> Vec<(&'a str, String)> {
    let (given, mut pending) =
        (context.instructed.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
    for server in servers.filter(|server| !given.contains(*server)) {
        if pending.iter().all(|(earlier, _)| *earlier != server) {
            pending.extend(of_server(registry, server).map(|instructions| (server, instructions)));
        }
    }
    pending
}

/// As many of `pending` as fit in `budget` tokens, each on a line, and the last perhaps cut. Those count as given.
pub(super) fn give(
    registry: &Registry,
    context: &Context,
    pending: &[(&str, String)],
    mut budget: usize,
) -> Vec<String> {
    let mut lines = Vec::new();
    for (server, instructions) in pending {
        let Some((line, cost)) = line_within(registry, server, instructions, budget) else { break };
        context.instructed.lock().unwrap_or_else(PoisonError::into_inner).insert((*server).to_owned());
        budget -= cost;
        lines.push(line);
    }
    lines
}

/// The instructions for tools that are listed, and so may never be in an answer.
pub(crate) fn for_listed_tools<'a>(
    registry: &Registry,
    context: &Context,
    servers: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    give(registry, context, &pending(registry, context, servers), MAX_TOKENS)
}

/// All of a server's instructions, and whether it is untrusted.
pub(crate) fn whole_instructions(registry: &Registry, server: &str) -> Option<(String, bool)> {
    Some((of_server(registry, server)?, registry.policy.distrusts(server)))
}

fn of_server(registry: &Registry, server: &str) -> Option<String> {
    let listing = registry.upstreams.get(server)?.state().listing?;
    listing.instructions.clone().filter(|instructions| !instructions.trim().is_empty())
}

/// One line, so that it cannot pass for an entry of the answer, and its tokens with a line break.
fn line_within(
    registry: &Registry,
    server: &str,
    instructions: &str,
    budget: usize,
) -> Option<(String, usize)> {
    let whole = text::one_line(instructions);
    let rest = json!({"id": INSTRUCTIONS, "arguments": {"server": server}});
    let line = |chars: usize| {
        let part = text::clip(&whole, chars);
        let more = if part == whole {
            String::new()
        } else {
            format!(" For all of them, call call_read_tool with {rest}")
        };
        let part = if registry.policy.distrusts(server) {
            untrusted::marked(&part).replace('\n', " ")
        } else {
            part
        };
        format!("Instructions from {}: {part}{more}", text::escaped(server))
    };
    let lengths = std::iter::successors(Some(8 * budget), |chars| {
        Some(chars * 9 / 10).filter(|chars| *chars >= MIN_CHARS)
    });
    lengths
        .map(line)
        .map(|line| (tokens::count(&line) + 1, line))
        .find(|(cost, _)| *cost <= budget)
        .map(|(cost, line)| (line, cost))
}
