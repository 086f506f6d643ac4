//! Top-level keys that the tool does not declare. Most schemas let them through, and most tools ignore them.

use serde_json::Value;
use toolcrib_catalog::text;

use super::shapes::Shapes;
use super::wording::field;

/// What toolcrib takes beside a call's `id` and `arguments`.
const OPTIONS: [&str; 2] = ["dry_run", "idempotency_key"];
const MAX_NOTES: usize = 5;

/// The option of toolcrib's that `key` spells, in any case and with any separators.
pub fn option_like(key: &str) -> Option<&'static str> {
    let letters = text::words(key).concat();
    OPTIONS.into_iter().find(|option| option.replace('_', "") == letters)
}

/// Removes toolcrib's options, each with a problem. A tool that ignored one would really run, or run twice.
pub(super) fn take_options(shapes: &Shapes, arguments: &mut Value) -> Vec<String> {
    let misplaced = |key: &str| {
        let option = option_like(key)?;
        let remedy = match shapes.keys.all.iter().find(|name| option_like(name) == Some(option)) {
            Some(name) => format!("use {}", field(&[(*name).to_owned()])),
            None => format!("give `{option}` to call_tool beside `id`, outside `arguments`"),
        };
        Some((key.to_owned(), format!("{} is not a parameter; {remedy}", field(&[key.to_owned()]))))
    };
    let found = undeclared(shapes, arguments).filter(|_| !shapes.is_map()).filter_map(misplaced);
    let (keys, problems): (Vec<_>, _) = found.unzip();
    arguments.as_object_mut().into_iter().for_each(|map| map.retain(|key, _| !keys.contains(key)));
    problems
}

/// A note for each key that is probably a parameter misspelt.
pub(super) fn notes(shapes: &Shapes, arguments: &Value) -> Vec<String> {
    let note = |key: &str| {
        let nearest = *text::by_likeness(key, shapes.keys.all.iter().copied()).first()?;
        let [key, nearest] = [key, nearest].map(|name| field(&[name.to_owned()]));
        Some(format!("{key} is not a parameter, so the tool may ignore it. The nearest is {nearest}."))
    };
    undeclared(shapes, arguments)
        .filter(|_| !shapes.takes_free_keys())
        .take(MAX_NOTES)
        .filter_map(note)
        .collect()
}

fn undeclared<'a>(shapes: &'a Shapes, arguments: &'a Value) -> impl Iterator<Item = &'a str> {
    let keys = arguments.as_object().into_iter().flat_map(|map| map.keys().map(String::as_str));
    keys.filter(|key| !shapes.mentions(key))
}
