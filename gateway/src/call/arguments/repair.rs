//! Repairs that have exactly one possible meaning. Free text is never touched.

use serde_json::{Map, Value};

use super::shapes::{Names, Shapes};
use super::spelling::means_the_same;
use super::wording::{field, shown};

/// Strings inside strings could otherwise nest without end.
const MAX_DEPTH: usize = 64;
/// A number of this many characters keeps its value however it is held and written.
const SHORT_NUMBER: usize = 15;

/// Repairs `arguments` in place, and says what changed.
pub(super) fn repair(shapes: &Shapes, arguments: &mut Value) -> Vec<String> {
    let mut walk = Walk::default();
    walk.value(shapes, arguments);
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
        if map.keys().all(|key| shapes.keys.get(key).is_some()) || shapes.takes_free_keys() {
            return;
        }
        let given = Names::new(map.keys().map(String::as_str));
        let rename = |(key, item): (&String, &Value)| match (given.like(key), shapes.keys.like(key)) {
            ([_], &[meant]) if meant != key && means_the_same(key, meant) => {
                let [from, to] =
                    [key.as_str(), meant].map(|name| field(&[&self.path[..], &[name.to_owned()]].concat()));
                self.repairs.push(format!("{from} became {to}"));
                (meant.to_owned(), item.clone())
            }
            _ => (key.clone(), item.clone()),
        };
        *map = map.iter().map(rename).collect();
    }
}

/// What a string that cannot stand here was meant as, if there is only one such thing.
fn meaning(shapes: &Shapes, text: &str) -> Option<Value> {
    if shapes.takes_free_text || shapes.strings.get(text).is_some() {
        return None;
    }
    match (shapes.strings.like(text), unquoted(shapes, text)) {
        ([], parsed) => parsed,
        (&[value], None) if means_the_same(text, value) => Some(value.into()),
        _ => None,
    }
}

/// The JSON that `text` spells, if such a value can stand here.
fn unquoted(shapes: &Shapes, text: &str) -> Option<Value> {
    let boolean = ["true", "false"].into_iter().find(|word| text.eq_ignore_ascii_case(word));
    let parsed: Value = serde_json::from_str(boolean.unwrap_or(text)).ok()?;
    let wants = |name: &str| shapes.types.contains(&name);
    let is_listed = || shapes.values.contains(&&parsed);
    let fits = match &parsed {
        Value::Number(number) => {
            let is_exact = text.len() <= SHORT_NUMBER || number.to_string() == text;
            let is_whole = !text.contains(['.', 'e', 'E']);
            is_exact && (wants("number") || (is_whole && wants("integer")) || is_listed())
        }
        Value::Bool(_) => wants("boolean") || is_listed(),
        Value::Array(_) => wants("array"),
        Value::Object(_) => wants("object"),
        Value::String(_) | Value::Null => false,
    };
    fits.then_some(parsed)
}
