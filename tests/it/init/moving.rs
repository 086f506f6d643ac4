//! Moving servers, and undoing that.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::home::*;
use crate::support::upstream::*;
use crate::support::*;

fn portable(sandbox: &Sandbox, text: &str) -> String {
    text.replace(env!("CARGO_BIN_EXE_toolcrib"), "/bin/toolcrib")
        .replace(sandbox.path("").to_str().unwrap(), "/")
}

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn a_dry_run_shows_the_plan_and_no_secret_and_changes_nothing() {
    let sandbox = furnished();
    let shown = sandbox.run(&["init"]).ok();
    assert!(!shown.contains("hunter2") && !sandbox.path(OWN).exists(), "{shown}");
    FILES.iter().for_each(|(name, text)| assert_eq!(sandbox.read(name), *text));
    insta::assert_snapshot!(portable(&sandbox, &shown));
}

#[test]
fn writing_keeps_the_rest_is_safe_to_repeat_and_is_undone_exactly() {
    let sandbox = furnished();
    sandbox.run(&UNCHECKED).ok();
    let files = || [OWN, FILES[1].0, VS_CODE, CODEX].map(|name| sandbox.read(name)).join("\n----\n");
    let written = files();
    insta::assert_snapshot!(portable(&sandbox, &written));
    assert_eq!((mode(&sandbox, OWN), mode(&sandbox, ".state/init/codex-1-config.toml")), (0o600, 0o600));

    assert_has(sandbox.run(&["audit", "--config", FILES[0].0]).stderr, "which is toolcrib itself");
    assert_has(sandbox.run(&UNCHECKED).ok(), "nothing to change");
    assert_eq!(files(), written);

    sandbox.run(&["init", "--undo"]).ok();
    FILES.iter().for_each(|(name, text)| assert_eq!(sandbox.read(name), *text));
    assert_eq!(sandbox.read(OWN), "version = 1\n");
    assert_has(sandbox.run(&["init", "--undo"]).ok(), "nothing to undo");
}

#[test]
fn undo_keeps_later_edits() {
    let sandbox = furnished();
    sandbox.run(&UNCHECKED).ok();
    sandbox.write(VS_CODE, sandbox.read(VS_CODE).replace("\"here\"", "\"later\""));
    sandbox.write(CODEX, sandbox.read(CODEX) + "\n[mcp_servers.later]\ncommand = \"absent-later\"\n");
    sandbox.write(OWN, sandbox.read(OWN).replace("purge", "purge_all"));
    let said = sandbox.run(&["init", "--undo", "--client", "vscode,codex"]).ok();
    let all = [said, sandbox.read(VS_CODE), sandbox.read(CODEX), sandbox.read(OWN)].join("\n----\n");
    insta::assert_snapshot!(portable(&sandbox, &all));
}

#[test]
fn only_servers_that_work_move_and_the_client_can_then_call_them() {
    let sandbox = home();
    let notes = sandbox.upstream("notes", json!({"tools": [tool("get", "Read a note")]}));
    let rich = sandbox.upstream("rich", json!({"tools": [], "quirks": ["prompts"]}));
    let mut leaky = sandbox
        .upstream("leaky", json!({"start": [{"stderr": "bad key hunter2-secret\n"}, "crash"]}))
        .entry();
    leaky["env"]["API_KEY"] = json!("hunter2-secret");
    let servers = json!({"notes": notes.entry(), "rich": rich.entry(), "leaky": leaky});
    sandbox.write(CURSOR, json!({"mcpServers": servers}).to_string()).run(&["init"]).ok();
    assert_eq!(notes.starts(), 0);

    let said = sandbox.run(&["init", "--write"]).ok();
    assert_has(&said, "bad key [redacted]");
    assert_eq!(cursor_servers(&sandbox), ["leaky", "toolcrib"]);
    assert!(notes.running().is_empty());

    let mut session = Session::start(&sandbox, &["--config", OWN]);
    assert_eq!(text(&session.relay("notes__get", json!({"id": 1}))), r#"{"id":1}"#);
    assert_eq!(
        session.request("prompts/list", json!({}))["result"]["prompts"],
        json!([{"name": "rich__greet"}])
    );
}

#[test]
fn a_file_keeps_its_link_mode_encoding_and_line_endings() {
    let sandbox = home();
    let text = "\u{FEFF}{\r\n  \"mcpServers\": {\r\n    \"é\": {\"command\": \"absent\"}\r\n  }\r\n}\r\n";
    sandbox.write("dotfiles/mcp.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    std::fs::set_permissions(sandbox.path("dotfiles/mcp.json"), PermissionsExt::from_mode(0o640)).unwrap();
    std::fs::create_dir_all(sandbox.path("home/.cursor")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("dotfiles/mcp.json"), sandbox.path(CURSOR)).unwrap();
    sandbox.run(&UNCHECKED).ok();

    let bytes = std::fs::read(sandbox.path("dotfiles/mcp.json")).unwrap();
    let units: Vec<_> = bytes.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect();
    let text = String::from_utf16(&units).unwrap();
    assert!(text.starts_with("\u{FEFF}{\r\n") && text.contains("toolcrib"), "{text}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    assert!(sandbox.path(CURSOR).is_symlink());
    assert_eq!(mode(&sandbox, CURSOR), 0o640);
}

#[test]
fn a_named_project_file_joins_what_the_user_wrote_and_a_broken_file_costs_only_itself() {
    let sandbox = furnished();
    sandbox
        .write(OWN, "# Mine.\n[servers.stranger]\ncommand = 'absent' # Kept.\n")
        .write(CURSOR, "{\"mcpServers\": ");
    assert_has(sandbox.run(&["init"]).ok(), "Skipped: cannot read");
    assert_has(sandbox.run(&["init", CURSOR]).error(), "not valid JSON");

    assert_has(sandbox.run(&[&UNCHECKED[..], &[".mcp.json"]].concat()).ok(), "every project would get it");
    assert_eq!(sandbox.read(".mcp.json"), FILES[5].1);
    let said = sandbox.run(&[&UNCHECKED[..], &[".mcp.json", "--config", OWN]].concat()).ok();
    assert_has(&said, "as stranger-2");
    assert_has(&said, "probably shared");
    assert!(sandbox.read(OWN).starts_with("# Mine.\n[servers.stranger]\ncommand = 'absent' # Kept.\n"));
    assert_has(sandbox.read(OWN), "cwd = ");
    assert_eq!(sandbox.read(CODEX), FILES[3].1);
}

#[test]
fn repeating_keeps_what_the_user_changed_in_toolcribs_file() {
    let sandbox = home();
    let file = |names: &[&str]| {
        let entry =
            |name: &&str| (name.to_string(), json!({"command": format!("absent-{name}"), "args": ["old"]}));
        json!({"mcpServers": names.iter().map(entry).collect::<Value>()}).to_string()
    };
    sandbox.write("home/.codeium/windsurf/mcp_config.json", file(&["off", "edited", "removed"]));
    sandbox.write(CURSOR, file(&["synced"])).run(&UNCHECKED).ok();
    let mine = "[servers.off]\ncommand = 'absent-off'\nargs = ['old']\nenabled = false\n\
                [servers.edited]\ncommand = 'absent-edited'\n[servers.synced]\ncommand = 'absent-synced'\n";
    let said = sandbox.write(OWN, mine).write(CURSOR, file(&["synced", "off"])).run(&UNCHECKED).ok();
    assert_eq!(sandbox.read(OWN), mine);
    assert_eq!(cursor_servers(&sandbox), ["synced", "off"]);
    for part in [
        "synced: it was moved before",
        "off: toolcrib.toml has it switched off",
        "edited (earlier",
        "and add:",
    ] {
        assert_has(&said, part);
    }
}

#[test]
fn undo_with_a_config_leaves_the_clients_of_other_configs() {
    let sandbox = furnished();
    for (client, config) in [("codex", "one.toml"), ("vscode", "two.toml")] {
        sandbox.run(&[&UNCHECKED[..], &["--client", client, "--config", config]].concat()).ok();
    }
    sandbox.run(&["init", "--undo", "--config", "one.toml"]).ok();
    assert_eq!(sandbox.read(CODEX), FILES[3].1);
    assert_has(sandbox.read(VS_CODE), "two.toml");
}

#[test]
fn the_variables_of_a_container_and_of_the_rest_of_the_config_are_handed_on() {
    let sandbox = home();
    let args = "['run', '-e', 'ONE', '--env=TWO', '-e', 'SET=1', '--env', 'OWN', 'image']";
    sandbox.write(OWN, "sources = ['${SPECS}']\nresults.redact = ['${CORP}']\n").write(
        CODEX,
        format!("[mcp_servers.box]\ncommand = 'absent-docker'\nargs = {args}\nenv.OWN = 'x'\n"),
    );
    assert_has(sandbox.run(&UNCHECKED).ok(), "inherits only basic variables");
    assert_has(sandbox.read(OWN), r#"env = { ONE = "${ONE:-}", OWN = "x", TWO = "${TWO:-}" }"#);
    assert_has(sandbox.read(CODEX), r#"env_vars = ["CORP", "ONE", "SPECS", "TWO"]"#);
}

#[test]
fn a_server_that_a_later_run_changed_still_leaves_with_its_clients() {
    let sandbox = home();
    sandbox.write(CODEX, "[mcp_servers.db]\ncommand = 'db'\n").run(&UNCHECKED).ok();
    sandbox.write(CURSOR, json!({"mcpServers": entries(&["db"])}).to_string()).run(&UNCHECKED).ok();
    assert_eq!(config(&sandbox)["servers"]["db"]["call_timeout"], 100_000);
    sandbox.run(&["init", "--undo"]).ok();
    assert_eq!(sandbox.read(OWN), "version = 1\n");
}

#[test]
fn a_timeout_that_leaves_it_to_the_client_says_so_where_a_comment_fits() {
    let sandbox = home();
    sandbox.write(OWN, "[servers]\ninline = { command = 'inline' }\n");
    sandbox
        .write(CURSOR, json!({"mcpServers": entries(&["inline", "new"])}).to_string())
        .run(&UNCHECKED)
        .ok();
    assert_eq!(config(&sandbox)["servers"]["inline"]["call_timeout"], 100_000);
    assert_has(sandbox.read(OWN), "call_timeout = 100000 # Seconds. So long that your client decides");
}
