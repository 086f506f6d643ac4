//! One method on one path.

use serde_json::{Value, json};

pub(super) struct Operation<'a> {
    /// In lower case.
    pub(super) method: String,
    pub(super) path: &'a str,
    /// What it shares with the path's other methods: the path's item, and those that it refers to.
    pub(super) items: Vec<&'a Value>,
    pub(super) body: &'a Value,
}

impl<'a> Operation<'a> {
    pub(super) fn id(&self) -> Option<&'a str> {
        self.body["operationId"].as_str().map(str::trim).filter(|id| !id.is_empty())
    }

    pub(super) fn route(&self) -> String {
        format!("{} {}", self.method.to_uppercase(), self.path)
    }

    /// Where its fields may be, the nearest first.
    pub(super) fn with_items(&self) -> impl Iterator<Item = &'a Value> {
        std::iter::once(self.body).chain(self.items.iter().copied())
    }

    pub(super) fn description(&self) -> String {
        let prose =
            |of: &'a Value| ["summary", "description"].map(|key| of[key].as_str().unwrap_or_default().trim());
        let prose = self.with_items().map(prose).find(|texts| *texts != ["", ""]);
        let text = match prose {
            None => self.route(),
            Some([summary, ""]) => summary.to_owned(),
            Some([summary, details]) if details.starts_with(summary.trim_end_matches('.')) => {
                details.to_owned()
            }
            Some([summary, details]) => {
                let stop = if summary.ends_with(char::is_alphanumeric) { "." } else { "" };
                format!("{summary}{stop}\n\n{details}")
            }
        };
        if self.body["deprecated"] == true { format!("Deprecated: {text}") } else { text }
    }

    /// What HTTP promises of the method. A POST or an unknown method may do anything, so it claims no more than
    /// that it writes.
    pub(super) fn annotations(&self) -> Value {
        match self.method.as_str() {
            "get" | "head" | "options" | "trace" | "query" => json!({"readOnlyHint": true}),
            "patch" => json!({"readOnlyHint": false, "destructiveHint": true}),
            "put" | "delete" => {
                json!({"readOnlyHint": false, "destructiveHint": true, "idempotentHint": true})
            }
            _ => json!({"readOnlyHint": false}),
        }
    }
}
