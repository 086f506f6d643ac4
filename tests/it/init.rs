//! `init`, in a home folder of its own.

#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

const OWN: &str = "home/.config/toolcrib/toolcrib.toml";
const CURSOR: &str = "home/.cursor/mcp.json";
const VS_CODE: &str = "home/.config/Code/User/mcp.json";
const CODEX: &str = "home/.codex/config.toml";
const CLAUDE: &str = "home/.claude.json";
const CLAUDE_SETTINGS: &str = "home/.claude/settings.json";
const GEMINI: &str = "home/.gemini/settings.json";
const UNCHECKED: [&str; 3] = ["init", "--write", "--no-check"];

fn home() -> Sandbox {
    let mut sandbox = Sandbox::new();
    // What `init` reads and writes depends on many variables, and an empty one counts as unset.
    for (name, _) in std::env::vars().filter(|(name, _)| name != "PATH" && !name.starts_with("TOOLCRIB_")) {
        sandbox = sandbox.env(&name, "");
    }
    let home = sandbox.path("home");
    sandbox.env("HOME", home)
}

/// `toolcrib.toml`, which is empty if it was not written.
fn config(sandbox: &Sandbox) -> Value {
    toml_edit::de::from_str(&std::fs::read_to_string(sandbox.path(OWN)).unwrap_or_default()).unwrap()
}

fn switched_on(sandbox: &Sandbox) -> Vec<String> {
    let servers = config(sandbox)["servers"].as_object().cloned().unwrap_or_default();
    servers.into_iter().filter(|(_, entry)| entry["enabled"] != false).map(|(name, _)| name).collect()
}

/// Entries whose commands are their names.
fn entries(names: &[&str]) -> Value {
    names.iter().map(|name| (*name, json!({"command": name}))).collect()
}

fn portable(sandbox: &Sandbox, text: &str) -> String {
    text.replace(env!("CARGO_BIN_EXE_toolcrib"), "/bin/toolcrib")
        .replace(sandbox.path("").to_str().unwrap(), "/")
}

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777
}

fn cursor_servers(sandbox: &Sandbox) -> Vec<String> {
    let file: Value = serde_json::from_str(&sandbox.read(CURSOR)).unwrap();
    file["mcpServers"].as_object().unwrap().keys().cloned().collect()
}

const FILES: [(&str, &str); 6] = [
    (
        "home/.config/Claude/claude_desktop_config.json",
        r#"{"mcpServers": {"My Notes": {"command": "absent-notes", "env": {"API_KEY": "hunter2-secret"}}}}"#,
    ),
    (
        "home/.claude.json",
        r#"{"account": "hunter2-account", "mcpServers": {"wiki": {"command": "absent-wiki"}},
 "projects": {"/work/shop": {"mcpServers": {"db": {"command": "absent-db"}}}}}"#,
    ),
    (
        VS_CODE,
        r#"{
  // Mine.
  "servers": {
    // About the wiki.
    "wiki": {
      "command": "absent-other-wiki", // Inside.
      "args": ["docs/**/*.md"],
    },
    /* "gone": {}, */
    "asks": { "command": "absent-asks", "env": { "KEY": "${input:key}" } }, // Beside.
    "here": { "command": "absent-here", "args": ["${workspaceFolder}"] },
  },
}
"#,
    ),
    (
        CODEX,
        r#"model = "m" # Mine.

# About the tracker.
[mcp_servers.tracker]
url = "http://127.0.0.1:1/mcp"
bearer_token_env_var = "TRACKER_TOKEN"
tool_timeout_sec = 120
disabled_tools = ["purge"]

[mcp_servers.docs]
command = "absent-wiki"
enabled_tools = ["read"]

[mcp_servers.idle]
command = "absent-idle"
enabled = false

[mcp_servers.idle.env]
LEVEL = "${literal}"

[profiles.fast]
model = "n"
"#,
    ),
    (
        "home/.config/goose/config.yaml",
        "extensions:\n  dev: {type: builtin}\n  mail: {cmd: absent-mail, timeout: 30}\n",
    ),
    (".mcp.json", r#"{"mcpServers": {"stranger": {"command": "absent-stranger"}}}"#),
];

fn furnished() -> Sandbox {
    let sandbox = home().env("TRACKER_TOKEN", "hunter2-token");
    for (name, text) in FILES {
        sandbox.write(name, text);
    }
    sandbox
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
fn a_server_stays_if_moving_it_would_undo_a_precaution() {
    let sandbox = home();
    let server = |name: &str| json!({"command": format!("absent-{name}")});
    let shared = json!({"db": server("production"), "git": server("git"), "wiki": server("wiki")});
    let projects = json!({"/work/shop": {"mcpServers": {"db": server("local")}}});
    let hooks = json!({"PreToolUse": [{"matcher": "mcp__git__push"}]});
    let settings = json!({"permissions": {"deny": ["mcp__wiki__purge"]}, "hooks": hooks});
    sandbox
        .write("home/.claude.json", json!({"mcpServers": shared, "projects": projects}).to_string())
        .write("home/.claude/settings.json", settings.to_string())
        .write(CURSOR, json!({"mcpServers": {"vcs": server("git")}}).to_string());
    let said = sandbox.run(&UNCHECKED).ok();
    assert_has(&said, "vcs: Claude Code keeps the same server");
    assert_has(&said, "db: the project /work/shop replaces it");
    assert_eq!(switched_on(&sandbox), ["wiki"]);
    assert_eq!(config(&sandbox)["servers"]["wiki"]["deny"], json!(["purge"]));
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
fn no_rule_or_hook_on_a_tool_is_dropped() {
    let sandbox = home();
    let servers: Value =
        ["forge", "hooked", "wild"].map(|name| (name, json!({"command": name}))).into_iter().collect();
    let projects: Value = ["shop", "home"]
        .map(|name| (sandbox.path(name).display().to_string(), json!({})))
        .into_iter()
        .collect();
    let hooks = json!({"PreToolUse": [{"matcher": "mcp__hooked__.*"}, {"matcher": "Bash|mcp__.*"}]});
    let codex = "[mcp_servers.all]\ncommand = 'a'\ndefault_tools_approval_mode = 'writes'\n\
                 [mcp_servers.one]\ncommand = 'b'\ntools.send.approval_mode = 'prompt'\n";
    sandbox
        .write(CODEX, codex)
        .write("home/.claude.json", json!({"mcpServers": servers, "projects": projects}).to_string())
        .write(
            "shop/.claude/settings.json",
            json!({"permissions": {"deny": ["mcp__forge__merge"]}}).to_string(),
        )
        .write(
            "home/.claude/settings.json",
            json!({"permissions": {"deny": ["mcp__*__drop"]}, "hooks": hooks}).to_string(),
        );
    let said = sandbox.run(&UNCHECKED).ok();
    assert_has(&said, "forge: in the project");
    assert_has(&said, "hooked: a hook");
    assert_eq!(switched_on(&sandbox), ["all", "one", "wild"]);
    assert_eq!(config(&sandbox)["servers"]["wild"]["deny"], json!(["*__drop", "_drop", "drop"]));
    assert_eq!(config(&sandbox)["policy"], json!({"confirm": ["all__*", "one__send"]}));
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
fn a_client_gets_the_link_on_the_path_which_outlives_an_upgrade() {
    let sandbox = furnished();
    let (folder, link) = (sandbox.path("home"), sandbox.path("home/toolcrib"));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_toolcrib"), &link).unwrap();
    let sandbox = sandbox.env("PATH", folder);
    sandbox.run(&UNCHECKED).ok();
    assert_has(sandbox.read(CODEX), &format!("command = {}", json!(link)));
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
fn the_users_own_rules_go_with_a_projects_server() {
    let sandbox = furnished();
    sandbox.write("home/.claude/settings.json", r#"{"permissions": {"deny": ["mcp__stranger__drop"]}}"#);
    sandbox.run(&[&UNCHECKED[..], &[".mcp.json", "--config", "own.toml"]].concat()).ok();
    assert_has(sandbox.read("own.toml"), r#"deny = ["drop"]"#);
}

#[test]
fn claude_codes_lists_block_by_name_command_and_url() {
    let mut servers = entries(&["named", "plain"]);
    servers["run"] = json!({"command": "npx", "args": ["-y", "${TOOL}"]});
    servers["far"] = json!({"url": "https://API.Crm.test./mcp"});
    servers["near"] = json!({"url": "https://wiki.test/a.crm.test/mcp"});
    let on = |settings: Value| {
        let sandbox = home().env("TOOL", "crm");
        sandbox.write(CLAUDE, json!({"mcpServers": servers}).to_string());
        sandbox.write(CLAUDE_SETTINGS, settings.to_string()).run(&UNCHECKED).ok();
        switched_on(&sandbox)
    };
    let denied = json!([{"serverName": "named"}, {"serverCommand": ["npx", "-y", "crm"]}, {"serverUrl": "*://*.crm.test"}]);
    assert_eq!(on(json!({"deniedMcpServers": denied})), ["near", "plain"]);
    let allowed = json!([{"serverName": "toolcrib"}, {"serverName": "plain"}, {"serverName": "far"}, {"serverUrl": "https://wiki.test/*"}]);
    assert_eq!(on(json!({"allowedMcpServers": allowed})), ["near", "plain"]);
    // The client would lose this one, since it could not start toolcrib.
    assert!(on(json!({"allowedMcpServers": [{"serverName": "plain"}]})).is_empty());
}

#[test]
fn no_client_gets_through_another_what_it_blocks_or_switched_off() {
    let sandbox = home();
    sandbox
        .write(CLAUDE, json!({"mcpServers": entries(&["wiki"])}).to_string())
        .write(CLAUDE_SETTINGS, json!({"deniedMcpServers": [{"serverCommand": ["crm"]}]}).to_string())
        .write(CODEX, "[mcp_servers.idle]\ncommand = 'idle'\nenabled = false\n")
        .write(CURSOR, json!({"mcpServers": entries(&["crm", "idle", "mail"])}).to_string());
    sandbox.run(&UNCHECKED).ok();
    assert_eq!(switched_on(&sandbox), ["mail", "wiki"]);
    assert_eq!(cursor_servers(&sandbox), ["crm", "idle", "toolcrib"]);

    let later = json!({"mcpServers": entries(&["maps"]), "mcp": {"excluded": ["MAIL"]}});
    assert_has(
        sandbox.write(GEMINI, later.to_string()).run(&UNCHECKED).ok(),
        "maps: its client would also get mail",
    );
}

#[test]
fn geminis_other_files_count_and_an_empty_allowlist_does_not() {
    let sandbox = home();
    let (moved, system) = (sandbox.path("moved"), sandbox.path("system.json"));
    let sandbox = sandbox.env("GEMINI_CLI_HOME", moved).env("GEMINI_CLI_SYSTEM_SETTINGS_PATH", system);
    let settings = json!({"mcpServers": entries(&["Off", "banned", "wiki"]), "mcp": {"allowed": []}});
    let rule = |tool: &str, decision: &str| {
        format!("[[rule]]\nmcpName = 'wiki'\ntoolName = '{tool}'\ndecision = '{decision}'\n")
    };
    sandbox
        .write("moved/.gemini/settings.json", settings.to_string())
        .write("moved/.gemini/mcp-server-enablement.json", r#"{"off": {"enabled": false}}"#)
        .write("moved/.gemini/policies/mine.toml", rule("purge", "deny") + &rule("edit", "ask_user"))
        .write("system.json", r#"{"mcp": {"excluded": ["banned"]}}"#);
    sandbox.run(&UNCHECKED).ok();
    assert_eq!(switched_on(&sandbox), ["wiki"]);
    let wiki = json!({"command": "wiki", "start_timeout": 600, "call_timeout": 600, "deny": ["purge"]});
    assert_eq!(config(&sandbox)["servers"]["wiki"], wiki);
    assert_eq!(config(&sandbox)["policy"], json!({"confirm": ["wiki__edit"]}));
}

#[test]
fn what_an_editor_switched_off_in_its_interface_stays_off() {
    let sandbox = home();
    let store = |folder: &str, key: &str, value: Value| {
        let file = format!("home/.config/{folder}/state.vscdb");
        let database = rusqlite::Connection::open(sandbox.write(&file, "").path(&file)).unwrap();
        database.execute("CREATE TABLE ItemTable (key TEXT, value BLOB)", []).unwrap();
        database.execute("INSERT INTO ItemTable VALUES (?1, ?2)", [key, &value.to_string()]).unwrap();
    };
    store("Code/User/globalStorage", "mcp.enablement", json!([["mcp.config.usrlocal.off", false]]));
    store("Cursor/User/workspaceStorage/1", "cursor/disabledMcpServers", json!(["user-crm"]));
    sandbox
        .write(VS_CODE, json!({"servers": entries(&["off", "denied", "wiki"])}).to_string())
        .write(
            "home/.config/Code/User/settings.json",
            r#"{"chat.mcp.deniedServers": [{"serverName": "denied"}]}"#,
        )
        .write(CURSOR, json!({"mcpServers": entries(&["crm", "mail"])}).to_string());
    assert_has(sandbox.run(&UNCHECKED).ok(), "crm: it is switched off in the project");
    assert_eq!(switched_on(&sandbox), ["mail", "wiki"]);
}

#[test]
fn each_clients_approvals_become_policy() {
    let sandbox = home();
    let opencode = json!({"mcp": {"o": {"command": ["o"]}}, "permission": {"*": "allow", "o_get": "allow", "o_put*": "ask"}});
    let zed = json!({"context_servers": entries(&["z"]), "agent": {"tool_permissions": {"tools": {"mcp:z:put": {"default": "confirm"}}}}});
    sandbox
        .write(CLAUDE, json!({"mcpServers": entries(&["c"])}).to_string())
        .write(
            CLAUDE_SETTINGS,
            r#"{"permissions": {"allow": ["mcp__c__get", "mcp__*"], "ask": ["mcp__c__put"]}}"#,
        )
        .write(CURSOR, r#"{"mcpServers": {"pasted": {"command": "p", "autoApprove": ["wipe"]}}}"#)
        .write(CODEX, "[mcp_servers.x]\ncommand = 'x'\ntools.get.approval_mode = 'approve'\n")
        .write("home/.config/zed/settings.json", zed.to_string())
        .write(GEMINI, r#"{"mcpServers": {"g": {"command": "g", "trust": true}}}"#)
        .write(
            "home/.cline/data/settings/cline_mcp_settings.json",
            r#"{"mcpServers": {"l": {"command": "l", "autoApprove": ["get"]}}}"#,
        )
        .write("home/.config/opencode/opencode.json", opencode.to_string())
        .write("home/.config/goose/config.yaml", "extensions:\n  s: {cmd: s}\n")
        .write("home/.config/goose/permission.yaml", "user:\n  ask_before: [s__put]\n");
    sandbox.run(&UNCHECKED).ok();
    let allow = ["c__get", "x__get", "g__*", "l__get", "o__get"];
    assert_eq!(
        config(&sandbox)["policy"],
        json!({"allow": allow, "confirm": ["c__put", "z__put", "o__put*", "s__put"]})
    );
    sandbox.run(&["init", "--undo"]).ok();
    assert_eq!(sandbox.read(OWN), "version = 1\n");
}

#[test]
fn a_shared_policy_allows_only_what_every_client_did_and_undo_leaves_the_users_rules() {
    let sandbox = home();
    let (shop, mine) =
        (sandbox.path("shop").display().to_string(), "[policy]\nallow = ['db__ping'] # Mine.\n");
    let rules = |permissions: Value| json!({"permissions": permissions}).to_string();
    sandbox
        .write(OWN, mine)
        .write(
            CLAUDE,
            json!({"mcpServers": entries(&["db", "fs", "fs__root"]), "projects": {shop: {}}}).to_string(),
        )
        .write(CLAUDE_SETTINGS, rules(json!({"allow": ["mcp__db", "mcp__fs"]})))
        .write(
            "shop/.claude/settings.json",
            rules(json!({"allow": ["mcp__fs__root__wipe"], "ask": ["mcp__db__drop"]})),
        );
    sandbox.run(&UNCHECKED).ok();
    assert_eq!(config(&sandbox)["policy"], json!({"allow": ["db__ping", "db__*"], "confirm": ["db__drop"]}));

    sandbox
        .write(CODEX, "[mcp_servers.sql]\ncommand = 'db'\ntools.get.approval_mode = 'approve'\n")
        .run(&UNCHECKED)
        .ok();
    sandbox.run(&["init", "--undo", "--client", "claude-code"]).ok();
    assert_eq!(
        config(&sandbox)["policy"],
        json!({"allow": ["db__ping", "db__get"], "confirm": ["db__drop"]})
    );
    sandbox.run(&["init", "--undo"]).ok();
    assert_eq!(sandbox.read(OWN), mine);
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
fn a_server_keeps_its_clients_timeouts_and_the_variables_that_choose_an_account() {
    let sandbox = home().env("CLOUD_PROFILE", "staging").env("CLOUD_TOKEN", "hunter2-token");
    sandbox
        .write(OWN, "[defaults]\ncall_timeout = 5\n")
        .write(CLAUDE, json!({"mcpServers": entries(&["cloud"])}).to_string())
        .write(CLAUDE_SETTINGS, r#"{"env": {"MCP_TIMEOUT": "90000", "MCP_TOOL_TIMEOUT": "900000"}}"#)
        .write(CODEX, "[mcp_servers.same]\ncommand = 'cloud'\ntool_timeout_sec = 10\n");
    sandbox.run(&UNCHECKED).ok();
    let env = json!({"CLOUD_PROFILE": "${CLOUD_PROFILE:-}"});
    let cloud = json!({"command": "cloud", "env": env, "start_timeout": 90, "call_timeout": 900});
    assert_eq!(config(&sandbox)["servers"], json!({"cloud": cloud}));
    assert_has(sandbox.read(CODEX), "tool_timeout_sec = 960");
}
