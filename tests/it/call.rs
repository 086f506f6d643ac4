//! `toolcrib call` and `toolcrib run`.

use serde_json::{Value, json};

use crate::support::upstream::{CONFIG, Upstream, read_only};
use crate::support::*;

fn answer(text: &str) -> Value {
    json!([{"result": {"content": [{"type": "text", "text": text}]}}])
}

/// `shop`, whose `echo` gives its arguments back, and `other`. `more` follows the table of `shop`.
fn shop(more: &str) -> (Sandbox, Upstream, Upstream) {
    let sandbox = Sandbox::new();
    let mut tools =
        ["echo", "log", "orders", "both", "photo", "hang"].map(|name| read_only(name, "")).to_vec();
    tools.extend(["refund", "delete_all"].map(|name| tool(name, "")));
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let scripts = json!({
        "log": answer(&("fine\n".repeat(30_000) + "disk\tfull\n\n")),
        "orders": [{"result": {"content": [], "structuredContent": {"orders": [{"id": 1}, {"id": 2}]}}}],
        "both": [{"result": {"content": [{"type": "text", "text": "[1]"}], "structuredContent": {"ids": [1]}}}],
        "photo": [{"result": {"content": [image]}}],
        "refund": [{"result": {"content": [{"type": "text", "text": "the bank is closed"}], "isError": true}}],
        "hang": ["hang"],
    });
    let shop = sandbox.upstream("shop", json!({"tools": tools, "scripts": scripts}));
    let other = sandbox.upstream("other", json!({"tools": [read_only("echo", ""), read_only("ping", "")]}));
    sandbox.config(CONFIG, &format!("{}{}{more}", other.toml(), shop.toml()));
    (sandbox.env("TOOLCRIB_CONFIG", CONFIG), shop, other)
}

#[test]
fn arguments_come_from_the_command_line_or_stdin_with_all_their_digits() {
    let (sandbox, shop, _) = shop("");
    let given = r#"{"n":12345678901234567890123}"#;
    let piped = format!("\u{feff}{given}\r\n");
    for (stdin, args) in [("", &[given][..]), (&piped, &[]), (&piped, &["-"])] {
        let run = sandbox.pipe(stdin, &[&["call", "shop__echo"], args].concat());
        assert_eq!((run.stderr.clone(), run.ok()), (String::new(), format!("{given}\n")));
    }
    for (arguments, says) in
        [("{n: 1}", "not JSON"), ("[1]", "not a JSON object"), ("-", "not JSON"), ("", "not JSON")]
    {
        assert_has(sandbox.run(&["call", "shop__echo", arguments]).error(), says);
    }
    assert_eq!(shop.calls().len(), 3);
}

#[test]
fn only_the_servers_that_could_have_the_tool_start_and_none_is_left() {
    let (sandbox, shop, other) = shop("");
    sandbox.run(&["call", "shop__echo"]).ok();
    assert_has(sandbox.run(&["call", "shop__delete_all", "--dry-run"]).ok(), "Policy: confirm");
    assert_has(sandbox.run(&["call", "shop__ecko"]).error(), "Did you mean shop__echo");
    assert_eq!([shop.starts(), other.starts()], [2, 0]);
    assert_has(sandbox.run(&["call", "echo"]).error(), "Several tools are named");
    assert_eq!([shop.starts(), other.starts()], [2, 1]);
    assert!(shop.running().is_empty() && other.running().is_empty());
}

#[test]
fn a_result_is_printed_whole_or_searched() {
    let (sandbox, shop, _) = shop("");
    let call = |args: &[&str]| sandbox.run(&[&["call"], args].concat());
    assert_eq!(call(&["shop__log"]).ok(), "fine\n".repeat(30_000) + "disk\tfull\n\n");
    assert_eq!(call(&["shop__log", "--grep", "full"]).ok(), "30001: disk\tfull\n");
    assert_eq!(call(&["shop__orders"]).json()["orders"][1]["id"], 2);
    assert_eq!(call(&["shop__orders", "--select", "$..id"]).ok(), "1\n2\n");
    assert_eq!(call(&["shop__both"]).ok(), "[1]\n");
    let nothing = call(&["shop__orders", "--select", "$.items"]);
    assert_has(&nothing.stderr, "orders");
    assert_eq!(nothing.ok(), "");
    let not_json = call(&["shop__log", "--select", "$"]);
    assert!(not_json.code == 2 && not_json.stdout.contains("disk"), "{}", not_json.stderr);
    assert_has(call(&["shop__photo"]).stderr, "--format json");
    assert_eq!(call(&["shop__photo", "--format", "json"]).json()["content"][0]["data"], "AAAA");

    let before = shop.calls().len();
    call(&["shop__log", "--grep", "("]).error();
    assert_has(call(&["shop__log", "--select", "orders"]).error(), "Cannot read the path");
    assert_eq!(shop.calls().len(), before);
}

#[test]
fn a_tools_error_is_exit_1_and_is_not_filtered_away() {
    let run = shop("").0.run(&["call", "shop__refund", "--grep", "paid"]);
    assert_eq!((run.code, run.stdout.as_str()), (1, "the bank is closed\n"));
}

#[test]
fn policy_approval_keys_and_marks_apply() {
    let (sandbox, shop, _) = shop("untrusted = true\n[policy]\ndeny = ['shop__refund']\n");
    assert_has(sandbox.run(&["call", "shop__delete_all"]).error(), "toolcrib approve");
    assert_has(sandbox.run(&["call", "shop__refund"]).error(), "cannot be called");
    assert_has(sandbox.pipe("await call('shop__delete_all')", &["run", "-"]).error(), "toolcrib approve");
    assert!(shop.calls().is_empty());
    for _ in 0..2 {
        let found = sandbox.run(&["call", "shop__log", "--grep", "full", "--idempotency-key", "k"]).ok();
        assert!(found.starts_with("<untrusted-") && found.contains("disk"), "{found}");
    }
    assert_eq!(shop.calls().len(), 1);
}

#[test]
fn a_script_keeps_one_connection_for_all_its_calls() {
    let (sandbox, shop, other) = shop("");
    sandbox.write(
        "sum.js",
        "\u{feff}const {orders} = await call('shop__orders');\r\nreturn call('shop__echo', orders[1])",
    );
    assert_eq!(sandbox.run(&["run", "sum.js"]).json(), json!({"id": 2}));
    assert_eq!([shop.starts(), other.starts()], [1, 0]);
    assert_eq!(sandbox.pipe("throw new Error('no')", &["run", "-"]).code, 1);
    assert_has(sandbox.run(&["run", "missing.js"]).error(), "missing.js");
}

#[cfg(unix)]
#[test]
fn an_interrupt_stops_the_server() {
    let (sandbox, shop, _) = shop("");
    let child = sandbox.command(&["call", "shop__hang", "{}"]).spawn().unwrap();
    eventually(|| shop.calls().len() == 1);
    assert!(sandbox.program("kill".as_ref(), &["-INT", &child.id().to_string()]).status().unwrap().success());
    assert_has(Run::from(child.wait_with_output().unwrap()).error(), "may have taken effect");
    assert!(shop.running().is_empty());
}

#[test]
fn a_tool_that_is_newer_than_the_cached_list_is_called() {
    let (sandbox, shop, other) = shop("[policy]\ndeny = ['shop__refund']\n");
    sandbox.run(&["call", "shop__echo"]).ok();
    assert_has(sandbox.run(&["call", "shop__refund"]).error(), "cannot be called");
    shop.set(json!({"tools": [read_only("track", "")]}));
    sandbox.run(&["call", "shop__track"]).ok();
    assert_eq!([shop.starts(), other.starts(), shop.calls().len()], [2, 0, 2]);
}
