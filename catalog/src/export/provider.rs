//! What only some providers have: settings beside a schema, and tools that take text.

use serde_json::{Value, json};

use super::written::Written;
use super::{Dialect, Loss};
use crate::Tool;
use crate::dialect::Definition;

/// Gives back the fields that were reported lost and that `dialect` has too.
pub(super) fn restore_fields(tool: &Tool, dialect: Dialect, written: &mut Written) {
    let original = tool.definition();
    let definition = Definition::of(&original);
    let exact = written.losses.iter().all(|loss| matches!(loss, Loss::Field(_)));
    let in_anthropics_words = definition.field("input_schema").is_object();
    let in_openais_words = definition.field("parameters").is_object();
    let carries = |field: &str| match (dialect, field) {
        // Each provider's strict mode takes its own subset of schemas.
        (Dialect::Anthropic, "strict") => exact && in_anthropics_words,
        (Dialect::OpenAi | Dialect::OpenAiResponses, "strict") => exact && in_openais_words,
        (Dialect::Anthropic, "input_examples") => exact,
        (Dialect::Anthropic, "allowed_callers") => in_anthropics_words,
        (Dialect::Anthropic, "cache_control" | "eager_input_streaming") => true,
        (Dialect::Anthropic | Dialect::OpenAiResponses, "defer_loading") => true,
        _ => false,
    };
    written.losses.retain(|loss| match loss {
        Loss::Field(field) if carries(field) => {
            let body =
                if dialect == Dialect::OpenAi { &mut written.json["function"] } else { &mut written.json };
            body[field] = definition.field(field).clone();
            false
        }
        _ => true,
    });
}

/// OpenAI's custom tool, from its name and description. Chat nests a grammar that Responses lays flat.
pub(super) fn text_tool(mut body: Value, format: &Value, dialect: Dialect) -> Value {
    let grammar = format.get("grammar").unwrap_or(format);
    let (syntax, definition) = (&grammar["syntax"], &grammar["definition"]);
    let is_chat = dialect == Dialect::OpenAi;
    match format["type"].as_str() {
        Some("grammar") if is_chat => {
            body["format"] =
                json!({"type": "grammar", "grammar": {"syntax": syntax, "definition": definition}});
        }
        Some("grammar") => {
            body["format"] = json!({"type": "grammar", "syntax": syntax, "definition": definition})
        }
        Some(_) => body["format"] = format.clone(),
        None => {}
    }
    if is_chat {
        return json!({"type": "custom", "custom": body});
    }
    body["type"] = "custom".into();
    body
}
