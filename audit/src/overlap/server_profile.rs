//! What a server's name and tools say about the system behind it.

use std::collections::BTreeSet;

use super::tool_profile::ToolProfile;
use super::verbs;
use super::words::{WordSet, among, hash, terms};

/// Words that any server's name may have.
const PACKAGING: &str = "mcp server api tool app client service remote local official io com main test demo";
/// Things that are alive in one server's process.
const HANDLES: &str = "session pid process handle connection transaction sandbox terminal tab";

/// Servers with this many copied tools have one origin.
pub(super) const COPIED_SERVER_TOOLS: usize = 3;

pub(super) struct ServerProfile {
    /// The words of its name that could name a system.
    pub words: Vec<String>,
    /// Those that its tools use too. The rest, an author or an edition, name no system.
    pub names: Vec<String>,
    /// The words that its tools capitalise or begin their names with.
    pub proper_nouns: WordSet,
    /// Every word that its tools mention.
    pub vocabulary: WordSet,
    /// The verbs of its tools' names, as they are spelled.
    pub verbs: WordSet,
    /// The kinds of live thing that its tools ask for by id.
    pub handles: Vec<&'static str>,
    /// The first address in what it says of itself.
    pub address: Option<String>,
    /// A hash of its tools, if they are enough that no other program has the same by chance.
    pub content: Option<u64>,
    pub drives_browser: bool,
    pub searches_web: bool,
}

impl ServerProfile {
    pub(super) fn new(name: &str, tools: &[&ToolProfile]) -> Self {
        // In `@scope/package`, the scope is an author, unless the package says nothing.
        let words = name.rsplit('/').map(naming_words).find(|words| !words.is_empty()).unwrap_or_default();
        let required = tools.iter().flat_map(|tool| &tool.parameters).filter(|parameter| parameter.required);
        let holds = |noun: &str, key: &str| matches!(key.strip_prefix(noun), Some("id")) || key == noun;
        let handles =
            HANDLES.split(' ').filter(|noun| required.clone().any(|needed| holds(noun, &needed.key)));
        let vocabulary = WordSet::union(tools.iter().map(|tool| &tool.mentions));
        let proper_nouns = tools.iter().flat_map(|tool| tool.proper_nouns.iter().chain(tool.name.first()));
        let can =
            |action| tools.iter().flat_map(|tool| &tool.name).any(|word| verbs::action(word) == Some(action));
        let about = tools.first().map_or("", |tool| tool.tool.about());
        let is_address =
            |(at, word): &(usize, &str)| word.contains("://") || (*at == 0 && word.starts_with('/'));
        let address = about.split(' ').enumerate().find(is_address).map(|(_, word)| word);
        let is_telling = tools.len() >= COPIED_SERVER_TOOLS || tools.iter().all(|tool| tool.route.is_some());
        Self {
            address: address.map(|address| address.trim_end_matches(['/', '.', ',']).to_lowercase()),
            content: is_telling.then(|| hash(Vec::from_iter(tools.iter().map(|tool| tool.content)))),
            names: words.iter().filter(|word| vocabulary.has(word)).cloned().collect(),
            words: words.into_iter().collect(),
            proper_nouns: WordSet::of(proper_nouns),
            verbs: WordSet::of(tools.iter().filter_map(|tool| tool.verb())),
            handles: handles.collect(),
            searches_web: tools.iter().any(|tool| tool.searches_web()),
            drives_browser: vocabulary.has("browser") && can("navigate") && can("click"),
            vocabulary,
        }
    }
}

fn naming_words(name: &str) -> BTreeSet<String> {
    let words = terms(name).into_iter().filter(|word| word.contains(char::is_alphabetic));
    words.filter(|word| !among(PACKAGING, word) && verbs::action(word).is_none()).collect()
}
