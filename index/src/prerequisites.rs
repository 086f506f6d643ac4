//! The tools that may have to be called before another.
//!
//! There are three kinds: one that the tool's own text says to call first, one that finds the ids that it
//! requires, and one that opens the session in which its server's other tools work. They do not rank a tool,
//! so they are worked out when an answer first needs them.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
use toolcrib_catalog::{Catalog, Tool, schema, text};

use crate::analysis;
use crate::id_finders::IdFinders;
use crate::names::identifiers;

const MAX_PREREQUISITES: usize = 2;
/// Words that, this near before or after a tool's name, say that it is called earlier.
const CUES_BEFORE: [&str; 4] = ["from", "after", "first", "returned"];
const CUES_AFTER: [&str; 3] = ["first", "before", "beforehand"];
const CUE_DISTANCE: usize = 2;
/// The verbs of tools that open a session.
const OPENING_VERBS: [&str; 5] = ["navigate", "goto", "connect", "login", "authenticate"];

/// What has been worked out so far.
#[derive(Default)]
pub(crate) struct Prerequisites {
    /// By the tool's position.
    of_tools: Mutex<HashMap<usize, Vec<usize>>>,
    /// By server, since finding one reads all of its tools.
    session_openers: Mutex<HashMap<String, Option<usize>>>,
}

impl Prerequisites {
    /// The positions of the prerequisites of the tool at `position`, the surest first.
    pub(crate) fn of(&self, catalog: &Catalog, id_finders: &IdFinders, position: usize) -> Vec<usize> {
        let known = || self.of_tools.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = known().get(&position) {
            return found.clone();
        }
        let tool = &catalog.tools()[position];
        let root = tool.schema();
        let opener = self
            .session_opener(catalog, tool.server())
            .filter(|&at| !opens_its_own(&root, &catalog.tools()[at]));
        let all =
            named_as_earlier(catalog, tool, &root).into_iter().chain(id_finders.of(position)).chain(opener);
        let mut seen = HashSet::from([position]);
        let found: Vec<_> = all.filter(|&other| seen.insert(other)).take(MAX_PREREQUISITES).collect();
        known().insert(position, found.clone());
        found
    }

    fn session_opener(&self, catalog: &Catalog, server: &str) -> Option<usize> {
        let mut known = self.session_openers.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(server.to_owned()).or_insert_with(|| find_session_opener(catalog, server))
    }
}

/// The tools of its server that a required parameter's note names, or that its description says to call first.
fn named_as_earlier(catalog: &Catalog, tool: &Tool, root: &Value) -> Vec<usize> {
    let notes = schema::required(root).map(|name| schema::description(&root["properties"][name]));
    let description = text::one_line(&text::clip(tool.description(), 2_000));
    let cued = text::sentences(&description)
        .flat_map(|sentence| identifiers(sentence).filter(move |name| is_cued_as_earlier(sentence, name)));
    let names = cued.chain(notes.flat_map(identifiers));
    let named = names.flat_map(|name| catalog.named(name)).copied();
    named.filter(|&other| catalog.tools()[other].server() == tool.server()).collect()
}

fn is_cued_as_earlier(sentence: &str, name: &str) -> bool {
    let Some((before, after)) = sentence.split_once(name) else { return false };
    text::words(before).iter().rev().take(CUE_DISTANCE).any(|word| CUES_BEFORE.contains(&word.as_str()))
        || text::words(after).iter().take(CUE_DISTANCE).any(|word| CUES_AFTER.contains(&word.as_str()))
}

/// The tool whose name has an opening verb and, beside it, only what most of the server's tools speak of.
/// So `browser_navigate` is one, and `browser_navigate_back` and `connect_nodes` are not.
fn find_session_opener(catalog: &Catalog, server: &str) -> Option<usize> {
    let positions = catalog.server(server).ok()?;
    let tools = || positions.iter().map(|&at| &catalog.tools()[at]);
    let is_common = |word: &String| {
        let mentions = |tool: &&Tool| {
            [tool.server(), tool.name(), tool.description()]
                .iter()
                .any(|prose| text::fold(prose).contains(word))
        };
        analysis::is_stop_word(word) || 2 * tools().filter(mentions).count() > positions.len()
    };
    let candidates = positions.iter().zip(tools()).filter_map(|(&at, tool)| {
        let words = text::words(tool.name());
        let (verbs, others): (Vec<_>, Vec<_>) =
            words.into_iter().partition(|word| OPENING_VERBS.contains(&&**word));
        (!verbs.is_empty()).then_some((at, others))
    });
    let mut candidates = Vec::from_iter(candidates);
    candidates.sort_by_key(|(_, others)| others.len());
    // Each check reads the whole server.
    candidates.into_iter().take(4).find(|(_, others)| others.iter().all(is_common)).map(|(at, _)| at)
}

/// A tool that takes what the opener requires, such as a URL, needs no session.
fn opens_its_own(root: &Value, opener: &Tool) -> bool {
    let opener = opener.schema();
    let mut required = schema::required(&opener).peekable();
    required.peek().is_some() && required.all(|name| root["properties"].get(name).is_some())
}
