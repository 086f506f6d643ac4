//! Writing a pruning's decisions into a plan, around its reviewer's edits.

use toml_edit::{DocumentMut, InlineTable, Key, Value};
use toolcrib_catalog::{Plan, text};

use super::drop_decisions::KeepReason;
use super::report::Pruning;

/// The plan's text with the decisions of `pruning` that it lacks. A drop that has gone stale gets its new
/// replacement, one that is overruled becomes a keep, and nothing else in it changes.
pub fn updated_plan(plan: &Plan, pruning: &Pruning) -> Result<String, String> {
    let mut document: DocumentMut = plan.text().parse().map_err(|error| format!("{error}"))?;
    let tools = document.entry("tools").or_insert_with(toml_edit::table);
    *tools = std::mem::take(tools).into_table().map_err(|_| "`tools` is not a table")?.into();
    let tools = tools.as_table_mut().ok_or("`tools` is not a table")?;
    // A stale drop of a tool that now replaces another would make a chain or a cycle.
    let needed = pruning.drops.iter().filter(|drop| !drop.planned).map(|drop| &drop.replacement);
    for id in pruning.overruled.iter().chain(needed) {
        if let Some(action) = tools.get_mut(id).and_then(|entry| entry.get_mut("action")?.as_value_mut()) {
            let decor = action.decor().clone();
            *action = "keep".into();
            *action.decor_mut() = decor;
        }
    }
    let mut add = |id: &str, action: &str, replacement: &str, comment: String| {
        if let Some(entry) = tools.get_mut(id) {
            if action == "drop" {
                entry["replacement"] = toml_edit::value(replacement);
            }
            return;
        }
        let mut key = Key::new(id);
        key.leaf_decor_mut().set_prefix(format!("\n# {}\n", text::escaped(&text::one_line(&comment))));
        let fields = InlineTable::from_iter([("action", action), ("replacement", replacement)]);
        tools.insert_formatted(&key, Value::from(fields).into());
    };
    for drop in pruning.drops.iter().filter(|drop| !drop.planned) {
        let mut comment = format!("{}. Saves {}.", drop.evidence(), text::counted(drop.tokens, "token"));
        if !drop.lost_parameters.is_empty() {
            comment += &format!(" Loses {}.", text::some_of(&drop.lost_parameters, 8));
        }
        add(&drop.id, "drop", &drop.replacement, comment);
    }
    // Without these, a later --check would propose to drop them.
    for held in &pruning.held {
        let why = match held.why {
            KeepReason::Keep | KeepReason::Preferred => "Spared by --keep or --prefer.",
            KeepReason::Chain => "Its replacement is covered in its turn.",
            _ => continue,
        };
        add(&held.id, "keep", &held.covered_by, why.to_owned());
    }
    let text = document.to_string();
    Ok(if plan.text().contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text })
}
