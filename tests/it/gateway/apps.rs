//! MCP Apps.

use serde_json::{Value, json};

use super::listed;
use crate::support::upstream::{CONFIG, error_text, read_only, text};
use crate::support::{Sandbox, Session};

fn maps() -> Value {
    let with_ui = |name, ui| {
        let mut tool = read_only(name, "Work with a map");
        tool["_meta"] = json!({"ui": ui});
        tool
    };
    let page =
        json!({"uri": "ui://map/view", "text": "<p>Map</p>", "_meta": {"ui": {"prefersBorder": true}}});
    let points = json!({"content": [{"type": "text", "text": "A map"}], "structuredContent": {"points": vec![7; 50_000]}});
    json!({
        "tools": [with_ui("show", json!({"resourceUri": "ui://map/view"})), with_ui("pan", json!({"visibility": ["app"]}))],
        "scripts": {"show": [{"result": points}]},
        "others": {"resources/read": {"contents": [page]}},
    })
}

#[test]
fn only_a_client_that_shows_apps_gets_them_and_only_of_trusted_servers() {
    let sandbox = Sandbox::new();
    let [maps, ads] = ["maps", "ads"].map(|name| sandbox.upstream(name, maps()));
    let mut plain = sandbox.gateway(&format!("{}{}untrusted = true", maps.toml(), ads.toml()));
    error_text(&plain.relay("maps__pan", json!({})));
    let built_in = listed(&mut plain).len();
    assert!(plain.call("pan", json!({})).is_null());

    let mut host = Session::before_handshake(&sandbox, &["--config", CONFIG]);
    host.initialize(
        json!({"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}}),
    );
    error_text(&host.relay("maps__pan", json!({})));
    let tools = listed(&mut host);
    let (own, of_apps) = tools.split_at(built_in);
    assert_eq!(Vec::from_iter(of_apps.iter().map(|tool| &tool["name"])), ["maps__show", "pan"]);
    assert!(own.iter().all(|tool| tool["_meta"]["ui"]["visibility"] == json!(["model"])));

    let uri = &of_apps[0]["_meta"]["ui"]["resourceUri"];
    assert!(uri.as_str().unwrap().starts_with("ui://"));
    assert_eq!(
        host.request("resources/read", json!({"uri": uri}))["result"]["contents"],
        json!([{"uri": uri, "text": "<p>Map</p>", "_meta": {"ui": {"prefersBorder": true}}}])
    );
    assert_eq!(host.call("maps__show", json!({}))["structuredContent"]["points"][49_999], 7);
    assert_eq!(text(&host.call("pan", json!({"x": 1}))), r#"{"x":1}"#);
    assert_eq!((maps.calls().len(), ads.calls().len()), (2, 0));
}
