//! One tool: its identity, and its definition as it arrived.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::dialect::Definition;
use crate::hints::Hints;
use crate::{numbers, text};

/// The server name of toolcrib's own tools.
pub const RESERVED_SERVER: &str = "toolcrib";

const MAX_NAME_CHARS: usize = 256;
const MAX_DEFINITION_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 100;
/// A server says what it is for first, and how to use it later.
const MAX_ABOUT_CHARS: usize = 500;

/// A tool of some server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tool {
    id: String,
    server: String,
    name: String,
    description: String,
    about: About,
    hints: Hints,
    #[serde(default)]
    is_untrusted: bool,
    has_schema: bool,
    /// Minified JSON, which takes a tenth of the memory of a parsed tree.
    definition: Box<str>,
    /// Only tools as they were read are ever stored.
    #[serde(skip)]
    overridden: Option<Arc<Overriding>>,
}

/// What a tool's definition no longer shows, once overrides have changed it.
#[derive(Debug, PartialEq, Eq)]
struct Overriding {
    original: Tool,
    hidden: Map<String, Value>,
}

/// What a server says of itself. Its tools share it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct About(Option<Arc<str>>);

impl About {
    /// The opening of a server's description, instructions and the like, together.
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let text = text::one_line(&text::clip(&Vec::from_iter(texts).join(" "), MAX_ABOUT_CHARS));
        Self((!text.is_empty()).then(|| text.into()))
    }
}

/// Why a definition is not a usable tool.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum BadTool {
    #[error("it has no name; give it a \"name\" string")]
    NoName,
    #[error("its {0} has a control character or more than {MAX_NAME_CHARS} characters; rename it")]
    BadName(&'static str),
    #[error("the server name `{RESERVED_SERVER}` is reserved; choose another with NAME=PATH")]
    ReservedServer,
    #[error("it is larger than the limit of {} MiB", MAX_DEFINITION_BYTES >> 20)]
    TooLarge,
    #[error("it is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
}

impl Tool {
    /// Checks a definition, in any dialect, and gives it the id `server__name`.
    pub fn new(server: &str, definition: &Value) -> Result<Self, BadTool> {
        let parts = Definition::of(definition);
        let name = parts.name().ok_or(BadTool::NoName)?;
        for (what, value) in [("name", name), ("server", server)] {
            if value.chars().count() > MAX_NAME_CHARS || value.chars().any(text::breaks_layout) {
                return Err(BadTool::BadName(what));
            }
        }
        if server == RESERVED_SERVER {
            return Err(BadTool::ReservedServer);
        }
        if deeper_than(definition, MAX_DEPTH) {
            return Err(BadTool::TooDeep);
        }
        let mut definition = Cow::Borrowed(definition);
        if numbers::any(&definition, numbers::is_float) {
            numbers::respell(definition.to_mut());
        }
        let json = definition.to_string();
        if json.len() > MAX_DEFINITION_BYTES {
            return Err(BadTool::TooLarge);
        }
        Ok(Self {
            id: format!("{server}__{name}"),
            server: server.to_owned(),
            name: name.to_owned(),
            description: parts.description().unwrap_or_default().to_owned(),
            about: About::default(),
            hints: parts.hints(),
            is_untrusted: false,
            has_schema: parts.has_schema(),
            definition: json.into(),
            overridden: None,
        })
    }

    /// The same tool in the same dialect, with this schema, and with the other parts that are given.
    pub fn edited(
        &self,
        description: Option<&str>,
        schema: &Value,
        annotations: Option<Value>,
    ) -> Result<Self, BadTool> {
        let definition = Definition::of(&self.definition()).edited(description, schema, annotations);
        let overriding = Overriding { original: self.original().clone(), hidden: self.hidden().clone() };
        Ok(Self {
            id: self.id.clone(),
            about: self.about.clone(),
            is_untrusted: self.is_untrusted,
            overridden: Some(Arc::new(overriding)),
            ..Self::new(&self.server, &definition)?
        })
    }

    /// The tool as its server defines it, before any override.
    pub fn original(&self) -> &Self {
        self.overridden.as_ref().map_or(self, |overriding| &overriding.original)
    }

    /// The parameters that overrides took out of its schema, each with the value that every call has to send.
    pub fn hidden(&self) -> &Map<String, Value> {
        static NONE: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);
        self.overridden.as_ref().map_or(&*NONE, |overriding| &overriding.hidden)
    }

    pub(crate) fn with_hidden(self, more: &Map<String, Value>) -> Self {
        let hidden = self.hidden().clone().into_iter().chain(more.clone()).collect();
        Self { overridden: Some(Arc::new(Overriding { original: self.original().clone(), hidden })), ..self }
    }

    /// Unique within a catalog. Look it up; never parse it.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's namespace.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// The name that its server knows it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Verbatim, and empty if there is none.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// What its server says of itself, which search uses and no answer shows. Empty if it says nothing.
    pub fn about(&self) -> &str {
        self.about.0.as_deref().unwrap_or_default()
    }

    /// The same tool, from a server that says this of itself.
    #[must_use]
    pub fn with_about(self, about: &About) -> Self {
        Self { about: about.clone(), ..self }
    }

    /// What its annotations claim.
    pub fn hints(&self) -> Hints {
        self.hints
    }

    /// Replaces those claims with what the user knows. The definition stays as it is.
    pub fn set_hints(&mut self, hints: Hints) {
        self.hints = hints;
    }

    /// Whether the user distrusts its server, so that its prose is marked wherever a model reads it.
    pub fn is_untrusted(&self) -> bool {
        self.is_untrusted
    }

    /// Marks it so. The definition and its fingerprint stay as they are.
    pub fn set_untrusted(&mut self) {
        self.is_untrusted = true;
    }

    /// The definition as minified JSON, with its wrapper, unknown fields and key order kept.
    pub fn json(&self) -> &str {
        &self.definition
    }

    /// The definition, parsed anew on each call.
    pub fn definition(&self) -> Value {
        serde_json::from_str(&self.definition).unwrap_or_default()
    }

    /// Whether the definition says what its arguments are.
    pub fn has_schema(&self) -> bool {
        self.has_schema
    }

    /// Whether it asks the provider to keep it from the model until a search loads it.
    pub fn is_deferred(&self) -> bool {
        self.definition.contains("\"defer_loading\"")
            && Definition::of(&self.definition()).field("defer_loading") == true
    }

    /// Whether its server wants a person to approve each call.
    pub fn requires_user_interaction(&self) -> bool {
        self.definition.contains("requiresUserInteraction\"")
            && Definition::of(&self.definition()).requires_user_interaction()
    }

    /// Whether a model may find and call it. An MCP App can have tools that are only for its own buttons.
    pub fn is_for_model(&self) -> bool {
        !self.definition.contains("\"visibility\"") || Definition::of(&self.definition()).is_for_model()
    }

    /// Its arguments as plain JSON Schema, whatever the dialect: always an object, parsed anew on each call.
    pub fn schema(&self) -> Value {
        Definition::take_schema(self.definition())
    }

    /// The same, for whoever has already parsed the definition.
    pub fn schema_of(definition: &Value) -> Cow<'_, Value> {
        Definition::of(definition).schema_or_empty()
    }

    /// Its result as plain JSON Schema, if the definition says.
    pub fn output_schema(&self) -> Option<Value> {
        Definition::may_have_output(&self.definition)
            .then(|| Definition::of(&self.definition()).output_schema())?
    }

    /// The definition as MCP has it, which is untouched if it arrived so.
    pub fn to_mcp(&self) -> Value {
        let definition = self.definition();
        if Definition::of(&definition).is_plain_mcp() {
            definition
        } else {
            Definition::of(&definition).to_mcp()
        }
    }

    /// For JSON pointers into [`Self::to_mcp`], those to the nearest places in the definition as it arrived.
    pub fn own_pointers<'a>(&self, pointers: impl Iterator<Item = &'a str>) -> Vec<String> {
        pointers.map(Definition::of(&self.definition()).own_pointers()).collect()
    }

    /// A hash of the definition's content, whatever its key order.
    pub fn fingerprint(&self) -> String {
        let mut definition = self.definition();
        definition.sort_all_objects();
        blake3::hash(format!("{}\n{definition}", self.server).as_bytes()).to_hex().to_string()
    }

    /// Gives the id back the suffix that it once had, if that is one of `suffixes`.
    pub(crate) fn with_suffix_among(mut self, suffixes: &BTreeSet<&str>) -> Self {
        let hash = if suffixes.is_empty() { String::new() } else { self.fingerprint() };
        if let Some(suffix) = (6..=hash.len()).find_map(|length| suffixes.get(&hash[..length])) {
            self.add_id_suffix(suffix);
        }
        self
    }

    pub(crate) fn add_id_suffix(&mut self, suffix: &str) {
        self.id = format!("{}~{suffix}", self.id);
    }
}

fn deeper_than(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| deeper_than(item, levels - 1)),
        Value::Object(map) => levels == 0 || map.values().any(|item| deeper_than(item, levels - 1)),
        _ => false,
    }
}
