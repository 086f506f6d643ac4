//! What a call's arguments say that it destroys: an action that they choose, or SQL that they hold.
//!
//! An argument's name says how to read its value, so free text can mention anything.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde_json::{Map, Value};
use toolcrib_catalog::{Tool, text, verbs};

use super::sql::{self, Certainty};
use crate::secrets::Place;

/// The last words of names whose value is what to do.
const ACTIONS: &[&str] = &["action", "method", "mutation", "op", "operation", "subcommand", "verb"];
/// The same, where operands may follow the verb.
const COMMANDS: &[&str] = &["cmd", "command"];
/// The same, where the value is as often a noun, as in `password_reset`. Only its first word counts.
const CHOICES: &[&str] = &["change", "edit", "intent", "kind", "mode", "request", "strategy", "type"];
/// Words that add nothing to the one before them, as in `action_type`.
const SUFFIXES: &[&str] = &["kind", "name", "override", "str", "string", "text", "type"];
/// Names whose value describes something, even when it is chosen from a list.
const LABELS: &[&str] =
    &["event", "icon", "key", "label", "permission", "scope", "state", "status", "trigger"];
/// Names of what may be another call's arguments, as JSON text.
const WRAPPERS: &[&str] = &["arg", "argument", "param", "parameter"];
const SQL: &[&str] = &["cql", "ddl", "dml", "sql"];
/// Names that hold SQL in some tools, and something else in others.
const QUERIES: &[&str] =
    &["cmd", "command", "migration", "q", "queries", "query", "script", "statement", "stmt"];
const DATABASES: &[&str] = &["database", "db", "warehouse"];
/// The verbs of tools whose query is words to look for.
const SEARCHES: &[&str] = &["find", "grep", "lookup", "search"];
/// The verbs of tools that take SQL without running it.
const INSPECTIONS: &[&str] = &["explain", "format", "lint", "parse", "translate", "validate"];
const MAX_ACTION_BYTES: usize = 80;

/// Each destructive thing that the arguments ask for, such as `the action "delete"` or `SQL DROP`.
pub(super) fn destructive_parts(tool: &Tool, arguments: &Map<String, Value>) -> BTreeSet<String> {
    let is_read_only = tool.hints().read_only == Some(true);
    // An override may have removed the enum or the words that show what an argument is.
    let original = Some(tool.original()).filter(|original| !std::ptr::eq(*original, tool));
    let mut found = BTreeSet::new();
    for tool in std::iter::once(tool).chain(original) {
        let schema = LazyCell::new(|| tool.schema());
        let mut search = Search { tool, is_read_only, schema: &|| &*schema, found };
        for (name, value) in arguments {
            search.value(name, value);
        }
        found = search.found;
    }
    found
}

struct Search<'a> {
    tool: &'a Tool,
    is_read_only: bool,
    /// Parsed only when a value has a destructive word.
    schema: &'a dyn Fn() -> &'a Value,
    found: BTreeSet<String>,
}

impl Search<'_> {
    fn value(&mut self, name: &str, value: &Value) {
        match value {
            Value::String(value) => self.text(name, value),
            Value::Array(items) => items.iter().for_each(|item| self.value(name, item)),
            Value::Object(fields) => {
                let holds_operations = is_among(&[ACTIONS, COMMANDS, CHOICES], &head(name));
                for (key, field) in fields {
                    // A batch may name each operation by a key: `requests: [{"deleteRow": {…}}]`.
                    if holds_operations && field.is_object() && starts_destructively(key) {
                        self.add_action(key);
                    }
                    self.value(key, field);
                }
            }
            _ => {}
        }
    }

    fn text(&mut self, name: &str, value: &str) {
        let (head, value) = (head(name), value.trim());
        if is_among(&[ACTIONS, COMMANDS, WRAPPERS], &head)
            && value.starts_with(['{', '['])
            && let Ok(inner) = serde_json::from_str(value)
        {
            return self.value(name, &inner);
        }
        if let Some(certainty) = self.sql_certainty(name, &head, value) {
            let verbs = sql::destructive_verbs(value, certainty);
            self.found.extend(verbs.iter().map(|verb| format!("SQL {verb}")));
        }
        if let Some(action) = self.destructive_action(name, &head, value) {
            self.add_action(action);
        }
    }

    fn add_action(&mut self, action: &str) {
        // To a tool that only reads, an action is something to filter by.
        if !self.is_read_only {
            let action = Place::Prose.redact(action).to_lowercase();
            self.found.insert(format!("the action {}", text::quoted(&action)));
        }
    }

    fn destructive_action<'v>(&self, name: &str, head: &str, value: &'v str) -> Option<&'v str> {
        let is_command = COMMANDS.contains(&head);
        let action = if is_command { value.split_whitespace().next()? } else { value };
        if action.len() > MAX_ACTION_BYTES || action.split_whitespace().count() > 2 {
            return None;
        }
        let destroys = if is_command || ACTIONS.contains(&head) {
            // A stray capital is no word boundary.
            [action, &action.to_lowercase()].into_iter().any(|it| verbs::destructive_verb_in(it).is_some())
        } else {
            starts_destructively(action) && (CHOICES.contains(&head) || self.is_listed_choice(name, head))
        };
        destroys.then_some(action)
    }

    /// Whether this parameter is one choice from an enum, as an action is whatever its name.
    fn is_listed_choice(&self, name: &str, head: &str) -> bool {
        !LABELS.contains(&head) && (self.schema)()["properties"][name]["enum"].is_array()
    }

    /// `None` if this is not SQL that the tool could destroy something with.
    fn sql_certainty(&self, name: &str, head: &str, value: &str) -> Option<Certainty> {
        if sql::mentioned_verbs(value).is_empty() {
            return None;
        }
        let tool_name = text::words(self.tool.name());
        let is_named = |verbs: &[&str]| tool_name.iter().any(|word| verbs.contains(&word.as_str()));
        if self.is_read_only && is_named(INSPECTIONS) {
            return None;
        }
        if SQL.contains(&head) || (QUERIES.contains(&head) && mentions_sql(name)) {
            return Some(Certainty::Certain);
        }
        let about = (self.schema)()["properties"][name]["description"].as_str().unwrap_or_default();
        if about.split_whitespace().take(3).any(mentions_sql) {
            return Some(Certainty::Likely);
        }
        if !QUERIES.contains(&head) || is_named(SEARCHES) {
            return None;
        }
        if [about, self.tool.id(), self.tool.description()].into_iter().any(mentions_sql) {
            return Some(Certainty::Likely);
        }
        let is_database = text::words(self.tool.id()).iter().any(|word| DATABASES.contains(&word.as_str()));
        (is_database || !self.is_read_only).then_some(Certainty::Possible)
    }
}

/// The word of a name that says what its value is, in the singular: `method` for `httpMethods`.
fn head(name: &str) -> String {
    let mut words = text::words(name);
    if words.len() > 1 {
        words.pop_if(|last| SUFFIXES.contains(&last.as_str()));
    }
    let last = words.pop().unwrap_or_default();
    let is_known = |word: &&str| is_among(&[ACTIONS, COMMANDS, CHOICES, WRAPPERS, SQL, QUERIES], word);
    last.strip_suffix('s').filter(is_known).unwrap_or(&last).to_owned()
}

fn starts_destructively(action: &str) -> bool {
    let starts = |it: &str| text::words(it).first().and_then(|first| verbs::destructive_verb_in(first));
    starts(action).or_else(|| starts(&action.to_lowercase())).is_some()
}

fn mentions_sql(text: &str) -> bool {
    text.to_ascii_lowercase().contains("sql")
}

fn is_among(lists: &[&[&str]], word: &str) -> bool {
    lists.iter().any(|list| list.contains(&word))
}
