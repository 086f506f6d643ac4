//! One parameter of a tool, as tools are compared by them.

use serde_json::Value;
use toolcrib_catalog::{schema, text};

use super::verbs;
use super::words::{WordSet, among, parameter_key, singular_words};

/// Parameters, enum values and prose past these are not compared, so that a pair's cost is bounded.
const MAX_PARAMETERS: usize = 64;
const MAX_VALUES: usize = 32;
const MAX_PROSE_CHARS: usize = 600;
/// Objects that only wrap the real parameters, as in tools that were generated from an HTTP API.
const ENVELOPES: &str = "body path query param parameter arg argument input request payload data";

pub(super) struct Parameter {
    pub name: String,
    /// The words of the name, in the singular.
    pub words: Vec<String>,
    /// The name without its style.
    pub key: String,
    /// The start of its description.
    pub description: String,
    pub required: bool,
    pub is_list: bool,
    pub is_flag: bool,
    /// Whether it takes a query in a language of its own.
    pub is_query_language: bool,
    /// The strings that it, or each of its items, may be.
    pub values: Vec<String>,
    /// The keys of the fields of its items.
    pub item_keys: Vec<String>,
    /// If it takes a query language or the parts to include: the words of its name, values and description.
    pub offers: WordSet,
}

impl Parameter {
    /// Those of a tool's schema, with the fields of an envelope in its place.
    pub(super) fn all(root: &Value) -> Vec<Self> {
        let requires = |object: &Value, name: &str| schema::required(object).any(|required| required == name);
        let mut all = Vec::new();
        for (name, property) in schema::properties(root).take(MAX_PARAMETERS) {
            let (outer, object) =
                (Self::new(root, name, property, requires(root, name)), schema::follow(root, property));
            let is_envelope = outer.words.last().is_some_and(|word| among(ENVELOPES, word))
                && schema::properties(object).next().is_some();
            if is_envelope {
                let fields = schema::properties(object).take(MAX_PARAMETERS.saturating_sub(all.len()));
                all.extend(fields.map(|(name, field)| {
                    Self::new(root, name, field, outer.required && requires(object, name))
                }));
            } else {
                all.push(outer);
            }
        }
        all
    }

    fn new(root: &Value, name: &str, property: &Value, required: bool) -> Self {
        let (property, words) = (schema::follow(root, property), singular_words(name));
        // Generators write an optional value as a union with null.
        let is = |wanted| {
            let mut choices = schema::list(property, "anyOf").iter().chain([property]);
            choices.any(|choice| schema::types(choice).any(|kind| kind == wanted))
        };
        // A pipeline of stages is a query, and that of a build is not.
        let has_stages =
            name == "pipeline" && (is("array") || schema::description(property).contains("ggregation"));
        let fields = schema::properties(schema::follow(root, &property["items"])).take(MAX_PARAMETERS);
        let mut parameter = Self {
            name: name.to_owned(),
            key: words.concat(),
            words,
            description: text::clip(schema::description(property), MAX_PROSE_CHARS),
            required,
            is_list: is("array"),
            is_flag: is("boolean"),
            is_query_language: has_stages || names_query_language(name, schema::description(property)),
            values: values(root, property).into_iter().take(MAX_VALUES).map(str::to_owned).collect(),
            item_keys: fields.map(|(name, _)| parameter_key(name)).collect(),
            offers: WordSet::default(),
        };
        if parameter.includes_parts() || parameter.is_query_language {
            let prose = if parameter.is_flag { "" } else { &parameter.description };
            let said = [name, &parameter.values.join(" "), prose].join(" ");
            parameter.offers = WordSet::of(singular_words(&said));
        }
        parameter
    }

    pub(super) fn is_id(&self) -> bool {
        self.words.last().is_some_and(|word| word == "id")
    }

    /// The words for what it is the id of.
    pub(super) fn identifies(&self) -> Option<&[String]> {
        self.words.split_last().filter(|(_, thing)| self.is_id() && !thing.is_empty()).map(|(_, thing)| thing)
    }

    /// Whether it adds parts to a result.
    pub(super) fn includes_parts(&self) -> bool {
        self.words.first().is_some_and(|word| among("include expand embed with", word))
    }
}

/// SQL and GraphQL are left out: they can do anything, so they say nothing of one job.
fn names_query_language(name: &str, description: &str) -> bool {
    let start = format!("{name} {}", text::clip(description, 60)).to_lowercase();
    let is_language = |word: &str| word.ends_with("ql") && !word.ends_with("sql") && word != "graphql";
    start.split(|c: char| !c.is_alphanumeric()).any(is_language)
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
