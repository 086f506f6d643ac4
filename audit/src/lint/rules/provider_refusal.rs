use std::collections::BTreeMap;

use toolcrib_catalog::export::{Dialect, refusals};

use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "provider-refusal",
    severity: Severity::Error,
    summary: "Anthropic or OpenAI will refuse the name or the schema",
    why: "One refused definition fails the whole request, whichever tool the model would have called. The \
          checks are those of `toolcrib export`, outside strict mode, and apply to the tool as it is: some \
          clients rewrite names and schemas before they send them.",
    before: r#"{"name": "files.tag", "inputSchema": {"type": "object"}}"#,
    after: r#"{"name": "files_tag", "inputSchema": {"type": "object"}}"#,
    default: true,
    check: Check::Tool(check),
};

const PROVIDERS: [(Dialect, &str); 2] = [(Dialect::Anthropic, "Anthropic"), (Dialect::OpenAi, "OpenAI")];

fn check(subject: &Subject) -> Vec<Fault> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for (dialect, provider) in PROVIDERS {
        for reason in refusals(subject.tool.name(), subject.sent, dialect) {
            by_reason.entry(reason).or_default().push(provider);
        }
    }
    let fault = |(reason, mut providers): (String, Vec<&str>)| {
        providers.dedup();
        Fault::new(format!("refused by {}: {reason}", providers.join(", ")))
            .within_refused(&reason)
            .fix("change the definition, or send it through `toolcrib export`")
    };
    by_reason.into_iter().map(fault).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn providers_with_one_reason_share_a_finding() {
        let tool = json!({"name": "t", "inputSchema": {"type": "object", "anyOf": [{"required": ["a"]}]}});
        let messages: Vec<_> = findings(&RULE, tool).into_iter().map(|found| found.message).collect();
        assert_eq!(messages, ["refused by Anthropic, OpenAI: the schema has anyOf at its root"]);
    }
}
