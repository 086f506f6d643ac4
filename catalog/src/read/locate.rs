//! From a place in a tool's definition back to its file and line. Files are read again for this, so that a catalog
//! need not carry positions.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;

use super::file::{Contents, read_file};
use super::origin::Origin;
use super::outline::Outline;
use super::source::Source;
use super::text_file::read_text;
use crate::Tool;

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileLocation {
    /// As its source gave it.
    pub path: PathBuf,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
}

/// For each tool and JSON pointer into its definition, the nearest place that one of the files has.
pub fn locate(sources: &[Source], wanted: &[(&Tool, &str)]) -> Vec<Option<FileLocation>> {
    let mut pending = HashMap::<_, Vec<_>>::new();
    for (at, (tool, _)) in wanted.iter().enumerate() {
        pending.entry(tool.original().json()).or_default().push(at);
    }
    let mut locations = vec![None; wanted.len()];
    for source in sources.iter().filter(|source| !source.is_stdin() && !wanted.is_empty()) {
        let paths = source.files().unwrap_or_default();
        // A pipe cannot be read twice.
        for origin in Origin::of_each(source, &paths).iter().filter(|origin| origin.path.is_file()) {
            let (Ok(Contents::Tools(tools, _)), Ok(text)) = (read_file(origin, None), read_text(origin.path))
            else {
                continue;
            };
            let is_json =
                ["{", "[", "/", "event:", "data:"].iter().any(|start| text.trim_start().starts_with(start));
            let outline = if is_json { Outline::of_json(&text) } else { Outline::of_yaml(&text) };
            let mut starts = Starts::new(&outline);
            for tool in &tools {
                let start = starts.take(tool);
                let own = pending.get(tool.json()).into_iter().flatten();
                for &at in own.filter(|&&at| wanted[at].0.server() == tool.server()) {
                    let value = start.map(|start| &outline.values[follow(&outline, start, wanted[at].1)]);
                    let (line, column) = value.map_or((1, 1), |value| value.position);
                    locations[at].get_or_insert_with(|| FileLocation {
                        path: origin.path.to_owned(),
                        line,
                        column,
                    });
                }
            }
        }
    }
    locations
}

/// The values of a file that may be definitions.
struct Starts<'a> {
    outline: &'a Outline<'a>,
    /// By name and description, in the file's order.
    named: HashMap<(&'a str, &'a str), VecDeque<usize>>,
    /// The first map or list under each key.
    keyed: HashMap<&'a str, usize>,
}

impl<'a> Starts<'a> {
    fn new(outline: &'a Outline<'a>) -> Self {
        let mut starts = Self { outline, named: HashMap::new(), keyed: HashMap::new() };
        for (at, value) in outline.values.iter().enumerate().filter(|(at, value)| value.end > at + 1) {
            let name = outline.text(at, "name");
            if !name.is_empty() {
                let description = outline.child(at, "description").or_else(|| outline.child(at, "docstring"));
                let description = description.map_or("", |child| &outline.values[child].text);
                starts.named.entry((name, description)).or_default().push_back(at);
            }
            starts.keyed.entry(value.key.as_deref().unwrap_or_default()).or_insert(at);
        }
        starts
    }

    /// Where the file's next tool starts: at its name, its operation's route, or its key in a map of tools.
    fn take(&mut self, tool: &'a Tool) -> Option<usize> {
        let named = self.named.get_mut(&(tool.name(), tool.description())).and_then(VecDeque::pop_front);
        named.or_else(|| {
            let definition = tool.definition();
            let route = definition["_meta"]["toolcrib/operation"].as_str().and_then(|it| it.split_once(' '));
            let (method, key) = route.unwrap_or(("", tool.name()));
            let holder = *self.keyed.get(key)?;
            Some(self.outline.child(holder, &method.to_lowercase()).unwrap_or(holder))
        })
    }
}

/// Where a converted definition has no such path, its last step may be a name somewhere inside.
fn follow(outline: &Outline, start: usize, pointer: &str) -> usize {
    let steps =
        Vec::from_iter(pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")));
    // A wrapped definition starts at its wrapper's key.
    let is_wrapped = steps.first().map(String::as_str) == outline.values[start].key.as_deref();
    let exact = steps.iter().skip(is_wrapped.into()).try_fold(start, |at, step| outline.child(at, step));
    let by_name = || {
        let name = steps.last().filter(|_| steps.len() > 2)?.as_str();
        (start..outline.values[start].end).find(|&at| match outline.values[at].key.as_deref() {
            Some("name") if outline.values[at].text == name => true,
            key => key == Some(name) && outline.values[at].end > at + 1,
        })
    };
    exact.or_else(by_name).unwrap_or(start)
}
