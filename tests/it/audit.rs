//! `audit`: the tax, its reports and its gates.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::*;

fn audit(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.run(&[&["audit", "--format", "json"], args].concat()).json()
}

fn sum(list: &Value, field: &str) -> u64 {
    list.as_array().unwrap().iter().map(|entry| entry[field].as_u64().unwrap()).sum()
}

#[test]
fn the_summary_fits_a_screen() {
    assert_snapshot!(Sandbox::new().run(&["audit", EXAMPLES]).ok());
}

#[test]
fn markdown_with_prices_and_one_rule() {
    let args = [
        "--format",
        "markdown",
        "--model",
        "claude-sonnet-4-5",
        "--price",
        "3",
        "--steps",
        "50",
        "--rule",
        "unused-defs",
    ];
    assert_snapshot!(Sandbox::new().run(&[&["audit", EXAMPLES][..], &args].concat()).ok().replace(ROOT, "."));
}

#[test]
fn parts_tools_and_servers_each_add_up_with_the_overhead_once() {
    let mut totals = Vec::new();
    for model in
        ["claude-opus-5", "gpt-5.4", "gpt-4", "gemini-3.5-flash", "gemini-2.5-pro", "gemini-2.0-flash"]
    {
        let report = audit(&Sandbox::new(), &[EXAMPLES, "--model", model]);
        let tax = &report["models"][0];
        let tools = report["total_tokens"].as_u64().unwrap() - tax["overhead_tokens"].as_u64().unwrap();
        let parts = tax["parts"].as_object().unwrap().values().map(|part| part.as_u64().unwrap()).sum();
        assert_eq!(
            [parts, sum(&report["tools"], "tokens"), sum(&report["servers"], "tokens")],
            [tools; 3],
            "{model}"
        );
        assert!(!totals.contains(&tools), "{model} counts as another does");
        totals.push(tools);
    }
}

#[test]
fn json_names_its_models_counts_and_units() {
    let report = audit(&Sandbox::new(), &[EXAMPLES, "--model", "gpt-5,claude-opus-5", "--price", "1,3"]);
    let keys = |list: &str| Vec::from_iter(report[list][0].as_object().unwrap().keys().cloned()).join(" ");
    assert_eq!(keys("servers"), "server tool_count tokens tokens_by_model instruction_tokens");
    assert_eq!(keys("rules"), "name severity summary why finding_count tool_count saving_o200k_tokens");
    assert_eq!(
        keys("findings"),
        "rule severity tool parameter message fix saving_o200k_tokens pointer file line column"
    );
    assert_eq!(report["tools"][0]["tokens_by_model"]["gpt-5"], report["tools"][0]["tokens"]);
    let spend = &report["models"][1]["session"]["all_listed"];
    assert!(
        (spend["uncached_cost"].as_f64().unwrap() - spend["tokens"].as_f64().unwrap() * 3e-6).abs() < 1e-9
    );
}

#[test]
fn openai_tools_add_up_to_the_rendering_counted_whole() {
    let sandbox = Sandbox::new();
    let schema = json!({"properties": {"n": {"type": "integer", "minimum": 1, "default": 5}, "to": {"enum": ["a", "b"]}}, "required": ["to"]});
    sandbox.server(
        "s",
        [
            json!({"name": "send", "description": "Send it.\nNow.", "inputSchema": schema}),
            tool("ping", "Check."),
        ],
    );
    let rendering = "namespace functions {\n\n// Send it.\n// Now.\ntype send = (_: {\n// minimum: 1\nn?: number, // default: 5\n\
                     to: \"a\" | \"b\",\n}) => any;\n\n// Check.\ntype ping = () => any;\n\n} // namespace functions";
    assert_eq!(
        audit(&sandbox, &["tools", "--model", "gpt-5"])["total_tokens"],
        toolcrib_catalog::tokens::count(rendering) + 9
    );
}

#[test]
fn each_tool_has_its_own_cost_and_a_small_catalog_needs_no_search() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("tiny", ""), tool("huge", &"word ".repeat(500))]);
    let tools = audit(&sandbox, &["tools", "--model", "gpt-5"])["tools"].take();
    assert!(
        tools[0]["parts"]["description"].as_u64() > Some(500) && tools[1]["tokens"].as_u64() < Some(10),
        "{tools}"
    );
    assert_has(sandbox.run(&["audit", "tools"]).ok(), "too small to need search");
}

#[test]
fn deferred_tools_are_counted_and_said_to_be() {
    let sandbox = Sandbox::new();
    let deferred = |name, defer| json!({"name": name, "input_schema": {}, "defer_loading": defer});
    sandbox.server("s", [deferred("a_later_one", true), deferred("now", false)]);
    let report = audit(&sandbox, &["tools"]);
    assert_eq!(report["deferred_tokens"], report["tools"][0]["tokens"]);
    assert_has(sandbox.run(&["audit", "tools"]).ok(), "This counts 1 tool with defer_loading");
}

#[test]
fn a_session_is_priced_with_and_without_the_cache() {
    let args = [
        EXAMPLES,
        "--model",
        "gpt-5",
        "--steps",
        "10",
        "--searches",
        "1",
        "--price",
        "2",
        "--cached-price",
        "0.5",
        "--context",
        "5k",
    ];
    let report = audit(&Sandbox::new(), &args);
    let tax = &report["models"][0];
    let (total, all, search) = (
        tax["total_tokens"].as_f64().unwrap() + 5_000.0,
        &tax["session"]["all_listed"],
        &tax["session"]["with_search"],
    );
    assert!((all["uncached_cost"].as_f64().unwrap() - total * 10.0 * 2e-6).abs() < 1e-9);
    assert!((all["cached_cost"].as_f64().unwrap() - total * (2e-6 + 9.0 * 0.5e-6)).abs() < 1e-9);
    assert_eq!(all["cached_equivalent_tokens"].as_f64().unwrap(), (total * (1.0 + 9.0 * 0.25)).round());
    let request = search["listed_tokens"].as_u64().unwrap() + 5_000;
    assert_eq!(search["tokens"], 11 * request + 10 * report["session"]["answer_tokens"].as_u64().unwrap());
}

#[test]
fn a_long_conversation_makes_search_cost_more_and_the_report_says_so() {
    let sandbox = Sandbox::new();
    for (context, pays, verdict) in [("0", true, "search costs less"), ("100k", false, "search costs more")] {
        let args = [EXAMPLES, "--model", "claude-opus-5", "--context", context];
        let session = audit(&sandbox, &args)["models"][0]["session"].take();
        assert_eq!([&session["search_pays"], &session["search_pays_cached"]], [pays; 2], "{session}");
        for format in ["text", "markdown"] {
            assert_has(sandbox.run(&[&["audit", "--format", format][..], &args].concat()).ok(), verdict);
        }
    }
    assert_has(sandbox.run(&["audit", EXAMPLES, "--context", "lots"]).error(), "such as 20000 or 20k");
}

#[test]
fn the_break_even_is_the_tax_at_which_both_take_as_many_tokens() {
    let session = audit(&Sandbox::new(), &[EXAMPLES, "--steps", "7"])["models"][0]["session"].take();
    let listed = 7 * (session["break_even_tokens"].as_u64().unwrap() + 20_000);
    assert!(listed.abs_diff(session["with_search"]["tokens"].as_u64().unwrap()) < 7, "{session}");
}

#[test]
fn growth_shows_against_a_baseline_and_fails_the_gates() {
    let sandbox = Sandbox::new();
    sandbox.server(
        "s",
        [tool("grows", ""), tool("shrinks", "Many words here"), tool("goes", ""), tool("stays", "")],
    );
    let before = audit(&sandbox, &["tools", "--model", "gpt-5"]);
    let budget = before["total_tokens"].to_string();
    sandbox.write("base.json", before.to_string());
    let gated = |gate: &[&str]| sandbox.run(&[&["audit", "tools", "--baseline", "base.json"], gate].concat());
    gated(&["--budget", &budget, "--max-growth", "0"]).ok();
    gated(&["--budget", "10,000", "--max-growth", "1k", "--context-window", "1M"]).ok();

    sandbox.server(
        "s",
        [tool("grows", &"word ".repeat(500)), tool("shrinks", "Few"), tool("comes", ""), tool("stays", "")],
    );
    let report = gated(&[]).ok();
    assert_snapshot!(
        report.split("Since the baseline").nth(1).unwrap().split("Where it goes").next().unwrap()
    );
    assert_eq!([gated(&["--budget", &budget]).code, gated(&["--max-growth", "498"]).code], [1, 1]);
    assert_has(gated(&["--model", "gemini-2.5-pro"]).error(), "the baseline is for gpt-5");
    sandbox.write("base.json", "{\"version\": 99}");
    assert_has(gated(&[]).error(), "cannot read base.json: it has version 99");
    sandbox.write("base.json", "");
    assert_has(gated(&[]).error(), "base.json: it is not an audit");
}

/// A config with `hive`, which has these instructions, and `shed`, which has none.
fn instructed(sandbox: &Sandbox, instructions: &str, extra: &str) {
    let hive =
        sandbox.upstream("hive", json!({"instructions": instructions, "tools": [tool("inspect", "")]}));
    let shed = sandbox.upstream("shed", json!({"tools": [tool("sweep", "Sweeps the floor")]}));
    sandbox.write("toolcrib.toml", [extra, &hive.toml(), &shed.toml()].concat());
}

const LIVE: [&str; 4] = ["--config", "toolcrib.toml", "--model", "gpt-4o,claude-sonnet-4-5"];

#[test]
fn a_servers_instructions_are_part_of_its_tax() {
    let (sandbox, instructions) = (Sandbox::new(), "Smoke the bees before you open a hive. ".repeat(200));
    let tokens = tiktoken_rs::o200k_base().unwrap().encode_ordinary(&instructions).len() as u64;
    instructed(&sandbox, "", "");
    let without = audit(&sandbox, &LIVE);
    instructed(&sandbox, &instructions, "");
    let with = audit(&sandbox, &LIVE);
    let growth = |path| {
        with.pointer(path).unwrap().as_u64().unwrap() - without.pointer(path).unwrap().as_u64().unwrap()
    };
    assert_eq!(["/total_tokens", "/models/0/instruction_tokens"].map(growth), [tokens; 2]);
    assert_eq!(growth("/models/0/session/all_listed/tokens"), 20 * tokens);
    assert_eq!(
        (&with["servers"][0]["server"], &with["servers"][0]["instruction_tokens"]),
        (&json!("hive"), &json!(tokens))
    );
    for tax in with["models"].as_array().unwrap() {
        let share =
            |server: &Value| server["tokens_by_model"][tax["model"].as_str().unwrap()].as_u64().unwrap();
        let shares: u64 = with["servers"].as_array().unwrap().iter().map(share).sum();
        assert_eq!(tax["total_tokens"], shares + tax["overhead_tokens"].as_u64().unwrap());
    }
    let report = sandbox.run(&[&["audit"][..], &LIVE].concat());
    assert_has(report.ok(), "servers' instructions 9");

    instructed(&sandbox, &instructions, "[policy]\ndeny = ['hive__*']\n");
    assert_eq!(audit(&sandbox, &LIVE)["models"][0]["instruction_tokens"], 0);
}

#[test]
fn instructions_are_growth_only_against_a_baseline_that_counted_them() {
    let sandbox = Sandbox::new();
    instructed(&sandbox, "", "");
    let mut baseline = audit(&sandbox, &LIVE);
    instructed(&sandbox, "Smoke the bees", "");
    let gate = |baseline: &Value| {
        sandbox.write("baseline.json", baseline.to_string());
        sandbox.run(&[&["audit", "--baseline", "baseline.json", "--max-growth", "0"][..], &LIVE].concat())
    };
    let grown = gate(&baseline);
    assert_eq!(grown.code, 1);
    assert_has(&grown.stdout, "servers' instructions: +3");
    baseline["models"][0].as_object_mut().unwrap().remove("instruction_tokens");
    assert_has(gate(&baseline).ok(), "(+0)");
}

#[test]
fn findings_can_gate_and_be_ignored() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("get_weather", "")]);
    let rule = audit(&sandbox, &["tools"])["findings"][0]["rule"].as_str().unwrap().to_owned();
    let code = |flags: &[&str]| {
        sandbox.run(&[&["audit", "tools", "--rule", &rule, "--fail-on", "note"], flags].concat()).code
    };
    assert_eq!(
        [code(&[]), code(&["--ignore", &format!("{rule}:other_*")]), code(&["--ignore", "nonsense"])],
        [1, 1, 2]
    );
    for ignore in
        [["--ignore", &rule], ["--ignore", &format!("{rule}:s__*")], ["--ignore-tool", "get_weather"]]
    {
        assert_eq!(code(&ignore), 0);
    }
    assert_has(sandbox.run(&["audit", "--explain", &rule]).ok(), &rule);
}

#[test]
fn an_unknown_model_gets_its_family_or_the_list() {
    let run = Sandbox::new().run(&["audit", EXAMPLES, "--model", "claude-opus-9"]);
    assert_has(&run.stderr, "using the rule of claude 5.5");
    run.ok();
    assert_has(Sandbox::new().run(&["audit", EXAMPLES, "--model", "llama"]).error(), "the families are");
}

#[test]
fn references_that_double_at_each_level_are_priced_without_expanding_them_all() {
    let next = |n: usize| json!({"$ref": format!("#/$defs/d{}", n + 1)});
    let defs = (0..60).map(|n| (format!("d{n}"), json!({"properties": {"a": next(n), "b": next(n)}})));
    let sandbox = Sandbox::new();
    sandbox.server("s", [json!({"name": "t", "inputSchema": {"$ref": "#/$defs/d0", "$defs": serde_json::Map::from_iter(defs)}})]);
    let tokens = audit(&sandbox, &["tools"])["models"][1]["total_tokens"].as_u64().unwrap();
    assert!((1_000..20_000).contains(&tokens), "{tokens}");
}

#[test]
fn schemas_that_all_refer_to_each_other_cost_little_more_than_their_text() {
    let links = serde_json::Map::from_iter(
        (0..12).map(|n| (format!("to{n}"), json!({"$ref": format!("#/$defs/d{n}")}))),
    );
    let defs = serde_json::Map::from_iter((0..12).map(|n| (format!("d{n}"), json!({"properties": links}))));
    let sandbox = Sandbox::new();
    sandbox.server("s", [json!({"name": "t", "inputSchema": {"properties": links, "$defs": defs}})]);
    let report = audit(&sandbox, &["tools"]);
    let tokens = |model: usize| report["models"][model]["total_tokens"].as_u64().unwrap();
    assert!(tokens(1) < 3 * tokens(0), "{} against {}", tokens(1), tokens(0));
}

#[test]
fn names_stay_text_in_markdown() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("a|b`[x](y)@me", "")]);
    assert_has(sandbox.run(&["audit", "tools", "--format", "markdown"]).ok(), "| `` s__a\\|b`[x](y)@me `` |");
}
