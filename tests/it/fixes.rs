//! `audit --fix`, and what an author gets: places, SARIF, new findings and a server without a config.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::http_upstream::{HttpUpstream, Switches};
use crate::support::upstream::*;
use crate::support::*;

/// As the Python SDK lists a function.
fn set_status() -> Value {
    let docstring = "\n    Set a ticket's status.\n\n    Args:\n        status: One of open, closed\n    ";
    let note = json!({"anyOf": [{"type": "string"}, {"type": "null"}], "default": null, "title": "Note"});
    let properties = json!({"status": {"title": "Status", "type": "string"}, "note": note});
    let mut tool = read_only("set_status", docstring);
    tool["inputSchema"] = json!({"type": "object", "properties": properties, "title": "set_statusArguments"});
    tool
}

fn audit(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.run(&[&["audit", "--format", "json"], args].concat()).json()
}

#[test]
fn each_fix_has_its_saving_and_diff_and_a_second_run_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.server("desk", [set_status()]).write("o", "# Mine.\nversion = 1\n");
    let run = |flags: &[&str]| sandbox.run(&[&["audit", "tools"], flags].concat()).ok();
    let reports = [run(&["--diff"]), run(&["--fix", "o"]), run(&["--fix", "o", "--unsafe-fixes"])];
    let written = sandbox.read("o");
    assert_snapshot!([&reports[..], std::slice::from_ref(&written)].concat().join("\n---\n"));
    for flags in [&["--fix", "o"][..], &["--fix", "o", "--unsafe-fixes"]] {
        assert_has(run(flags), "Nothing to fix");
        assert_eq!(sandbox.read("o"), written);
    }
}

#[test]
fn the_saving_is_what_the_written_file_saves() {
    let sandbox = Sandbox::new();
    let before = audit(&sandbox, &[EXAMPLES]);
    let fixing = audit(&sandbox, &[EXAMPLES, "--fix", "o", "--unsafe-fixes"]);
    let after = audit(&sandbox, &[EXAMPLES, "--overrides", "o"]);
    assert_eq!((&fixing["fixed"], &after["fixes"]), (&before["fixes"], &json!([])));
    let saved: i64 =
        before["fixes"].as_array().unwrap().iter().map(|fix| fix["saving_tokens"].as_i64().unwrap()).sum();
    assert!(saved > 0);
    assert_eq!(after["total_tokens"], before["total_tokens"].as_i64().unwrap() - saved);
}

#[test]
fn only_an_unsafe_fix_refuses_a_call_that_ran_before() {
    let sandbox = Sandbox::new();
    let desk = sandbox.upstream("desk", json!({"tools": [set_status()]}));
    // A policy changes the tool's hints, which must not make its fix stale.
    let config = format!("overrides = 'o'\npolicy.allow = ['desk__*']\n{}untrusted = true\n", desk.toml());
    let call = |flags: &[&str]| {
        sandbox
            .config(CONFIG, &config)
            .run(&[&["audit", "--config", CONFIG, "--fix", "o"], flags].concat())
            .ok();
        sandbox.gateway(&config).relay("desk__set_status", json!({"status": "draft", "note": null}))
    };
    text(&call(&[]));
    assert_has(error_text(&call(&["--unsafe-fixes"])), "closed");
    assert_eq!(desk.calls().len(), 1);
}

#[test]
fn a_changed_tool_is_reported_and_then_fixed_anew() {
    let sandbox = Sandbox::new();
    sandbox.server("desk", [set_status()]).run(&["audit", "tools", "--fix", "o"]).ok();
    let mut changed = set_status();
    changed["inputSchema"]["properties"]["note"]["anyOf"][0]["type"] = "integer".into();
    let export = || sandbox.run(&["export", "tools", "--to", "mcp", "--overrides", "o"]);
    sandbox.server("desk", [changed]);
    assert_has(export().stderr, "their fixes wait for");
    sandbox.run(&["audit", "tools", "--fix", "o"]).ok();
    assert_eq!(
        export().json()["tools"][0]["inputSchema"]["properties"]["note"],
        json!({"type": ["integer", "null"]})
    );
}

#[test]
fn ignored_rules_are_not_fixed_and_no_other_file_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox
        .server("desk", [set_status()])
        .write("mine", "version = 1\ntools.desk__set_status.description = 'Mine'");
    assert_eq!(audit(&sandbox, &["tools", "--fix", "o", "--ignore", "removable-waste"])["fixed"], json!([]));
    for _ in 0..2 {
        audit(&sandbox, &["tools", "--overrides", "mine", "--fix", "copy"]);
        assert_has(sandbox.read("copy"), "'Mine'");
    }
    assert_has(
        sandbox.run(&["audit", "tools", "--overrides", "mine", "--fix", "o"]).error(),
        "o lacks the override of \"desk__set_status\" in mine; give --fix mine",
    );
    assert_has(
        sandbox.run(&["audit", "tools", "--fix", "tools/desk.json"]).error(),
        "overrides are a TOML file",
    );
}

#[test]
fn boilerplate_stays_in_the_first_tool_and_in_a_tool_that_says_nothing_else() {
    let sandbox = Sandbox::new();
    let shared = "Every request runs under the role of the session, is written to the audit log, and counts towards your quota.";
    let own = [("a", "Read. "), ("b", "Pay.\n\n"), ("c", "")];
    sandbox.server("s", own.map(|(name, own)| tool(name, &format!("{own}{shared}"))));
    assert_eq!(audit(&sandbox, &["tools", "--fix", "o"])["fixed"], json!([]));
    let fixed = audit(&sandbox, &["tools", "--fix", "o", "--unsafe-fixes"])["fixed"].take();
    assert_eq!((fixed.as_array().unwrap().len(), &fixed[0]["tool"]), (1, &json!("s__b")));
    assert_has(sandbox.read("o"), "description = \"Pay.\"");
}

#[test]
fn a_finding_has_its_line_in_any_format() {
    let limit = "\"limit\": {\"type\": \"integer\"}";
    let schema = format!("{{\"type\": \"object\", \"properties\": {{\n{limit}}}}}");
    let other = "{\"server\": \"b\", \"name\": \"t\"}";
    let operation = "  /a:\n    get:\n      parameters:\n        - name: limit\n          in: query\n          schema: {type: integer}";
    for (file, text, place) in [
        (
            "a.json",
            format!(
                "\u{feff}// Mine\r\n[{other},\r\n{{\"name\": \"t\", \"description\": \"é\", \"inputSchema\": {schema}}}]"
            ),
            [4, 1],
        ),
        (
            "a.json",
            format!(
                "[{{\"type\": \"function\", \"function\":\n{{\"name\": \"t\", \"parameters\": {schema}}}}}]"
            ),
            [3, 1],
        ),
        ("a.json", format!("{{\"tools\": {{\"t\": {{\"input_schema\": {schema}}}}}}}"), [2, 1]),
        (
            "a.jsonl",
            format!(
                "{other}\n{{\"name\": %}}\n{{\"name\": \"t\", \"inputSchema\": {}}}",
                schema.replace('\n', "")
            ),
            [3, 64],
        ),
        ("a.yaml", "- name: t\n  inputSchema:\n    properties:\n      limit: {type: integer}".into(), [4, 7]),
        ("a.yaml", format!("openapi: 3.1.0\npaths:\n{operation}"), [6, 11]),
    ] {
        let found =
            audit(Sandbox::new().write(file, &text), &[file, "--rule", "unbounded-limit"])["findings"][0]
                .take();
        assert_eq!(json!([found["file"], [found["line"], found["column"]]]), json!([file, place]), "{text}");
    }
}

#[test]
fn a_tool_shows_its_dearest_parameter_with_the_definitions_that_it_uses() {
    let sandbox = Sandbox::new();
    let words = |count| json!({"description": " word".repeat(count)});
    let schema = json!({"properties": {"a": words(60), "b": {"$ref": "#/$defs/B"}}, "$defs": {"B": words(100), "C": words(500)}});
    sandbox.server("s", [json!({"name": "t", "inputSchema": schema}), tool("none", "")]);
    let tools = audit(&sandbox, &["tools", "--model", "gpt-5"])["tools"].take();
    assert_eq!(
        (&tools[0]["dearest_parameter"]["name"], &tools[1]["dearest_parameter"]),
        (&json!("b"), &Value::Null)
    );
    assert!((100..120).contains(&tools[0]["dearest_parameter"]["tokens"].as_u64().unwrap()), "{tools}");
}

#[test]
fn only_a_new_finding_fails_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("get_rain", "")]).write("base.json", audit(&sandbox, &["tools"]).to_string());
    let gate =
        |flags: &[&str]| sandbox.run(&[&["audit", "tools", "--baseline", "base.json"], flags].concat());
    assert_eq!([gate(&["--fail-on", "note"]).code, gate(&["--only-new"]).code], [1, 0]);

    sandbox.server("s", [tool("get_snow", ""), tool("get_rain", "")]);
    let failed = gate(&["--only-new"]);
    assert_eq!([failed.code, gate(&["--only-new", "--fail-on", "error"]).code], [1, 0]);
    assert_has(
        failed.stdout,
        "1 new finding\n  tools/s.json:1: s__get_snow /description: it has no description.",
    );
    let results = gate(&["--format", "sarif"]).json()["runs"][0]["results"].take();
    assert_eq!([&results[0]["baselineState"], &results[1]["baselineState"]], ["new", "unchanged"]);
    assert_snapshot!(format!("{:#}", results[0]));
}

#[test]
#[cfg(unix)]
fn a_command_needs_no_config() {
    let sandbox = Sandbox::new();
    sandbox.upstream("desk", json!({"tools": [set_status()]}));
    let script = format!("UPSTREAM_FILE=${{1}} UPSTREAM_LOG=log exec {:?}", Upstream::program());
    let report = audit(&sandbox, &["--", "sh", "-c", &script, "sh", "desk.upstream.json"]);
    assert_eq!(ids(&report["tools"]), ["server__set_status"]);
    assert_has(sandbox.run(&["audit", "--", "no-such-program"]).error(), "was not found");
}

#[test]
fn an_address_needs_no_config_and_its_findings_have_a_place_in_sarif() {
    let sandbox = Sandbox::new().env("DESK_KEY", "k-12345678");
    let remote = HttpUpstream::start(Switches { tools: vec![set_status()], ..Switches::default() });
    let report =
        audit(&sandbox, &["--url", &remote.url, "--name", "desk", "--header", "X-Api-Key: ${DESK_KEY}"]);
    assert_eq!(ids(&report["tools"]), ["desk__set_status"]);
    assert_eq!(remote.switches().seen[0].0["x-api-key"], "k-12345678");

    let sarif = sandbox.run(&["audit", "--url", &remote.url, "--name", "desk", "--format", "sarif"]).json();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "desk");
}

#[test]
fn equal_definitions_keep_their_names() {
    let sandbox = Sandbox::new();
    let place = json!({"type": "object", "properties": {"city": {"type": "string"}}});
    let properties = json!({"from": {"$ref": "#/$defs/From"}, "to": {"$ref": "#/$defs/To"}});
    let schema = json!({"type": "object", "properties": properties, "$defs": {"From": place, "To": place}});
    sandbox.server("s", [json!({"name": "ship", "inputSchema": schema})]);
    assert_eq!(audit(&sandbox, &["tools", "--fix", "o"])["fixed"], json!([]));
}

#[test]
fn the_users_comment_outlives_a_stale_fix() {
    let sandbox = Sandbox::new();
    let fix = |definition: Value| {
        sandbox.server("desk", [definition]).run(&["audit", "tools", "--fix", "o"]).ok();
        sandbox.read("o")
    };
    sandbox.write("o", fix(set_status()).replace("[fixes.desk", "# Ask Ops first.\n[fixes.desk"));
    let mut changed = set_status();
    changed["description"] = "Set it.".into();
    for (definition, entries) in [(changed, 1), (tool("set_status", "Set it."), 0)] {
        let text = fix(definition);
        let counts =
            ["# Ask Ops first.", "# toolcrib: ", "[fixes.desk"].map(|part| text.matches(part).count());
        assert_eq!(counts, [1, entries, entries], "{text}");
    }
}
