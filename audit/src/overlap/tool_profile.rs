//! What one definition says, read once and without regard to the rest of the catalog.

use serde_json::Value;
use toolcrib_catalog::{Tool, schema, text};

use super::words::{WordSet, among, hash, name_words, parameter_key, proper_nouns, singular, terms};
use super::{job, verbs, web_search};

/// Past this, a description is advice and examples that tools of one server share.
const PROSE_CHARS: usize = 400;
/// Parameters and enum values past these counts are not compared, so that a pair's cost is bounded.
const MAX_PARAMETERS: usize = 64;
const MAX_VALUES: usize = 32;
/// This many terms and parameters do not recur by chance.
const DISTINCTIVE: usize = 8;

pub(super) struct ToolProfile<'a> {
    pub tool: &'a Tool,
    /// The words of its name.
    pub name: Vec<String>,
    /// The action that its description opens with.
    pub action: Option<&'static str>,
    /// The actions on either side of an "or" in its first sentence.
    pub alternatives: Vec<&'static str>,
    /// The terms of its first sentence.
    pub opening: WordSet,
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
    /// A hash of its name, description, schema and route.
    pub content: u64,
}

pub(super) struct Parameter {
    pub name: String,
    /// The name without its style.
    pub key: String,
    pub required: bool,
    pub is_list: bool,
    /// The strings that it, or each of its items, may be.
    pub values: Vec<String>,
}

impl Parameter {
    pub(super) fn is_id(&self) -> bool {
        name_words(&self.name).last().is_some_and(|word| singular(word) == "id")
    }
}

impl<'a> ToolProfile<'a> {
    pub(super) fn new(tool: &'a Tool) -> Self {
        let start = text::clip(tool.description().trim(), PROSE_CHARS);
        let line = text::one_line(start.split("\n\n").next().unwrap_or_default());
        let sentence = text::sentences(&line).next().unwrap_or_default();
        let definition = tool.definition();
        let route = definition["_meta"]["toolcrib/operation"].as_str().map(str::to_owned);
        let mut schema = Tool::schema_of(&definition);
        schema.sort_all_objects();
        let parameters = parameters(&schema);
        let name = name_words(tool.name());
        let prose = WordSet::of(terms(&start));
        let identifiers = parameters.iter().flat_map(|parameter| text::words(&parameter.name));
        let identifiers = WordSet::of(identifiers.chain(name.clone()).map(|word| singular(&word)));
        let opening = WordSet::of(terms(sentence));

        Self {
            tool,
            name,
            action: opening_action(sentence),
            alternatives: alternatives(sentence),
            says_web_search: opening.has("search") && web_search::is_described(sentence),
            opening,
            mentions: WordSet::union([&prose, &identifiers]),
            prose,
            proper_nouns: proper_nouns(sentence),
            parameters,
            content: hash((tool.name(), tool.description(), schema.to_string(), &route)),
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

fn alternatives(sentence: &str) -> Vec<&'static str> {
    let action = |word: Option<&str>| verbs::action(&singular(&word?.to_lowercase()));
    let Some((before, after)) = sentence.split_once(" or ") else { return Vec::new() };
    match action(after.split(' ').next()) {
        Some(second) => action(before.rsplit(' ').next()).into_iter().chain([second]).collect(),
        None => Vec::new(),
    }
}

fn parameters(root: &Value) -> Vec<Parameter> {
    let parameter = |(name, property): (&str, &Value)| {
        let property = schema::follow(root, property);
        Parameter {
            name: name.to_owned(),
            key: parameter_key(name),
            required: schema::required(root).any(|required| required == name),
            is_list: schema::types(property).any(|kind| kind == "array"),
            values: values(root, property).into_iter().take(MAX_VALUES).map(str::to_owned).collect(),
        }
    };
    schema::properties(root).take(MAX_PARAMETERS).map(parameter).collect()
}

/// A property's enum or, if it has none, the verbs that its description quotes.
fn values<'a>(root: &'a Value, property: &'a Value) -> Vec<&'a str> {
    let own = [property, schema::follow(root, &property["items"])];
    let branches = own.into_iter().flat_map(|choice| schema::list(choice, "anyOf"));
    let listed = own.into_iter().chain(branches).flat_map(|choice| schema::list(choice, "enum"));
    let mut values: Vec<_> = listed.filter_map(Value::as_str).collect();
    if values.is_empty() {
        let quoted = schema::description(property).split(['\'', '"', '`']).skip(1).step_by(2);
        values.extend(quoted.filter(|word| verbs::action(word).is_some()));
    }
    values
}
