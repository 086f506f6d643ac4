//! Examples, learning from use, and the user's own words.

use serde_json::{Value, json};

use crate::support::upstream::{CONFIG, Upstream, read_only};
use crate::support::*;

/// Only its first words lead to the tool.
const TAUGHT: &str = "close the ledger books for the quarterly reckoning";
const NEW_WORDS: &str = "quarterly reckoning";

fn desk(sandbox: &Sandbox) -> Upstream {
    let tools = [("close_books", "Close the ledger"), ("get_forecast", "Weather"), ("fail", "Always broken")];
    let failure = json!([{"result": {"isError": true, "content": []}}]);
    let tools = tools.map(|(name, description)| read_only(name, description));
    sandbox.upstream("desk", json!({"tools": tools, "scripts": {"fail": failure}}))
}

fn learned(sandbox: &Sandbox) -> Vec<Value> {
    let lines = sandbox.run(&["examples", "--config", CONFIG]).ok();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn find_and_call(session: &mut Session, query: &str, id: &str) {
    eventually(|| session.find(query).contains(id));
    session.relay(id, json!({}));
}

#[test]
fn a_search_that_led_to_a_successful_call_is_learned_listed_and_forgotten() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.gateway(&(desk(&sandbox).toml() + "env.API_TOKEN = 'hunter2-4f9a81c7d3e5'"));
    find_and_call(&mut session, "always broken", "desk__fail");
    find_and_call(&mut session, "desk__get_forecast", "desk__get_forecast");
    assert_has(session.find(NEW_WORDS), "No tool matches");
    for _ in 0..2 {
        assert_has(session.find(&format!("{TAUGHT} hunter2-4f9a81c7d3e5")), "desk__close_books");
        find_and_call(&mut session, "desk__close_books", "desk__close_books");
        find_and_call(&mut session, "get the weather forecast, not the ledger", "desk__close_books");
    }
    eventually(|| session.find(NEW_WORDS).contains("desk__close_books"));
    let example = json!({"query": format!("{TAUGHT} [redacted]"), "relevant": ["desk__close_books"]});
    assert_eq!(learned(&sandbox), [example]);

    assert_has(sandbox.run(&["usage", "--config", CONFIG, "--clear"]).ok(), "toolcrib examples --clear");
    let find = || sandbox.run(&["find", NEW_WORDS, "--config", CONFIG, "--explain"]).ok();
    assert_has(find(), "ranked with 1 example");
    assert!(!find().contains("redacted"), "an example's text is never shown");
    sandbox.run(&["examples", "--config", CONFIG, "--clear"]).ok();
    assert_has(find(), "No tool matches");
}

#[test]
fn each_line_of_a_query_teaches_its_own_tool() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.gateway(&desk(&sandbox).toml());
    find_and_call(&mut session, &format!("get the weather forecast\n{TAUGHT}"), "desk__close_books");
    eventually(|| !learned(&sandbox).is_empty());
    assert_eq!(learned(&sandbox), [json!({"query": TAUGHT, "relevant": ["desk__close_books"]})]);
}

#[test]
fn a_search_teaches_only_the_best_tool_that_was_called() {
    let sandbox = Sandbox::new();
    let names = ["delete_note", "get_note", "pin_note", "tag_note", "view_note", "get_forecast", "ring_bell"];
    let tools = names.map(|name| read_only(name, ""));
    let mut session = sandbox.gateway(&sandbox.upstream("desk", json!({"tools": tools})).toml());
    let mut work = |query: &str, places: &[usize]| {
        eventually(|| session.find(query).contains("desk__"));
        let answer = session.find(query);
        let shown: Vec<_> =
            answer.split(['(', ' ', '\n', ':']).filter(|word| word.starts_with("desk__")).collect();
        for &place in places {
            session.relay(shown[place], json!({}));
        }
    };
    work("pin note", &[3]);
    work("delete note", &[1, 0, 2]);
    work("ring the bell", &[0]);
    eventually(|| learned(&sandbox).last().is_some_and(|last| last["query"] == "ring the bell"));
    let example = |query, id| json!({"query": query, "relevant": [id]});
    assert_eq!(
        learned(&sandbox),
        [example("delete note", "desk__delete_note"), example("ring the bell", "desk__ring_bell")]
    );
}

#[test]
fn learning_is_off_when_switched_off_and_by_default_over_http() {
    for (tables, learns) in [
        ("", false),
        ("[search]\nlearn = true\n[usage]\nenabled = false", false),
        ("[search]\nlearn = true", true),
    ] {
        let sandbox = Sandbox::new();
        sandbox.config(CONFIG, &(desk(&sandbox).toml() + tables));
        let server = HttpServer::start(&sandbox, &["--config", CONFIG]);
        let post = |path: &str, body: Value| {
            let request = HttpServer::client().post(format!("{}/v1/{path}", server.url));
            request.json(&body).send().unwrap().text().unwrap()
        };
        let finds = |query: &str| post("find", json!({"query": query})).contains("desk__close_books");
        eventually(|| finds(TAUGHT));
        assert_has(post("call", json!({"id": "desk__close_books"})), r#""success":true"#);
        // The log is written later than an example would be.
        let is_logged = || sandbox.run(&["usage", "--config", CONFIG]).ok().contains(r#""call""#);
        eventually(|| if learns { finds(NEW_WORDS) } else { tables.contains("usage") || is_logged() });
        assert_eq!((finds(NEW_WORDS), learned(&sandbox).len()), (learns, usize::from(learns)), "{tables}");
    }
}

#[test]
fn written_examples_lead_to_their_tool_but_never_outrank_a_name() {
    let sandbox = Sandbox::with_model();
    let line =
        |query| json!({"query": query, "relevant": ["ledger__create_invoice", "ledger__gone"]}).to_string();
    let queries = ["get paid for my gig", "chat__send_email", "use send_email", "send_email now"];
    sandbox.write("examples.jsonl", queries.map(line).join("\n"));
    let first = |query, flags: &[&str]| {
        let run = sandbox.run(&[&["find", query, EXAMPLES, "--format", "json"], flags].concat());
        (run.stderr.clone(), run.json()["tools"][0]["id"].clone())
    };
    let flags = ["--examples", "examples.jsonl"];
    assert_ne!(first("earnings from a gig", &[]).1, "ledger__create_invoice");
    let (warnings, found) = first("earnings from a gig", &flags);
    assert_eq!(found, "ledger__create_invoice");
    assert_has(warnings, "are left out: \"ledger__gone\"");
    for query in &queries[1..] {
        assert_eq!(first(query, &flags).1, "chat__send_email");
    }
}

#[test]
fn a_config_adds_words_and_examples_without_a_restart() {
    let sandbox = Sandbox::new();
    sandbox.server(
        "s",
        [tool("raise", "A purchase order"), tool("greet", "A customer"), tool("review", "A pull request")],
    );
    sandbox.write("examples.jsonl", json!({"query": "grumble loudly", "relevant": ["greet"]}).to_string());
    let mut session = sandbox.gateway("sources = ['tools']");
    assert_has(session.find("PRs"), "s__review");
    assert_has(session.find("PO"), "No tool matches");
    let search = "examples = 'examples.jsonl'\nsynonyms = [['patron', 'customer']]\n\
                  abbreviations = { PO = 'purchase order', pr = '' }";
    sandbox.config(CONFIG, &format!("sources = ['tools']\n[search]\n{search}"));
    eventually(|| session.find("PO").contains("s__raise"));
    for (query, part) in [("patrons", "s__greet"), ("grumble", "s__greet"), ("PRs", "No tool matches")] {
        assert_has(session.find(query), part);
    }
}

#[test]
fn a_word_that_could_never_match_is_refused_with_its_own_cause() {
    let sandbox = Sandbox::new();
    for (entry, says) in [
        ("synonyms = [['sign in', 'login']]", "\"sign in\" is not one word"),
        ("synonyms = [['pull request', 'merge request']]", "pair the words that differ"),
        ("abbreviations = { 'pull request' = 'pr' }", "put the phrase on the right"),
        ("abbreviations = { 'ci/cd' = 'pipeline' }", "split at its punctuation, into \"ci\""),
        ("abbreviations = { it = 'information technology' }", "a word that search skips"),
        ("abbreviations = { zq = 'the' }", "skips all of \"the\""),
        ("synonyms = [['請求書', 'invoice']]", "one character at a time"),
    ] {
        sandbox.config(CONFIG, &format!("[search]\n{entry}"));
        assert_has(sandbox.run(&["find", "x", "--config", CONFIG]).error(), says);
    }
}
