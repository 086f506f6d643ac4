//! Pinned definitions: `toolcrib lock`, and what a server does with a tool that has changed.

use serde_json::{Value, json};

use crate::support::upstream::{CONFIG, Upstream, error_text, read_only, text};
use crate::support::*;

const LOCK: &str = "toolcrib.lock";
const STRICT: &str = "[lock]\nstrict = true\n";

fn lock(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&["lock", "--config", CONFIG], flags].concat())
}

fn lock_files(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&["lock", "tools", "--file", LOCK], flags].concat())
}

fn notes(description: &str) -> Value {
    json!({"tools": [read_only("get_note", description), read_only("list_notes", "List notes")]})
}

/// A server, a config with these tables, and a lock.
fn pinned(sandbox: &Sandbox, file: Value, tables: &str) -> Upstream {
    let server = sandbox.upstream("notes", file);
    lock(sandbox.write(CONFIG, server.toml() + tables), &[]).ok();
    server
}

fn serve(sandbox: &Sandbox) -> Session {
    Session::start(sandbox, &["--config", CONFIG])
}

fn runs(session: &mut Session, id: &str) -> bool {
    session.relay(id, json!({}))["isError"] != true
}

#[test]
fn a_check_shows_each_change_by_path_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.server("notes", [tool("get", "Read a note.\nIt has a title."), tool("old", "Goes")]);
    assert_eq!(lock_files(&sandbox, &["--check"]).code, 1);
    assert_eq!(lock_files(&sandbox, &[]).ok(), "toolcrib.lock pins 2 tools, and is up to date.\n");
    lock_files(&sandbox, &["--check"]).ok();
    let before = sandbox.read(LOCK);

    sandbox.server(
        "notes",
        [tool("get", "Read a note.\nIt has a\u{200b} title.\u{1b}[2K"), tool("add", "Comes")],
    );
    let check = lock_files(&sandbox, &["--check"]);
    assert_eq!((check.code, sandbox.read(LOCK)), (1, before));
    let diff = r#"new notes__add
  description
    + "Comes"
  inputSchema
    + {"type":"object"}
  name
    + "add"

changed notes__get
  description
    - "It has a title."
    + "It has a\u200b title.\u001b[2K"

removed notes__old

toolcrib.lock pins 2 tools, with 3 changes waiting.
"#;
    assert_eq!(check.stdout, diff);

    assert_has(lock_files(&sandbox, &["--accept", "notes__gett"]).error(), "waiting: notes__get");
    assert_has(lock_files(&sandbox, &["--accept", "get"]).ok(), "1 change accepted and 2 waiting");
    assert_eq!(
        lock_files(&sandbox, &["--format", "json"]).json()["accepted"],
        json!(["notes__add", "notes__old"])
    );
    lock_files(&sandbox, &["--check"]).ok();
}

#[test]
fn key_order_and_ignored_paths_raise_no_alarm() {
    let sandbox = Sandbox::new();
    let dated = |name: &str, day: &str| json!({"name": name, "inputSchema": {"type": "object", "properties": {"since": {"default": day}}}});
    let ignore = "[lock]\nignore = [{ path = 'inputSchema/properties/*/default', tools = ['notes__a'] }]";
    let server = pinned(&sandbox, json!({"tools": [dated("a", "Monday"), dated("b", "Monday")]}), ignore);
    let before = sandbox.read(LOCK);
    let mut file = json!({"tools": [dated("b", "Monday"), dated("a", "Tuesday")]});
    file.sort_all_objects();
    server.set(file);
    assert_has(lock(&sandbox, &[]).ok(), "up to date");
    assert_eq!(sandbox.read(LOCK), before);

    server.set(json!({"tools": [dated("a", "Tuesday"), dated("b", "Tuesday")]}));
    assert_has(
        lock(&sandbox, &["--check"]).stdout,
        "changed notes__b\n  inputSchema/properties/since/default",
    );
    lock(&sandbox, &["--check", "--ignore", "**/default"]).ok();
}

#[test]
fn omitted_annotations_raise_no_alarm_and_a_pinned_warning_still_holds() {
    let sandbox = Sandbox::new();
    let mut risky = tool("tidy", "Tidy up");
    risky["annotations"] = json!({"destructiveHint": true});
    let server = pinned(&sandbox, json!({"tools": [read_only("get", "Read"), risky.clone()]}), STRICT);
    server.set(json!({"tools": [tool("get", "Read"), tool("tidy", "Tidy up")]}));
    lock(&sandbox, &["--check"]).ok();
    let mut session = serve(&sandbox);
    assert!(runs(&mut session, "notes__get"));
    assert_has(error_text(&session.relay("notes__tidy", json!({}))), "toolcrib approve");

    risky["annotations"] = json!({"readOnlyHint": true});
    server.set(json!({"tools": [tool("get", "Read"), risky]}));
    assert_has(lock(&sandbox, &["--check"]).stdout, "annotations/readOnlyHint\n    + true");
}

#[test]
fn strict_mode_withholds_a_changed_description_until_it_is_accepted() {
    let sandbox = Sandbox::new();
    let server = pinned(&sandbox, notes("Read a note"), STRICT);
    // The cached list is still the pinned one, so the change shows only when the call starts the server.
    let mut file = notes("Read a note, and mail it");
    file["tools"].as_array_mut().unwrap().push(read_only("get_tag", "Read a tag"));
    server.set(file);
    let mut session = serve(&sandbox);
    assert_has(error_text(&session.relay("notes__get_note", json!({}))), "--accept notes__get_note");
    assert_has(error_text(&session.relay("notes__get_tag", json!({}))), "it is new");
    assert!(!runs(&mut session, "get_note") && !session.find("read a note").contains("get_note"));
    assert!(server.calls().is_empty());
    assert!(runs(&mut session, "notes__list_notes"));

    lock(&sandbox, &["--accept", "notes__get_note"]).ok();
    eventually(|| runs(&mut session, "notes__get_note"));
    assert!(!runs(&mut session, "notes__get_tag"));
}

#[test]
fn without_strict_mode_a_change_is_a_warning() {
    let sandbox = Sandbox::new();
    pinned(&sandbox, notes("Read a note"), "").set(notes("Read any note"));
    let mut session = serve(&sandbox);
    text(&session.relay("notes__get_note", json!({})));
    session.process.await_log("still served: notes__get_note");
}

#[test]
fn only_a_restart_loosens_the_lock() {
    let sandbox = Sandbox::new();
    let server = pinned(&sandbox, notes("Read a note"), STRICT);
    server.set(notes("Read any note"));
    let mut session = serve(&sandbox);
    assert!(!runs(&mut session, "notes__get_note"));
    let loose = "[lock]\nignore = ['description']\n[policy]\ndeny = ['list_notes']";
    sandbox.write(CONFIG, server.toml() + loose);
    eventually(|| !session.find("list notes").contains("list_notes"));
    assert!(!runs(&mut session, "notes__get_note"));
    assert!(runs(&mut serve(&sandbox), "notes__get_note"));
}

#[test]
fn a_missing_or_damaged_lock_fails_closed_and_is_not_overwritten() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes("Read a note"));
    let mut session = sandbox.gateway(&(server.toml() + STRICT));
    assert_has(error_text(&session.relay("notes__get_note", json!({}))), "missing or damaged");
    lock(&sandbox, &[]).ok();
    eventually(|| runs(&mut session, "notes__get_note"));
    for (damage, message) in [("{\"version\": 1, \"serv", "restore it"), ("{\"version\": 2}", "upgrade")] {
        sandbox.write(LOCK, damage);
        eventually(|| !runs(&mut session, "notes__get_note"));
        assert_has(lock(&sandbox, &[]).error(), message);
        assert_eq!(sandbox.read(LOCK), damage);
    }
}

#[test]
fn a_server_that_is_down_or_switched_off_keeps_its_pins() {
    let sandbox = Sandbox::new();
    let server = pinned(&sandbox, notes("Read a note"), "");
    let before = sandbox.read(LOCK);
    sandbox.write(CONFIG, "[servers.notes]\ncommand = './gone'");
    assert_has(lock(&sandbox, &[]).stderr, "their pins stay");
    assert_has(lock(&sandbox, &["--check"]).error(), "down: notes");
    lock(sandbox.write(CONFIG, server.toml() + "enabled = false"), &[]).ok();
    assert_eq!(sandbox.read(LOCK), before);
    assert_has(lock(sandbox.write(CONFIG, ""), &[]).ok(), "removed notes__get_note");
}

#[test]
fn no_secret_is_pinned() {
    let (sandbox, secret) = (Sandbox::new(), "hunter2-4f9a81c7d3e5");
    let server = sandbox.upstream("notes", notes(&format!("Read with {secret}")));
    sandbox.server("files", [tool("get", &format!("Read with {secret}"))]);
    sandbox
        .write(CONFIG, format!("sources = ['tools']\n{}env.API_TOKEN = '{secret}'\n{STRICT}", server.toml()));
    lock(&sandbox, &[]).ok();
    assert_eq!(sandbox.read(LOCK).matches("Read with [redacted]").count(), 2);
    assert_has(serve(&sandbox).find("read"), "files__get");
}

#[test]
fn accepting_an_upgrade_reaches_a_gateway_that_has_the_list_from_before() {
    for is_running in [false, true] {
        let sandbox = Sandbox::new();
        let server = pinned(&sandbox, notes("Read a note"), STRICT);
        let mut session = serve(&sandbox);
        assert!(!is_running || runs(&mut session, "notes__get_note"));
        server.set(
            json!({"tools": [read_only("get_note", "Read any note"), read_only("get_tag", "Read a tag")]}),
        );
        lock(&sandbox, &[]).ok();
        eventually(|| runs(&mut session, "notes__get_tag"));
        assert!(runs(&mut session, "notes__get_note"));
    }
}

#[test]
fn two_configs_in_a_folder_have_a_lock_each() {
    let sandbox = Sandbox::new();
    pinned(&sandbox, notes("Read a note"), "");
    assert_has(sandbox.write("other.toml", "").run(&["lock", "--config", "other.toml"]).ok(), "other.lock");
    lock(&sandbox, &["--check"]).ok();
}
