//! The query file that `enrich` adds to. Lines that it did not write are kept as they are.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_catalog::{Catalog, Tool};
use toolcrib_index::eval;

use crate::llm::JsonLinesFile;

pub struct ExamplesFile {
    lines: JsonLinesFile,
    /// The id and the hash of each definition that has examples.
    done: HashSet<(String, String)>,
}

/// A line that `enrich` wrote. Search reads `query` and `relevant`.
#[derive(Serialize, Deserialize)]
struct WrittenExample {
    query: String,
    relevant: [String; 1],
    server: String,
    definition: String,
    written_by: String,
    /// Without one it would get its line's number, which one of the user's lines may have.
    id: String,
}

impl ExamplesFile {
    /// Fails if there is a file that holds something other than examples.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let lines = JsonLinesFile::open(path)?;
        // Read with a line added, since a list with comments in it can take none.
        lines.read(|text| {
            eval::parse_queries(&format!("{text}{}", r#"{"id": "", "query": "", "groups": []}"#))
        })?;
        let entries = lines.read(|text| eval::parse_lines::<Value>(text, "an object"))?;
        let written = entries.into_iter().filter_map(|entry| serde_json::from_value(entry).ok());
        let done =
            written.map(|WrittenExample { relevant: [id], definition, .. }| (id, definition)).collect();
        Ok(Self { lines, done })
    }

    /// Whether it has examples for the tool as it is now defined.
    pub fn covers(&self, tool: &Tool) -> bool {
        self.done.contains(&(tool.id().to_owned(), hash(tool)))
    }

    pub fn add(&mut self, tool: &Tool, queries: Vec<String>, model: &str) -> anyhow::Result<()> {
        let (id, definition) = (tool.id().to_owned(), hash(tool));
        let line = |(number, query)| WrittenExample {
            query,
            relevant: [id.clone()],
            server: tool.server().to_owned(),
            definition: definition.clone(),
            written_by: model.to_owned(),
            id: format!("{id}/{definition}/{number}"),
        };
        self.lines.append(&Vec::from_iter((1..).zip(queries).map(line)))?;
        self.done.insert((id, definition));
        Ok(())
    }

    /// Writes it in the order of ids, without the examples that newer ones replace. Those of a tool that is absent
    /// stay, since it may only be withheld. The user's own lines go last, where they count most.
    pub fn tidy(&mut self, catalog: &Catalog) -> anyhow::Result<()> {
        let is_outdated = |WrittenExample { relevant: [id], definition, .. }: &WrittenExample| {
            let current = catalog.get(id).map(hash);
            current
                .is_some_and(|current| *definition != current && self.done.contains(&(id.clone(), current)))
        };
        self.lines.rewrite(|text| {
            let (mut written, mut others) = (Vec::new(), Vec::new());
            for line in text.lines() {
                match serde_json::from_str(line) {
                    Ok(example) if is_outdated(&example) => {}
                    Ok(WrittenExample { relevant, .. }) => written.push((relevant, line)),
                    Err(_) => others.push(line),
                }
            }
            written.sort_by(|a, b| a.0.cmp(&b.0));
            written.into_iter().map(|(_, line)| line).chain(others).flat_map(|line| [line, "\n"]).collect()
        })
    }
}

/// Of what a tool does. A safe fix leaves that alone, and a description of the user's own does not.
fn hash(tool: &Tool) -> String {
    let words = Vec::from_iter(tool.description().split_whitespace()).join(" ");
    blake3::hash((tool.original().fingerprint() + &words).as_bytes()).to_hex()[..12].to_owned()
}
