//! One definition's fields, under whichever keys its provider uses.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::{arguments, plain};
use crate::Hints;

/// Keys that hold the definition proper: OpenAI Chat's two, and Bedrock's.
const WRAPPERS: [&str; 3] = ["function", "custom", "toolSpec"];
const INPUT_KEYS: [&str; 6] = [
    "inputSchema",
    "input_schema",
    "parametersJsonSchema",
    "parameters_json_schema",
    "parameters",
    "arguments",
];
/// Frameworks keep arguments under these, but other files keep other things, so the value has to show it.
const LOOSE_INPUT_KEYS: [&str; 3] = ["schema", "args_schema", "params"];
const OUTPUT_KEYS: [&str; 5] =
    ["outputSchema", "output_schema", "responseJsonSchema", "response_json_schema", "response"];
/// The other keys that [`Definition::to_mcp`] reads, and those that only frame or place a definition.
const READ_KEYS: [&str; 10] = [
    "name",
    "title",
    "description",
    "docstring",
    "required",
    "annotations",
    "icons",
    "_meta",
    "type",
    "server",
];
/// Other spellings of MCP's annotations: OpenAI's for a server's hint, and those of a dump from the Python SDK.
const HINT_SPELLINGS: [(&str, &str); 5] = [
    ("read_only", "readOnlyHint"),
    ("read_only_hint", "readOnlyHint"),
    ("destructive_hint", "destructiveHint"),
    ("idempotent_hint", "idempotentHint"),
    ("open_world_hint", "openWorldHint"),
];

/// A list entry, seen through its wrapper if it has one.
#[derive(Clone, Copy)]
pub(crate) struct Definition<'a> {
    entry: &'a Value,
    body: &'a Value,
}

impl<'a> Definition<'a> {
    pub fn of(entry: &'a Value) -> Self {
        Self { entry, body: wrapper(entry).map_or(entry, |key| &entry[key]) }
    }

    pub fn name(self) -> Option<&'a str> {
        self.body["name"].as_str().filter(|name| !name.trim().is_empty())
    }

    pub fn description(self) -> Option<&'a str> {
        self.body["description"].as_str().or(self.body["docstring"].as_str())
    }

    pub fn hints(self) -> Hints {
        let annotations = &self.body["annotations"];
        let hint = |key: &str| {
            let others = HINT_SPELLINGS.iter().filter(|(_, own)| *own == key).map(|(other, _)| *other);
            std::iter::once(key).chain(others).find_map(|key| flag(&annotations[key]))
        };
        Hints { read_only: hint("readOnlyHint"), destructive: hint("destructiveHint") }
    }

    pub fn requires_user_interaction(self) -> bool {
        flag(&self.field("_meta")["anthropic/requiresUserInteraction"]) == Some(true)
    }

    pub fn is_for_model(self) -> bool {
        match &self.field("_meta")["ui"]["visibility"] {
            Value::Array(audiences) => audiences.iter().any(|audience| audience == "model"),
            Value::String(audience) => audience == "model",
            _ => true,
        }
    }

    /// Whether this is a model's use of a tool, which has a name and `arguments` too.
    pub fn is_call(self) -> bool {
        matches!(self.entry["type"].as_str(), Some("tool_use" | "function_call"))
            || self.body["arguments"].is_string()
    }

    /// Whether this is OpenAI's custom tool, which takes one text, not JSON.
    pub fn takes_text(self) -> bool {
        self.entry["type"] == "custom" && !self.has_schema()
    }

    /// A field of the definition proper or of its wrapper, or null.
    pub fn field(self, key: &str) -> &'a Value {
        self.body.get(key).unwrap_or(&self.entry[key])
    }

    pub fn has_schema(self) -> bool {
        self.input().is_some()
    }

    /// The schema of its arguments as plain JSON Schema, if it gives one.
    pub fn schema(self) -> Option<Cow<'a, Value>> {
        if self.takes_text() {
            let properties = json!({"input": {"type": "string"}});
            return Some(Cow::Owned(
                json!({"type": "object", "properties": properties, "required": ["input"]}),
            ));
        }
        let (key, mut schema) = self.input()?;
        let required_beside = self.body["required"].as_array();
        if let Value::Array(list) = &*schema {
            schema = Cow::Owned(arguments::from_list(list));
        } else if arguments::is_map(&schema)
            && (required_beside.is_some() || self.body[key].is_string() || arguments::are_typed(&schema))
        {
            schema = Cow::Owned(arguments::from_map(&schema));
        }
        if let Some(required) = required_beside
            && let Some(schema) = schema.to_mut().as_object_mut()
        {
            schema.entry("required").or_insert_with(|| required.clone().into());
        }
        Some(self.made_plain(key, schema))
    }

    /// The same, or else that of a tool without arguments.
    pub fn schema_or_empty(self) -> Cow<'a, Value> {
        self.schema().unwrap_or_else(|| Cow::Owned(json!({"type": "object"})))
    }

    /// That of `entry`, moved out of it where it needs no change.
    pub fn take_schema(mut entry: Value) -> Value {
        if Definition::of(&entry).is_plain_mcp() {
            return entry["inputSchema"].take();
        }
        Definition::of(&entry).schema_or_empty().into_owned()
    }

    /// Whether [`Self::to_mcp`] would change nothing.
    pub fn is_plain_mcp(self) -> bool {
        matches!(self.schema(), Some(Cow::Borrowed(schema)) if std::ptr::eq(schema, &self.entry["inputSchema"]))
    }

    /// A quick test of a definition's text, which spares parsing most.
    pub fn may_have_output(json: &str) -> bool {
        OUTPUT_KEYS.iter().any(|key| json.contains(key))
    }

    pub fn output_schema(self) -> Option<Value> {
        let (key, schema) = OUTPUT_KEYS.iter().find_map(|key| Some((*key, self.object(key)?)))?;
        Some(self.made_plain(key, schema).into_owned())
    }

    /// In MCP's words. What only a provider understands, such as `strict`, is left behind.
    pub fn to_mcp(self) -> Value {
        let schema = self.schema_or_empty().into_owned();
        if self.entry.get("inputSchema").is_some() {
            let mut tool = self.entry.clone();
            tool["inputSchema"] = schema;
            return tool;
        }
        let kept = |key: &str| self.body.get(key).filter(|value| !value.is_null()).cloned();
        let mut annotations = kept("annotations");
        if let Some(Value::Object(hints)) = &mut annotations {
            for (other, own) in HINT_SPELLINGS {
                if let Some(hint) = hints.shift_remove(other).filter(|hint| !hint.is_null()) {
                    hints.entry(own).or_insert(hint);
                }
            }
        }
        let fields = [
            ("name", kept("name")),
            ("title", kept("title")),
            ("description", self.description().map(Value::from)),
            ("inputSchema", Some(schema)),
            ("outputSchema", self.output_schema()),
            ("annotations", annotations),
            ("icons", kept("icons")),
            ("_meta", kept("_meta")),
        ];
        let given = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        given.collect::<Map<_, _>>().into()
    }

    /// A copy with this schema, and with the other parts that are given, each under its dialect's key.
    pub fn edited(self, description: Option<&str>, schema: &Value, annotations: Option<Value>) -> Value {
        let mut body = self.body.as_object().cloned().unwrap_or_default();
        body.extend(description.map(|text| ("description".to_owned(), text.into())));
        body.extend(annotations.map(|annotations| ("annotations".to_owned(), annotations)));
        if *schema != *self.schema_or_empty() {
            // These only ever list what the schema now says.
            body.retain(|key, value| !(matches!(key.as_str(), "required" | "arguments") && value.is_array()));
            let key = self.input().map(|(key, _)| key).filter(|key| *key != "arguments");
            let is_bedrock = self.entry.get("toolSpec").is_some();
            let schema = if is_bedrock { json!({"json": schema}) } else { schema.clone() };
            body.insert(key.unwrap_or("inputSchema").to_owned(), schema);
        }
        let Some(key) = wrapper(self.entry) else { return body.into() };
        let mut entry = self.entry.clone();
        entry[key] = body.into();
        entry
    }

    /// Turns a pointer into [`Self::to_mcp`] into one to the nearest thing in the entry, or else to its name.
    pub fn own_pointers(self) -> impl Fn(&str) -> String + use<'a> {
        let wrapper = wrapper(self.entry).map(|key| format!("/{key}")).unwrap_or_default();
        let key = self.input().map_or("inputSchema", |(key, _)| key);
        let is_bedrock = self.entry.get("toolSpec").is_some();
        let input = format!("/{key}{}", if is_bedrock { "/json" } else { "" });
        move |pointer| {
            let own = pointer
                .strip_prefix("/inputSchema")
                .map_or(pointer.to_owned(), |rest| format!("{input}{rest}"));
            let mut ancestors =
                std::iter::successors(Some(own.as_str()), |own| Some(own.rsplit_once('/')?.0));
            let nearest = ancestors.find(|own| !own.is_empty() && self.body.pointer(own).is_some());
            format!("{wrapper}{}", nearest.unwrap_or("/name"))
        }
    }

    /// The fields that [`Self::to_mcp`] leaves behind, unless they are switched off or empty.
    pub fn left_behind(self) -> impl Iterator<Item = &'a str> {
        let input = self.input().map(|(key, _)| key);
        let is_read = move |key: &str| {
            input == Some(key)
                || [&READ_KEYS[..], &WRAPPERS, &OUTPUT_KEYS].iter().any(|keys| keys.contains(&key))
        };
        let is_set = |value: &Value| ![Value::Null, json!(false), json!({}), json!([])].contains(value);
        let parts =
            [self.entry, self.body].into_iter().filter(move |_| self.entry.get("inputSchema").is_none());
        let fields = parts.filter_map(Value::as_object).flatten();
        fields.filter(move |(key, value)| !is_read(key) && is_set(value)).map(|(key, _)| key.as_str())
    }

    fn input(self) -> Option<(&'static str, Cow<'a, Value>)> {
        let known = INPUT_KEYS.into_iter().find_map(|key| match &self.body[key] {
            list @ Value::Array(_) if matches!(key, "parameters" | "arguments") => {
                Some((key, Cow::Borrowed(list)))
            }
            _ if key == "arguments" => None,
            _ => Some((key, self.object(key)?)),
        });
        known.or_else(|| {
            self.name()?;
            let mut given = LOOSE_INPUT_KEYS.into_iter().filter_map(|key| Some((key, self.object(key)?)));
            given.find(|(_, it)| {
                it["type"] == "object" || it["properties"].is_object() || arguments::are_typed(it)
            })
        })
    }

    /// The object under `key`, out of its JSON string or Bedrock's `{"json": ...}`.
    fn object(self, key: &str) -> Option<Cow<'a, Value>> {
        let given = &self.body[key];
        let bedrock = self.entry.get("toolSpec").and(given.get("json"));
        match bedrock.unwrap_or(given) {
            Value::String(text) => serde_json::from_str(text).ok().filter(Value::is_object).map(Cow::Owned),
            other => other.is_object().then_some(Cow::Borrowed(other)),
        }
    }

    /// A schema that claims to be JSON Schema stays as it is, so that its mistakes can be reported.
    fn made_plain(self, key: &str, mut schema: Cow<'a, Value>) -> Cow<'a, Value> {
        let maybe_gemini = matches!(key, "parameters" | "response") && self.entry.get("type").is_none();
        if maybe_gemini || plain::has_foreign_type(&schema) {
            plain::rewrite(schema.to_mut());
        }
        schema
    }
}

fn wrapper(entry: &Value) -> Option<&'static str> {
    let key = WRAPPERS.into_iter().find(|key| entry[key]["name"].is_string());
    key.filter(|_| entry.get("inputSchema").is_none())
}

/// A boolean, also one that a server wrote in quotes or as a number.
fn flag(value: &Value) -> Option<bool> {
    match value {
        Value::String(text) => text.trim().to_ascii_lowercase().parse().ok(),
        Value::Number(number) => number.as_u64().filter(|&bit| bit <= 1).map(|bit| bit == 1),
        other => other.as_bool(),
    }
}
