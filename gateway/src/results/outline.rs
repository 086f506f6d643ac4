//! The shape of a JSON result, written as the paths that `select` takes.

use std::collections::VecDeque;

use toolcrib_catalog::text::{some_of, thousands};
use toolcrib_catalog::tokens;

use super::json::{self, children};

/// The items of each array, and the members of each object, that are looked at.
const SAMPLE: usize = 40;
const MAX_LINES: usize = 12;

/// A line for each array and object, the outermost first, within `budget` tokens.
pub(super) fn outline(document: &str, budget: usize) -> String {
    let mut waiting = VecDeque::from([("$".to_owned(), vec![document])]);
    let (mut lines, mut left) = (Vec::new(), budget);
    while let Some((path, values)) = waiting.pop_front().filter(|_| lines.len() < MAX_LINES) {
        let (fields, count) = fields(&values);
        let names = Vec::from_iter(fields.iter().map(Field::describe));
        let size = if values.len() == 1 && (values[0].starts_with('[') || count > SAMPLE) {
            format!(" ({} items)", thousands(count))
        } else {
            String::new()
        };
        let mut forms = (1..=SAMPLE).rev().map(|most| format!("{path}{size}: {}", some_of(&names, most)));
        let Some(line) = forms.find(|line| tokens::count(line) < left) else { break };
        left -= tokens::count(&line) + 1;
        lines.push(line);
        for Field { step, mut values } in fields {
            values.retain(|value| json::is_container(value));
            waiting.extend((!values.is_empty()).then(|| (format!("{path}{step}"), values)));
        }
    }
    lines.join("\n")
}

/// Some of the values that one step of a path leads to.
struct Field<'a> {
    step: String,
    values: Vec<&'a str>,
}

/// The fields of these values, and how many children they have in all.
fn fields<'a>(values: &[&'a str]) -> (Vec<Field<'a>>, usize) {
    let (mut fields, mut count) = (Vec::<Field>::new(), 0);
    for value in values {
        let mut rest = children(value);
        for child in rest.by_ref().take(SAMPLE) {
            count += 1;
            let step = child.key.map_or("[*]".into(), |key| json::path_step(&key));
            match fields.iter_mut().find(|field| field.step == step) {
                Some(field) if field.values.len() < SAMPLE => field.values.push(child.value),
                Some(_) => {}
                None => fields.push(Field { step, values: vec![child.value] }),
            }
        }
        count += rest.count();
    }
    (fields, count)
}

impl Field<'_> {
    fn describe(&self) -> String {
        let kind =
            match self.values.iter().find(|value| **value != "null").and_then(|value| value.chars().next()) {
                Some('{') => "object",
                Some('[') => "array",
                Some('"') => "string",
                Some('t' | 'f') => "boolean",
                Some(_) => "number",
                None => "null",
            };
        format!("{} {kind}", self.step)
    }
}
