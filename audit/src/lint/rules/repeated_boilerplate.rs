use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use toolcrib_catalog::{Catalog, text, tokens};

use crate::lint::{Check, Fault, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "repeated-boilerplate",
    severity: Severity::Note,
    summary: "The same text is in many of a server's descriptions",
    why: "Text that is true of a whole server is paid for once a tool, and makes the tools look alike to \
          search and to the model. Reported when sentences that three or more of a server's tools share \
          come to 100 bytes in one description. The first copy is not reported, so the savings add up to \
          what keeping one would save.",
    before: r#"[{"name": "get_bill", "description": "Read a bill. All requests run under the role of the current session, are recorded in the audit log and count towards quota."},
 {"name": "pay_bill", "description": "Pay a bill. All requests run under the role of the current session, are recorded in the audit log and count towards quota."},
 {"name": "add_bill", "description": "Enter a bill. All requests run under the role of the current session, are recorded in the audit log and count towards quota."}]"#,
    after: r#"[{"name": "get_bill", "description": "Read a bill."},
 {"name": "pay_bill", "description": "Pay a bill."},
 {"name": "add_bill", "description": "Enter a bill."}]"#,
    default: true,
    check: Check::Catalog(check),
};

const MIN_TOOLS: usize = 3;
/// Shorter sentences are headings and scraps of examples.
const MIN_SENTENCE_BYTES: usize = 40;
const MIN_REPEATED_BYTES: usize = 100;

fn check(catalog: &Catalog) -> Vec<(usize, Fault)> {
    let servers: Vec<_> = catalog.servers().map(|(_, positions)| positions).collect();
    servers.into_par_iter().flat_map_iter(|positions| in_server(catalog, positions)).collect()
}

fn in_server(catalog: &Catalog, positions: &[usize]) -> Vec<(usize, Fault)> {
    let tools: Vec<_> =
        positions.iter().map(|&at| (at, sentences(catalog.tools()[at].description()))).collect();
    let mut owners = HashMap::<&str, Vec<usize>>::new();
    for (position, sentences) in &tools {
        for sentence in sentences {
            owners.entry(sentence).or_default().push(*position);
        }
    }
    let fault = |(position, sentences): &(usize, Vec<&str>)| {
        let is_copy =
            |sentence: &&str| owners[sentence].len() >= MIN_TOOLS && owners[sentence][0] != *position;
        let copies: Vec<_> = sentences.iter().copied().filter(is_copy).collect();
        let (first, all) = (copies.first()?, copies.join(" "));
        (all.len() >= MIN_REPEATED_BYTES).then(|| {
            let message =
                format!("{} is in {} tools", text::quoted(first), text::thousands(owners[first].len()));
            let fix = "say it once, in the server's instructions";
            let fault = Fault::new(message).within("/description").fix(fix).saving(tokens::count(&all));
            (*position, fault.replacing(without(catalog.tools()[*position].description(), &copies)))
        })
    };
    tools.iter().filter_map(fault).collect()
}

/// `None` if that would leave nothing of the opening line, which says what the tool does.
fn without(description: &str, copies: &[&str]) -> Option<String> {
    let copies: HashSet<_> = copies.iter().collect();
    let mut lines = Vec::<String>::new();
    for line in description.trim().lines() {
        let (copied, own): (Vec<_>, Vec<_>) = text::sentences(line).partition(|it| copies.contains(it));
        if !own.is_empty() && !copied.is_empty() {
            lines.push(line[..line.len() - line.trim_start().len()].to_owned() + &own.join(" "));
        } else if !own.is_empty() || (copied.is_empty() && !lines.last()?.is_empty()) {
            lines.push(line.trim_end().to_owned());
        } else if lines.is_empty() {
            return None;
        }
    }
    Some(lines.join("\n").trim_end().to_owned())
}

/// The distinct long sentences of a description.
fn sentences(description: &str) -> Vec<&str> {
    let mut seen = HashSet::new();
    let all = description.lines().flat_map(text::sentences);
    all.filter(|sentence| sentence.len() >= MIN_SENTENCE_BYTES && seen.insert(*sentence)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn counts_every_copy_but_the_first_within_a_server() {
        let text = "Mind the quota, ".repeat(8);
        let tool = |(server, name)| json!({"server": server, "name": name, "description": text});
        let found =
            findings(&RULE, json!([("x", "a"), ("x", "b"), ("x", "c"), ("y", "a"), ("y", "b")].map(tool)));
        assert_eq!(found.iter().map(|found| found.tool.as_str()).collect::<Vec<_>>(), ["x__b", "x__c"]);
        assert_eq!(found[0].saving_o200k_tokens, Some(toolcrib_catalog::tokens::count(text.trim())));
    }
}
