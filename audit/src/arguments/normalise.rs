//! Repairs that have exactly one possible meaning. Free text is never touched.

use serde_json::{Map, Value};
use toolcrib_catalog::text::fold;

use super::shapes::Shapes;
use super::{field, shown};

/// Strings inside strings could otherwise nest without end.
const MAX_DEPTH: usize = 64;

/// Repairs `arguments` in place, and says what changed.
pub(super) fn repair(schema: &Value, arguments: &mut Value) -> Vec<String> {
    let mut walk = Walk::default();
    walk.value(&Shapes::of(schema), arguments);
    walk.repairs
}

#[derive(Default)]
struct Walk {
    path: Vec<String>,
    repairs: Vec<String>,
}

impl Walk {
    fn value(&mut self, shapes: &Shapes, value: &mut Value) {
        if let Some(meant) = value.as_str().and_then(|text| meaning(shapes, text)) {
            self.repairs.push(match meant {
                Value::Array(_) | Value::Object(_) => format!("{} was read as JSON", field(&self.path)),
                _ => format!("{} {} became {}", field(&self.path), shown(value), shown(&meant)),
            });
            *value = meant;
        }
        match value {
            _ if self.path.len() >= MAX_DEPTH => {}
            Value::Object(map) => {
                self.keys(shapes, map);
                map.iter_mut().for_each(|(key, item)| self.child(shapes, key.clone(), item));
            }
            Value::Array(items) => {
                (0..).zip(items).for_each(|(at, item): (usize, _)| self.child(shapes, at.to_string(), item))
            }
            _ => {}
        }
    }

    fn child(&mut self, shapes: &Shapes, step: String, value: &mut Value) {
        let shapes = shapes.child(&step);
        self.path.push(step);
        self.value(&shapes, value);
        self.path.pop();
    }

    fn keys(&mut self, shapes: &Shapes, map: &mut Map<String, Value>) {
        let declared = shapes.keys();
        if shapes.takes_free_keys() || map.keys().all(|key| declared.contains(&key.as_str())) {
            return;
        }
        let (given, wanted) = (by_fold(map.keys().map(String::as_str)), by_fold(declared.into_iter()));
        let rename = |(key, item): (&String, &Value)| {
            let folded = fold(key);
            match (&given[&folded][..], wanted.get(&folded).map(Vec::as_slice)) {
                ([_], Some(&[meant])) if meant != key => {
                    let [from, to] = [key.as_str(), meant]
                        .map(|name| field(&[&self.path[..], &[name.to_owned()]].concat()));
                    self.repairs.push(format!("{from} became {to}"));
                    (meant.to_owned(), item.clone())
                }
                _ => (key.clone(), item.clone()),
            }
        };
        *map = map.iter().map(rename).collect();
    }
}

fn by_fold<'a>(names: impl Iterator<Item = &'a str>) -> std::collections::HashMap<String, Vec<&'a str>> {
    let mut groups = std::collections::HashMap::<_, Vec<_>>::new();
    names.for_each(|name| groups.entry(fold(name)).or_default().push(name));
    groups
}

/// What a string that cannot stand here was meant as, if there is only one such thing.
fn meaning(shapes: &Shapes, text: &str) -> Option<Value> {
    let values = shapes.values();
    if shapes.takes_free_text() || values.iter().any(|value| *value == text) {
        return None;
    }
    let (folded, types) = (fold(text), shapes.types());
    let alike = values.iter().filter(|value| value.as_str().is_some_and(|value| fold(value) == folded));
    let wants = |name: &str| types.contains(&name);
    let json = if ["true", "false"].contains(&folded.as_str()) { &folded } else { text };
    let parsed = serde_json::from_str::<Value>(json).ok().filter(|parsed| match parsed {
        // Past fifteen digits a float is no longer the number that was written.
        Value::Number(number) if number.is_f64() => wants("number") && text.len() <= 16,
        Value::Number(_) => wants("integer") || wants("number") || values.contains(&parsed),
        Value::Bool(_) => wants("boolean") || values.contains(&parsed),
        Value::Array(_) => wants("array"),
        Value::Object(_) => wants("object"),
        Value::String(_) | Value::Null => false,
    });
    let mut meanings = alike.map(|&value| value.clone()).chain(parsed);
    meanings.next().filter(|_| meanings.next().is_none())
}
