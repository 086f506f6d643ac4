//! What an earlier release stored still opens whole. `tests/fixtures/format-1/README.md` says how it was made.

#![cfg(target_os = "linux")]

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::support::http_upstream::{HttpUpstream, Switches};
use crate::support::provider::Provider;
use crate::support::upstream::{CONFIG, error_text, text};
use crate::support::*;

/// The folder in which the fixtures were made.
const OLD_FOLDER: &str = "/tmp/format-1";

fn fixture(name: &str) -> PathBuf {
    Path::new(ROOT).join("tests/fixtures/format-1").join(name)
}

fn read_fixture(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn copy_folder(sandbox: &Sandbox, from: &str, to: &str) {
    for file in std::fs::read_dir(fixture(from)).unwrap().map(Result::unwrap) {
        sandbox.write(&format!("{to}/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
    }
}

/// With the old config and the files beside it. Without an address, its store is the local one.
fn configured(store: &str) -> Sandbox {
    let sandbox = Sandbox::new().env("STORE", store);
    copy_folder(&sandbox, "config", ".");
    sandbox
}

fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.run(&[args, &["--config", CONFIG]].concat())
}

fn found(sandbox: &Sandbox, query: &str) -> Vec<String> {
    ids(&run(sandbox, &["find", query, "--format", "json"]).json()["tools"])
}

#[test]
fn a_config_with_every_key_takes_effect() {
    let sandbox = configured("");
    let mut session = Session::start(&sandbox, &["--config", CONFIG]);
    assert_eq!(text(&session.relay("desk__get_note", json!({}))), "7 table file [redacted]");
    let listed = session.request("tools/list", json!({})).to_string();
    assert_has(&listed, r#""name":"desk__get_note""#);
    assert_has(&listed, r#""name":"show_log""#);

    let mut served = ids(&run(&sandbox, &["audit", "--format", "json"]).json()["tools"]);
    served.sort();
    assert_eq!(
        served.join(" "),
        "desk__delete_note desk__get_note desk__pay desk__read_log shop__issue_voucher shop__track_parcel"
    );
    for (query, id) in
        [("zq", "shop__issue_voucher"), ("wibble", "shop__track_parcel"), ("my stuff", "shop__track_parcel")]
    {
        assert_eq!(found(&sandbox, query)[0], id, "{query}");
    }
    let tokens = run(&sandbox, &["token", "list", "--format", "json"]).json().to_string();
    for part in [r#""ci""#, r#"["desk"]"#, r#"["get_*"]"#, r#""read_only":true"#, r#""rate":60"#] {
        assert_has(&tokens, part);
    }
}

#[test]
fn a_plan_drops_its_tool() {
    let sandbox = configured("");
    let audit = |plan: &[&str]| {
        ids(&sandbox.run(&[&["audit", "shop=shop.json", "--format", "json"], plan].concat()).json()["tools"])
    };
    let (mut dropped, kept) = (audit(&[]), audit(&["--plan", "plan.toml"]));
    dropped.retain(|id| !kept.contains(id));
    assert_eq!(dropped, ["shop__track_parcel_old"]);
}

#[test]
fn a_lock_matches_numbers_as_the_server_spells_them_and_still_sees_a_change() {
    let sandbox = configured("");
    let check = || run(&sandbox, &["lock", "--check", "--format", "json"]);
    assert_eq!(check().json()["changes"], json!([]));
    sandbox.write("desk.json", sandbox.read("desk.json").replace("1.50", "1.51"));
    assert_eq!(ids(&parse(&check().stdout)["changes"]), ["desk__pay"]);
}

#[test]
fn a_baseline_has_each_tool_on_each_model() {
    let (sandbox, baseline) = (configured(""), read_fixture("baseline.json"));
    sandbox.write("baseline.json", &baseline).server("other", [tool("only", "")]);
    let baseline = parse(&baseline);
    for tax in baseline["models"].as_array().unwrap() {
        let model = tax["model"].as_str().unwrap();
        let args = ["audit", "tools", "--baseline", "baseline.json", "--model", model, "--format", "json"];
        let diff = sandbox.run(&args).json()["baseline"].take();
        assert_eq!(diff["before"], tax["total_tokens"]);
        for tool in baseline["tools"].as_array().unwrap() {
            let before = &tool["tokens_by_model"][model];
            let went = json!({"id": tool["id"], "server": tool["server"], "change": "went", "before": before, "after": 0});
            assert!(diff["tools"].as_array().unwrap().contains(&went), "{went} is not in {diff}");
        }
    }
}

#[test]
fn an_init_journal_is_undone_exactly() {
    const OWN: &str = "home/.config/toolcrib/toolcrib.toml";
    let clients = [
        ("home/.cursor/mcp.json", "init/cursor.json", "init/state/cursor-1-mcp.json"),
        ("home/.codex/config.toml", "init/codex.toml", "init/state/codex-1-config.toml"),
    ];
    let sandbox = Sandbox::new();
    let (folder, home) = (sandbox.path("").display().to_string(), sandbox.path("home"));
    let sandbox = sandbox.env("HOME", home).env("XDG_CONFIG_HOME", "").env("CODEX_HOME", "");
    copy_folder(&sandbox, "init/state", ".state/init");
    let journal = read_fixture("init/state/journal.json").replace(&format!("{OLD_FOLDER}/"), &folder);
    sandbox.write(".state/init/journal.json", journal).write(OWN, read_fixture("init/toolcrib.toml"));
    for (path, edited, _) in clients {
        sandbox.write(path, read_fixture(edited));
    }

    sandbox.run(&["init", "--undo"]).ok();
    for (path, _, backup) in clients {
        assert_eq!(sandbox.read(path), read_fixture(backup));
    }
    // A server leaves only if its hash in the journal still matches.
    let own = sandbox.read(OWN);
    assert!(!own.contains("[servers."), "{own}");
}

#[test]
fn a_login_is_used_and_renewed() {
    let provider = Some(Provider { issued: 1, ..Provider::default() });
    let tools = vec![upstream::read_only("echo", "Echoes")];
    let server = HttpUpstream::start(Switches { tools, provider, ..Switches::default() });
    let login = read_fixture("login.json");
    let old_origin = parse(&login)["provider"]["issuer"].take();
    let mut login = parse(&login.replace(old_origin.as_str().unwrap(), &server.switches().origin));
    login["credentials"]["token_received_at"] = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().into();
    let sandbox = Sandbox::new();
    sandbox.write(&format!(".state/logins/{}.json", blake3::hash(server.url.as_bytes())), login.to_string());

    let mut session = sandbox.gateway(&format!("[servers.wiki]\nurl = '{}'\n", server.url));
    let mut tokens_issued_after_a_call = || {
        assert_eq!(text(&session.relay("wiki__echo", json!({}))), "done");
        server.switches().provider.as_ref().unwrap().issued
    };
    assert_eq!(tokens_issued_after_a_call(), 1);
    server.switches().provider.as_mut().unwrap().access_revoked = true;
    assert_eq!(tokens_issued_after_a_call(), 2);
}

#[test]
fn a_state_db_opens_whole() {
    let sandbox = configured("");
    sandbox.write(".state/state.db", std::fs::read(fixture("state.db")).unwrap());
    let store = rusqlite::Connection::open(sandbox.path(".state/state.db")).unwrap();
    let cursors = cursors("sqlite");
    let owners = [Path::new(OLD_FOLDER).join(CONFIG), sandbox.path(CONFIG).canonicalize().unwrap()];
    let [old, new] = owners.map(|owner| names_in_store(owner.to_str().unwrap(), &cursors));
    for names in old.iter().zip(&new) {
        for update in [
            "UPDATE records SET key = replace(key, ?1, ?2), value = replace(value, ?1, ?2), expires = unixepoch() + 600",
            "UPDATE logs SET log = replace(log, ?1, ?2), entry = replace(entry, ?1, ?2)",
        ] {
            store.execute(update, names).unwrap();
        }
    }
    let mut query = store.prepare("SELECT entry FROM logs WHERE log LIKE 'usage:%' ORDER BY number").unwrap();
    let entries = query.query_map([], |row| row.get::<_, String>(0)).unwrap();
    let events: Vec<_> = entries.map(|entry| parse(&entry.unwrap())).collect();
    check_logs(&sandbox, &events);
    check_records(&sandbox, &cursors);
}

/// Runs under `tests/clients/services.py`. In a shared store the prefix is the owner, so no name changes.
#[test]
fn a_valkey_store_opens_whole() {
    let Some(address) = shared_store() else { return };
    let mut store = redis::Client::open(address.as_str()).unwrap().get_connection().unwrap();
    let dump: Map<String, Value> = serde_json::from_str(&read_fixture("valkey.json")).unwrap();
    let mut load = redis::pipe();
    for (key, value) in &dump {
        load.del(key);
        if let Some(record) = value.as_str() {
            load.set_ex(key, record, 600);
        }
        for fields in value.as_array().into_iter().flatten() {
            load.cmd("XADD").arg((key, "*", fields[0].as_str().unwrap(), fields[1].as_str().unwrap()));
        }
    }
    load.exec(&mut store).unwrap();

    let sandbox = configured(&address);
    let entries = dump["format-1:1:log:usage:/format-1"].as_array().unwrap();
    let events: Vec<_> = entries.iter().map(|fields| parse(fields[1].as_str().unwrap())).collect();
    check_logs(&sandbox, &events);
    check_records(&sandbox, &cursors("valkey"));
}

/// Those of the long result's second and third page.
fn cursors(store: &str) -> [String; 2] {
    let second = parse(&read_fixture("cursors.json"))[store].as_str().unwrap().to_owned();
    [second.clone(), second.replace("-2", "-3")]
}

/// The config's path, and each hash of it that the session left in `state.db`, as format 1 computes them.
fn names_in_store(owner: &str, cursors: &[String; 2]) -> Vec<String> {
    let hashed = [
        r#""pay-1""#,
        r#"["desk__pay",{"amount":1.5,"to":"ada"}]"#,
        r#"["desk__delete_note",{"note":"n-1"}]"#,
        &json!(cursors[0]).to_string(),
        &json!(cursors[1]).to_string(),
    ]
    .map(|what| blake3::hash(format!(r#"["{owner}","{owner}",{what}]"#).as_bytes()).to_string());
    hashed.into_iter().chain([owner.to_owned()]).collect()
}

fn check_logs(sandbox: &Sandbox, stored_events: &[Value]) {
    let lines = |command| Vec::from_iter(run(sandbox, &[command]).ok().lines().map(parse));
    assert_eq!(lines("usage"), stored_events);
    assert_eq!(lines("examples"), [json!({"query": "send money abroad", "relevant": ["desk__pay"]})]);
    assert_eq!(found(sandbox, "abroad")[0], "desk__pay");
    let usage = run(sandbox, &["audit", "--format", "json"]).json()["usage"].take();
    assert_eq!([&usage["searches"], &usage["calls"]], [2, 5]);
}

fn check_records(sandbox: &Sandbox, cursors: &[String; 2]) {
    let mut session = Session::start(sandbox, &["--config", CONFIG]);
    let payment =
        r#"{"id": "desk__pay", "arguments": {"to": "ada", "amount": 1.50}, "idempotency_key": "pay-1"}"#;
    let repeat = session.call("call_tool", parse(payment));
    assert_eq!(text(&repeat), "paid");
    assert_eq!(repeat["structuredContent"], json!({"receipt": "r-1", "fee": 0.25}));
    let other = session.call("call_tool", parse(&payment.replace("ada", "bob")));
    assert_has(error_text(&other), "other arguments");
    let mut page = |cursor| text(&session.relay("toolcrib__next_page", json!({"cursor": cursor}))).to_owned();
    let rest: String = cursors.iter().map(&mut page).collect();
    assert_eq!(rest, String::from_iter((66..=150).map(|number| format!("line {number}\n"))));
    let search = session.relay("toolcrib__next_page", json!({"cursor": cursors[0], "grep": "line"}));
    assert_has(error_text(&search), "Read them with the cursor alone");
    assert!(!sandbox.path("calls.log").exists(), "{}", sandbox.read("calls.log"));

    assert_has(approve_in_a_terminal(sandbox), r#""note": "n-1""#);
    assert_eq!(text(&session.relay("desk__delete_note", json!({"note": "n-1"}))), "deleted");
}

/// Says yes to the call that waits, and gives what was shown.
fn approve_in_a_terminal(sandbox: &Sandbox) -> String {
    let approve = format!("'{}' approve --config {CONFIG}", env!("CARGO_BIN_EXE_toolcrib"));
    let mut script = sandbox.program(Path::new("script"), &["-qec", &approve, "/dev/null"]).spawn().unwrap();
    script.stdin.take().unwrap().write_all(b"y\n").unwrap();
    Run::from(script.wait_with_output().unwrap()).ok()
}
