//! The definition of `run_script`.

use serde_json::{Value, json};

pub const NAME: &str = "run_script";

pub fn definition() -> Value {
    let description = "Run JavaScript that calls found tools, to chain calls, loop, or filter and move large data in \
                       one step. `await call(id, arguments)` gives the whole result (JSON parsed, else text) or \
                       throws. You see only what it returns or logs. No imports, files or network.";
    let code = json!({"type": "string", "description": "The body of an async function"});
    let schema = json!({"type": "object", "properties": {"code": code}, "required": ["code"]});
    let annotations = json!({"readOnlyHint": false, "destructiveHint": true});
    json!({"name": NAME, "description": description, "inputSchema": schema, "annotations": annotations})
}
