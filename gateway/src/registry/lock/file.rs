//! The lock as a file: sorted JSON with nothing invisible in it, so that its diff can be reviewed.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use toolcrib_catalog::{Tool, text};

use super::pins::{Lock, key};

const VERSION: u64 = 1;
const REMEDY: &str = "restore it, or delete it and run `toolcrib lock` to pin every tool anew";

#[derive(Deserialize)]
struct File {
    servers: BTreeMap<String, Vec<Value>>,
}

impl Lock {
    /// Reads what [`Self::to_json`] wrote.
    pub fn parse(text: &str) -> Result<Self, String> {
        let damaged = |cause: &dyn std::fmt::Display| format!("it is not a lock ({cause}); {REMEDY}");
        let document: Value = serde_json::from_str(text).map_err(|cause| damaged(&cause))?;
        match document["version"].as_u64() {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(format!(
                    "it is version {newer}, and this toolcrib reads version {VERSION}; upgrade toolcrib"
                ));
            }
            _ => return Err(damaged(&"it has no known version")),
        }
        let mut lock = Self::default();
        for (server, definitions) in File::deserialize(document).map_err(|cause| damaged(&cause))?.servers {
            for definition in &definitions {
                let tool = Tool::new(&server, definition).map_err(|_| {
                    damaged(&format!("{} has an entry that is no tool", text::quoted(&server)))
                })?;
                lock.pins.entry(key(&tool)).or_default().push(tool);
            }
        }
        Ok(lock)
    }

    /// The same text for the same definitions, whatever their order.
    pub fn to_json(&self) -> String {
        let mut servers = BTreeMap::<&str, Vec<Value>>::new();
        for tool in self.tools() {
            let mut definition = tool.definition();
            definition.sort_all_objects();
            servers.entry(tool.server()).or_default().push(definition);
        }
        let file = json!({"version": VERSION, "servers": servers});
        format!("{file:#}").lines().map(|line| visible(line) + "\n").collect()
    }
}

/// Text with JSON escapes for all that takes no room of its own, joiners and variation selectors included:
/// two texts that differ must not look alike.
pub fn visible(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text::escaped(text).chars() {
        if c.is_ascii() || c.escape_debug().len() == 1 {
            out.push(c);
        } else {
            out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    out
}
