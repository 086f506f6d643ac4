//! Anthropic shows the model each tool as JSON, with sorted keys, spaces, and nothing left out.

use serde_json::{Value, json};
use toolcrib_catalog::Tool;

use super::rendering::Rendering;

pub(super) fn render(tool: &Tool) -> Rendering {
    let mut function = json!({"description": tool.description(), "name": tool.name()});
    function["parameters"] = tool.schema();
    function.sort_all_objects();
    let mut rendering = Rendering { description: function["description"].to_string(), ..Default::default() };
    note_all(&function["parameters"], &mut rendering);
    let mut text = "<function>".to_owned();
    write(&function, &mut text);
    rendering.pieces.push(text + "</function>\n");
    rendering
}

/// Unused `$defs` are billed too, so this goes everywhere.
fn note_all(value: &Value, rendering: &mut Rendering) {
    rendering.note(value);
    match value {
        Value::Array(items) => items.iter().for_each(|item| note_all(item, rendering)),
        Value::Object(map) => map.values().for_each(|item| note_all(item, rendering)),
        _ => {}
    }
}

fn write(value: &Value, out: &mut String) {
    let separator = |at| if at == 0 { "" } else { ", " };
    match value {
        Value::Array(items) => {
            out.push('[');
            for (at, item) in items.iter().enumerate() {
                out.push_str(separator(at));
                write(item, out);
            }
            out.push(']');
        }
        Value::Object(map) => {
            out.push('{');
            for (at, (key, item)) in map.iter().enumerate() {
                out.extend([separator(at), &json!(key).to_string(), ": "]);
                write(item, out);
            }
            out.push('}');
        }
        scalar => out.push_str(&scalar.to_string()),
    }
}
