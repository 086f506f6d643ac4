//! `call_read_tool` and `call_tool`, and the tools that the user chose to list always.

use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{
    CallToolResult, ContentBlock, JsonObject, ProgressNotificationParam, Tool, ToolAnnotations, object,
};
use rmcp::service::RequestContext;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use toolcrib_audit::arguments::option_like;
use toolcrib_catalog::text;

use crate::call::{Call, Pipeline, Refusal};
use crate::secrets::{self, Place};

pub const READ: &str = "call_read_tool";
pub const ANY: &str = "call_tool";

/// Two tools, so that a host can approve reading once and still ask about the rest.
pub fn definitions() -> [Tool; 2] {
    let schema = json!({
        "type": "object",
        "properties": {
            "id": {"type": "string", "description": "The id from find_tools"},
            "arguments": {
                "anyOf": [{"type": "object"}, {"type": "string"}],
                "description": "Its arguments: an object, or that object as a JSON string"
            }
        },
        "required": ["id"]
    });
    let mut with_actions = schema.clone();
    with_actions["properties"]["dry_run"] =
        json!({"type": "boolean", "description": "Check the call, and send nothing"});
    with_actions["properties"]["idempotency_key"] = json!({"type": "string", "description": "A repeat with this key returns the first result and does not run again"});
    let read = "Call a tool that find_tools marked [read-only]. Prefer this to call_tool for those.";
    let any = "Call any tool that find_tools returned. It may change or delete things.";
    [
        Tool::new(READ, read, object(schema)).with_annotations(ToolAnnotations::new().read_only(true)),
        Tool::new(ANY, any, object(with_actions))
            .with_annotations(ToolAnnotations::new().read_only(false).destructive(true)),
    ]
}

/// A catalog's tool under its listed name. It has no output schema, since its result may come in pages.
pub fn listed_always(name: &str, tool: &toolcrib_catalog::Tool) -> Tool {
    let mut annotations: ToolAnnotations =
        serde_json::from_value(tool.to_mcp()["annotations"].take()).unwrap_or_default();
    (annotations.read_only_hint, annotations.destructive_hint) =
        (tool.hints().read_only, tool.hints().destructive);
    let mut schema = object(tool.schema());
    // Clients drop the whole list if one root is of another type.
    schema.insert("type".into(), "object".into());
    Tool::new(name.to_owned(), tool.description().to_owned(), schema).with_annotations(annotations)
}

/// Reads the arguments of `call_read_tool` or `call_tool`.
pub fn request(name: &str, mut arguments: JsonObject) -> Result<Call, Refusal> {
    const SHAPE: &str = r#"{"id": "server__tool", "arguments": {...}}"#;
    let Some(Value::String(id)) = arguments.remove("id") else {
        return Err(Refusal::Invalid(format!(
            "`id` is required, as find_tools gave it. Call {name} with {SHAPE}."
        )));
    };
    let inner = arguments.remove("arguments").unwrap_or_default();
    let mut option = |name: &str| arguments.remove(name).filter(|value| !value.is_null() && *value != "");
    // Taking a doubtful value as false would run what was meant as a dry run.
    let dry_run =
        match option("dry_run").map(|value| value.to_string().trim_matches('"').to_lowercase().parse()) {
            None => false,
            Some(parsed) => parsed
                .map_err(|_| Refusal::Invalid("Nothing was run: `dry_run` must be true or false.".into()))?,
        };
    let idempotency_key =
        option("idempotency_key").map(|key| key.as_str().map_or_else(|| key.to_string(), str::to_owned));
    if let Some((key, option)) = arguments.keys().find_map(|key| Some((text::quoted(key), option_like(key)?)))
    {
        return Err(Refusal::Invalid(format!(
            "Nothing was run: {name} does not take {key}. Use `{option}`, beside `id`."
        )));
    }
    if !arguments.is_empty() {
        let options = if name == ANY { " Its options are `dry_run` and `idempotency_key`." } else { "" };
        let stray = text::some_of(&arguments.keys().map(|key| text::quoted(key)).collect::<Vec<_>>(), 5);
        return Err(Refusal::Invalid(format!(
            "{name} does not take {stray}.{options} The tool's own parameters go inside `arguments`: {SHAPE}."
        )));
    }
    Ok(Call { id, arguments: inner, read_only: name == READ, dry_run, idempotency_key, ..Call::default() })
}

/// Runs a call for an MCP request, passing progress back and cancellation on.
pub async fn relay(
    pipeline: &Arc<Pipeline>,
    mut call: Call,
    context: &RequestContext<RoleServer>,
) -> Result<CallToolResult, Refusal> {
    let (sender, mut updates) = mpsc::channel(64);
    let token = context.meta.get_progress_token();
    call.progress = token.is_some().then_some(sender);
    call.meta = JsonObject::clone(&context.meta);
    // This ends when the call drops its sender, so every update is out before the result.
    let forward = async {
        while let (Some(update), Some(token)) = (updates.recv().await, &token) {
            let mut progress = ProgressNotificationParam::new(token.clone(), update.progress);
            progress.total = update.total;
            progress.message = update.message.map(|message| secrets::redact(&message).into_owned());
            let _ = context.peer.notify_progress(progress).await;
        }
    };
    let both = async { tokio::join!(pipeline.run(call), forward).0.map(|answer| answer.result) };
    let cancelled =
        || Err(Refusal::OutcomeUnknown("The call was cancelled. It may have taken effect.".into()));
    context.ct.run_until_cancelled(both).await.unwrap_or_else(cancelled)
}

/// An error as a result, which is the only kind that every host shows the model.
pub fn failure(message: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(Place::Prose.redact(message))])
}
