//! The answer for a host that dispatches tools itself: exact definitions, as one JSON object.

use serde_json::json;
use toolcrib_catalog::tokens;

use super::{Entry, Form, Page};

/// A definition costs five times its signature, so a page holds fewer: one for each this many tokens.
const TOKENS_A_DEFINITION: usize = 800;

/// A definition is never cut. If the first does not fit, the text is over budget and the caller is told so.
pub(super) fn write(page: &Page) -> (String, Vec<Entry>) {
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
        let next_offset = page.next_offset(tools.len());
        let mut answer = json!({"match": page.ranking.verdict, "tools": tools, "next_offset": next_offset, "notice": page.request.notice});
        if let Some(notice) = page.redirection() {
            answer["note"] = notice.into();
        }
        let text = answer.to_string();
        if tools.len() <= 1 || tokens::count(&text) <= page.budget {
            let entries = page.hits[..tools.len()].iter().map(|&hit| Entry { hit, form: Form::Definition });
            return (text, entries.collect());
        }
        tools.pop();
    }
}
