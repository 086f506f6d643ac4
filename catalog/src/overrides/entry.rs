//! One tool's entry in the file, and what it does to the tool.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::edit::SchemaEdit;
use super::{hide, toml_value};
use crate::dialect::Definition;
use crate::{Tool, metaschema, numbers, schema, text};

const READ_ONLY: &str = "readOnlyHint";
const DESTRUCTIVE: &str = "destructiveHint";
const FLAGS: [&str; 4] = [READ_ONLY, DESTRUCTIVE, "idempotentHint", "openWorldHint"];
const FINGERPRINT_DIGITS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [tools.server__tool]")]
pub(super) struct Entry {
    pub fingerprint: Option<String>,
    pub description: Option<String>,
    /// Pointers into the input schema.
    pub remove: Vec<String>,
    /// Values by such pointers.
    #[serde(deserialize_with = "toml_value::table")]
    pub set: Map<String, Value>,
    #[serde(deserialize_with = "toml_value::table")]
    pub annotations: Map<String, Value>,
    /// The value to send for each hidden parameter.
    #[serde(deserialize_with = "toml_value::table")]
    pub hide: Map<String, Value>,
}

impl Entry {
    /// Finds the mistakes that show without the tool.
    pub fn check(&self) -> Result<(), String> {
        let is_whole_schema = |pointer: &&String| pointer.is_empty() && self.set[*pointer].is_object();
        let mut pointers = self.remove.iter().chain(self.set.keys().filter(|key| !is_whole_schema(key)));
        if let Some(pointer) = pointers.find(|pointer| !pointer.starts_with('/')) {
            let example = "\"/properties/status/enum\"";
            return Err(format!("{} is not a JSON pointer such as {example}", text::quoted(pointer)));
        }
        for (key, value) in &self.annotations {
            match (FLAGS.contains(&key.as_str()), value) {
                (true, Value::Bool(_)) => {}
                (true, _) => return Err(format!("{key} is true or false, without quotes")),
                (false, Value::String(_)) if key == "title" => {}
                (false, _) => {
                    let known = FLAGS.join(", ");
                    return Err(format!("{} is no annotation; use {known} or title", text::quoted(key)));
                }
            }
        }
        if self.claims(READ_ONLY) && self.claims(DESTRUCTIVE) {
            return Err(format!("a tool cannot have both {READ_ONLY} and {DESTRUCTIVE}; keep one"));
        }
        Ok(())
    }

    /// Whether the tool could do more, or do it unasked, without this entry.
    pub fn is_limit(&self) -> bool {
        !self.hide.is_empty() || self.claims(DESTRUCTIVE) || self.denies(READ_ONLY)
    }

    /// Takes back from `earlier` whatever an edit may have loosened. Gives whether there was any.
    pub fn keep_limits_of(&mut self, earlier: &Self) -> bool {
        let edited = self.clone();
        self.hide.extend(earlier.hide.clone());
        let may_loosen: &[_] = match (self.claims(DESTRUCTIVE), self.denies(READ_ONLY)) {
            (true, _) => &[],
            (false, true) => &[DESTRUCTIVE],
            (false, false) => &[READ_ONLY, DESTRUCTIVE],
        };
        for &hint in may_loosen {
            self.annotations.shift_remove(hint);
            self.annotations.extend(earlier.annotations.get(hint).map(|it| (hint.into(), it.clone())));
        }
        let is_held = *self != edited;
        if is_held && self.fingerprint.is_none() {
            self.fingerprint.clone_from(&earlier.fingerprint);
        }
        is_held
    }

    /// An error says why the entry does not fit the tool, and what would work.
    pub fn apply(&self, tool: &Tool) -> Result<Tool, String> {
        let now = fingerprint(tool);
        if self.fingerprint.as_ref().is_some_and(|then| !then.trim().eq_ignore_ascii_case(&now)) {
            return Err(format!("the tool has changed; review the entry, then set fingerprint = \"{now}\""));
        }
        let mut schema = tool.schema();
        let removals = self.remove.iter().map(|pointer| (pointer, None));
        for (pointer, value) in removals.chain(self.set.iter().map(|(key, value)| (key, Some(value)))) {
            SchemaEdit { pointer: pointer.clone(), value: value.cloned() }.apply(&mut schema)?;
        }
        self.hide.iter().try_for_each(|(name, value)| hide::hide(&mut schema, name, value))?;
        let description = self.description.as_ref().map(|text| text.replace("\r\n", "\n"));
        let edited = tool.edited(description.as_deref(), &schema, self.annotations_of(tool));
        let edited = edited.map_err(|why| why.to_string())?;
        // An invalid schema checks nothing, so a slip would let every call through.
        if !(self.remove.is_empty() && self.set.is_empty())
            && let Some(fault) = schema_fault(&edited.schema())
            && schema_fault(&tool.schema()).is_none()
        {
            return Err(format!("it would make the schema invalid, since {fault}"));
        }
        Ok(edited.with_hidden(&self.hide))
    }

    /// The tool's annotations with the entry's over them. A claim takes back the server's opposite one.
    fn annotations_of(&self, tool: &Tool) -> Option<Value> {
        if self.annotations.is_empty() {
            return None;
        }
        let mut annotations = tool.to_mcp()["annotations"].as_object().cloned().unwrap_or_default();
        for (claim, opposite) in [(READ_ONLY, DESTRUCTIVE), (DESTRUCTIVE, READ_ONLY)] {
            annotations.extend(self.claims(claim).then(|| (opposite.to_owned(), false.into())));
        }
        annotations.extend(self.annotations.clone());
        Some(annotations.into())
    }

    fn claims(&self, hint: &str) -> bool {
        self.annotations.get(hint) == Some(&true.into())
    }

    fn denies(&self, hint: &str) -> bool {
        self.annotations.get(hint) == Some(&false.into())
    }
}

/// The first thing that keeps a schema from checking arguments.
fn schema_fault(root: &Value) -> Option<String> {
    // The validator takes every number for a float.
    if numbers::any(root, |number| number.as_f64().is_none()) {
        return None;
    }
    if let Some(error) = metaschema::error(root) {
        let (place, value) = (error.instance_path().to_string(), error.instance().to_string());
        return Some(format!(
            "{} cannot be {}",
            text::quoted(&place),
            text::escaped(&text::clip(&value, 60))
        ));
    }
    let nodes = schema::reachable(root);
    nodes.iter().find_map(|node| {
        let reference = node.schema.get("$ref")?.as_str()?;
        let pointer = reference.strip_prefix('#').filter(|to| to.starts_with('/') && !to.contains('%'))?;
        root.pointer(pointer).is_none().then(|| format!("{} points to nothing", text::quoted(reference)))
    })
}

/// A hash of all that an entry can change, whatever the dialect and the order of keys.
pub(super) fn fingerprint(tool: &Tool) -> String {
    // The tool's own hints may by now be the policy's.
    let definition = tool.definition();
    let hints = Definition::of(&definition).hints();
    let mut parts = json!([tool.description(), Tool::schema_of(&definition), hints]);
    parts.sort_all_objects();
    blake3::hash(parts.to_string().as_bytes()).to_hex()[..FINGERPRINT_DIGITS].to_owned()
}
