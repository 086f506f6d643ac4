//! What one definition says, read once and without regard to the rest of the catalog.

use toolcrib_catalog::{Tool, text};

use super::parameter::Parameter;
use super::words::{WordSet, among, hash, name_words, proper_nouns, singular, terms};
use super::{job, verbs, web_search};

/// Past this, a description is advice and examples that tools of one server share.
const PROSE_CHARS: usize = 400;
/// This many terms and parameters do not recur by chance.
const DISTINCTIVE: usize = 8;

pub(super) struct ToolProfile<'a> {
    pub tool: &'a Tool,
    /// The words of its name.
    pub name: Vec<String>,
    /// The action that its description opens with.
    pub action: Option<&'static str>,
    /// The actions on either side of an "or" in its name or its first sentence.
    pub alternatives: Vec<&'static str>,
    /// The terms of its first sentence.
    pub opening: WordSet,
    /// Whether that sentence lists things, with "and" or "or".
    pub enumerates: bool,
    /// The noun that follows the words of its name there, to end it: `setting` in "Get the locale setting."
    pub category: Option<String>,
    /// The terms after "including" or the like in the start of its description.
    pub includes: WordSet,
    /// The terms of the start of its description.
    pub prose: WordSet,
    /// Those, and the words of its name and of its parameters' names.
    pub mentions: WordSet,
    /// The capitalised words of its first sentence.
    pub proper_nouns: Vec<String>,
    pub parameters: Vec<Parameter>,
    /// Whether its first sentence speaks of a search of the whole web.
    says_web_search: bool,
    /// The method and path, if it is an OpenAPI operation.
    pub route: Option<String>,
    /// A hash of its description, schema and route.
    pub body: u64,
    /// A hash of that and its name.
    pub content: u64,
}

impl<'a> ToolProfile<'a> {
    pub(super) fn new(tool: &'a Tool) -> Self {
        let start = text::clip(tool.description().trim(), PROSE_CHARS);
        let line = text::one_line(start.split("\n\n").next().unwrap_or_default());
        let sentence = text::sentences(&line).next().unwrap_or_default();
        let definition = tool.definition();
        let route = definition["_meta"]["toolcrib/operation"].as_str().map(str::to_owned);
        let mut schema = Tool::schema_of(&definition).into_owned();
        schema.sort_all_objects();
        let parameters = Parameter::all(&schema);
        let name = name_words(tool.name());
        let prose = WordSet::of(terms(&start));
        let identifiers = parameters.iter().flat_map(|parameter| text::words(&parameter.name));
        let identifiers = WordSet::of(identifiers.chain(name.clone()).map(|word| singular(&word)));
        let opening = WordSet::of(terms(sentence));
        let body = hash((tool.description(), schema.to_string(), &route));

        Self {
            tool,
            alternatives: alternatives(&name, sentence),
            category: category(&name, sentence),
            enumerates: sentence.contains(" and ") || sentence.contains(" or "),
            includes: includes(&start),
            name,
            action: opening_action(sentence),
            says_web_search: opening.has("search") && web_search::is_described(sentence),
            opening,
            mentions: WordSet::union([&prose, &identifiers]),
            prose,
            proper_nouns: proper_nouns(sentence),
            parameters,
            body,
            content: hash((tool.name(), body)),
            route,
        }
    }

    /// The first verb of its name.
    pub(super) fn verb(&self) -> Option<&String> {
        self.name.iter().find(|word| verbs::action(word).is_some())
    }

    pub(super) fn required(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.required)
    }

    pub(super) fn parameter(&self, key: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.key == key)
    }

    /// Whether it requires nothing but some of these `keys`.
    pub(super) fn needs_only(&self, keys: &str) -> bool {
        self.required().all(|parameter| among(keys, &parameter.key))
    }

    /// Whether its first sentence says that it works on several things at once.
    pub(super) fn says_several(&self) -> bool {
        job::BATCH_WORDS.split(' ').any(|word| self.opening.has(word))
    }

    /// Whether its first sentence says that it works on just one.
    pub(super) fn says_one(&self) -> bool {
        self.opening.has_any(&["single", "one", "individual"]) && !self.says_several()
    }

    pub(super) fn searches_web(&self) -> bool {
        self.says_web_search && self.needs_only("query q")
    }

    /// Whether it gives the content of a URL. Much else can be got from one: a picture, a verdict, its headers.
    pub(super) fn reads_page(&self) -> bool {
        self.verb().is_none_or(|verb| among("get read retrieve fetch scrape extract", verb))
            && self.opening.has_any(&["url", "webpage"])
            && self.opening.has_any(&["content", "text"])
    }

    /// Whether it has a parameter for all that `other` requires.
    pub(super) fn accepts(&self, other: &Self) -> bool {
        other.required().all(|parameter| self.parameter(&parameter.key).is_some())
    }

    /// Whether both have schemas, and each accepts what the other requires.
    pub(super) fn is_called_like(&self, other: &Self) -> bool {
        self.tool.has_schema() && other.tool.has_schema() && self.accepts(other) && other.accepts(self)
    }

    /// How alike the descriptions are, from 0 to 1. One that only goes on for longer is still alike.
    pub(super) fn likeness(&self, other: &Self) -> f32 {
        self.opening.likeness(&other.opening).max(self.prose.likeness(&other.prose))
    }

    /// Whether it says so much that another server would not say the same by chance.
    pub(super) fn is_distinctive(&self) -> bool {
        self.prose.len() + self.parameters.len() >= DISTINCTIVE
    }

    /// Whether its description does so without its parameters.
    pub(super) fn has_distinctive_prose(&self) -> bool {
        self.prose.len() >= DISTINCTIVE
    }

    pub(super) fn keys(&self) -> WordSet {
        WordSet::of(self.parameters.iter().map(|parameter| &parameter.key))
    }
}

fn opening_action(sentence: &str) -> Option<&'static str> {
    let word = sentence.split(' ').next()?.to_lowercase();
    match word.strip_suffix(',') {
        // "List, create or close a tab."
        Some(first) => verbs::action(&singular(first)).and(Some("manage")),
        None => verbs::action(&singular(&word)),
    }
}

fn category(name: &[String], sentence: &str) -> Option<String> {
    let words = text::words(sentence);
    let [.., named, noun] = &words[..] else { return None };
    (name.last() == Some(named) && singular(noun) == *noun).then(|| noun.clone())
}

fn includes(prose: &str) -> WordSet {
    let clauses = prose.lines().flat_map(text::sentences).filter_map(|sentence| {
        let (before, after) =
            ["including ", "along with "].iter().find_map(|cue| sentence.split_once(cue))?;
        (!before.ends_with("not ")).then_some(after)
    });
    WordSet::of(clauses.flat_map(terms))
}

fn alternatives(name: &[String], sentence: &str) -> Vec<&'static str> {
    let spelled =
        Vec::from_iter(name.iter().map(|word| if word == "upsert" { "create or update" } else { word }));
    Some(around_or(&spelled.join(" ")))
        .filter(|actions| !actions.is_empty())
        .unwrap_or_else(|| around_or(sentence))
}

fn around_or(sentence: &str) -> Vec<&'static str> {
    let action = |word: Option<&str>| verbs::action(&singular(&word?.to_lowercase()));
    let Some((before, after)) = sentence.split_once(" or ") else { return Vec::new() };
    match action(after.split(' ').next()) {
        Some(second) => action(before.rsplit(' ').next()).into_iter().chain([second]).collect(),
        None => Vec::new(),
    }
}
