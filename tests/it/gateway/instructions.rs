//! A server's instructions.

use serde_json::json;

use super::{notes, weather};
use crate::support::upstream::text;
use crate::support::{Sandbox, assert_has};

#[test]
fn they_come_with_the_first_of_its_tools_and_the_rest_on_request() {
    let whole = format!("Read before you edit.\n{}Be kind.", "Mind the margins. ".repeat(400));
    let sandbox = Sandbox::new();
    let notes = sandbox.upstream("notes", notes(json!({"instructions": whole, "start": [{"sleep": 200}]})));
    let mut session = sandbox.gateway(&(notes.toml() + &sandbox.upstream("sky", weather()).toml()));
    let request = json!({"id": "toolcrib__instructions", "arguments": {"server": "notes"}});
    assert_eq!(text(&session.call("call_read_tool", request.clone())), whole);

    assert!(!session.find("sky__get_forecast").contains("Instructions"));
    let first = session.find("read a note");
    assert_has(&first, "Instructions from notes: Read before you edit. Mind the margins.");
    assert_has(&first, &request.to_string());
    assert!(!first.contains("Be kind."));
    assert!(!session.find("edit a note").contains("Instructions"));
}
