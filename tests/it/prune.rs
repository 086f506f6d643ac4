//! `toolcrib prune`, and its plans in the other commands.

use serde_json::{Value, json};

use crate::support::*;

const PLAN: &str =
    "version = 1\n[tools]\nold__open_bug = { action = \"drop\", replacement = \"new__file_ticket\" }\n";

fn ticket_tools(names: &[&str]) -> Vec<Value> {
    let tool = |name: &&str| {
        let schema = json!({"type": "object", "properties": {format!("{name}_key"): {"type": "string"}}});
        json!({"name": name, "description": format!("{} in Acme.", name.replace('_', " ")), "inputSchema": schema})
    };
    names.iter().map(tool).collect()
}

/// `acme-old` is `acme` with one tool of its own, and two fewer.
fn forked() -> Sandbox {
    let sandbox = Sandbox::new();
    let shared = ["create_ticket", "list_boards", "delete_label"];
    sandbox.server("acme", ticket_tools(&[&shared[..], &["send_invoice", "rotate_password"]].concat()));
    sandbox.server("acme-old", ticket_tools(&[&shared[..], &["print_poster"]].concat()));
    sandbox
}

/// Two tools that only a plan can connect.
fn planned() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.server("old", [tool("open_bug", "Opens a bug."), tool("water_plants", "Waters the plants.")]);
    sandbox.server("new", [tool("file_ticket", "Files a ticket.")]).write("plan.toml", PLAN);
    sandbox
}

fn prune(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&["prune", "tools"], flags].concat())
}

fn dropped(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    ids(&prune(sandbox, &[flags, &["--format", "json"]].concat()).json()["drops"])
}

#[test]
fn of_two_servers_of_one_size_the_one_that_takes_more_stays() {
    let sandbox = Sandbox::new();
    let mut tools = ticket_tools(&["create_ticket", "list_boards", "delete_label"]);
    sandbox.server("acme-a", tools.clone());
    tools[0]["inputSchema"]["properties"]["due"] = json!({"type": "string"});
    let dropped = dropped(sandbox.server("acme-b", tools), &[]);
    assert!(dropped.len() == 3 && dropped.iter().all(|id| id.starts_with("acme-a__")), "{dropped:?}");
}

/// Two servers for Acme that each have one tool of one name.
fn rivals(name: &str, descriptions: [&str; 2], properties: [Value; 2]) -> Sandbox {
    let sandbox = Sandbox::new();
    for ((server, description), properties) in ["acme-a", "acme-b"].iter().zip(descriptions).zip(properties) {
        let schema = json!({"type": "object", "properties": properties});
        sandbox.server(server, [json!({"name": name, "description": description, "inputSchema": schema})]);
    }
    sandbox
}

#[test]
fn a_tool_goes_only_for_one_that_takes_all_its_arguments() {
    let exporting = |one: &[&str], other: &[&str]| {
        let properties = [one, other].map(|kinds| json!({"to": {"properties": {"kind": {"enum": kinds}}}}));
        rivals("export_report", ["Export a report from Acme."; 2], properties)
    };
    assert_eq!(dropped(&exporting(&["csv"], &["csv", "pdf"]), &[]), ["acme-a__export_report"]);

    let sandbox = exporting(&["csv"], &["pdf"]);
    let report = prune(&sandbox, &["--threshold", "0", "--format", "json"]).json();
    assert_eq!((&report["drops"], &report["held"][0]["why"]), (&json!([]), &json!("arguments")));
    assert_eq!(report["servers"][0]["lost_parameters"], json!(["export_report.to.kind"]));
    assert_has(prune(&sandbox, &["--all"]).ok(), "which takes fewer values of \"to.kind\"");
}

#[test]
fn the_keeper_is_chosen_by_what_it_can_do_then_by_use_then_by_cost() {
    let sandbox = Sandbox::new();
    let lister = |name: &str, note: &str, values: &[&str]| {
        let schema =
            json!({"type": "object", "properties": {"state": {"enum": values, "description": note}}});
        json!({"name": name, "description": "List the boards in Acme.", "inputSchema": schema})
    };
    let keeper = |cheap_values: &[&str]| {
        let dear = lister("list_boards", &"Which boards to list. ".repeat(20), &["open", "shut"]);
        let more = [dear, tool("print_poster", "Print a poster in Acme."), tool("pay", "Pay Acme.")];
        let dear = sandbox.upstream("acme-a", json!({"tools": more}));
        let cheap = sandbox.upstream("acme-b", json!({"tools": [lister("list_boards", "", cheap_values), tool("ring", "Ring Acme."), tool("nap", "Nap at Acme.")]}));
        sandbox.config("c.toml", &(dear.toml() + &cheap.toml()));
        sandbox.run(&["status", "--config", "c.toml"]).ok();
        let group =
            sandbox.run(&["prune", "--config", "c.toml", "--format", "json"]).json()["groups"][0].take();
        format!("{}: {}", group["keep"].as_str().unwrap(), group["why"].as_str().unwrap())
    };
    assert_has(keeper(&["open", "shut"]), "acme-b__list_boards: it does as much for less: ");
    sandbox.run(&["call", "acme-a__list_boards", "{}", "--config", "c.toml"]).ok();
    assert_eq!(keeper(&["open", "shut"]), "acme-a__list_boards: it is used more: 1 call against 0");
    assert_eq!(keeper(&["open", "shut", "all"]), "acme-b__list_boards: it accepts more inputs");
}

#[test]
fn no_tool_is_covered_by_one_with_another_account_or_other_data() {
    let takes = |key: &str, name: &str, description: &str| {
        let schema = json!({"type": "object", "properties": {key: {"type": "string"}}, "required": [key]});
        json!({"name": name, "description": description, "inputSchema": schema})
    };
    let service = Sandbox::new();
    service.server("fetch", [takes("url", "fetch", "Fetch a URL and return its content.")]);
    service.server(
        "owl",
        [takes("url", "read_page", "Get the text of a URL."), takes("query", "search", "Search the web.")],
    );
    let about = ["List the cards in Acme.", "List the cards in Acme. Requires a paid plan."];
    for sandbox in [service, rivals("list_cards", about, [json!({}), json!({})])] {
        let report = prune(&sandbox, &["--threshold", "0", "--format", "json"]).json();
        assert_eq!([&report["drops"], &report["servers"]], [&json!([]); 2]);
        assert_eq!(report["pairs"][0]["access_differs"], true);
        assert_has(prune(&sandbox, &[]).ok(), "with another account or on other data");
    }
}

#[test]
fn a_spec_given_twice_is_merged_unless_its_addresses_differ() {
    let drops = |servers: [Value; 2], holder: &str| {
        let sandbox = Sandbox::new();
        for (name, server) in ["garage", "fleet"].iter().zip(servers) {
            let mut spec = json!({"openapi": "3.1.0", "paths": {"/cars": {"get": {}}}});
            spec.pointer_mut(holder).unwrap()["servers"] = json!([server]);
            sandbox.write(&format!("tools/{name}.json"), spec.to_string());
        }
        dropped(&sandbox, &["--threshold", "0"]).len()
    };
    let at = |urls: [&str; 2]| urls.map(|url| json!({"url": url}));
    let staged =
        |stage| json!({"url": "https://{stage}.example", "variables": {"stage": {"default": stage}}});
    assert_eq!(drops(at(["https://cars.example", "https://cars.example/"]), ""), 1);
    for servers in [
        at(["https://cars.example", "https://test.example"]),
        at(["/eu", "/us"]),
        ["live", "test"].map(staged),
    ] {
        assert_eq!(["", "/paths/~1cars"].map(|holder| drops(servers.clone(), holder)), [0, 0], "{servers:?}");
    }
}

#[test]
fn a_small_server_is_found_in_a_larger_copy_of_it() {
    let sandbox = Sandbox::new();
    let tool = |name: &&str| json!({"name": name, "description": name.replace('_', " "), "inputSchema": {"properties": {"plate": {}}}});
    let names = ["add_car", "get_car", "delete_car", "wash_car"];
    sandbox.server("garage", names[..3].iter().map(tool)).server("fleet", names.iter().map(tool));
    assert_eq!(dropped(&sandbox, &[]).len(), 3);
}

#[test]
fn a_tool_goes_only_for_one_whose_parameters_mean_the_same() {
    let drops = |name: &str, prose: [&str; 2]| {
        let (about, properties) =
            (name.replace('_', " ") + " in Acme.", prose.map(|it| json!({"x": {"description": it}})));
        dropped(&rivals(name, [&about, &about], properties), &[]).len()
    };
    assert_eq!(drops("get_card", ["The id of the card", "Card id, as the board shows it"]), 1);
    for (name, one, other) in [
        ("delete_card", "The card to move to the trash", "What to erase permanently"),
        ("get_logs", "One of: billing, refunds, payouts", "One of: firewall, dns, vpn"),
        ("check_source", "Rust source code", "Go source code"),
        ("search_cards", "A CQL query", "A regular expression"),
    ] {
        assert_eq!(drops(name, [one, other]), 0, "{other}");
    }
}

#[test]
fn a_planned_drop_names_the_nested_parameters_that_it_loses() {
    let properties = [json!({"page": {}, "size": {}}), json!({"page": {}})];
    let sandbox =
        rivals("list_rows", [""; 2], properties.map(|fields| json!({"view": {"properties": fields}})));
    let plan =
        PLAN.replace("old__open_bug", "acme-a__list_rows").replace("new__file_ticket", "acme-b__list_rows");
    let report = prune(sandbox.write("plan.toml", plan), &["--plan", "plan.toml", "--format", "json"]).json();
    assert_eq!(report["drops"][0]["lost_parameters"], json!(["view.size"]));
}

#[test]
fn a_tool_goes_only_for_one_with_the_same_effect() {
    let drops = |name, descriptions| dropped(&rivals(name, descriptions, [json!({}), json!({})]), &[]).len();
    assert_eq!(drops("remove_card", ["Remove a card from Acme.", "Deletes the card in Acme."]), 1);
    assert_eq!(drops("get_card", ["Get a card from Acme.", "Get a card from Acme. Returns its fields."]), 1);
    for (name, one, other) in [
        ("remove_card", "Remove a card from Acme.", "Remove a card from Acme. This cannot be undone."),
        (
            "remove_card",
            "Remove a card from Acme. It is reversible.",
            "Remove a card from Acme. It is not reversible.",
        ),
        ("save_card", "Save a card in Acme.", "Save a card in Acme, overwriting any other."),
        ("save_card", "Save a card in Acme. It is shared.", "Save a card in Acme. It isn't shared."),
        ("list_cards", "List the cards in Acme, oldest first.", "List the cards in Acme, newest first."),
        ("list_cards", "List the cards in Acme.", "List the closed cards in Acme."),
        ("get_price", "Get the price of an Acme plan in $.", "Get the price of an Acme plan in €."),
        ("copy_card", "Copy an Acme card to the board.", "Copy an Acme card from the board."),
        ("convert_table", "Convert Acme CSV to JSON.", "Convert Acme JSON to CSV."),
        ("check_code", "Check F# code with Acme.", "Check F code with Acme."),
        ("check_code", "Check Lua 5.1 code with Acme.", "Check Lua 5.4 code with Acme."),
    ] {
        assert_eq!(drops(name, [one, other]), 0, "{other}");
    }
}

#[test]
fn names_that_differ_in_a_sign_are_different_jobs() {
    let sandbox = Sandbox::new();
    for (server, name) in [("acme-a", "lint_c"), ("acme-b", "lint_c++"), ("acme-c", "lint_c#")] {
        sandbox.server(server, [tool(name, "Lint a source file with Acme.")]);
    }
    assert_eq!(prune(&sandbox, &["--format", "json"]).json()["pairs"], json!([]));
}

#[test]
fn copies_that_are_marked_with_different_effects_both_stay() {
    let sandbox = Sandbox::new();
    for (server, destructive) in [("acme-a", true), ("acme-b", false)] {
        let mut tools = ticket_tools(&["delete_label"]);
        tools[0]["annotations"] = json!({"destructiveHint": destructive});
        sandbox.server(server, tools);
    }
    let report = prune(&sandbox, &["--format", "json"]).json();
    assert_eq!((&report["drops"], &report["held"][0]["why"]), (&json!([]), &json!("destructive")));
}

#[test]
fn reports_and_the_plan_read_well() {
    let sandbox = forked();
    insta::assert_snapshot!("prune_text", prune(&sandbox, &["--plan", "plan.toml"]).ok());
    insta::assert_snapshot!("prune_markdown", prune(&sandbox, &["--all", "--format", "md"]).ok());
    insta::assert_snapshot!("prune_plan", sandbox.read("plan.toml"));
    assert_has(sandbox.run(&["audit", "tools"]).ok(), "`toolcrib prune`");
}

#[test]
fn the_table_of_servers_says_what_is_in_doubt() {
    let sandbox = Sandbox::new();
    sandbox
        .server("acme-prod", ticket_tools(&["list_boards"]))
        .server("acme-test", ticket_tools(&["list_boards"]));
    assert_has(prune(&sandbox, &[]).ok(), "--keep 'acme-test__*' --keep 'acme-prod__*'");
    assert_has(
        prune(&sandbox, &["--keep", "acme-test__*", "--keep", "acme-prod__*"]).ok(),
        "Nothing to drop",
    );

    let mut other = ticket_tools(&["list_boards"]);
    other[0]["inputSchema"]["properties"]["page"] = json!({});
    sandbox.server("acme-test", other);
    let doubtful = prune(&sandbox, &["--threshold", "1", "--all", "--prefer", "acme-prod"]).ok();
    assert_has(doubtful, "perhaps list_boards; 1 parameter");
}

#[test]
fn prefer_keep_and_threshold_override() {
    let sandbox = forked();
    assert_eq!(dropped(&sandbox, &["--prefer", "ACME-old"])[0], "acme__create_ticket");
    let kept = dropped(&sandbox, &["--keep", "acme-old__create*"]);
    assert_eq!(kept, ["acme-old__delete_label", "acme-old__list_boards", "acme__create_ticket"]);
    assert_has(prune(&sandbox, &["--prefer", "acne"]).error(), "the nearest are acme");
    assert_has(prune(&sandbox, &["--keep", "acme"]).stderr, "matches no tool");
    assert_has(prune(&sandbox, &["--threshold", "85"]).error(), "from 0 to 1");

    let at =
        |threshold| sandbox.run(&["prune", EXAMPLES, "--threshold", threshold, "--format", "json"]).json();
    assert!(ids(&at("0.5")["drops"]).len() > ids(&at("1")["drops"]).len());
}

#[test]
fn the_output_is_the_input_less_the_drops_and_needs_no_pruning() {
    let sandbox = Sandbox::new();
    let report = sandbox.run(&["prune", EXAMPLES, "--out", "out/", "--format", "json"]).json();
    let listed = |source| ids(&sandbox.run(&["audit", source, "--format", "json"]).json()["tools"]);
    let (mut all, mut parts) = (listed(EXAMPLES), [listed("out"), ids(&report["drops"])].concat());
    all.sort();
    parts.sort();
    assert_eq!(parts, all);
    assert!(!ids(&report["drops"]).is_empty());
    assert_eq!(sandbox.run(&["prune", "out", "--format", "json"]).json()["drops"], json!([]));

    let saved = |source| sandbox.run(&["audit", source, "--format", "json"]).json()["total_tokens"].as_u64();
    assert_eq!(report["tokens_saved"], saved(EXAMPLES).unwrap() - saved("out").unwrap());
}

#[test]
fn neither_order_nor_threads_change_the_report() {
    let files = std::fs::read_dir(EXAMPLES).unwrap().map(|file| file.unwrap().path().display().to_string());
    let mut files: Vec<_> = files.collect();
    files.sort_by(|a, b| b.cmp(a));
    let args: Vec<_> =
        ["prune", "--format", "json"].into_iter().chain(files.iter().map(|f| &f[..])).collect();
    let reversed = Sandbox::new().env("RAYON_NUM_THREADS", "1").run(&args).ok();
    assert_eq!(
        reversed,
        Sandbox::new().env("RAYON_NUM_THREADS", "5").run(&[&args[..3], &[EXAMPLES]].concat()).ok()
    );
}

#[test]
fn five_thousand_copies_are_one_group() {
    let copy =
        |n| json!({"server": format!("acme{n}"), "tools": ticket_tools(&["create_ticket"])}).to_string();
    let sandbox = Sandbox::new();
    sandbox.write("tools/all.jsonl", Vec::from_iter((0..5_000).map(copy)).join("\n"));
    let report = prune(&sandbox, &["--format", "json"]).json();
    assert_eq!(["groups", "pairs"].map(|list| report[list].as_array().unwrap().len()), [1, 4_999]);
}

#[test]
fn the_output_keeps_definitions_and_servers_and_records_drops() {
    let definition = r#"{"type":"function","function":{"z":1.50,"name":"ping","parameters":{"b":1,"a":2}}}"#;
    let sandbox = planned();
    sandbox.write("a.json", definition).write("b.json", r#"{"server": "own", "name": "pong"}"#);
    prune(&sandbox, &["a.json", "given=b.json", "--plan", "plan.toml", "--out", "out.json"]).ok();
    assert_has(sandbox.read("out.json"), &definition.replace("1.50", "1.5"));
    let servers: Value = serde_json::from_str(&sandbox.read("out.json")).unwrap();
    assert_eq!(servers[3]["dropped"], json!([{"id": "old__open_bug", "replacement": "new__file_ticket"}]));
    assert_has(sandbox.run(&["find", "pong", "out.json"]).ok(), "given__pong(");
}

#[test]
fn an_id_keeps_its_suffix_when_the_tool_that_it_clashed_with_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("ping", "Checks a host."), tool("ping", "Rings a bell.")]);
    let both = sandbox.found("ping");
    sandbox.write(
        "plan.toml",
        PLAN.replace("old__open_bug", &format!("'{}'", both[0])).replace("new__file_ticket", &both[1]),
    );
    prune(&sandbox, &["--plan", "plan.toml", "--out", "out.json"]).ok();
    assert_eq!(ids(&sandbox.run(&["audit", "out.json", "--format", "json"]).json()["tools"]), both[1..]);
}

#[test]
fn no_input_is_written_over_or_into() {
    let sandbox = planned();
    let before = sandbox.read("tools/old.json");
    assert_has(prune(&sandbox, &["--out", "tools/old.json"]).error(), "is an input");
    for inside in ["tools", "tools/deep/out.json", "elsewhere/../tools/out.json"] {
        assert_has(prune(&sandbox, &["--out", inside]).error(), "inside the source");
    }
    assert_has(prune(&sandbox, &["--out", "p.toml", "--plan", "./p.toml"]).error(), "its own file");
    assert_has(prune(&sandbox, &["--plan", "tools/old.json"]).error(), "a plan is the TOML file");
    assert_eq!(sandbox.read("tools/old.json"), before);
}

#[test]
fn a_review_survives_and_check_fails_only_on_news() {
    let sandbox = forked();
    let check = || prune(&sandbox, &["--plan", "plan.toml", "--check"]);
    assert_has(check().error(), "cannot read plan.toml");
    assert_eq!(prune(&sandbox, &["--check"]).code, 1);
    prune(&sandbox, &["--plan", "plan.toml"]).ok();
    let reviewed = sandbox
        .read("plan.toml")
        .replacen("= \"drop\"", "= \"keep\"", 1)
        .replace("\n[tools]", "# Ours.\n[tools]");
    let reviewed = reviewed.replace('\n', "\r\n");
    sandbox.write("plan.toml", &reviewed);
    check().ok();
    assert_eq!(
        dropped(&sandbox, &["--plan", "plan.toml"]),
        ["acme-old__delete_label", "acme-old__list_boards"]
    );
    assert_eq!(sandbox.read("plan.toml"), reviewed);

    sandbox.server("acme-fork", ticket_tools(&["list_boards", "send_invoice"]));
    let failed = check();
    assert_eq!((failed.code, sandbox.read("plan.toml")), (1, reviewed.clone()));
    assert_has(failed.stderr, "acme-fork__send_invoice");
    prune(&sandbox, &["--plan", "plan.toml"]).ok();
    assert!(sandbox.read("plan.toml").starts_with(&reviewed));
    check().ok();
}

#[test]
fn a_plan_never_gets_a_cycle() {
    let sandbox = forked();
    let agrees = |drops: usize, flags: &[&str]| {
        assert_eq!(dropped(&sandbox, &[&["--plan", "plan.toml"], flags].concat()).len(), drops);
        let audit = sandbox.run(&["audit", "tools", "--plan", "plan.toml", "--format", "json"]);
        assert_eq!(audit.stderr, "");
        assert_eq!(audit.json()["tool_count"], 9 - drops);
        prune(&sandbox, &["--plan", "plan.toml", "--check"]).ok();
    };
    agrees(3, &[]);
    assert_has(prune(&sandbox, &["--plan", "plan.toml", "--prefer", "acme-old"]).stderr, "against --prefer");
    agrees(2, &["--keep", "acme-old__list*"]);
    agrees(0, &["--keep", "acme-old__*"]);

    let line = |a, b| format!("{a}__list_boards = {{ action = 'drop', replacement = '{b}__list_boards' }}\n");
    let cycle = line("acme", "acme-old") + &line("acme-old", "acme");
    sandbox.write("plan.toml", format!("version = 1\n[tools]\n{cycle}"));
    agrees(3, &[]);
}

#[test]
fn sources_that_a_config_names_are_not_merged_unasked() {
    let sandbox = forked();
    sandbox.write("c.toml", "version = 1\nsources = ['acme1=tools/acme.json', 'acme2=tools/acme.json']\n");
    let report = sandbox.run(&["prune", "--config", "c.toml", "--format", "json"]).json();
    assert_eq!([&report["drops"], &report["servers"]], [&json!([]); 2]);
    assert_eq!(report["held"][0]["why"], "instance");
}

#[test]
fn the_plan_of_a_config_is_read_and_never_written() {
    let sandbox = forked();
    prune(&sandbox, &["--plan", "plan.toml"]).ok();
    sandbox.write("c.toml", "version = 1\nsources = ['tools']\nplan = 'plan.toml'\n");
    let run = |flags: &[&str]| sandbox.run(&[&["prune", "--config", "c.toml"], flags].concat());
    run(&["--check"]).ok();
    assert_has(run(&["--out", "plan.toml"]).error(), "is an input");
    let plan = "version = 1\n[tools]\nacme-old__list_boards = { action = 'keep', replacement = 'acme__list_boards' }";
    sandbox.write("plan.toml", plan);
    assert_eq!(ids(&run(&["--format", "json"]).json()["drops"]).len(), 2);
    assert_eq!(sandbox.read("plan.toml"), plan);
}

#[test]
fn a_plan_that_cannot_be_meant_is_refused() {
    let sandbox = planned();
    for (from, to, message) in [
        ("replacement", "replacment", "unknown field `replacment`"),
        ("[tools]", "[tool]", "unknown field `tool`"),
        ("\"drop\"", "\"remove\"", "neither \"drop\" nor \"keep\""),
        (", replacement = \"new__file_ticket\"", "", "add a `replacement`"),
        ("version = 1", "version = 2", "upgrade toolcrib"),
        ("version = 1", "", "version = 1"),
    ] {
        sandbox.write("plan.toml", PLAN.replace(from, to));
        assert_has(sandbox.run(&["audit", "tools", "--plan", "plan.toml"]).error(), message);
        assert_has(prune(&sandbox, &["--plan", "plan.toml"]).error(), "cannot read plan.toml");
        assert_eq!(sandbox.read("plan.toml"), PLAN.replace(from, to));
    }
}

#[test]
fn a_stale_plan_loses_no_job() {
    let sandbox = planned();
    for (drops, left, warning) in [
        (&[("open_bug", "gone")][..], 3, "is not in the catalog: open_bug"),
        (&[("gone", "open_bug")], 3, "that the catalog lacks"),
        (&[("open_bug", "open_bug")], 3, "both drops and names"),
        (&[("open_bug", "file_ticket"), ("file_ticket", "open_bug")], 3, "both drops and names"),
        (&[("open_bug", "file_ticket"), ("file_ticket", "water_plants")], 2, "replacement: new__file_ticket"),
    ] {
        let lines =
            drops.iter().map(|(id, by)| format!("[tools.{id}]\naction = 'drop'\nreplacement = '{by}'\n"));
        sandbox.write("plan.toml", format!("version = 1\n{}", String::from_iter(lines)));
        let run = sandbox.run(&["audit", "tools", "--plan", "plan.toml", "--format", "json"]);
        assert_has(&run.stderr, warning);
        assert_eq!(run.json()["tool_count"], left);
    }
}

#[test]
fn a_dropped_tool_leads_to_its_replacement() {
    let sandbox = planned();
    for query in ["old__open_bug", "open_bug", "call open_bug on the plants"] {
        let answer = sandbox.find(query, &["--plan", "plan.toml"]);
        assert_eq!(answer["tools"][0]["id"], "new__file_ticket");
        assert_has(answer["answer"].as_str().unwrap(), "open_bug is replaced by new__file_ticket");
    }
    let exported = sandbox.run(&["export", "tools", "--plan", "plan.toml", "--to", "mcp"]).ok();
    assert!(exported.contains("file_ticket") && !exported.contains("open_bug"));
}

#[test]
fn a_replacement_counts_for_the_tool_that_it_replaces() {
    let sandbox = planned();
    let query = |text| json!({"id": text, "query": text, "relevant": ["open_bug"]}).to_string();
    sandbox.write("queries.jsonl", [query("ticket"), query("open")].join("\n"));
    let scored = sandbox.run(&["eval", "queries.jsonl", "tools", "--plan", "plan.toml", "--format", "json"]);
    assert_eq!(scored.stderr, "");
    assert_eq!(ids(&scored.json()["misses"]), ["open"]);
    let report = prune(&sandbox, &["--plan", "plan.toml", "--queries", "queries.jsonl"]).ok();
    assert_has(report, "Recall@5 goes from 100.0% to 50.0%. Of 2 labelled, 0 got better and 1 worse: open.");
}

#[test]
fn serve_applies_the_plan_on_every_reload() {
    let sandbox = planned();
    let mut session = Session::start(&sandbox, &["tools", "--plan", "plan.toml"]);
    assert_has(session.find("open_bug"), "is replaced by");
    sandbox.server("more", [tool("cherry", "")]);
    eventually(|| session.find("cherry").contains("more__cherry"));
    assert_has(session.find("open_bug"), "is replaced by");
    sandbox.write("plan.toml", PLAN.replace("drop", "keep") + "\n");
    eventually(|| session.find("open_bug").contains("old__open_bug("));
}
