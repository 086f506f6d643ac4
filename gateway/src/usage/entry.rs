//! An event as it is stored.

use toolcrib_index::usage::Event;

use crate::secrets;

/// Its JSON, without secrets.
pub(super) fn entry(event: &Event) -> String {
    let mut entry = serde_json::json!(event);
    secrets::redact_json(&mut entry);
    entry.to_string()
}
