//! A tool as the rules see it: parsed once, with its parameters laid out flat.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;
use toolcrib_catalog::{Tool, schema, text};

/// Many parameters can share one large union, so only this many of its branches are looked at.
const MAX_FORMS: usize = 64;
/// A chain of `$ref`s can nest without limit, and its paths would grow with it.
const MAX_PATH_CHARS: usize = 200;
/// What any tool may call the things that it returns.
const RESULTS: [&str; 8] = ["entries", "hit", "item", "line", "matches", "record", "result", "row"];

/// The tool under inspection.
pub(super) struct Subject<'a> {
    pub tool: &'a Tool,
    /// In MCP's words, whatever dialect it came in.
    pub definition: &'a Value,
    /// Its `inputSchema`, which may be null or no object at all.
    pub schema: &'a Value,
    /// The same as a provider would get it: plain JSON Schema, and always an object.
    pub sent: &'a Value,
    /// The folded words of its name.
    pub words: Vec<String>,
    /// Every property that arguments can reach, shallow ones first. Those of a shared `$ref` appear once.
    pub parameters: Vec<Parameter<'a>>,
}

/// One property, at any depth.
pub(super) struct Parameter<'a> {
    pub name: &'a str,
    /// The folded words of its name.
    pub words: Vec<String>,
    pub path: String,
    pub required: bool,
    pub nested: bool,
    /// Its schema, then the targets of its `$ref`s and the branches of its unions.
    pub forms: Vec<&'a Value>,
    /// The same for its items, if it is an array.
    pub items: Vec<&'a Value>,
    /// The first description among those.
    pub description: &'a str,
}

impl<'a> Subject<'a> {
    pub fn new(tool: &'a Tool, definition: &'a Value, sent: &'a Value) -> Self {
        let schema = &definition["inputSchema"];
        Self {
            tool,
            definition,
            schema,
            sent,
            words: text::words(tool.name()),
            parameters: parameters(schema),
        }
    }

    /// The parameters that are not inside another.
    pub fn top_level(&self) -> impl Iterator<Item = &Parameter<'a>> {
        self.parameters.iter().take_while(|parameter| !parameter.nested)
    }

    /// The parameters with a description. Of those that share one through a `$ref`, only the first.
    pub fn described(&self) -> impl Iterator<Item = &Parameter<'a>> {
        let mut seen = HashSet::new();
        let all = self.parameters.iter();
        all.filter(move |parameter| {
            !parameter.description.is_empty() && seen.insert(parameter.description.as_ptr())
        })
    }

    /// Every string in the definition that is not a key, in order.
    pub fn strings(&self) -> impl Iterator<Item = (&'a Value, &'a str)> {
        let mut pending = vec![self.definition];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    value @ Value::String(text) => return Some((value, text.as_str())),
                    Value::Array(items) => pending.extend(items.iter().rev()),
                    Value::Object(map) => pending.extend(map.values().rev()),
                    _ => {}
                }
            }
        })
    }

    /// The folded words and identifiers of the tool's description, where some servers explain parameters.
    pub fn description_names(&self) -> HashSet<String> {
        self.tool.description().split(|c: char| !c.is_alphanumeric() && c != '_').map(text::fold).collect()
    }
}

impl<'a> Parameter<'a> {
    /// The value of a keyword in the first form that has it.
    pub fn keyword(&self, keyword: &str) -> Option<&'a Value> {
        self.forms.iter().find_map(|form| form.get(keyword))
    }

    /// Whether any form has one of these keywords.
    pub fn has(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.keyword(keyword).is_some())
    }

    /// Whether any form has this type.
    pub fn is(&self, wanted: &str) -> bool {
        self.forms.iter().any(|form| schema::types(form).any(|name| name == wanted))
    }

    /// Its schema, unless a `$ref` shares a part of that with other parameters.
    pub fn own_schema(&self) -> Option<&'a Value> {
        self.forms.first().copied().filter(|schema| schema.is_object() && !self.has(&["$ref"]))
    }

    /// Whether the schema says which strings it, or its items, may be.
    pub fn constrained(&self) -> bool {
        let mut forms = self.forms.iter().chain(&self.items);
        forms.any(|form| {
            ["enum", "const", "pattern", "format"].iter().any(|keyword| form.get(keyword).is_some())
        })
    }

    /// Whether it is a number that sets how many results come back.
    pub fn is_count(&self) -> bool {
        let results = |word: &str| RESULTS.contains(&word) || RESULTS.contains(&word.trim_end_matches('s'));
        let words: Vec<_> = self.words.iter().map(String::as_str).collect();
        let named = match words[..] {
            ["limit" | "count" | "top" | "first" | "take" | "max" | "pagesize" | "perpage"] => true,
            [.., "per", "page"] | ["page", "size" | "limit"] | ["top", "k" | "n"] | ["max", "count"] => true,
            ["max" | "maximum" | "num" | "number" | "n" | "limit", .., what] | [what, "limit" | "count"] => {
                results(what)
            }
            _ => false,
        };
        named && (self.is("integer") || self.is("number"))
    }
}

fn parameters(root: &Value) -> Vec<Parameter<'_>> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut objects = VecDeque::from([(None::<String>, forms(root, [root]))]);
    while let Some((parent, owners)) = objects.pop_front() {
        let mut names = HashSet::new();
        for owner in owners {
            if owner.get("properties").is_none() || !seen.insert(std::ptr::from_ref(owner)) {
                continue;
            }
            let required: HashSet<_> = schema::required(owner).collect();
            for (name, property) in schema::properties(owner) {
                let path =
                    parent.as_ref().map_or_else(|| name.to_owned(), |parent| format!("{parent}.{name}"));
                let path = text::clip(&path, MAX_PATH_CHARS);
                let own = forms(root, [property]);
                let items = forms(root, own.iter().filter_map(|form| form.get("items")));
                let mut inside = own.iter().chain(&items).copied();
                objects.push_back((Some(path.clone()), inside.clone().collect()));
                let description = inside
                    .find_map(|form| Some(schema::description(form).trim()).filter(|text| !text.is_empty()));
                // The branches of a union often repeat a property.
                if names.insert(name) {
                    found.push(Parameter {
                        name,
                        words: text::words(name),
                        path,
                        required: required.contains(name),
                        nested: parent.is_some(),
                        description: description.unwrap_or_default(),
                        forms: own,
                        items,
                    });
                }
            }
        }
    }
    found
}

fn forms<'a>(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Vec<&'a Value> {
    let mut forms: Vec<_> = schemas.into_iter().collect();
    let mut next = 0;
    while let Some(&form) = forms.get(next) {
        next += 1;
        let target = form["$ref"].as_str().and_then(|reference| schema::resolve(root, reference));
        let branches = schema::COMBINATORS.iter().flat_map(|keyword| schema::list(form, keyword));
        for branch in target.into_iter().chain(branches).take(MAX_FORMS.saturating_sub(forms.len())) {
            if !forms.iter().any(|known| std::ptr::eq(*known, branch)) {
                forms.push(branch);
            }
        }
    }
    forms
}
