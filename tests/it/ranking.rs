//! Which tools come first.

use serde_json::json;

use crate::support::*;

/// A sandbox whose catalog has `tools` on server `s`, among others that should not be found.
fn among_others(tools: impl IntoIterator<Item = serde_json::Value>) -> Sandbox {
    let sandbox = Sandbox::new();
    let others = [tool("get_weather", "Forecast for a city"), tool("play_song", "Play a song on a speaker")];
    sandbox.server("s", tools).server("other", others);
    sandbox
}

#[test]
fn every_name_in_a_query_beats_the_siblings_that_mention_it() {
    let names = ["read_file", "write_file", "moveFile", "list-files", "copy_file", "file_info"];
    let siblings =
        (0..20).map(|n| tool(&format!("file_helper_{n}"), &format!("Use with {}", names.join(", "))));
    let sandbox = among_others(siblings.chain(names.map(|name| tool(name, ""))));
    assert_eq!(sandbox.found(&names.join(", "))[..6], names.map(|name| format!("s__{name}")));
}

#[test]
fn a_bare_name_finds_its_prefixed_tool() {
    let sandbox = among_others([tool("codex", "Ask codex, ask codex"), tool("mcp__plugin_x__ask_codex", "")]);
    assert_eq!(sandbox.found("ask_codex")[0], "s__mcp__plugin_x__ask_codex");
}

#[test]
fn a_plain_word_is_a_name_only_as_the_whole_query() {
    let sandbox = among_others([tool("me", "The current user"), tool("get", "Read a key")]);
    assert_eq!(sandbox.found("me")[0], "s__me");
    assert_eq!(sandbox.found("get me the weather forecast")[0], "other__get_weather");
}

#[test]
fn a_deprecated_tool_comes_after_its_successor_unless_it_is_named() {
    let sandbox = among_others([
        tool("send_fax", "Send a fax to a number. Deprecated: use dispatch instead."),
        tool("dispatch", "Superseded by transmit."),
        tool("transmit", "Delivers a document."),
        tool("print_label", "Print a label. Deprecated: use play_song instead."),
    ]);
    assert_eq!(sandbox.found("send a fax")[..3], ["s__transmit", "s__dispatch", "s__send_fax"]);
    assert_eq!(sandbox.found("send_fax")[0], "s__send_fax");
    assert_eq!(sandbox.found("print a label")[0], "s__print_label", "another server's tool is no successor");
}

#[test]
fn typos_and_prefixes_of_names_are_offered() {
    let sandbox = among_others([tool("create_invoice", ""), tool("archive_project", "")]);
    for (query, id) in [("create_invioce", "s__create_invoice"), ("s__archive_pro", "s__archive_project")] {
        let answer = sandbox.find(query, &[]);
        assert_eq!(answer["tools"][0]["id"], id);
        assert_has(answer["answer"].as_str().unwrap(), "Did you mean");
    }
}

#[test]
fn words_are_found_however_they_are_written() {
    let sandbox = among_others([
        tool("russian", "покажи портфель"),
        tool("chinese", "截取屏幕图像"),
        tool("appTableRecord_search", ""),
        tool("create_issue", ""),
        tool("fetch", "Downloads web pages"),
        tool("plain", "butce raporu"),
        tool("accented", "IŞIK düğmesi"),
        tool("convert", "Makes a PDF"),
        tool("signup", "Registers a username"),
    ]);
    for (query, name) in [
        ("покажи портфель", "russian"),
        ("屏幕", "chinese"),
        ("table record", "appTableRecord_search"),
        ("issues", "create_issue"),
        ("webpage", "fetch"),
        ("user name", "signup"),
        ("PDFs", "convert"),
        ("BÜTÇE", "plain"),
        ("isik", "accented"),
        ("ışık", "accented"),
        ("title:\"issue\" AND (", "create_issue"),
    ] {
        assert_eq!(sandbox.found(query).first(), Some(&format!("s__{name}")), "{query}");
    }
}

#[test]
fn a_server_is_found_by_its_name_and_a_summary_survives_an_abbreviation() {
    let sandbox = among_others([]);
    let tools = (0..6).map(|n| tool(&format!("get_issue_{n}"), "Get an issue by its key, e.g. ENG-1. More."));
    sandbox.server("linear", tools);
    let answer = sandbox.find("linear", &["--max-tokens", "1200"]);
    assert_eq!(ids(&answer["tools"]).len(), 6);
    assert_has(
        answer["answer"].as_str().unwrap(),
        "linear__get_issue_5() // Get an issue by its key, e.g. ENG-1.\n",
    );
}

#[test]
fn a_tool_is_found_by_a_name_that_no_description_has() {
    let sandbox = among_others([tool("rotate_keys", "Security upkeep"), tool("scan", "Security upkeep")]);
    assert_eq!(sandbox.found("rotate"), ["s__rotate_keys"]);
}

#[test]
fn equal_names_on_two_servers_both_survive_and_the_filter_picks_one() {
    let sandbox = Sandbox::new();
    sandbox.server("a", [tool("send_email", "")]).server("b", [tool("send_email", "")]);
    assert_eq!(sandbox.found("send_email"), ["a__send_email", "b__send_email"]);
    assert_eq!(ids(&sandbox.find("send_email", &["--server", " B"])["tools"]), ["b__send_email"]);
}

#[test]
fn every_id_ranks_first_even_when_ids_differ_only_in_punctuation() {
    let sandbox = Sandbox::with_model();
    let names = ["a-b", "a.b", "a_b", "aB", "A_B", "a b", "!", "list", "list_all"];
    sandbox.server("s", names.map(|name| tool(name, "List all")));
    let lines = names
        .map(|name| json!({"query": format!("s__{name}"), "relevant": [format!("s__{name}")]}).to_string());
    sandbox.write("queries.jsonl", lines.join("\n"));
    let report = sandbox.run(&["eval", "queries.jsonl", "tools", "--format", "json"]).json();
    assert_eq!(report["hit_at_1"]["percent"], 100.0);
}

#[test]
fn meaning_finds_what_words_cannot_and_a_hopeless_query_finds_nothing() {
    let sandbox = Sandbox::with_model();
    let find = |query| sandbox.run(&["find", query, EXAMPLES, "--format", "json"]).json();
    assert_eq!(find("bill a client")["tools"][0]["id"], "ledger__create_invoice");
    let hopeless = find("knead the sourdough");
    assert_eq!((&hopeless["match"], &hopeless["tools"]), (&json!("none"), &json!([])));
    assert!(hopeless["answer_tokens"].as_u64().unwrap() < 100);
}

#[test]
fn abbreviations_synonyms_and_typos_find_the_word_that_the_catalog_has() {
    let tools = [
        ("clone", "A repository"),
        ("open_pr", ""),
        ("delete_card", ""),
        ("agenda", "Calendar"),
        ("post", "Email"),
    ];
    let sandbox = among_others(tools.map(|(name, description)| tool(name, description)));
    for (query, name) in [
        ("repos", "clone"),
        ("pull request", "open_pr"),
        ("erase", "delete_card"),
        ("calender", "agenda"),
        ("caelndar", "agenda"),
    ] {
        assert_eq!(sandbox.found(query).first(), Some(&format!("s__{name}")), "{query}");
    }
    assert_eq!(sandbox.found("gmail"), [""; 0]);
}

#[test]
fn each_step_of_a_request_gets_a_tool() {
    let query = "list the open pull requests of the repository and send an email, then create an invoice";
    let found = Sandbox::with_model().run(&["find", query, EXAMPLES, "--format", "json"]).json();
    let first = ids(&found["tools"])[..5].join(" ");
    ["list_pull_requests", "chat__send_email", "ledger__create_invoice"]
        .iter()
        .for_each(|id| assert_has(&first, id));
}

#[test]
fn a_named_service_comes_first_and_a_missing_one_is_noticed() {
    let sandbox = among_others([]);
    for server in ["acme", "zenith"] {
        sandbox.server(server, [tool("create_ticket", &format!("Open a ticket, {} fields", server.len()))]);
    }
    assert_eq!(sandbox.found("create a ticket in Zenith")[0], "zenith__create_ticket");
    let missing = sandbox.find("create a ticket in Helpomatic", &[]);
    assert_has(missing["answer"].as_str().unwrap(), "No tool mentions \"Helpomatic\".");
}

#[test]
fn the_same_tool_on_other_servers_takes_one_entry() {
    let sandbox = Sandbox::new();
    let mut stricter = tool("send_email", "Send an email");
    stricter["inputSchema"] = json!({"properties": {"to": {"type": "string"}}, "required": ["to"]});
    sandbox.server("d", [stricter]);
    for server in ["x", "y", "z"] {
        sandbox.server(server, [tool("send_email", "Send an email"), tool("list_email", "List email")]);
    }
    insta::assert_snapshot!(sandbox.run(&["find", "send an email", "tools"]).ok());
}

#[test]
fn what_a_server_says_of_itself_leads_to_its_tools() {
    let sandbox = among_others([]);
    let hello =
        json!({"jsonrpc": "2.0", "id": 1, "result": {"serverInfo": {}, "instructions": "For beekeepers"}});
    let list = json!({"jsonrpc": "2.0", "id": 2, "result": {"tools": [tool("inspect", "")]}});
    sandbox.write("tools/hive.jsonl", format!("{hello}\n{list}"));
    let prompt = json!({"model": "m", "instructions": "Help beekeepers", "tools": [tool("unrelated", "")]});
    sandbox.write("tools/request.json", prompt.to_string());
    assert_eq!(sandbox.found("beekeeping"), ["hive__inspect"]);

    let live =
        sandbox.upstream("hive", json!({"instructions": "For beekeepers", "tools": [tool("inspect", "")]}));
    let mut session = sandbox.gateway(&live.toml());
    eventually(|| session.find("beekeeping").contains("hive__inspect"));
}

#[test]
fn an_id_is_answered_without_the_model() {
    let args = ["find", "chat__send_email", EXAMPLES, "--explain", "--format", "json"];
    let found = Sandbox::with_model().run(&args).json();
    assert_eq!((&found["match"], &found["evidence"]["cosine"]), (&json!("strong"), &json!(null)));
}

#[test]
fn the_tool_that_finds_a_needed_id_follows_the_tool_that_needs_it() {
    let needing = |name: &str, description: &str, id: &str| json!({"name": name, "description": description, "inputSchema": {"properties": {id: {}}, "required": [id]}});
    let others = (0..6).map(|n| tool(&format!("pad_{n}"), "Water a lawn or a plant bed"));
    let sandbox = among_others(others.chain([
        needing("water_plant", "Water a plant in its bed", "bedId"),
        needing("list_beds", "What a gardener has", "gardenId"),
        needing("find_bed", "Details", "bed_id"),
        tool("list_flower_beds", ""),
    ]));
    let answer = sandbox.find("water the plant bed", &["--explain"]);
    assert_eq!(ids(&answer["tools"])[..2], ["s__water_plant", "s__list_beds"]);
    let lent = answer["tools"].as_array().unwrap().iter().filter(|tool| tool["why"]["lent"] != 0.0);
    assert_eq!(lent.count(), 1, "neither a finder that needs the id itself nor one of other things");
}

#[test]
fn common_words_of_other_languages_find_english_tools() {
    let sandbox = among_others([
        tool("create_file", ""),
        tool("delete_file", ""),
        tool("delete_user", ""),
        tool("cn", "下载文件"),
        tool("get_date", "Data on today"),
    ]);
    for query in
        ["borra estos archivos", "Dateien löschen", "DOSYALARI SİL", "удалить файлы", "ファイルを削除する"]
    {
        assert_eq!(sandbox.found(query)[0], "s__delete_file", "{query}");
    }
    for query in ["user löschen", "was soll diese Datei, bitte entfernen"] {
        assert_has(&sandbox.found(query)[0], "s__delete_");
    }
    assert_eq!(sandbox.find("Datalake", &[])["match"], "none", "a name that starts like a word");
    assert_eq!(sandbox.found("下载文件")[0], "s__cn", "a tool in the query's language still counts");
    assert_eq!(sandbox.find("the borrower", &[])["match"], "none", "English is left alone");
}
