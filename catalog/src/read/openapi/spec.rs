//! Following the `$ref`s of one document, within a budget.

use std::collections::{BTreeSet, HashMap, HashSet};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::request;
use crate::dialect::plain;

/// Each tool carries its own copy of what it refers to, so a small file can stand for a huge catalog.
const MAX_EXPANDED_BYTES: usize = 64 << 20;
const MAX_REF_CHAIN: usize = 16;
/// Keywords that tell a model nothing, or that would mislead once a schema has left its document.
const DROPPED: [&str; 8] = [
    "xml",
    "externalDocs",
    "discriminator",
    "nullable",
    "collectionFormat",
    "$id",
    "$schema",
    "$recursiveAnchor",
];

/// A document, and those of its schemas that have been referred to.
pub(super) struct Spec<'a> {
    pub document: &'a Value,
    components: Vec<Component<'a>>,
    by_address: HashMap<*const Value, usize>,
    names: HashSet<String>,
    spent: usize,
    /// References to other files, or to nothing.
    pub unresolved: BTreeSet<String>,
    /// Numbers with a decimal point that stand where strings should.
    pub decimals: BTreeSet<String>,
}

struct Component<'a> {
    /// Its key in `$defs`.
    name: String,
    source: &'a Value,
    converted: Option<Converted>,
}

struct Converted {
    schema: Value,
    bytes: usize,
    refers_to: Vec<usize>,
}

impl<'a> Spec<'a> {
    pub fn new(document: &'a Value) -> Self {
        Self {
            document,
            components: Vec::new(),
            by_address: HashMap::new(),
            names: HashSet::new(),
            spent: 0,
            unresolved: BTreeSet::new(),
            decimals: BTreeSet::new(),
        }
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.spent += bytes;
        if self.spent > MAX_EXPANDED_BYTES {
            let limit = MAX_EXPANDED_BYTES >> 20;
            return Err(format!(
                "its $refs expand past the limit of {limit} MiB; keep only the paths that you need"
            ));
        }
        Ok(())
    }

    pub fn spend_on(&mut self, value: &Value) -> Result<(), String> {
        self.spend(value.to_string().len())
    }

    /// `value`, or the end of its chain of `$ref`s, or null if that has none.
    pub fn follow(&mut self, value: &'a Value) -> Result<&'a Value, String> {
        Ok(self.chain(value)?.pop().unwrap_or(&Value::Null))
    }

    /// `value` and all of that chain.
    pub fn chain(&mut self, mut value: &'a Value) -> Result<Vec<&'a Value>, String> {
        let mut chain = vec![value];
        while let Some(reference) = value["$ref"].as_str() {
            self.spend(reference.len())?;
            let is_endless = chain.len() >= MAX_REF_CHAIN;
            self.unresolved.extend(is_endless.then(|| reference.to_owned()));
            value = self.resolve(reference).filter(|_| !is_endless).unwrap_or(&Value::Null);
            chain.push(value);
        }
        Ok(chain)
    }

    /// Makes `schema` plain JSON Schema that refers to `$defs`, and returns the components that it reaches.
    pub fn localise(&mut self, schema: &mut Value) -> Result<Vec<usize>, String> {
        let mut seen = HashSet::new();
        let mut reached = self.convert(schema, None);
        reached.retain(|&component| seen.insert(component));
        let mut next = 0;
        while let Some(&component) = reached.get(next) {
            next += 1;
            let converted = self.components[component].converted.take().unwrap_or_else(|| {
                let mut schema = self.components[component].source.clone();
                let refers_to = self.convert(&mut schema, Some(component));
                Converted { bytes: schema.to_string().len(), schema, refers_to }
            });
            reached.extend(converted.refers_to.iter().filter(|&&component| seen.insert(component)));
            self.spend(converted.bytes + self.components[component].name.len())?;
            self.components[component].converted = Some(converted);
        }
        Ok(reached)
    }

    /// The `$defs` for what [`Self::localise`] returned.
    pub fn defs(&self, components: &[usize]) -> Value {
        let components = components.iter().map(|&component| &self.components[component]);
        let named =
            components.filter_map(|it| Some((it.name.clone(), it.converted.as_ref()?.schema.clone())));
        named.collect::<Map<_, _>>().into()
    }

    /// Rewrites one schema, which may be a component, and returns the components that it names.
    fn convert(&mut self, schema: &mut Value, within: Option<usize>) -> Vec<usize> {
        let mut refers_to = Vec::new();
        plain::rewrite(schema);
        let mut is_first = true;
        plain::each_schema(schema, &mut |schema| {
            let (is_root, mut whole) = (std::mem::take(&mut is_first), Value::Object(std::mem::take(schema)));
            // An operation's parameters are sent even if they share a read-only schema with a response.
            if !is_root || within.is_some() {
                request::drop_read_only(self.document, &mut whole);
            }
            request::expand_subtypes(self.document, &mut whole, is_root);
            request::tag_branches(self.document, &mut whole);
            self.decimals.extend(request::quote_values(&mut whole));
            if let Value::Object(keywords) = whole {
                *schema = keywords;
            }
            tidy(schema);
            let recursive = schema.shift_remove("$recursiveRef").and(within);
            let reference = schema.shift_remove("$ref");
            if let Some(component) = reference.and_then(|to| self.component(to.as_str()?)).or(recursive) {
                schema
                    .insert("$ref".to_owned(), format!("#/$defs/{}", self.components[component].name).into());
                refers_to.push(component);
            }
        });
        refers_to
    }

    fn component(&mut self, reference: &str) -> Option<usize> {
        let source = self.resolve(reference)?;
        let next = self.components.len();
        let component = *self.by_address.entry(std::ptr::from_ref(source)).or_insert(next);
        if component == next {
            let last = reference.rsplit('/').next().unwrap_or_default().chars().take(100);
            let mut name: String =
                last.map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
            while !self.names.insert(name.clone()) {
                name = format!("{name}_{next}");
            }
            self.components.push(Component { name, source, converted: None });
        }
        Some(component)
    }

    fn resolve(&mut self, reference: &str) -> Option<&'a Value> {
        let target =
            crate::schema::resolve(self.document, &percent_decode_str(reference).decode_utf8_lossy());
        if target.is_none() {
            self.unresolved.insert(reference.to_owned());
        }
        target
    }
}

/// Removes what only OpenAPI knows.
fn tidy(schema: &mut Map<String, Value>) {
    schema.retain(|key, _| !key.starts_with("x-") && !DROPPED.contains(&key.as_str()));
    if let Some(example) = schema.shift_remove("example") {
        schema.entry("examples").or_insert_with(|| [example].into());
    }
    if schema.get("type").is_some_and(|name| name == "file") {
        schema.extend([("type".to_owned(), "string".into()), ("format".to_owned(), "binary".into())]);
    }
}
