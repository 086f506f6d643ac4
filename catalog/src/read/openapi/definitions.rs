//! An MCP definition for each operation of a spec.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value, json};

use super::arguments;
use super::operation::Operation;
use super::spec::Spec;
use crate::{About, text};

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/// Where a path has its other methods: in OpenAPI 3.2, and in the registered extension for earlier versions.
const ADDITIONAL_KEYS: [&str; 2] = ["additionalOperations", "x-oai-additionalOperations"];
/// Azure's specs keep the paths that differ only in their query apart.
const PATH_KEYS: [&str; 2] = ["paths", "x-ms-paths"];
const MAX_VARIABLE_CHARS: usize = 100;

/// Whether a document describes an HTTP API.
pub(crate) fn is_spec(document: &Value) -> bool {
    ["openapi", "swagger"].iter().any(|key| document[key].is_string() || document[key].is_number())
        && (document["paths"].is_object() || document["info"].is_object())
}

/// What a spec says of its API: first where it is, which tells staging from production.
pub(crate) fn about(document: &Value) -> About {
    let text = |pointer| document.pointer(pointer).and_then(Value::as_str);
    let of_swagger =
        text("/host").map(|host| format!("https://{host}{}", text("/basePath").unwrap_or_default()));
    let address = address(document).or(of_swagger);
    About::new([address.as_deref(), text("/info/title"), text("/info/description")].into_iter().flatten())
}

/// The first server of the document, or else of a path or an operation, with its variables at their defaults.
fn address(document: &Value) -> Option<String> {
    fn values(map: &Value) -> impl Iterator<Item = &Value> {
        map.as_object().into_iter().flat_map(Map::values)
    }
    let nested = values(&document["paths"]).flat_map(|item| std::iter::once(item).chain(values(item)));
    let server = std::iter::once(document).chain(nested).find_map(|holder| holder["servers"].get(0))?;
    let filled = |part: &str| match part.split_once('}') {
        Some((name, rest)) => {
            let default = server["variables"][name]["default"].as_str().unwrap_or(name);
            text::clip(default, MAX_VARIABLE_CHARS) + rest
        }
        None => part.to_owned(),
    };
    Some(server["url"].as_str()?.split('{').map(filled).collect())
}

/// The definitions. Each is completed only when asked for, because they repeat the components that they share.
pub(crate) fn definitions<'a>(
    document: &'a Value,
    warnings: &mut Vec<String>,
) -> Result<impl Iterator<Item = Value> + use<'a>, String> {
    let mut spec = Spec::new(document);
    let operations = operations(document, &mut spec)?;
    let mut names = Names { taken: operations.iter().filter_map(Operation::id).map(str::to_owned).collect() };
    let mut drafts = Vec::new();
    for (number, operation) in (1..).zip(&operations) {
        let name = operation.id().map_or_else(|| names.invent(operation, number), str::to_owned);
        let mut schema = arguments::schema(operation, &mut spec)?;
        let components = spec.localise(&mut schema)?;
        let description = operation.description();
        spec.spend(name.len() + description.len() + operation.path.len())?;
        let definition = json!({
            "name": name,
            "description": description,
            "inputSchema": schema,
            "annotations": operation.annotations(),
            "_meta": {"toolcrib/operation": operation.route()},
        });
        drafts.push((definition, components));
    }
    warnings.extend(unresolved_warning(&spec.unresolved));
    if !spec.decimals.is_empty() {
        let values = text::some_of(&Vec::from_iter(&spec.decimals), 5);
        warnings.push(format!(
            "read these numbers as strings, but 1.10 becomes \"1.1\"; put them in quotes: {values}"
        ));
    }
    Ok(drafts.into_iter().map(move |(mut definition, components)| {
        if !components.is_empty() {
            definition["inputSchema"]["$defs"] = spec.defs(&components);
        }
        definition
    }))
}

fn unresolved_warning(references: &BTreeSet<String>) -> Option<String> {
    let shown: Vec<_> = references.iter().map(|reference| text::quoted(reference)).collect();
    (!shown.is_empty()).then(|| {
        let shown = text::some_of(&shown, 3);
        format!(
            "left out what these $refs point to, as it is not in the file: {shown}; bundle it into one file"
        )
    })
}

fn operations<'a>(document: &'a Value, spec: &mut Spec<'a>) -> Result<Vec<Operation<'a>>, String> {
    let entries = |map: &'a Value| map.as_object().into_iter().flatten();
    let mut operations = Vec::new();
    let paths = PATH_KEYS.into_iter().flat_map(|key| entries(&document[key]));
    for (path, item) in paths.filter(|(path, _)| !path.starts_with("x-")) {
        // A path may have fields of its own beside a `$ref`, and those come first.
        let (items, mut methods) = (spec.chain(item)?, HashSet::new());
        for &item in &items {
            let usual =
                entries(item).filter(|(key, _)| METHODS.iter().any(|it| it.eq_ignore_ascii_case(key)));
            let additional = ADDITIONAL_KEYS.into_iter().flat_map(|key| entries(&item[key]));
            spec.spend(entries(item).count())?;
            for (method, body) in usual.chain(additional) {
                spec.spend(method.len())?;
                let method = method.to_lowercase();
                if methods.insert(method.clone()) {
                    operations.push(Operation {
                        method,
                        path,
                        items: items.clone(),
                        body: spec.follow(body)?,
                    });
                }
            }
        }
    }
    Ok(operations)
}

struct Names {
    taken: HashSet<String>,
}

impl Names {
    /// `get_pets_by_id` for `GET /pets/{id}`, with the operation's number if that is taken.
    fn invent(&mut self, operation: &Operation, number: usize) -> String {
        let route = format!("{} {}", operation.method, operation.path.replace('{', " by "));
        let words: Vec<_> =
            route.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let mut name: String = words.join("_").chars().take(200).collect();
        while !self.taken.insert(name.clone()) {
            name = format!("{name}_{number}");
        }
        name
    }
}
