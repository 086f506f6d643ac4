//! What a server answers reaches the client as it was.

use serde_json::{Value, json};

use super::{notes, notes_that};
use crate::support::upstream::{error_text, text};
use crate::support::{Sandbox, assert_has};

fn relayed(steps: Value) -> Value {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes_that(steps));
    sandbox.gateway(&server.toml()).relay("notes__edit_note", json!({}))
}

#[test]
fn every_kind_of_content_stays_what_it_is() {
    let content = json!([
        {"type": "text", "text": "Here it is", "annotations": {"audience": ["user"]}},
        {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"},
        {"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "note://1", "mimeType": "text/plain", "text": "Milk"}},
        {"type": "resource_link", "uri": "note://2", "name": "Second note"},
    ]);
    assert_eq!(relayed(json!([{"result": {"content": content}}]))["content"], content);
}

#[test]
fn a_result_that_is_only_structured_does_not_look_empty() {
    let result = relayed(json!([{"result": {"content": [], "structuredContent": {"deleted": 3}}}]));
    assert_eq!(result["structuredContent"], json!({"deleted": 3}));
    assert_has(text(&result), "deleted");
}

#[test]
fn text_and_structured_content_both_arrive() {
    let content = json!([{"type": "text", "text": "One note was locked"}]);
    let result = relayed(json!([{"result": {"content": content, "structuredContent": {"deleted": 3}}}]));
    assert_eq!((text(&result), &result["structuredContent"]["deleted"]), ("One note was locked", &json!(3)));
}

#[test]
fn a_failure_of_either_kind_is_an_error_in_the_servers_words() {
    let failed = json!({"content": [{"type": "text", "text": "No such note"}], "isError": true});
    assert_eq!(error_text(&relayed(json!([{"result": failed}]))), "No such note");
    let refused = relayed(json!([{"error": {"code": -32603, "message": "The disk is full"}}]));
    assert_has(error_text(&refused), "The disk is full");
}

#[test]
fn garbage_on_stdout_loses_no_reply() {
    for garbage in ["Listening...\n", "{\"level\":\"info\"}\n", "\n\n", "Loading... ", "{unfinished "] {
        let sandbox = Sandbox::new();
        let steps = json!([{"print": garbage}]);
        let file = notes(json!({"start": steps, "list": steps, "scripts": {"get_note": steps}}));
        let server = sandbox.upstream("notes", file);
        let result = sandbox.gateway(&server.toml()).relay("notes__get_note", json!({"n": 1}));
        assert_eq!((text(&result), server.starts()), (r#"{"n":1}"#, 1), "{garbage:?}");
    }
}

#[test]
fn a_flood_on_stderr_blocks_nothing() {
    assert_eq!(text(&relayed(json!([{"stderr": "debug\n".repeat(100_000)}]))), "{}");
}

#[test]
fn a_result_of_megabytes_arrives() {
    let result = relayed(json!([{"megabytes": 2}]));
    assert!(text(&result).contains("line              0\nline              1\n"));
}
