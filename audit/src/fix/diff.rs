//! The difference between two versions of a tool, for a person to review.

use std::collections::HashSet;

use serde_json::Value;
use toolcrib_catalog::{SchemaEdit, Tool, text};

const MAX_LINE_CHARS: usize = 200;

/// Under each `@@ POINTER`, the lines or keys that go (`-`) and come (`+`) there.
pub(super) fn between(before: &Tool, after: &Tool) -> String {
    let mut lines = description(before.description(), after.description());
    let old = before.schema();
    let edits = SchemaEdit::between(&old, &after.schema());
    let mut places: Vec<_> =
        edits.iter().map(|edit| (edit.pointer.rsplit_once('/').unwrap_or_default(), edit)).collect();
    places.sort_by_key(|((parent, _), _)| *parent);
    for group in places.chunk_by(|a, b| a.0.0 == b.0.0) {
        lines.push(format!("@@ /inputSchema{}", group[0].0.0));
        let line = |sign, key: &str, value: &Value| {
            format!("{sign} \"{}\": {value}", key.replace("~1", "/").replace("~0", "~"))
        };
        lines.extend(
            group.iter().filter_map(|((_, key), edit)| Some(line('-', key, old.pointer(&edit.pointer)?))),
        );
        lines.extend(group.iter().filter_map(|((_, key), edit)| Some(line('+', key, edit.value.as_ref()?))));
    }
    Vec::from_iter(lines.iter().map(|line| text::escaped(&text::clip(line, MAX_LINE_CHARS)))).join("\n")
}

fn description(before: &str, after: &str) -> Vec<String> {
    if before == after {
        return Vec::new();
    }
    let only_in = |sign: char, this, other| {
        let others: HashSet<_> = sentences(other).collect();
        let own = sentences(this).filter(|sentence| !others.contains(sentence));
        Vec::from_iter(own.map(|sentence| format!("{sign} {sentence}")))
    };
    let mut lines = [only_in('-', before, after), only_in('+', after, before)].concat();
    if lines.is_empty() {
        lines.push("  (the same words, with less white space)".to_owned());
    }
    lines.insert(0, "@@ /description".to_owned());
    lines
}

fn sentences(prose: &str) -> impl Iterator<Item = &str> {
    prose.lines().flat_map(text::sentences)
}
