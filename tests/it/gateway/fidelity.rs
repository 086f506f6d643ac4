//! Values that a JSON library would change, and replies that it would refuse.

use serde_json::{Value, json};

use crate::support::upstream::{error_text, read_only, text};
use crate::support::{Sandbox, Session, assert_has};

/// A session whose tool `odd__tN` answers with the Nth of these lines.
fn replying(sandbox: &Sandbox, lines: &[String]) -> Session {
    let names = || (0..lines.len()).map(|at| format!("t{at}"));
    let tools = Vec::from_iter(names().chain(["echo".into()]).map(|name| read_only(&name, "Reply")));
    let scripts = Value::from_iter(names().zip(lines).map(|(name, line)| (name, json!([{"raw": line}]))));
    sandbox.gateway(&sandbox.upstream("odd", json!({"tools": tools, "scripts": scripts})).toml())
}

fn reply(result: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{result}}}"#)
}

#[test]
fn numbers_pass_digit_for_digit() {
    let numbers = r#"{"id":123456789012345678901234567890,"price":0.10000000000000000000000001,"tail":1.50}"#;
    let sandbox = Sandbox::new();
    let mut session =
        replying(&sandbox, &[reply(&format!(r#"{{"content":[],"structuredContent":{numbers}}}"#))]);
    for arguments in [numbers.parse().unwrap(), json!(numbers)] {
        assert_eq!(text(&session.relay("odd__echo", arguments)), numbers);
    }
    assert_eq!(session.relay("odd__t0", json!({}))["structuredContent"].to_string(), numbers);
}

#[test]
fn what_can_be_delivered_is_and_the_rest_fails_saying_that_it_was_sent() {
    let deep = format!("{}{}", "[".repeat(300), "]".repeat(300));
    let delivered = [
        (r#"{"structuredContent":{"mean":NaN}}"#.to_owned(), r#"{"mean":"NaN"}"#),
        (r#"{"content":[{"type":"text","text":"cut \ud83d"}]}"#.to_owned(), "cut \u{fffd}"),
        (format!(r#"{{"content":[{{"type":"text","text":"kept"}}],"structuredContent":{deep}}}"#), "kept"),
    ];
    let failed = [
        (r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32603,"message":"out of ink"}}"#, "out of ink"),
        (r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"te"#, "broken JSON"),
    ];
    let lines =
        delivered.iter().map(|(result, _)| reply(result)).chain(failed.map(|(line, _)| line.to_owned()));
    let sandbox = Sandbox::new();
    let mut session = replying(&sandbox, &Vec::from_iter(lines));
    let mut results = (0..).map(|at| session.relay(&format!("odd__t{at}"), json!({})));
    for (_, expected) in delivered {
        assert_eq!(text(&results.next().unwrap()), expected);
    }
    for (_, cause) in failed {
        let result = results.next().unwrap();
        [cause, "was sent"].iter().for_each(|part| assert_has(error_text(&result), part));
    }
}
