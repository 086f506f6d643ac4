//! Sources to a catalog. Reading never starts a program or opens a connection.

mod envelope;
mod openapi;
mod source;
mod syntax;
mod yaml;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use rayon::prelude::*;

pub use source::Source;
pub use syntax::json_documents;
pub use yaml::documents as yaml_documents;

use crate::{Catalog, Tool, text};
use envelope::{Entry, Found};

const MAX_FILE_BYTES: u64 = 512 << 20;
const MAX_WARNINGS_A_FILE: usize = 10;
const IS_A_CONFIG: &str = "it lists servers to launch, not tools; to start them, give it with --config";

/// A catalog, and what was wrong with the parts that are not in it.
#[derive(Debug)]
pub struct Loaded {
    /// The tools that could be read.
    pub catalog: Catalog,
    /// One line for each thing that was skipped or renamed.
    pub warnings: Vec<String>,
}

/// A source that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {cause}")]
pub struct ReadError {
    path: String,
    cause: String,
}

impl ReadError {
    fn new(path: &Path, cause: impl Into<String>) -> Self {
        Self { path: shown(path), cause: cause.into() }
    }
}

/// Reads every source. A bad tool costs only itself, but a file that cannot be parsed fails the whole
/// read, so that nobody works with half a catalog unawares.
pub fn read(sources: &[Source]) -> Result<Loaded, ReadError> {
    let (mut tools, mut warnings) = (Vec::new(), Vec::new());
    for source in sources {
        let paths = source.files()?;
        let files: Vec<_> = paths.par_iter().map(|path| read_file(path, source.server.as_deref())).collect();
        let mut any_read = false;
        for (path, file) in paths.iter().zip(files) {
            match file.map_err(|cause| ReadError::new(path, cause))? {
                Contents::Tools(found, problems) => {
                    any_read = true;
                    tools.extend(found);
                    warnings
                        .extend(problems.into_iter().map(|problem| format!("{}: {problem}", shown(path))));
                }
                Contents::Other(why) if *path == source.path => return Err(ReadError::new(path, why)),
                Contents::Other(why) => warnings.push(format!("skipped {}: {why}", shown(path))),
            }
        }
        if !any_read {
            let endings = source::EXTENSIONS.join(", .");
            return Err(ReadError::new(
                &source.path,
                format!("no .{endings} file in it holds tool definitions"),
            ));
        }
    }
    let catalog = Catalog::new(tools, &mut warnings);
    Ok(Loaded { catalog, warnings })
}

enum Contents {
    /// Its tools, and warnings.
    Tools(Vec<Tool>, Vec<String>),
    /// Why this well-formed file is not a catalog. Folders often hold such files.
    Other(String),
}

fn read_file(path: &Path, server: Option<&str>) -> Result<Contents, String> {
    let mut warnings = Vec::new();
    let text = read_text(path)?;
    let documents = match syntax::documents(path, &text, &mut warnings) {
        Err(_) if envelope::is_toml_config(&text) => return Ok(Contents::Other(IS_A_CONFIG.to_owned())),
        documents => documents?,
    };
    if documents.is_empty() {
        return Err("it is empty; a catalog without tools is {\"tools\": []}".to_owned());
    }
    let (specs, documents): (Vec<_>, Vec<_>) = documents.into_iter().partition(openapi::is_spec);
    let mut found = Found::in_documents(&documents);
    warnings.append(&mut found.warnings);
    let stem =
        if path == "-" { "stdin".into() } else { path.file_stem().unwrap_or_default().to_string_lossy() };
    let mut tools = Vec::new();
    let mut operations = Vec::new();
    for spec in &specs {
        operations.push(openapi::definitions(spec, &mut warnings)?);
    }
    let operations =
        operations.into_iter().flatten().map(|tool| Entry { group: None, definition: Cow::Owned(tool) });
    for (number, Entry { group, definition }) in (1..).zip(found.entries.drain(..).chain(operations)) {
        let own_server = definition["server"].as_str().or(group).filter(|name| !name.is_empty());
        match Tool::new(server.or(own_server).unwrap_or(&stem), &definition) {
            Ok(tool) => tools.push(tool.with_suffix_among(&found.id_suffixes)),
            Err(why) => warnings.push(format!("skipped tool {number}: {why}")),
        }
    }
    if tools.is_empty() && !(found.any_list && warnings.is_empty()) {
        return Ok(Contents::Other(match warnings.first() {
            _ if documents.iter().any(envelope::is_client_config) => IS_A_CONFIG.to_owned(),
            _ if envelope::is_toml_config(&text) => IS_A_CONFIG.to_owned(),
            Some(first) => format!("it has no usable tool; {first}"),
            None if !specs.is_empty() => "it is OpenAPI with no operation under \"paths\"".to_owned(),
            None => "it holds no tool definitions; expected {\"tools\": [...]}, a list of tools, one a line, or OpenAPI"
                .to_owned(),
        }));
    }
    if warnings.len() > MAX_WARNINGS_A_FILE {
        let more = warnings.split_off(MAX_WARNINGS_A_FILE).len();
        warnings.push(format!("skipped {} more", text::thousands(more)));
    }
    warnings.extend(found.notes());
    Ok(Contents::Tools(tools, warnings))
}

/// The text of a file, or of stdin for `-`: UTF-8, or UTF-16 with a byte-order mark. An error gives the
/// cause and what would work, but not the path.
pub fn read_text(path: &Path) -> Result<String, String> {
    let too_large = || format!("it is larger than the limit of {} MiB; split it", MAX_FILE_BYTES >> 20);
    let input: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        return Err(too_large());
    } else {
        Box::new(std::fs::File::open(path).map_err(|error| format!("{error}; check the path"))?)
    };
    let mut bytes = Vec::new();
    input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err("it is not UTF-8 text, or UTF-16 with a byte-order mark; save it as UTF-8".to_owned()),
    }
}

fn shown(path: &Path) -> String {
    if path == "-" { "stdin".to_owned() } else { text::escaped(&path.to_string_lossy()) }
}
