//! The text of a tool that search looks at.

use std::fmt::Write;

use toolcrib_catalog::{Tool, schema, text};

/// Past this, more text only adds noise and time.
const MAX_FIELD_CHARS: usize = 20_000;
const EMBEDDED_DESCRIPTION_CHARS: usize = 400;

/// A part of a tool that is weighed apart from the others.
pub(crate) struct Field {
    pub(crate) name: &'static str,
    pub(crate) weight: f32,
}

pub(crate) const FIELDS: [Field; 6] = [
    Field { name: "name", weight: 3.0 },
    Field { name: "server", weight: 2.0 },
    Field { name: "description", weight: 1.0 },
    Field { name: "parameters", weight: 0.8 },
    Field { name: "parameter prose", weight: 0.6 },
    Field { name: "what its server says", weight: 0.3 },
];
pub(crate) const NAME: usize = 0;
pub(crate) const SERVER: usize = 1;
pub(crate) const DESCRIPTION: usize = 2;
/// So many of the first fields say what a tool is, and the rest only mention things.
pub(crate) const PROSE_FIELDS: usize = 3;

/// A tool's text for each of [`FIELDS`].
pub(crate) fn fields(tool: &Tool) -> [String; FIELDS.len()] {
    let root = tool.schema();
    let (mut parameters, mut prose) = (String::new(), String::new());
    for node in schema::reachable(&root) {
        let values = schema::list(node.schema, "enum").iter().filter_map(|value| value.as_str());
        for word in node.property.into_iter().chain(values) {
            let _ = write!(parameters, "{word} ");
        }
        let _ = write!(prose, "{} ", schema::description(node.schema));
    }
    [tool.name(), tool.server(), tool.description(), &parameters, &prose, tool.about()]
        .map(|s| text::clip(s, MAX_FIELD_CHARS))
}

/// The texts whose vectors make up a tool's, with their weights. Name and description are read apart,
/// because each would drown the other.
pub(crate) fn passages(tool: &Tool) -> Vec<(String, f32)> {
    let spaced = |name: &str| text::words(name).join(" ");
    let title = format!("{} {}", spaced(tool.server()), spaced(tool.name()));
    let description = text::clip(&text::one_line(tool.description()), EMBEDDED_DESCRIPTION_CHARS);
    let root = tool.schema();
    let parameters: Vec<_> = schema::properties(&root).take(20).map(|(name, _)| spaced(name)).collect();
    let body = format!("{description} {}", parameters.join(", ")).trim().to_owned();
    title_and_body(title, body)
}

pub(crate) fn title_and_body(title: String, body: String) -> Vec<(String, f32)> {
    [(title, 0.4), (body, 0.6)].into_iter().filter(|(text, _)| !text.is_empty()).collect()
}
