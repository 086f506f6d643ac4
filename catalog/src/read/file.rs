//! One file's text to its tools.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::envelope::{Entry, Found};
use super::origin::Origin;
use super::text_file::read_text;
use super::{envelope, openapi, pieces, source, syntax};
use crate::{Tool, text};

/// A smaller file is parsed in the time that looking it up would take.
const LARGE_BYTES: usize = 256 << 10;
const MAX_WARNINGS_A_FILE: usize = 10;
const IS_A_CONFIG: &str = "it lists servers to launch, not tools; to start them, give it with --config";

/// Keeps what large files were parsed into, by a hash of their content. It may forget anything.
pub trait Memo: Sync {
    /// What was last remembered under `key`, to the letter.
    fn recall(&self, key: &blake3::Hash) -> Option<Box<dyn AsRef<[u8]>>>;
    /// Offers `text` to be kept.
    fn remember(&self, key: &blake3::Hash, text: String);
}

#[derive(Serialize, Deserialize)]
pub(super) enum Contents {
    /// Its tools, and warnings.
    Tools(Vec<Tool>, Vec<String>),
    /// Why this well-formed file is not a catalog. Folders often hold such files.
    Other(String),
}

pub(super) fn read_file(origin: &Origin, memo: Option<&dyn Memo>) -> Result<Contents, String> {
    let Origin { path, server, default_server, in_folder } = origin;
    if *in_folder && !source::has_catalog_ending(path) {
        return Ok(Contents::Other("it is a link to nothing".to_owned()));
    }
    let text = read_text(path)?;
    if text.len() < LARGE_BYTES {
        return parse(origin, &text);
    }
    let Some(memo) = memo else { return parse_large(origin, &text) };
    let naming = format!("{:?} {server:?} {default_server:?} {in_folder}", path.file_name());
    let key = blake3::Hasher::new().update(naming.as_bytes()).update(text.as_bytes()).finalize();
    if let Some(contents) = memo.recall(&key).and_then(|json| serde_json::from_slice((*json).as_ref()).ok()) {
        return Ok(contents);
    }
    let contents = parse_large(origin, &text)?;
    drop(text);
    memo.remember(&key, serde_json::to_string(&contents).unwrap_or_default());
    Ok(contents)
}

/// In pieces, unless there is something to report: that takes the whole file's numbering.
fn parse_large(origin: &Origin, text: &str) -> Result<Contents, String> {
    let flawless = |piece: &str| match parse(origin, piece) {
        Ok(Contents::Tools(tools, warnings)) if warnings.is_empty() => Some(tools),
        _ => None,
    };
    // Each piece repeats the frame around the list, so that must hold no tools of its own.
    let tools = pieces::read_each(text, flawless).filter(|(frame, _)| frame.is_empty());
    let tools: Option<Vec<_>> = tools.map(|(_, pieces)| pieces.into_iter().flatten().collect());
    let mut abouts = HashMap::new();
    // What a server says of itself may be in one piece and its tools in another.
    let agree = tools
        .iter()
        .flatten()
        .all(|tool| *abouts.entry(tool.server()).or_insert(tool.about()) == tool.about());
    match tools {
        Some(tools) if agree => Ok(Contents::Tools(tools, Vec::new())),
        _ => parse(origin, text),
    }
}

fn parse(origin: &Origin, text: &str) -> Result<Contents, String> {
    let mut warnings = Vec::new();
    let documents = match syntax::documents(origin.path, text, &mut warnings) {
        Err(_) if envelope::is_toml_config(text) => return Ok(Contents::Other(IS_A_CONFIG.to_owned())),
        documents => documents?,
    };
    if documents.is_empty() {
        return Err("it is empty; a catalog without tools is {\"tools\": []}".to_owned());
    }
    if documents.iter().any(envelope::is_audit_report) {
        return Ok(Contents::Other("it is a report of `toolcrib audit`, not a catalog".to_owned()));
    }
    let (specs, documents): (Vec<_>, Vec<_>) = documents.into_iter().partition(openapi::is_spec);
    let mut found = Found::in_documents(&documents);
    warnings.append(&mut found.warnings);
    let mut tools = Vec::new();
    let mut operations = Vec::new();
    for spec in &specs {
        operations.push(openapi::definitions(spec, &mut warnings)?);
        found.about.insert(None, openapi::about(spec));
    }
    let operations =
        operations.into_iter().flatten().map(|tool| Entry { group: None, definition: Cow::Owned(tool) });
    for (number, Entry { group, definition }) in (1..).zip(found.entries.drain(..).chain(operations)) {
        let own_server = definition["server"].as_str().or(group).filter(|name| !name.is_empty());
        // What a file of many servers says of itself describes none of them.
        let about = found.about.get(&own_server).cloned().unwrap_or_default();
        match Tool::new(origin.server.or(own_server).unwrap_or(&origin.default_server), &definition) {
            Ok(tool) => tools.push(tool.with_suffix_among(&found.id_suffixes).with_about(&about)),
            Err(why) => warnings.push(format!("skipped tool {number}: {why}")),
        }
    }
    if tools.is_empty() && !(found.any_list && warnings.is_empty()) {
        return Ok(Contents::Other(match warnings.first() {
            _ if documents.iter().any(envelope::is_client_config) => IS_A_CONFIG.to_owned(),
            _ if envelope::is_toml_config(text) => IS_A_CONFIG.to_owned(),
            Some(first) => format!("it has no usable tool; {first}"),
            None if !specs.is_empty() => "it is OpenAPI with no operation under \"paths\"".to_owned(),
            None => "it holds no tool definitions; expected {\"tools\": [...]}, a list of tools, one a line, or OpenAPI"
                .to_owned(),
        }));
    }
    // Labels, playbooks and many other lists have names too.
    let only_named = |tool: &Tool| !tool.has_schema() && tool.description().is_empty();
    if origin.in_folder && !found.any_list && tools.iter().all(only_named) {
        let why = "nothing in it has a schema or a description; if these are tools, give the file by name";
        return Ok(Contents::Other(why.to_owned()));
    }
    if warnings.len() > MAX_WARNINGS_A_FILE {
        let more = warnings.split_off(MAX_WARNINGS_A_FILE).len();
        warnings.push(format!("skipped {} more", text::thousands(more)));
    }
    warnings.extend(found.notes());
    Ok(Contents::Tools(tools, warnings))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn pieces_give_what_the_whole_does() {
        let tools: Vec<_> =
            (0..600).map(|n| json!({"name": format!("t{n}"), "description": "] \"tools\": ["})).collect();
        let lines = Vec::from_iter(tools.iter().map(ToString::to_string)).join("\n");
        let held = format!(" {:#} ", json!({"description": "All", "tools": tools, "server": "s"}));
        let described = json!({"server": "a", "description": "All", "tools": tools[..1]});
        let flawed = [
            held.replace("\"server\"", "\"functions\": [{\"name\": \"f\"}], \"server\""),
            format!("{described}\n{}", lines.replace("{\"name", "{\"server\": \"a\", \"name")),
            held.replace("\"t300\"", "7"),
            lines.replace("\"t300\"", ""),
        ];
        let origin =
            Origin { path: "a.json".as_ref(), server: None, default_server: "a".into(), in_folder: true };
        for text in [json!(tools).to_string(), lines, held].iter().chain(&flawed) {
            let [fast, slow] = [parse_large, parse].map(|parse| json!(parse(&origin, text)));
            assert_eq!(fast, slow);
            assert!(flawed.contains(text) || pieces::read_each(text, |_| Some(())).is_some());
        }
    }
}
