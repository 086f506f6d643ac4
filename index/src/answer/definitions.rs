//! The answer for a host that dispatches tools itself: exact definitions, as one JSON object.

use serde_json::{Value, json};
use toolcrib_catalog::{text, tokens};

use super::page::Page;
use super::request::{Entry, Form};

/// A definition costs five times its signature, so a page holds fewer: one for each this many tokens.
const TOKENS_A_DEFINITION: usize = 800;

/// A definition is never cut. `remarks` gets what the text says beside the definitions.
pub(super) fn write(page: &Page, remarks: &mut Vec<String>) -> (String, Vec<Entry>) {
    let Some(best) = page.hits.first() else {
        // The rest of the budget is for the notice and the object around them.
        remarks.push(Page { budget: page.budget / 2, ..*page }.no_match());
        remarks.extend(page.request.notice.clone());
        return (assemble(page, &[], remarks), Vec::new());
    };
    remarks.extend([page.redirection(), page.caution(), page.request.notice.clone()].into_iter().flatten());

    let most = (page.budget / TOKENS_A_DEFINITION).clamp(5, page.size);
    let (mut tools, mut cost) = (Vec::new(), 0);
    for hit in page.hits.iter().take(most) {
        let tool = page.index.tool(hit.tool);
        cost += tokens::count(tool.json());
        tools.push(json!({"id": tool.id(), "server": tool.server(), "definition": tool.definition()}));
        if cost > page.budget {
            break;
        }
    }
    loop {
        let text = assemble(page, &tools, remarks);
        let cost = tokens::count(&text);
        if cost <= page.budget || (tools.len() == 1 && page.request.max_tokens.is_none()) {
            let entries = page.hits[..tools.len()].iter().map(|&hit| Entry { hit, form: Form::Definition });
            return (text, entries.collect());
        }
        tools.pop();
        if tools.is_empty() {
            let id = text::escaped(page.index.tool(best.tool).id());
            *remarks = vec![format!("The best match, {id}, does not fit. Repeat with max_tokens={cost}.")];
            return (assemble(page, &[], remarks), Vec::new());
        }
    }
}

fn assemble(page: &Page, tools: &[Value], remarks: &[String]) -> String {
    let (next_offset, notice) =
        (page.next_offset(tools.len()), (!remarks.is_empty()).then(|| remarks.join(" ")));
    json!({"match": page.ranking.verdict, "tools": tools, "next_offset": next_offset, "notice": notice})
        .to_string()
}
