use std::sync::LazyLock;

use regex::Regex;
use toolcrib_catalog::verbs::lists;

use crate::lint::prose::pattern;
use crate::lint::subject::Parameter;
use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "unpaged-list",
    severity: Severity::Note,
    summary: "A list tool has no paging",
    why: "A tool that returns a whole collection works in a test and fills the context on a real account. \
          Reported when the verb of the name is `list`, its noun is something that piles up with use, such \
          as messages, files or users, no parameter is a limit, page, offset or cursor, and the description \
          states no cap.",
    before: r#"{"name": "list_customers", "inputSchema": {"type": "object"}}"#,
    after: r#"{"name": "list_customers", "inputSchema": {"type": "object", "properties": {
  "limit": {"type": "integer", "maximum": 100, "default": 20}, "cursor": {"type": "string"}}}}"#,
    default: true,
    check: Check::Tool(check),
};

const PAGING: &[&str] =
    &["after", "continuation", "cursor", "limit", "marker", "offset", "page", "pagination", "paging", "skip"];
/// Things that pile up as a product is used, unlike the types, regions or roles that it defines.
const GROWING: &[&str] = &[
    "alerts",
    "articles",
    "channels",
    "comments",
    "commits",
    "contacts",
    "conversations",
    "customers",
    "directory",
    "documents",
    "emails",
    "entries",
    "events",
    "files",
    "invoices",
    "issues",
    "items",
    "jobs",
    "keys",
    "logs",
    "members",
    "messages",
    "notes",
    "notifications",
    "objects",
    "orders",
    "payments",
    "posts",
    "records",
    "repos",
    "repositories",
    "rows",
    "tables",
    "tasks",
    "threads",
    "tickets",
    "transactions",
    "users",
    "values",
];

static CAPPED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(up to|at most|first|last|latest|top|limited to) [0-9]"));

fn check(subject: &Subject) -> Vec<Fault> {
    let pages = |parameter: &Parameter| {
        let among = |word: &String| PAGING.contains(&word.as_str());
        parameter.is_count()
            || (parameter.words.iter().any(among) && !parameter.words.iter().any(|word| word == "id"))
    };
    if !lists(&subject.words)
        || !subject.words.iter().any(|word| GROWING.contains(&word.as_str()))
        || subject.parameters.iter().any(pages)
        || CAPPED.is_match(subject.tool.description())
    {
        return Vec::new();
    }
    vec![
        Fault::new("it lists things, but has no limit, page or cursor")
            .within("/inputSchema")
            .fix("add a bounded limit and a cursor"),
    ]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    #[test]
    fn list_must_be_the_verb_and_the_collection_open_ended() {
        let count = |name| findings(&RULE, tool_with(name, json!({"page_id": {"type": "string"}}))).len();
        assert_eq!(["listUsers", "crm.users.list"].map(count), [1, 1]);
        assert_eq!(["create_list", "list_items_delete", "list_regions"].map(count), [0, 0, 0]);
    }

    #[test]
    fn nested_paging_counts() {
        let tool =
            tool_with("list_users", json!({"query": {"properties": {"pageToken": {"type": "string"}}}}));
        assert_eq!(findings(&RULE, tool), []);
    }
}
