//! One change to a schema, at a JSON pointer.

use serde_json::Value;

use crate::{schema, text};

/// Sets or removes one value of a schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaEdit {
    /// From the root of the schema.
    pub pointer: String,
    /// `None` removes what is there.
    pub value: Option<Value>,
}

impl SchemaEdit {
    /// The edits that turn `before` into `after`. None is inside another, so their order does not matter.
    pub fn between(before: &Value, after: &Value) -> Vec<Self> {
        let mut edits = Vec::new();
        collect(String::new(), Some(before), Some(after), &mut edits);
        edits
    }

    /// An error says why the schema has no such place.
    pub fn apply(&self, root: &mut Value) -> Result<(), String> {
        let missing = |pointer: &str| format!("its schema has no {}", text::quoted(pointer));
        let (parent, key) = self.pointer.rsplit_once('/').unwrap_or_default();
        let key = key.replace("~1", "/").replace("~0", "~");
        match (&self.value, root.pointer_mut(&self.pointer)) {
            (Some(value), Some(place)) => *place = value.clone(),
            (None, None) => return Err(missing(&self.pointer)),
            (value, _) => match (value, root.pointer_mut(parent)) {
                (Some(value), Some(Value::Object(map))) => drop(map.insert(key, value.clone())),
                (None, Some(Value::Object(map))) => drop(map.shift_remove(&key)),
                (_, Some(Value::Array(_))) => {
                    return Err(format!("{} is a list; `set` all of it", text::quoted(parent)));
                }
                _ => return Err(missing(parent)),
            },
        }
        Ok(())
    }
}

fn collect(pointer: String, before: Option<&Value>, after: Option<&Value>, edits: &mut Vec<SchemaEdit>) {
    match (before, after) {
        _ if before == after => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                collect(schema::pointer_to(&pointer, key), old.get(key), new.get(key), edits);
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
            for (at, (old, new)) in old.iter().zip(new).enumerate() {
                collect(format!("{pointer}/{at}"), Some(old), Some(new), edits);
            }
        }
        _ => edits.push(SchemaEdit { pointer, value: after.cloned() }),
    }
}
