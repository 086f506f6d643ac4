//! A mask is never written over the secret that it stands for.

use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

const SECRET: &str = "LIC-4242-7777-1313";

fn saying(text: &str) -> Value {
    json!({"result": {"content": [{"type": "text", "text": text}]}})
}

#[test]
fn a_mask_is_refused_once_one_was_given_and_after_a_restart() {
    for steps in [
        json!([saying(SECRET)]),
        json!([saying(&("many words\n".repeat(5_000) + SECRET))]),
        json!([{"error": {"code": -32000, "message": SECRET}}]),
        json!([{"stderr": format!("{SECRET}\n")}, {"sleep": 100}, "crash"]),
    ] {
        let sandbox = Sandbox::new();
        let file = json!({"tools": [tool("load", ""), tool("save", "")], "scripts": {"load": steps}});
        let disk = sandbox.upstream("disk", file);
        let config = format!("{}[results]\nredact = ['{SECRET}']", disk.toml());
        let mut session = sandbox.gateway(&config);
        // Until then it is a word like any other, even in a result.
        for _ in 0..2 {
            text(&session.relay("disk__save", json!({"text": "[redacted]"})));
        }
        assert!(!session.relay("disk__load", json!({})).to_string().contains(SECRET));

        for mut session in [session, sandbox.gateway(&config)] {
            for held in
                [json!([{"new": "key=[redacted]"}]), json!({"[redacted]": 1}), json!("?k=%5Bredacted%5D")]
            {
                assert_has(
                    error_text(&session.relay("disk__save", json!({"edits": held}))),
                    "edits in place",
                );
            }
            text(&session.relay("disk__save", json!({"text": "plain"})));
        }
        assert_eq!(disk.calls().len(), 5);
        let mut other = Session::start(sandbox.config("other.toml", &config), &["--config", "other.toml"]);
        text(&other.relay("disk__save", json!({"text": "[redacted]"})));
    }
}
