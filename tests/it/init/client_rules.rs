//! Carrying over what clients block, ask about and wait for.

use serde_json::{Value, json};

use super::home::*;
use crate::support::*;

const CLAUDE: &str = "home/.claude.json";
const CLAUDE_SETTINGS: &str = "home/.claude/settings.json";
const GEMINI: &str = "home/.gemini/settings.json";

fn switched_on(sandbox: &Sandbox) -> Vec<String> {
    let servers = config(sandbox)["servers"].as_object().cloned().unwrap_or_default();
    servers.into_iter().filter(|(_, entry)| entry["enabled"] != false).map(|(name, _)| name).collect()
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
