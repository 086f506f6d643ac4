//! The lines of a result that match a pattern.

use std::borrow::Cow;

use anyhow::Result;
use serde_json::Value;

use super::deadline::Deadline;
use super::json::{self, Child};
use super::pattern::Pattern;
use crate::protocol::json_text;

/// A longer line, or a longer value in JSON, is shown in parts.
const LONG_BYTES: usize = 1_000;
/// What is shown on each side of a match in a long line.
const CONTEXT_BYTES: usize = 150;
/// JSON under a longer path is searched as text, which bounds the recursion and the labels.
const MAX_PATH_BYTES: usize = 200;

/// A line for each match, after its number or its path.
pub(super) fn grep<'a>(
    texts: impl Iterator<Item = &'a str>,
    pattern: &str,
    deadline: Deadline,
) -> Result<String> {
    let mut search = Search { pattern: Pattern::new(pattern)?, deadline, found: String::new() };
    for (number, line) in (1..).zip(texts.flat_map(str::lines)) {
        match (line.len() > LONG_BYTES).then(|| json::documents(line)).flatten().as_deref() {
            Some([document]) => search.container(&format!("{number} $"), document)?,
            _ => search.line(&|| number.to_string(), line)?,
        }
    }
    Ok(search.found)
}

struct Search {
    pattern: Pattern,
    deadline: Deadline,
    found: String,
}

impl Search {
    fn line(&mut self, label: &dyn Fn() -> String, line: &str) -> Result<()> {
        let context = if line.len() > LONG_BYTES { CONTEXT_BYTES } else { LONG_BYTES };
        let mut from = 0;
        while let Some(found) = self.pattern.find(line, from, self.deadline)? {
            let start = line.floor_char_boundary(found.start.saturating_sub(context));
            from = line.ceil_char_boundary(found.end + context);
            let ellipsis = |is_cut| if is_cut { "…" } else { "" };
            let (before, after) = (ellipsis(start > 0), ellipsis(from < line.len()));
            self.found.extend([&label(), ": ", before, &line[start..from], after, "\n"]);
            if from == line.len() {
                break;
            }
        }
        Ok(())
    }

    /// Takes each child that is short enough as a line, so that a match comes with the record that holds it.
    fn container(&mut self, path: &str, container: &str) -> Result<()> {
        for (index, Child { key, value, text }) in json::children(container).enumerate() {
            self.deadline.check()?;
            let own_path = || match &key {
                Some(key) => format!("{path}{}", json::path_step(key)),
                None => format!("{path}[{index}]"),
            };
            let label = || if key.is_some() { path.to_owned() } else { own_path() };
            let is_long = value.len() > LONG_BYTES && path.len() <= MAX_PATH_BYTES;
            if !is_long {
                self.line(&label, &unescaped(text))?;
                continue;
            }
            if key.is_some() {
                self.line(&label, &format!("{}…", unescaped(&text[..text.len() - value.len()])))?;
            }
            if json::is_container(value) {
                self.container(&own_path(), value)?;
            } else {
                let string = json_text::string(value).unwrap_or(value.into());
                for (number, line) in (1..).zip(string.lines()) {
                    self.line(&|| format!("{} line {number}", own_path()), line)?;
                }
            }
        }
        Ok(())
    }
}

/// Some encoders write `é` as `\u00e9` and `/` as `\/`, which nobody would search for.
fn unescaped(json: &str) -> Cow<'_, str> {
    if !json.contains("\\u") && !json.contains("\\/") {
        return json.into();
    }
    let (mut plain, mut done) = (String::new(), 0);
    for (start, token) in json_text::tokens(json) {
        if let Some(Cow::Owned(string)) = json_text::string(token) {
            plain.extend([&json[done..start], &Value::from(string).to_string()]);
            done = start + token.len();
        }
    }
    (plain + &json[done..]).into()
}
