//! `eval`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::*;

const QUERIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/queries.jsonl");

#[test]
fn the_report_has_intervals_misses_and_a_comparison() {
    let sandbox = Sandbox::new();
    sandbox.run(&["eval", QUERIES, &format!("{EXAMPLES}/forge.json"), "--per-query", "before.jsonl"]).ok();
    let report = sandbox.run(&["eval", QUERIES, EXAMPLES, "--against", "before.jsonl"]).ok();
    insta::with_settings!({filters => vec![(r"[\d.]+ ms", "[time]")]}, { assert_snapshot!(report) });
}

#[test]
fn figures_follow_from_the_ranking() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("alpha", ""), tool("beta", "alpha"), tool("gamma", "")]);
    let queries = [
        json!({"id": "second", "query": "alpha", "relevant": ["beta"]}),
        json!({"id": "half", "query": "alpha", "groups": [["s__alpha"], ["s__gamma"]]}),
        json!({"id": "absent", "query": "?", "groups": []}),
    ];
    sandbox.write("q.jsonl", queries.map(|query| query.to_string()).join("\n"));
    let report =
        sandbox.run(&["eval", "q.jsonl", "tools", "--format", "json", "--per-query", "new/out.jsonl"]).json();
    let percent = |name: &str| format!("{:.1}", report[name]["percent"].as_f64().unwrap());
    // nDCG is the mean of 1/log2(3) and 1/(1 + 1/log2(3)).
    assert_eq!(
        ["hit_at_1", "recall_at_5", "ndcg_at_10", "absent_doubted"].map(percent),
        ["50.0", "75.0", "62.2", "100.0"]
    );
    assert_eq!(report["misses"][0]["wanted"], json!([{"id": "s__gamma", "rank": null}]));

    let first: Value = serde_json::from_str(sandbox.read("new/out.jsonl").lines().next().unwrap()).unwrap();
    assert_eq!(first["ranked"], json!(["s__alpha", "s__beta"]));
    assert_eq!(first["answer"], sandbox.find("alpha", &[])["answer"]);
}

#[test]
fn mistakes_in_the_query_file_are_named() {
    let sandbox = Sandbox::new();
    let eval = |text: &str, flags: &[&str]| {
        sandbox.write("q.jsonl", text).run(&[&["eval", "q.jsonl", EXAMPLES], flags].concat())
    };
    let typo = r#"{"query": "x", "relevant": ["chat__send_emial"]}"#;
    assert_snapshot!(
        [
            eval(r#"{"query": "x"}"#, &[]).error(),
            eval(r#"{"relevant": []}"#, &[]).error(),
            eval(typo, &["--per-query", "q.jsonl"]).error(),
            eval(typo, &[]).stderr,
        ]
        .concat()
    );
}

#[test]
fn recorded_calls_are_scored_in_any_provider_form() {
    let sandbox = Sandbox::new();
    let schema = json!({"required": ["to"], "properties": {"to": {"type": "string"}}});
    sandbox.server("s", [json!({"name": "send", "inputSchema": schema}), tool("read", "")]);
    let query = |id: &str| json!({"id": id, "query": "send", "relevant": ["send"]}).to_string();
    sandbox.write("q.jsonl", ["recovers", "gives up", "ignores", "invents"].map(query).join("\n"));
    let good = json!({"type": "tool_use", "id": "t1", "name": "call_tool", "input": {"id": "s__send", "arguments": {"to": "a"}}});
    let bad = json!({"id": "c1", "function": {"name": "s__send", "arguments": "{}"}});
    let recordings = [
        json!({"id": "recovers", "calls": [{"name": "find_tools"}, bad, good]}),
        json!({"id": "gives up", "calls": [good, bad]}),
        json!({"id": "ignores", "calls": [{"name": "read", "error": true}]}),
        json!({"id": "invents", "calls": [{"name": "s__post"}, good]}),
        json!({"id": "stray", "calls": []}),
    ];
    sandbox.write("calls.jsonl", recordings.map(|line| line.to_string()).join("\n"));
    let report = sandbox.run(&["eval", "q.jsonl", "tools", "--calls", "calls.jsonl"]).ok();
    assert_snapshot!(report[report.find("Recorded calls").unwrap()..]);
}

#[test]
fn a_recording_finds_its_query_however_the_id_is_written_and_none_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("send", "")]).write("q.jsonl", r#"{"query": "send", "relevant": ["send"]}"#);
    let scored = |calls: &str| {
        sandbox.write("c.jsonl", calls).run(&["eval", "q.jsonl", "tools", "--calls", "c.jsonl"])
    };
    assert_has(scored(r#"{"id": 1, "calls": []}"#).ok(), "for 1 of the queries");
    assert_has(scored("").error(), "c.jsonl: it has no recordings");
}

#[test]
fn fitting_repairs_bad_weights_and_keeps_good_ones() {
    let sandbox = Sandbox::new();
    let things = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"];
    // Each right tool is on the large server, and a look-alike on a small one.
    sandbox.server("large", things.map(|thing| tool(&format!("feed_{thing}"), "")));
    for (number, thing) in things.iter().enumerate() {
        sandbox.server(&format!("s{number}"), [tool("note", &format!("feed a {thing}"))]);
    }
    let query = |thing| json!({"query": format!("please feed a {thing} today"), "relevant": [format!("feed_{thing}")]});
    sandbox.write("q.jsonl", things.map(|thing| query(thing).to_string()).join("\n"));
    let eval =
        |flags: &[&str]| sandbox.run(&[&["eval", "q.jsonl", "tools", "--format", "json"], flags].concat());
    let hit_at_1 = |weights| eval(&["--weights", weights]).json()["hit_at_1"]["percent"].as_f64().unwrap();

    let kept = eval(&["--fit", "good.json"]).json();
    assert_eq!((&kept["order"]["accepted"], &kept["verdict"]), (&json!(false), &json!(null)));
    let mut weights: Value = serde_json::from_str(&sandbox.read("good.json")).unwrap();
    weights["vote"]["server_size"] = json!(3.0);
    sandbox.write("bad.json", format!("\u{feff}// Edited\n{weights}"));
    assert_eq!(hit_at_1("bad.json"), 0.0);

    eval(&["--weights", "bad.json", "--fit", "fitted.json", "--also", "q.jsonl", "tools"]).ok();
    assert_eq!(hit_at_1("fitted.json"), 100.0);

    weights["vote"]["step_of_short"] = json!(2);
    sandbox.write("bad.json", weights.to_string());
    assert_has(eval(&["--weights", "bad.json"]).error(), "a share or a cosine from 0 to 1");
    assert_has(eval(&["--fit", "q.jsonl"]).error(), "is an input of this command");
}
