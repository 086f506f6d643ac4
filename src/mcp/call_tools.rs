//! `call_read_tool` and `call_tool`, and the definitions of the tools that are listed directly.

use serde_json::{Map, Value, json};
use toolcrib_catalog::{Tool, text};
use toolcrib_gateway::call::arguments::option_like;
use toolcrib_gateway::{Call, Refusal};

pub const READ: &str = "call_read_tool";
pub const ANY: &str = "call_tool";

/// Two tools, so that a host can approve reading once and still ask about the rest.
pub fn definitions() -> [Value; 2] {
    let schema = json!({
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "arguments": {"anyOf": [{"type": "object"}, {"type": "string"}], "description": "An object, or one as JSON text"}
        },
        "required": ["id"]
    });
    let mut with_actions = schema.clone();
    with_actions["properties"]["dry_run"] = json!({"type": "boolean", "description": "Only check the call"});
    with_actions["properties"]["idempotency_key"] =
        json!({"type": "string", "description": "A repeat with this key does not run again"});
    let read = "Call a tool that find_tools marked [read-only], by its id. Prefer this to call_tool.";
    let any = "Call any tool that find_tools returned, by its id. It may change or delete things.";
    [
        json!({"name": READ, "description": read, "inputSchema": schema, "annotations": {"readOnlyHint": true}}),
        json!({"name": ANY, "description": any, "inputSchema": with_actions, "annotations": {"readOnlyHint": false, "destructiveHint": true}}),
    ]
}

/// A catalog's tool under its listed name, with nothing for which a strict client would drop the whole list. It
/// has no output schema, since its result may come in pages.
pub fn direct_definition(name: &str, tool: &Tool) -> Value {
    let (original, hints) = (tool.to_mcp(), tool.hints());
    let claims = &original["annotations"];
    let annotations = [
        ("title", json!(claims["title"].as_str())),
        ("readOnlyHint", json!(hints.read_only)),
        ("destructiveHint", json!(hints.destructive)),
        ("idempotentHint", json!(claims["idempotentHint"].as_bool())),
        ("openWorldHint", json!(claims["openWorldHint"].as_bool())),
    ];
    let fields = [
        ("name", json!(name)),
        ("title", json!(original["title"].as_str())),
        ("description", json!(tool.description())),
        ("inputSchema", strict_schema(tool.schema())),
        ("annotations", without_nulls(annotations)),
        ("_meta", json!(original["_meta"].as_object())),
    ];
    without_nulls(fields)
}

fn strict_schema(mut schema: Value) -> Value {
    schema["type"] = "object".into();
    let Some(keywords) = schema.as_object_mut() else { return schema };
    keywords.retain(|keyword, value| match keyword.as_str() {
        "properties" => value.is_object(),
        "required" => value.as_array().is_some_and(|names| names.iter().all(Value::is_string)),
        _ => true,
    });
    let properties =
        keywords.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
    for property in properties.filter(|property| !property.is_object()) {
        *property = if *property == false { json!({"not": {}}) } else { json!({}) };
    }
    schema
}

fn without_nulls<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// Reads the arguments of `call_read_tool` or `call_tool`.
pub fn request(name: &str, mut arguments: Map<String, Value>) -> Result<Call, Refusal> {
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
