//! Results. Their structured content stays text, since it can be as large and as deep as a server likes.

use serde::de::{Error, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{content, json_text};

const STRUCTURED: &str = "structuredContent";

/// The result of any request.
#[derive(Clone, Debug)]
pub struct RpcResult {
    /// An object of all but the structured content.
    pub fields: Value,
    /// `structuredContent`.
    pub structured: Option<Box<RawValue>>,
}

/// The result of a tool.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "RpcResult", into = "RpcResult")]
pub struct ToolResult {
    /// Blocks that any client can read.
    pub content: Vec<Value>,
    /// `structuredContent`.
    pub structured: Option<Box<RawValue>>,
    /// `isError`, `_meta`, and whatever else the server sent.
    pub other: Map<String, Value>,
}

impl ToolResult {
    /// One that reports success.
    pub fn success(content: Vec<Value>) -> Self {
        Self { content, structured: None, other: Map::from_iter([("isError".to_owned(), false.into())]) }
    }

    /// One that reports success in one block of text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::success(vec![content::text(text)])
    }

    /// One that reports a failure in one block of text.
    pub fn error(text: impl Into<String>) -> Self {
        Self { other: Map::from_iter([("isError".to_owned(), true.into())]), ..Self::text(text) }
    }

    /// Whether the tool reports a failure.
    pub fn is_error(&self) -> bool {
        self.other.get("isError") == Some(&Value::Bool(true))
    }

    /// Moves the structured content into a last block of text, unless a block already says the same.
    pub fn inline_structured(&mut self) {
        let Some(structured) = self.structured.take() else { return };
        // Some SDKs wrap a tool's text in an object of one field.
        let first: Vec<_> = json_text::tokens(structured.get()).map(|(_, token)| token).take(6).collect();
        let wrapped = if let ["{", _, ":", text, "}"] = first[..] { json_text::string(text) } else { None };
        let says_it = |text: &mut String| {
            wrapped.as_deref() == Some(text.as_str()) || json_text::is_same_value(text, structured.get())
        };
        if !self.content.iter_mut().filter_map(content::text_mut).any(says_it) {
            self.content.push(content::text(Box::<str>::from(structured)));
        }
    }
}

impl From<Value> for RpcResult {
    /// Anything but an object makes an empty result.
    fn from(mut fields: Value) -> Self {
        let Some(object) = fields.as_object_mut() else { return json!({}).into() };
        let structured = object.shift_remove(STRUCTURED);
        Self { structured: structured.and_then(|value| serde_json::value::to_raw_value(&value).ok()), fields }
    }
}

impl From<RpcResult> for ToolResult {
    fn from(RpcResult { fields, structured }: RpcResult) -> Self {
        let mut other = if let Value::Object(fields) = fields { fields } else { Map::new() };
        let blocks = match other.shift_remove("content").unwrap_or_default() {
            Value::Array(blocks) => blocks,
            Value::Null => Vec::new(),
            single => vec![single],
        };
        let structured = structured.filter(|structured| structured.get() != "null");
        Self { content: blocks.into_iter().map(content::readable).collect(), structured, other }
    }
}

impl From<ToolResult> for RpcResult {
    fn from(ToolResult { content, structured, other }: ToolResult) -> Self {
        let fields = std::iter::once(("content".to_owned(), content.into())).chain(other);
        Self { fields: Value::Object(fields.collect()), structured }
    }
}

impl Serialize for RpcResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in self.fields.as_object().into_iter().flatten() {
            map.serialize_entry(key, value)?;
        }
        if let Some(structured) = &self.structured {
            map.serialize_entry(STRUCTURED, structured)?;
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for RpcResult {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ResultVisitor)
    }
}

struct ResultVisitor;

impl<'de> Visitor<'de> for ResultVisitor {
    type Value = RpcResult;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a result object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<RpcResult, A::Error> {
        let mut result = RpcResult::from(json!({}));
        while let Some((key, text)) = entries.next_entry::<String, Box<RawValue>>()? {
            if key == STRUCTURED {
                result.structured = Some(text);
            } else {
                result.fields[key] = json_text::parse(text.get()).map_err(A::Error::custom)?;
            }
        }
        Ok(result)
    }
}
