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
        tool("signup", "Registers a username"),
    ]);
    for (query, name) in [
        ("покажи портфель", "russian"),
        ("屏幕", "chinese"),
        ("table record", "appTableRecord_search"),
        ("issues", "create_issue"),
        ("webpage", "fetch"),
        ("user name", "signup"),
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
    let answer = sandbox.find("linear", &[]);
    assert_eq!(ids(&answer["tools"]).len(), 6);
    assert_has(
        answer["answer"].as_str().unwrap(),
        "linear__get_issue_5 // Get an issue by its key, e.g. ENG-1.\n",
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
    let hopeless = find("book a flight to Paris");
    assert_eq!((&hopeless["match"], &hopeless["tools"]), (&json!("none"), &json!([])));
    assert!(hopeless["answer_tokens"].as_u64().unwrap() < 100);
}
