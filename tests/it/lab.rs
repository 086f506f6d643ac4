//! `toolcrib lab`

use serde_json::{Value, json};

use crate::support::llm::*;
use crate::support::*;

const EXPERIMENT: [&str; 7] =
    ["lab", "tasks.jsonl", "shop.json", "--variant", "enum=enum.toml", "--variant", "errors=helpful-errors"];
const LAB: [&str; 3] = ["lab", "tasks.jsonl", "tools"];

fn call(name: &str, arguments: Value) -> Said {
    Said::Calls(vec![(name.to_owned(), arguments)])
}

/// It knows what each of the example's requests means, but learns the shop's word for it only from a schema or an error.
fn shopper(asked: &Asked) -> Said {
    let order: usize = asked.request.replace(|c: char| !c.is_ascii_digit(), "").parse().unwrap();
    let (guess, code) = [
        ("changed my mind", "no_longer_wanted"),
        ("damaged", "damaged"),
        ("wrong size", "size_mismatch"),
        ("too late", "late_delivery"),
    ][order % 4];
    let is_told = format!("{:?} {:?}", asked.tools, asked.results).contains(code);
    match asked.results.last() {
        Some(last) if last.contains("started") || asked.results.len() == 2 => {
            Said::Text("That is all.".into())
        }
        _ => call("start_return", json!({"order": order, "reason": if is_told { code } else { guess }})),
    }
}

fn experiment(api: Api) -> (MockLlm, Sandbox) {
    let llm = MockLlm::start(api, shopper);
    let sandbox = llm.sandbox();
    for name in ["tasks.jsonl", "shop.json", "enum.toml"] {
        sandbox.write(name, std::fs::read(format!("{ROOT}/examples/lab/{name}")).unwrap());
    }
    (llm, sandbox)
}

/// A model that makes the calls that its request lists, one a turn, for tasks of those calls and the right ones.
fn scripted(api: Api, tasks: &[(Value, Value)]) -> (MockLlm, Sandbox) {
    let llm = MockLlm::start(api, |asked| {
        let script: Vec<(String, Value)> = serde_json::from_str(&asked.request).unwrap();
        let next = script.get(asked.results.len());
        next.map_or(Said::Text("Done.".into()), |(name, arguments)| call(name, arguments.clone()))
    });
    let sandbox = llm.sandbox();
    let define = |name: &str| {
        let properties = json!({"id": {"type": "integer"}, "note[0]": {"type": "string"}});
        json!({"name": name, "description": name, "inputSchema": {"type": "object", "properties": properties}})
    };
    sandbox.server("desk", ["get_ticket", "close_ticket", "archive_ticket"].map(define));
    let lines = tasks
        .iter()
        .map(|(made, right)| format!("{}\n", json!({"request": made.to_string(), "calls": right})));
    sandbox.write("tasks.jsonl", lines.collect::<String>());
    (llm, sandbox)
}

fn report(llm: &MockLlm, sandbox: &Sandbox, args: &[&str], flags: &[&str]) -> Value {
    sandbox.run(&llm.args(&[args, flags, &["--format", "json"]].concat())).json()
}

/// What the tools answered in a task, under a variant.
fn results(report: &Value, task: usize, variant: usize) -> Vec<&str> {
    let turns = report["tasks"][task]["trials"][variant]["turns"].as_array().unwrap();
    turns.iter().filter_map(|turn| turn["results"][0]["text"].as_str()).collect()
}

#[test]
fn the_example_shows_what_an_enum_and_a_helpful_error_do() {
    for api in APIS {
        let (llm, sandbox) = experiment(api);
        llm.exchanges().faults.extend([
            api.error(429, "rate_limit_error", "Slow down.").with("retry-after", "0"),
            api.error(500, "api_error", "Internal error"),
        ]);
        let run =
            sandbox.run(&llm.args(&[&EXPERIMENT[..], &["--price", "3", "--output-price", "15"]].concat()));
        assert!(
            run.stderr.starts_with("To run: 48 of 48 trials, for 16 tasks and 3 variants.\nExpected"),
            "{run:?}"
        );
        insta::allow_duplicates!(insta::assert_snapshot!("experiment", run.ok()));
    }
}

#[test]
fn eval_reads_the_calls_and_counts_the_same_failures() {
    let (llm, sandbox) = experiment(Api::OpenAi);
    let lab = report(&llm, &sandbox, &EXPERIMENT, &[]);
    let (queries, calls) = ("toolcrib-lab/tasks.queries.jsonl", "toolcrib-lab/baseline.calls.jsonl");
    let eval = sandbox.run(&["eval", queries, "shop.json", "--calls", calls, "--format", "json"]).json();
    assert_eq!(eval["calls"]["total"], lab["variants"][0]["failures"]);
    assert_eq!(eval["calls"]["total"]["not_recovered"], 12);
    let p_value = lab["variants"][1]["against_baseline"]["p_value"].as_f64().unwrap();
    assert!((p_value - 2.0 * 0.5f64.powi(12)).abs() < 1e-12, "{p_value}");
}

#[test]
fn only_what_is_missing_or_changed_is_paid_for() {
    let (llm, sandbox) = experiment(Api::Anthropic);
    let lab =
        |flags: &[&str]| sandbox.run(&llm.args(&[&EXPERIMENT, flags, &["--reply-tokens", "50"]].concat()));
    assert_has(lab(&["--dry-run"]).ok(), "about 96 requests");
    assert_eq!((llm.take_count(), sandbox.path("toolcrib-lab").exists()), (0, false));

    let capped = lab(&["--max-tokens", "9000", "--jobs", "1"]);
    assert_has(&capped.stderr, "could pass the cap of --max-tokens 9000");
    assert_has(&capped.stdout, "mock on 3 tasks.");
    assert_has(&capped.stdout, "Left out: 13 tasks");
    assert!(capped.code == 2 && llm.take_count() * (INPUT_TOKENS + OUTPUT_TOKENS) <= 9_000);

    let saved = sandbox.read("toolcrib-lab/transcripts.jsonl").lines().count();
    let whole = lab(&[]);
    assert_has(&whole.stderr, &format!("To run: {} of 48", 48 - saved));
    llm.take_count();
    assert_eq!((lab(&[]).ok(), llm.take_count()), (whole.ok(), 0));

    let (overrides, tasks) = (sandbox.read("enum.toml"), sandbox.read("tasks.jsonl"));
    sandbox.write("enum.toml", format!("{overrides}description = 'Send an order back.'"));
    assert_has(lab(&[]).stderr, "To run: 16 of 48");
    sandbox.write("enum.toml", overrides).write("tasks.jsonl", tasks.replace("vase", "jug"));
    assert_has(lab(&[]).stderr, "To run: 3 of 48");
}

#[test]
fn a_task_is_done_by_its_right_calls_and_no_other_change() {
    let (close, get) = (json!(["close_ticket", {"id": 7}]), json!(["get_ticket", {"id": 7}]));
    let right = json!({"name": "close_ticket", "arguments": {"id": 7}});
    let archive = json!({"name": "archive_ticket", "optional": true, "result": {"shelf": 2}});
    let cases = [
        (json!([get, ["close_ticket", {"id": "7"}]]), json!([right]), None),
        (json!([["archive_ticket", {}], close]), json!([right, archive]), None),
        (json!([close]), json!([[{"name": "archive_ticket"}, right]]), None),
        (json!([get]), json!([]), None),
        (json!([get]), json!([right]), Some("did not call desk__close_ticket")),
        (json!([["close_ticket", {"id": 8}]]), json!([right]), Some("no right call of desk__close_ticket")),
        (
            json!([["close_ticket", {"id": 8}], close]),
            json!([right]),
            Some("an unwanted call of desk__close_ticket"),
        ),
        (json!([close, close]), json!([right]), Some("an unwanted call of desk__close_ticket")),
        (
            json!([get, get, get]),
            json!([right]),
            Some("did not call desk__close_ticket; it reached --max-requests"),
        ),
    ];
    let (llm, sandbox) = scripted(Api::OpenAi, &cases.clone().map(|(made, right, _)| (made, right)));
    let report = report(&llm, &sandbox, &LAB, &["--max-requests", "3"]);
    for (at, (made, _, failure)) in cases.iter().enumerate() {
        assert_eq!(report["tasks"][at]["trials"][0]["failure"].as_str(), *failure, "{made}");
    }
    assert_eq!(results(&report, 1, 0)[0], r#"{"shelf":2}"#);
    assert_eq!(results(&report, 6, 0)[0], results(&report, 6, 0)[1], "a wrong call is not given away");
    assert_eq!(report["variants"][0]["failures"]["found_not_called"], 2);
}

#[test]
fn malformed_calls_get_an_error_and_the_conversation_goes_on() {
    for api in APIS {
        let wrong = json!([["close_ticket", "{\"id\": 7"], ["clse_ticket", {}], ["", [7]], ["close_ticket", {"id": "x"}]]);
        let made = Value::from(
            [wrong.as_array().unwrap().clone(), vec![json!(["close_ticket", {"id": 7}])]].concat(),
        );
        let (llm, sandbox) =
            scripted(api, &[(made, json!([{"name": "close_ticket", "arguments": {"id": 7}}]))]);
        let report = report(&llm, &sandbox, &LAB, &["--variant", "helpful-errors"]);
        let baseline = &report["variants"][0];
        assert_eq!(json!([baseline["recovered"], baseline["failures"]["called_wrongly"]]), json!([1, 4]));
        assert_eq!(results(&report, 0, 0)[..2], ["Error: invalid arguments.", "Error: unknown tool."]);
        let helpful = results(&report, 0, 1);
        assert_has(helpful[0], "not valid JSON");
        assert_has(helpful[1], "Did you mean close_ticket");
        assert_has(helpful[3], "desk__close_ticket(id?:");
    }
}

#[test]
fn a_parameter_that_the_provider_needs_renamed_is_judged_by_its_own_name() {
    let right = json!([{"name": "close_ticket", "arguments": {"note[0]": "fixed"}}]);
    let (llm, sandbox) = scripted(Api::Anthropic, &[(json!([["close_ticket", {"note_0": "fixed"}]]), right)]);
    assert_eq!(report(&llm, &sandbox, &LAB, &[])["variants"][0]["succeeded"], 1);
}

#[test]
fn find_tools_is_the_real_search_and_calls_go_through_call_tool() {
    let (search, inner) = (
        json!(["find_tools", {"query": "close ticket"}]),
        json!({"id": "desk__close_ticket", "arguments": "{\"id\": 7}"}),
    );
    let dry = json!({"id": "desk__close_ticket", "arguments": {"id": 7}, "dry_run": true});
    let scripts = [
        json!([search, ["call_read_tool", inner], ["call_tool", inner]]),
        json!([search, ["call_tool", dry]]),
        json!([["desk__close_ticket", {"id": 7}]]),
    ];
    for api in APIS {
        let right = json!([{"name": "close_ticket", "arguments": {"id": 7}}]);
        let (llm, sandbox) = scripted(api, &scripts.clone().map(|made| (made, right.clone())));
        let report = report(&llm, &sandbox, &LAB, &["--baseline", "find_tools"]);
        assert_eq!(
            results(&report, 0, 0)[0],
            sandbox.run(&["find", "close ticket", "tools"]).ok().trim_end()
        );
        assert_has(results(&report, 0, 0)[1], "is not known to be read-only");
        let failures = json!({"calls": 3, "found_not_called": 1, "called_wrongly": 0, "not_recovered": 1});
        assert_eq!(
            json!([report["variants"][0]["succeeded"], report["variants"][0]["failures"]]),
            json!([1, failures])
        );
        assert_eq!(llm.exchanges().seen[0].1["tools"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn an_endpoints_fault_is_not_held_against_a_variant_but_too_long_a_list_is() {
    let task = (json!([["get_ticket", {}]]), json!([{"name": "get_ticket"}]));
    let (llm, sandbox) = scripted(Api::OpenAi, &[task.clone(), task.clone(), task]);
    llm.exchanges().faults.extend([Api::OpenAi.error(400, "invalid_prompt", "No."), Api::OpenAi.too_long()]);
    let run = sandbox.run(&llm.args(&[&LAB[..], &["--jobs", "1"]].concat()));
    assert_has(&run.stderr, "task 1 is not finished for baseline");
    assert_has(&run.stdout, "baseline  1 of 2");
    assert_has(&run.stdout, "Reduce the length of the messages.");
    assert_eq!(run.code, 1);
    assert_has(sandbox.run(&llm.args(&LAB)).ok(), "baseline  3 of 3");
}

#[test]
fn mistakes_are_named_before_anything_is_sent() {
    let (llm, sandbox) = scripted(Api::OpenAi, &[]);
    sandbox.write("none.toml", "version = 1");
    let task = |call: Value| json!({"id": 1, "request": "Close it.", "calls": [call]}).to_string();
    let good = task(json!({"name": "close_ticket"}));
    for (tasks, flags, cause) in [
        (task(json!({"name": "close_tickets"})), &[][..], "the nearest are desk__close_ticket"),
        (task(json!({"name": "close_ticket", "arguments": {"Id": 7}})), &[], "no parameter \"Id\", only id"),
        (task(json!({"name": "close_ticket", "args": {}})), &[], "unknown field `args`"),
        (r#"{"request": "Close it."}"#.to_owned(), &[], "tasks.jsonl: entry 1: missing field `calls`"),
        (format!("{good}\n{good}"), &[], "entry 2 repeats the id"),
        (
            good.clone(),
            &["--variant", "a=missing.toml"],
            "not a file of overrides, find_tools or helpful-errors",
        ),
        (good.clone(), &["--variant", "a=none.toml"], "a would be the same as baseline"),
        (good.clone(), &["--variant", "Baseline=find_tools"], "two variants are named Baseline"),
        (good.clone(), &["--variant", "a/b=find_tools"], "a short name"),
        (good.clone(), &["-", "--variant", "find_tools"], "cannot come from stdin"),
        (good.clone(), &["--out", "tools"], "is inside the source"),
        (good.clone(), &["--out", "none.toml"], "none.toml"),
    ] {
        sandbox.write("tasks.jsonl", tasks);
        assert_has(sandbox.run(&llm.args(&[&LAB, flags].concat())).error(), cause);
    }
    assert_eq!(llm.take_count(), 0);
}

#[test]
fn a_secret_in_a_task_reaches_no_model_file_or_report() {
    let right = json!([{"name": "get_ticket", "result": format!("The key is {KEY}.")}]);
    let (llm, sandbox) = scripted(Api::OpenAi, &[(json!([["get_ticket", {"note[0]": KEY}]]), right)]);
    let page = sandbox.run(&llm.args(&[&LAB[..], &["--format", "html"]].concat())).ok();
    assert_has(&page, "The key is [redacted].");
    let (sent, saved) =
        (llm.exchanges().seen[1].1.to_string(), sandbox.read("toolcrib-lab/transcripts.jsonl"));
    assert!(![page, sent, saved].concat().contains(KEY));
}

#[test]
fn nothing_is_paid_for_if_a_variant_withholds_a_tool_of_a_task() {
    let (llm, sandbox) = scripted(Api::OpenAi, &[(json!([]), json!([{"name": "close_ticket"}]))]);
    sandbox.write("old.toml", "version = 1\ntools.desk__close_ticket.hide.gone = 1");
    let run = sandbox.run(&llm.args(&[&LAB[..], &["--variant", "old.toml"]].concat()));
    assert_has(run.error(), "calls desk__close_ticket, which old withholds");
    assert_eq!(llm.take_count(), 0);
}
