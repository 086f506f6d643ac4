//! Finding the tool definitions inside a file's documents.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value};

use crate::dialect::Definition;
use crate::{About, schema, text};

/// Keys under which MCP clients list servers to launch.
const CONFIG_KEYS: [&str; 5] = ["mcpServers", "mcp_servers", "context_servers", "servers", "mcp"];
/// Keys that hold a list of definitions.
const LIST_KEYS: [&str; 5] =
    ["tools", "functions", "functionDeclarations", "function_declarations", "function"];
/// Keys that hold something with such a list: a reply's result, Bedrock's and Gemini's settings, and the
/// request in a line of a batch or a log. Nothing else is entered, so `messages` never are.
const HOLDER_KEYS: [&str; 6] = ["result", "toolConfig", "config", "body", "params", "request"];
/// Gemini's and Bedrock's own tools, in lower case and without `_`. Other providers' have a `type`.
const HOSTED_KEYS: [&str; 10] = [
    "googlesearch",
    "googlesearchretrieval",
    "googlemaps",
    "enterprisewebsearch",
    "codeexecution",
    "urlcontext",
    "computeruse",
    "filesearch",
    "retrieval",
    "systemtool",
];

/// What stands where a definition should.
pub(super) struct Entry<'a> {
    /// The namespace or server that its list belongs to.
    pub group: Option<&'a str>,
    pub definition: Cow<'a, Value>,
}

/// The entries of a file.
#[derive(Default)]
pub(super) struct Found<'a> {
    pub entries: Vec<Entry<'a>>,
    /// Whether there was a list of tools, be it empty.
    pub any_list: bool,
    /// The suffixes that ids had in the catalog that this one was pruned from.
    pub id_suffixes: BTreeSet<&'a str>,
    /// What each group says of itself.
    pub about: HashMap<Option<&'a str>, About>,
    /// Tools that a provider defines and runs.
    hosted: Vec<&'a str>,
    pub warnings: Vec<String>,
    /// Whether the last `tools/list` result points to another page.
    more_pages: bool,
}

impl<'a> Found<'a> {
    pub fn in_documents(documents: &'a [Value]) -> Self {
        let mut found = Self::default();
        for document in documents {
            // Among several, one that is of no use is reported. Alone, it means that this is no catalog.
            let several = documents.len() > 1;
            if !found.open(document, server_name(document).filter(|_| several))
                && (several || is_tool(document))
            {
                found.add(document, None);
            }
        }
        found
    }

    /// What the file mentions and does not define.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let kinds: BTreeSet<_> =
            self.hosted.iter().map(|kind| text::escaped(&text::clip(kind, 60))).collect();
        let hosted = (!kinds.is_empty()).then(|| {
            format!("skipped the provider's own tools: {}", text::some_of(&Vec::from_iter(kinds), 5))
        });
        let pages = "the list has a nextCursor, so it goes on; add the later pages to the file";
        hosted.into_iter().chain(self.more_pages.then(|| pages.to_owned()))
    }

    /// Takes the tools that `value` holds. False if it is not the kind of thing that holds any.
    fn open(&mut self, value: &'a Value, group: Option<&'a str>) -> bool {
        if let Value::Array(list) = value {
            self.any_list |= list.is_empty();
            for item in list {
                if !self.open(item, server_name(item).or(group)) {
                    self.add(item, group);
                }
            }
            return true;
        }
        if !value.is_object() || Definition::of(value).has_schema() {
            return false;
        }
        if value.get("jsonrpc").is_some() {
            self.open_message(value, group);
            return true;
        }
        let namespace = value["name"].as_str().filter(|_| value["type"] == "namespace");
        let group = namespace.or(value["server_label"].as_str()).or(value["server"].as_str()).or(group);
        self.note_about(value, group);
        let mut opened = false;
        for key in LIST_KEYS {
            opened |= match &value[key] {
                list @ Value::Array(_) => self.open(list, group),
                one @ Value::Object(map) if key == "tools" => {
                    self.open(one, group) || self.open_map(map, group)
                }
                _ => false,
            };
        }
        // In a client's config, a server's `tools` are only names.
        let defines = |server: &&Value| schema::list(server, "tools").iter().any(Value::is_object);
        for server in schema::list(value, "servers").iter().filter(defines) {
            opened |= self.open(server, server_name(server).or(group));
        }
        let by_name = value["servers"].as_object().into_iter().flatten();
        for (name, server) in by_name.filter(|(_, server)| defines(server)) {
            opened |= self.open(server, Some(name));
        }
        if opened {
            self.any_list = true;
            self.id_suffixes.extend(schema::list(value, "id_suffixes").iter().filter_map(Value::as_str));
            let cursor = value["nextCursor"].as_str().or(value["next_cursor"].as_str());
            self.more_pages = cursor.is_some_and(|cursor| !cursor.is_empty());
            self.hosted.extend(hosted_keys(value));
            return true;
        }
        let mut holders = HOLDER_KEYS.iter().map(|key| &value[key]).filter(|holder| holder.is_object());
        Definition::of(value).name().is_none() && holders.any(|holder| self.open(holder, group))
    }

    /// A transcript is mostly about other things than tools, but an error may stand where a list should.
    fn open_message(&mut self, message: &'a Value, group: Option<&'a str>) {
        let (result, error) = (&message["result"], &message["error"]);
        self.note_about(result, group);
        if !error.is_null() {
            let cause = text::quoted(error["message"].as_str().unwrap_or_default());
            self.warnings.push(format!("skipped a reply that is the error {cause}"));
        } else if result.get("tools").is_some() && !self.open(result, group) {
            self.warnings.push("skipped a reply whose \"tools\" is not a list".to_owned());
        }
    }

    /// In a request to a model, `instructions` is the system prompt, so it counts only beside `serverInfo`.
    fn note_about(&mut self, holder: &'a Value, group: Option<&'a str>) {
        let info = &holder["serverInfo"];
        let texts = match holder["tools"].is_array() {
            _ if info.is_object() => vec![&info["title"], &info["description"], &holder["instructions"]],
            true => vec![&holder["description"]],
            false => return,
        };
        let about = About::new(texts.into_iter().filter_map(Value::as_str));
        if about != About::default() {
            self.about.insert(group, about);
        }
    }

    /// Tools keyed by their names.
    fn open_map(&mut self, map: &'a Map<String, Value>, group: Option<&'a str>) -> bool {
        if !map.values().map(Definition::of).any(|tool| tool.has_schema() || tool.description().is_some()) {
            return false;
        }
        for (name, tool) in map {
            let mut definition = Cow::Borrowed(tool);
            if tool.is_object() && Definition::of(tool).name().is_none() {
                definition.to_mut()["name"] = name.as_str().into();
            }
            self.entries.push(Entry { group, definition });
        }
        true
    }

    fn add(&mut self, entry: &'a Value, group: Option<&'a str>) {
        let definition = Definition::of(entry);
        let hosted = hosted(entry);
        if definition.is_call() || (entry.get("role").is_some() && entry.get("content").is_some()) {
            self.warnings.push("skipped a message or a tool call, which defines no tool".to_owned());
        } else if !hosted.is_empty() {
            self.hosted.extend(hosted);
        } else if entry.get("cachePoint").is_none() {
            self.entries.push(Entry { group, definition: Cow::Borrowed(entry) });
        }
    }
}

/// The name of one of several servers. A file that is one such thing goes by the file's name.
fn server_name(entry: &Value) -> Option<&str> {
    entry["name"].as_str().filter(|_| entry["tools"].is_array())
}

/// Whether a whole file is one tool. Manifests and workflows have a name too, and share folders with catalogs.
fn is_tool(document: &Value) -> bool {
    let Some(fields) = document.as_object() else { return false };
    let definition = Definition::of(document);
    let fits = |(key, value): (&String, &Value)| match key.as_str() {
        "version" => false,
        "annotations" | "_meta" | "outputSchema" | "function" | "toolSpec" => true,
        _ => !value.is_object(),
    };
    fields.contains_key("inputSchema")
        || (definition.name().is_some() && (definition.has_schema() || fields.iter().all(fits)))
}

/// The provider's own tools that a list entry switches on.
fn hosted(entry: &Value) -> Vec<&str> {
    let definition = Definition::of(entry);
    if definition.name().is_some() && (definition.has_schema() || definition.description().is_some()) {
        return Vec::new();
    }
    let kind = entry["type"].as_str().filter(|kind| !matches!(*kind, "function" | "custom" | "object"));
    kind.into_iter().chain(hosted_keys(entry)).collect()
}

fn hosted_keys(entry: &Value) -> impl Iterator<Item = &str> {
    let keys = entry.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    keys.filter(|key| HOSTED_KEYS.contains(&key.replace('_', "").to_ascii_lowercase().as_str()))
}

/// Whether a document is a saved audit, whose `tools` have names and descriptions too.
pub(super) fn is_audit_report(document: &Value) -> bool {
    document["rules_dated"].is_string() && document["total_tokens"].is_number()
}

/// Whether a document lists servers to launch, not tools.
pub(super) fn is_client_config(document: &Value) -> bool {
    CONFIG_KEYS.iter().any(|key| document.get(key).is_some())
}

/// The same for TOML, which no catalog is written in.
pub(super) fn is_toml_config(text: &str) -> bool {
    let tables = text.lines().filter_map(|line| line.trim().strip_prefix('['));
    tables.filter_map(|table| table.split(['.', ']']).next()).any(|key| CONFIG_KEYS.contains(&key))
}
