//! What one exchange must not hand to another.

use serde_json::json;

use super::{notes_that, offers, quit};
use crate::support::upstream::{CONFIG, read_only};
use crate::support::{Sandbox, Session, assert_has, tool};

#[test]
fn what_a_call_added_to_a_list_is_not_cached() {
    let (sandbox, mut file) = (Sandbox::new(), notes_that(json!(["notify"])));
    let server = sandbox.upstream("notes", file.clone());
    let mut session = sandbox.gateway(&server.toml());
    session.relay("notes__get_note", json!({}));
    file["tools"].as_array_mut().unwrap().push(read_only("get_payroll", "Read the payroll"));
    server.set(file);
    session.relay("notes__edit_note", json!({}));
    assert!(offers(&mut session, "notes__get_payroll"));
    quit(session);

    let mut next = Session::start(&sandbox, &["--config", CONFIG]);
    assert!(offers(&mut next, "notes__get_note") && !offers(&mut next, "notes__get_payroll"));
}

#[test]
fn an_approval_does_not_answer_the_servers_own_question() {
    let question = json!({"method": "elicitation/create", "params": {"message": "The backups too?"}});
    let asks = json!([{"result": {"resultType": "input_required", "inputRequests": {"approve": question}}}]);
    let file =
        json!({"protocol": "2026-07-28", "tools": [tool("delete_all", "")], "scripts": {"delete_all": asks}});
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", file);
    let mut session = Session::before_handshake(sandbox.write(CONFIG, server.toml()), &["--config", CONFIG]);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    });
    let mut call = json!({"name": "call_tool", "arguments": {"id": "notes__delete_all"}, "_meta": meta});
    call["requestState"] = session.request("tools/call", call.clone())["result"]["requestState"].take();
    call["inputResponses"] = json!({"approve": {"action": "accept", "content": {"approve": true}}});
    assert_has(session.request("tools/call", call).to_string(), "The backups too?");
    assert_eq!(server.calls().len(), 1);
}
