//! The folders that a server is given. `tests/clients` has the client's own, on real servers.

use serde_json::{Value, json};

use super::{notes, notes_that};
use crate::support::upstream::{CONFIG, text};
use crate::support::{Sandbox, Session, eventually};

#[test]
fn the_roots_key_stands_in_for_the_clients() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes_that(json!([{"ask": {"method": "roots/list"}}])));
    sandbox.write("my work/a", "").write(CONFIG, format!("{}roots = ['my work']", server.toml()));
    let folder = reqwest::Url::from_file_path(sandbox.path("my work").canonicalize().unwrap()).unwrap();
    for capabilities in [json!({}), json!({"roots": {}})] {
        let mut session = Session::before_handshake(&sandbox, &["--config", CONFIG]);
        session.initialize(capabilities);
        let given: Value = text(&session.relay("notes__edit_note", json!({}))).parse().unwrap();
        assert_eq!(given, json!({"roots": [{"uri": folder.as_str(), "name": "my work"}]}));
    }
}

#[test]
fn a_server_that_started_before_the_handshake_learns_that_the_client_has_none() {
    let sandbox = Sandbox::new();
    let question = json!({"jsonrpc": "2.0", "id": "roots", "method": "roots/list"});
    let server = sandbox.upstream("notes", notes(json!({"list": [{"print": format!("{question}\n")}]})));
    let mut session = Session::before_handshake(sandbox.write(CONFIG, server.toml()), &["--config", CONFIG]);
    eventually(|| !server.events("list").is_empty());
    session.initialize(json!({}));
    assert_eq!(text(&session.relay("notes__get_note", json!({}))), "{}");
    assert_eq!(server.events("answer")[0]["params"]["error"]["code"], -32601);
}
