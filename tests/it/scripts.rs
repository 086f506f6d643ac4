//! `run_script`. `tests/clients/test_scripts.py` has the approvals that need a real client or a terminal.

use serde_json::{Value, json};
use toolcrib_catalog::tokens;

use crate::support::upstream::*;
use crate::support::*;

const SECRET: &str = "madeup-4Tq8Lw2Zr7Nc5Xb9Hd3K";
const NUMBERS: &str = r#"{"id":12345678901234567890123,"ratio":0.12345678901234567890123,"sum":99999999999999.99,"part":0.12345678901234567,"small":7}"#;

fn answer(text: impl ToString) -> Value {
    json!([{"result": {"content": [{"type": "text", "text": text.to_string()}]}}])
}

/// A tool without a script answers with its arguments.
fn library(sandbox: &Sandbox) -> Upstream {
    let write = |name| {
        let mut tool = tool(name, "");
        tool["annotations"] = json!({"destructiveHint": false});
        tool
    };
    let books = Vec::from_iter((0..3_000).map(|n| json!({"number": n, "title": format!("Volume {n}")})));
    let reads =
        ["books", "loans", "numbers", "notice", "echo", "stall", "text"].map(|name| read_only(name, ""));
    let tools = [&reads[..], &[write("shelve"), write("renew"), write("order"), tool("delete", "")]].concat();
    let long = "A line of a long book.\n".repeat(9_000);
    let scripts = json!({
        "books": answer(json!({"books": books})),
        "loans": answer(json!({"by_reader": {"ann@example.com": {"overdue": true}}, "total": 1})),
        "numbers": answer(NUMBERS),
        "notice": answer(format!("The key is {SECRET}")),
        "stall": ["hang"],
        "order": ["hang"],
        "text": [{"result": {"content": [{"type": "text", "text": long}], "structuredContent": {"content": long}}}],
        "renew": [{"result": {"content": [{"type": "text", "text": "it is reserved"}], "isError": true}}],
    });
    sandbox.upstream("lib", json!({"tools": tools, "scripts": scripts}))
}

fn start(more_config: &str) -> (Sandbox, Upstream, Session) {
    let sandbox = Sandbox::new();
    let library = library(&sandbox);
    let session = sandbox.gateway(&(library.toml() + more_config));
    (sandbox, library, session)
}

fn run(session: &mut Session, code: &str) -> Value {
    session.call("run_script", json!({"code": code}))
}

/// Does not wait for the answer.
fn begin(session: &mut Session, id: &str, code: &str) {
    let params = json!({"name": "run_script", "arguments": {"code": code}});
    session.send(&json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
}

fn all_text(result: &Value) -> String {
    let blocks = result["content"].as_array().unwrap().iter();
    blocks.map(|block| block["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn failure(session: &mut Session, code: &str) -> String {
    let result = run(session, code);
    error_text(&result);
    all_text(&result)
}

fn called(upstream: &Upstream) -> Vec<String> {
    upstream.calls().iter().map(|call| call["name"].as_str().unwrap().to_owned()).collect()
}

fn listed(session: &mut Session) -> Value {
    session.request("tools/list", json!({}))["result"]["tools"].take()
}

#[test]
fn a_large_table_moves_without_being_read() {
    let (_sandbox, library, mut session) = start("");
    let code = "const {books} = await call('lib__books');
        console.log('read', books.length, new Set([1]));
        return (await call('lib__shelve', {books})).books.at(-1)";
    let result = run(&mut session, code);
    assert_eq!(all_text(&result), "{\"number\":2999,\"title\":\"Volume 2999\"}\nLogged:\nread 3000 [1]");
    assert_eq!(library.calls()[1]["arguments"]["books"].as_array().unwrap().len(), 3_000);
}

#[test]
fn the_listed_tools_stay_small_with_many_servers() {
    let sandbox = Sandbox::new();
    (0..60).for_each(|n| _ = sandbox.server(&format!("some-service-{n}"), [tool("get", "")]));
    let mut session = sandbox.gateway(&format!("sources = ['tools']\n{}", library(&sandbox).toml()));
    let tools = listed(&mut session);
    assert_eq!(tools[3]["name"], "run_script");
    let cost = tokens::count(&tools.to_string());
    assert!(cost < 650, "{cost}");
}

#[test]
fn failures_say_where_what_ran_and_what_would_work() {
    let (_sandbox, _library, mut session) = start("");
    let scripts = [
        "const a = 1;\nconst b: number = 2;",
        "await call('lib__shelve', {});\nawait call('lib__renew')",
        "const found = await call('lib__books');\nreturn found.items.length",
        "return (await call('lib__loans')).count",
        "return fetch('x')",
        "await call('lib__book')",
        "await call('toolcrib__run_script', {code: ''})",
        "return [1].map(() => call('lib__echo'))",
        "[1].forEach(async () => { await call('lib__renew') })",
        "await new Promise(() => {})",
        "const f = () => f() + 1; f()",
        "for (;;) call('lib__shelve')",
        "for (;;) console.log('x'.repeat(5e6))",
        "const all = []; for (;;) all.push(new ArrayBuffer(1e7))",
    ];
    let shown = scripts.map(|code| format!("{code}\n=>\n{}\n", all_text(&run(&mut session, code))));
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn calls_that_are_not_awaited_finish_and_errors_can_be_caught() {
    let (_sandbox, library, mut session) = start("");
    let code = "for (let n = 0; n < 20; n++) call('lib__shelve', {n});
        await new Promise(resolve => setTimeout(resolve, 1));
        return call('lib__renew').catch(error => error.message)";
    assert_eq!(text(&run(&mut session, code)), "it is reserved");
    assert_eq!(library.calls().len(), 21);
}

#[test]
fn a_whole_function_will_do_for_a_body() {
    let (_sandbox, _library, mut session) = start("");
    for code in
        ["async () => { return 7 }", "(async () => 7)();", "async function f() { return 7 }\nreturn f()"]
    {
        assert_eq!(text(&run(&mut session, code)), "7");
    }
}

#[test]
fn long_numbers_keep_their_digits_or_are_refused() {
    let (_sandbox, library, mut session) = start("");
    assert_eq!(text(&run(&mut session, "return call('lib__shelve', await call('lib__numbers'))")), NUMBERS);
    assert_eq!(
        text(&run(&mut session, "return (await call('lib__numbers')).id + 1n")),
        "12345678901234567890124"
    );
    assert_has(failure(&mut session, "await call('lib__shelve', {id: 9007199254740993})"), "BigInt");
    assert_eq!(called(&library), ["numbers", "shelve", "numbers"]);
}

#[test]
fn a_script_has_no_more_access_than_its_caller() {
    let (_sandbox, library, mut session) =
        start(&format!("env.API_TOKEN = '{SECRET}'\n[policy]\ndeny = ['lib__renew']\n"));
    assert_has(failure(&mut session, "await call('lib__renew')"), "cannot be called");
    let reading = json!({"id": "toolcrib__run_script", "arguments": {"code": "await call('lib__shelve')"}});
    assert_has(error_text(&session.call("call_read_tool", reading.clone())), "not known to be read-only");
    let dry_run = json!({"id": reading["id"], "arguments": reading["arguments"], "dry_run": true});
    assert_has(text(&session.call("call_tool", dry_run)), "Nothing was run");
    assert_has(failure(&mut session, "await import('os')"), "module");
    assert_eq!(library.calls().len(), 0);

    let reversed = run(&mut session, "return [...await call('lib__notice')].reverse().join('')");
    assert!(!text(&reversed).contains(&SECRET.chars().rev().collect::<String>()));
    assert!(!text(&run(&mut session, &format!("return '{SECRET}'"))).contains(SECRET));
}

#[test]
fn untrusted_data_leaves_marked_by_every_way_out() {
    let (_sandbox, _library, mut session) = start("untrusted = true\n[policy]\nallow = ['*']\n");
    for way_out in ["return", "console.log", "throw new Error"] {
        let result = run(&mut session, &format!("{way_out}((await call('lib__books')).books[7].title)"));
        let shown = all_text(&result);
        let (inside, outside) = shown.split_once("</untrusted-").unwrap();
        assert!(inside.starts_with("<untrusted-") && inside.contains("Volume 7"), "{shown}");
        assert!(!outside.contains("Volume"), "{shown}");
    }
    assert_eq!(text(&run(&mut session, "return 1")), "1");
}

#[test]
fn a_paused_script_goes_on_in_another_process_and_repeats_nothing() {
    let (sandbox, library, mut session) = start("");
    let code = "const label = `${Math.random()} ${new Date().toISOString()}`;
        await Promise.all([1, 2].map(n => call('lib__shelve', {label, n})));
        try { await call('lib__delete', {label}) } catch { await call('lib__renew') }
        return 'done'";
    let paused = failure(&mut session, code);
    assert_has(&paused, "toolcrib approve ");
    assert_has(&paused, "lib__shelve 2 times");
    assert_eq!(failure(&mut session, code), paused);

    let mut session = sandbox.gateway(&(library.toml() + "[policy]\nallow = ['lib__delete']\n"));
    assert_eq!(text(&run(&mut session, code)), "done");
    assert_eq!(called(&library), ["shelve", "shelve", "delete"]);
    let calls = library.calls();
    assert_eq!(calls[0]["arguments"]["label"], calls[2]["arguments"]["label"]);
    run(&mut session, code);
    assert_eq!(library.calls().len(), 6);
}

#[test]
fn a_resumed_script_that_is_cancelled_repeats_no_write() {
    let (sandbox, library, mut session) = start("");
    let code =
        "await call('lib__delete'); await call('lib__shelve', {at: Date.now()}); await call('lib__order')";
    assert_has(failure(&mut session, code), "toolcrib approve ");
    let mut allowed = sandbox.gateway(&(library.toml() + "[policy]\nallow = ['lib__delete']\n"));
    begin(&mut allowed, "resumed", code);
    eventually(|| library.calls().len() == 3);
    allowed.send(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "resumed"}}),
    );
    eventually(|| !library.events("cancelled").is_empty());

    let resent = failure(&mut session, code);
    assert_has(&resent, "lib__delete, lib__shelve, lib__order (no answer; may have taken effect)");
    assert_eq!(called(&library), ["delete", "shelve", "order"]);
}

#[test]
fn a_call_that_is_left_behind_a_timer_is_reported_and_a_timeout_is_not() {
    let (_sandbox, library, mut session) = start("");
    let sleep = "const sleep = () => new Promise(resolve => setTimeout(resolve, 1e9));";
    let lost =
        "[1, 2].forEach(async () => { await sleep(); await sleep(); await call('lib__shelve') }); return 1";
    assert_has(all_text(&run(&mut session, &format!("{sleep}{lost}"))), "NOT made");
    let race = "sleep().then(async () => { for (;;) console.log(await sleep()) });
        return Promise.race([call('lib__echo', {n: 1}), sleep().then(() => { throw new Error('late') })])";
    assert_eq!(all_text(&run(&mut session, &format!("{sleep}{race}"))), r#"{"n":1}"#);
    assert_eq!(called(&library), ["echo"]);
}

#[test]
fn a_repeat_with_a_key_sends_nothing_again() {
    let (_sandbox, library, mut session) = start("");
    let code = "const first = await call('lib__shelve', {n: Math.random(), at: Date.now()});
        return call('lib__shelve', {first, at: Date.now()})";
    let call = json!({"id": "toolcrib__run_script", "arguments": {"code": code}, "idempotency_key": "k"});
    let first = session.call("call_tool", call.clone());
    assert_eq!(text(&session.call("call_tool", call)), text(&first));
    assert_eq!(library.calls().len(), 2);
}

#[test]
fn the_deadline_kills_a_script_and_cancels_its_calls() {
    let (_sandbox, library, mut session) = start("[scripts]\ntimeout = 3\n");
    session.relay("lib__echo", json!({}));
    assert_has(failure(&mut session, "console.log('began'); for (;;) {}"), "time limit of 3 s");
    assert_has(
        failure(&mut session, "await call('lib__stall')"),
        "lib__stall (no answer; may have taken effect)",
    );
    eventually(|| !library.events("cancelled").is_empty());
}

#[test]
fn other_requests_are_answered_while_a_script_loops_or_fills_its_memory() {
    let filling = "const all = []; for (;;) try { all.push(new Uint8Array(1e7).fill(1)) } catch {}";
    for endless in ["for (;;) {}", filling] {
        let (_sandbox, library, mut session) = start("");
        begin(&mut session, "endless", &format!("await call('lib__echo'); {endless}"));
        eventually(|| library.calls().len() == 1);
        begin(&mut session, "other", "return call('lib__echo', {n: 1})");
        let first =
            std::iter::repeat_with(|| session.receive()).find(|reply| reply["id"].is_string()).unwrap();
        assert_eq!((&first["id"], text(&first["result"])), (&json!("other"), r#"{"n":1}"#));
    }
}

#[test]
fn over_the_json_api_each_call_counts_and_is_in_scope() {
    let sandbox = Sandbox::new();
    let library = library(&sandbox);
    sandbox.config(CONFIG, &library.toml());
    let token = sandbox.run(&["token", "add", "--config", CONFIG, "ci", "--read-only", "--rate", "5"]).ok();
    let server = HttpServer::start(&sandbox, &["--config", CONFIG]);
    let code = "console.log(await call('lib__shelve').catch(String)); for (;;) await call('lib__echo')";
    let request = HttpServer::client().post(format!("{}/v1/call", server.url)).bearer_auth(token.trim());
    let reply = request.json(&json!({"id": "run_script", "arguments": {"code": code}})).send().unwrap();
    let shown = all_text(&reply.json::<Value>().unwrap()["data"]);
    assert_has(&shown, "limit is 5 a minute");
    assert_has(&shown, "\"lib__shelve\"");
    assert_eq!(called(&library), ["echo"; 3]);
}

#[test]
fn shapes_are_learned_without_values_and_outlast_a_restart() {
    let (sandbox, library, mut session) = start("");
    session.relay("lib__notice", json!({}));
    run(&mut session, "await call('lib__books'); await call('lib__loans')");
    let shapes = [
        ("lib__books", "{books: {number: number, title: string}[]}"),
        ("lib__loans", "{by_reader: {[key: string]: {overdue: boolean}}, total: number}"),
        ("lib__notice", "string"),
    ];
    eventually(|| shapes.iter().all(|(id, shape)| session.find(id).contains(shape)));
    assert!(!sandbox.stored().contains("ann@") && !sandbox.stored().contains("Volume"));

    let mut session = sandbox.gateway(&library.toml());
    eventually(|| session.find("lib__books").contains("title: string"));
    let token = sandbox.run(&["token", "add", "--config", CONFIG, "other"]).ok();
    let server = HttpServer::start(&sandbox, &["--config", CONFIG]);
    let request = HttpServer::client().post(format!("{}/v1/find", server.url)).bearer_auth(token.trim());
    let of_other = request.json(&json!({"query": "lib__books"})).send().unwrap().text().unwrap();
    assert!(of_other.contains("lib__books(") && !of_other.contains("title: string"), "{of_other}");

    sandbox.run(&["usage", "--config", CONFIG, "--clear"]).ok();
    let found = sandbox.gateway(&library.toml()).find("lib__books");
    assert!(found.contains("lib__books(") && !found.contains("title: string"), "{found}");
}

#[test]
fn a_wrapper_around_text_is_shown_before_the_first_call() {
    let sandbox = Sandbox::new();
    let mut read = read_only("read_file", "Read a file");
    read["outputSchema"] =
        json!({"type": "object", "properties": {"body": {"type": "string"}}, "required": ["body"]});
    let mut session = sandbox.gateway(&sandbox.upstream("disk", json!({"tools": [read]})).toml());
    eventually(|| session.find("read a file").contains("-> {body: string}"));
}

#[test]
fn a_stored_result_is_read_whole_by_its_cursor() {
    let (_sandbox, library, mut session) = start("");
    for (id, field, length) in [("lib__books", "books", "3000"), ("lib__text", "content", "207000")] {
        let page = all_text(&session.relay(id, json!({})));
        let cursor = page.rsplit("\"cursor\":").next().unwrap().split('"').nth(1).unwrap();
        let code =
            format!("return (await call('toolcrib__next_page', {{cursor: '{cursor}'}})).{field}.length");
        assert_eq!(text(&run(&mut session, &code)), length);
    }
    assert_eq!(library.calls().len(), 2);
}

#[test]
fn the_config_turns_scripts_off() {
    let (_sandbox, _library, mut session) = start("[scripts]\nenabled = false\n");
    assert!(!listed(&mut session).to_string().contains("run_script"));
    assert_has(error_text(&session.relay("toolcrib__run_script", json!({"code": ""}))), "scripts are off");
}
