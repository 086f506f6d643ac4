//! toolcrib's own config and its clients', seen through what `status` says and what servers are given.

use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

fn servers(sandbox: &Sandbox, config: &str) -> Value {
    let status = sandbox.run(&["status", "--config", config, "--format", "json"]).json();
    let servers = status["servers"].as_array().unwrap().iter();
    servers.map(|server| (server["name"].as_str().unwrap(), server.clone())).collect()
}

/// A server whose tool `env` answers with its environment.
fn reporter(sandbox: &Sandbox) -> Upstream {
    let tools = [tool("env", "Show the environment"), tool("wipe", "Delete everything")];
    sandbox.upstream("box", json!({"tools": tools, "scripts": {"env": ["environment"]}}))
}

fn environment(sandbox: &Sandbox, config: &str) -> Value {
    serde_json::from_str(text(&Session::start(sandbox, &["--config", config]).relay("box__env", json!({}))))
        .unwrap()
}

#[test]
fn mistakes_are_explained_without_their_values() {
    let sandbox = Sandbox::new();
    let files = [
        ("a.toml", "version = 2\nnew_key = 1"),
        ("a.toml", "[servers.a]\ncomand = 'hunter2-secret'"),
        ("a.toml", "[server.a]\ncommand = 'x'"),
        ("a.toml", "[servers.a]\ncommand = 'x'\nargs = '--token hunter2-secret'"),
        ("a.toml", "[servers.a]\ncommand = 'x'\nenv.TOKEN = hunter2-secret"),
        ("a.toml", "[servers.a]\ncommand = 'x'\nprotocol = 'hunter2-secret'"),
        ("a.toml", "[servers.a]\ncommand = 'x'\ncall_timeout = -1"),
        ("a.toml", "[servers.a]\ncommand = 'x'\ndeny = ['[']"),
        ("a.toml", "[servers.a]\ncommand = 'x'\nheaders.Key = 'hunter2-secret'"),
        ("a.toml", "[servers.a]\nenabled = true"),
        ("a.toml", "[servers.toolcrib]\ncommand = 'x'"),
        ("a.toml", "[aliases]\nfind_tools = 'a__b'"),
        ("a.toml", "always = ['My Notes__get']"),
        ("a.toml", "store = 'https://:hunter2-secret@db'"),
        ("a.toml", "store = '${NO_SUCH_STORE}'"),
        ("a.toml", "store = 'redis://db'\nstore_prefix = 'a:b'"),
        ("a.toml", "store_prefix = 'a'"),
        ("a.json", "{\"mcpServers\": {\n\"a\": {\"command\": hunter2-secret}}}"),
        ("a.json", "{\"tools\": []}"),
        ("a.yaml", "extensions:\n  a: [hunter2-secret\n  b: {"),
    ];
    let errors =
        files.map(|(name, text)| sandbox.write(name, text).run(&["status", "--config", name]).error());
    let errors = errors.concat().replace(sandbox.path("").to_str().unwrap(), "");
    assert!(!errors.contains("hunter2"), "{errors}");
    insta::assert_snapshot!(errors);
}

#[test]
fn variables_expand_and_an_unset_one_costs_only_its_server() {
    let sandbox = Sandbox::new().env("COLOUR", "teal").env("EMPTY", "");
    let env = "env_file = 'box.env'\nenv.A = '${COLOUR}-${EMPTY:-${ABSENT:-x}} $${COLOUR} $5'\nenv.PORT = 3000\n\
               env.OPTIONAL = '${ABSENT:-}'\n[servers.other]\ncommand = '${ABSENT}'\n";
    sandbox.write("sub/toolcrib.toml", reporter(&sandbox).toml() + env);
    sandbox
        .write("sub/box.env", "# B=no\r\nexport B=\"two\r\nlines\" # why\r\nC = plain # why\r\nPORT=1\r\n");
    let seen = environment(&sandbox, "sub/toolcrib.toml");
    let seen = ["A", "B", "C", "PORT", "OPTIONAL"].map(|name| seen[name].as_str());
    assert_eq!(seen, [Some("teal-x ${COLOUR} $5"), Some("two\nlines"), Some("plain"), Some("3000"), None]);
    assert_has(servers(&sandbox, "sub/toolcrib.toml")["other"]["error"].as_str().unwrap(), "ABSENT");
}

#[test]
fn secrets_are_known_by_name_or_place_and_other_values_are_left_alone() {
    let sandbox = Sandbox::new().env("MY_TOKEN", "hidden-by-variable");
    let env = "env.PGPASSWORD = 'hidden-by-key'\nenv.VIA = '${MY_TOKEN}'\nenv.DB = 'pg://me:hidden-in-url@db/x'\n\
               env.H = 'Bearer hidden-bearer'\nenv.LINK = 'https://example.com/?api_key=hidden-query&a=shown-query'\n\
               env.ECHO = 'hidden-flag hidden-pair'\nargs = ['--api-key', 'hidden-flag', '--auth=hidden-pair']\n\
               env.PG = \"host=shown-host password=hidden-setting sslpassword='x hidden-quoted'\"\n\
               env.GIT = 'https://hidden-as-the-user-0123@example.com/ https://shown-user@example.com/'\n\
               env.KEY_FILE = 'shown-file'\nenv.SSH_KEY = '~/shown-path'\nenv.MAX_TOKENS = 'shown-limit'\n";
    let seen = environment(sandbox.write(CONFIG, reporter(&sandbox).toml() + env), CONFIG).to_string();
    assert!(!seen.contains("hidden-"), "{seen}");
    assert_eq!(seen.matches("shown-").count(), 6, "{seen}");
}

#[test]
fn every_clients_file_is_read_with_its_own_variables_and_switches() {
    let sandbox = Sandbox::new().env("COLOUR", "teal");
    let entry = reporter(&sandbox).entry();
    let command = &entry["command"];
    let env = |reference: &str| json!({"UPSTREAM_FILE": entry["env"]["UPSTREAM_FILE"], "UPSTREAM_LOG": entry["env"]["UPSTREAM_LOG"], "SEEN": reference});
    let plain = |reference: &str| json!({"command": command, "env": env(reference)});
    let with = |reference: &str, key: &str, value: Value| {
        let mut entry = plain(reference);
        entry[key] = value;
        entry
    };
    let wipe = json!(["wipe"]);
    sandbox.write(
        "code/.claude/settings.json",
        json!({"permissions": {"deny": ["mcp__box__wipe"]}}).to_string(),
    );
    let files = [
        ("claude_desktop_config.json", json!({"mcpServers": {"box": plain("${COLOUR}")}}), "${COLOUR}", 2),
        (
            "code/.mcp.json",
            json!({"mcpServers": {"box": plain("${COLOUR}${NO:-!}$COLOUR")}}),
            "teal!$COLOUR",
            1,
        ),
        ("p/.cursor/mcp.json", json!({"mcpServers": {"box": plain("${workspaceFolderBasename}")}}), "p", 2),
        (".vscode/mcp.json", json!({"servers": {"box": plain("${env:COLOUR}")}}), "teal", 2),
        (
            "mcp_config.json",
            json!({"mcpServers": {"box": with("${env:COLOUR}", "disabledTools", wipe.clone())}}),
            "teal",
            1,
        ),
        ("cline_mcp_settings.json", json!({"mcpServers": {"box": with("x", "timeout", json!(90))}}), "x", 2),
        ("gemini.json", json!({"mcpServers": {"box": with("$COLOUR", "excludeTools", wipe)}}), "teal", 1),
        (
            "zed.json",
            json!({"context_servers": {"box": {"command": {"path": command, "env": env("x")}}}}),
            "x",
            2,
        ),
        (
            "opencode.json",
            json!({"mcp": {"box": {"command": [command], "environment": env("{env:COLOUR}")}}, "tools": {"box_w*": false}}),
            "teal",
            1,
        ),
        (
            "goose.yaml",
            json!({"extensions": {"box": {"cmd": command, "envs": env("x"), "available_tools": ["env"]}}}),
            "x",
            1,
        ),
        (
            "continue.yaml",
            json!({"mcpServers": [with("${{ secrets.COLOUR }}", "name", json!("box"))]}),
            "teal",
            2,
        ),
    ];
    for (name, document, seen, tools) in files {
        sandbox.write(name, document.to_string());
        assert_eq!(servers(&sandbox, name)["box"]["tools"], tools, "{name}");
        assert_eq!(environment(&sandbox, name)["SEEN"], seen, "{name}");
    }
    let codex = reporter(&sandbox).toml().replace("[servers", "[mcp_servers");
    sandbox.write("codex.toml", codex + "env_vars = ['COLOUR', 'NO']\nenabled_tools = ['env']");
    assert_eq!(servers(&sandbox, "codex.toml")["box"]["tools"], 1);
    assert_eq!(environment(&sandbox, "codex.toml")["COLOUR"], "teal");
}

#[test]
fn an_entry_that_cannot_be_launched_says_why_and_toolcrib_is_left_out() {
    let sandbox = Sandbox::new();
    let entries = json!({
        "asks": {"command": "absent-program", "env": {"KEY": "${input:key}"}},
        "old": {"type": "sse", "url": "http://127.0.0.1:1/sse"},
        "builtin": {"settings": {}},
        "odd": {"command": "absent-program", "args": "-y"},
        "off": {"command": "absent-program", "disabled": true},
        "self": {"command": env!("CARGO_BIN_EXE_toolcrib"), "args": ["serve"]},
        "wrapped": {"command": "sh", "args": ["-c", "exec '/opt/my tools/toolcrib' serve"]},
    });
    let servers = servers(sandbox.write("mcp.json", json!({"servers": entries}).to_string()), "mcp.json");
    for (name, cause) in
        [("asks", "input:key"), ("old", "HTTP+SSE"), ("builtin", "no command"), ("odd", "a list")]
    {
        assert_has(servers[name]["error"].as_str().unwrap(), cause);
    }
    assert_eq!(servers["off"]["state"], "disabled");
    assert_eq!(servers.as_object().unwrap().len(), 5);
}

#[test]
fn toolcrib_does_not_start_itself_with_its_own_config() {
    let sandbox = Sandbox::new();
    let program = json!(env!("CARGO_BIN_EXE_toolcrib"));
    sandbox.write(
        CONFIG,
        format!("[servers.me]\ncommand = {program}\nargs = ['serve', '--config', '{CONFIG}']"),
    );
    assert_has(servers(&sandbox, CONFIG)["me"]["error"].as_str().unwrap(), "toolcrib itself");
}

#[test]
fn an_env_file_gives_each_value_as_it_was_written() {
    let sandbox = Sandbox::new();
    let variables = [
        ("DOLLAR", "pa$HOME${HOME}", "pa$HOME${HOME}"),
        ("HASH", "a#b c=d\t# why", "a#b c=d"),
        ("JSON", r#""{\"a\": 1}" # "why""#, r#"{"a": 1}"#),
        ("FOLDER", r#""C:\tmp\""#, r"C:\tmp\"),
        ("BASE64", r#""YQ==""#, "YQ=="),
        ("TICKS", "`it's\r\n\"so\"`", "it's\n\"so\""),
        ("EMPTY", " # why", ""),
    ];
    let lines = variables.map(|(name, written, _)| format!("export\t{name}={written}\r\n"));
    sandbox.write("box.env", format!("\u{FEFF}{}", lines.concat()));
    let seen = environment(sandbox.write(CONFIG, reporter(&sandbox).toml() + "env_file = 'box.env'"), CONFIG);
    for (name, _, value) in variables {
        assert_eq!(seen[name], value, "{name}");
    }
}

#[test]
fn a_clients_blocks_and_questions_hold_when_its_file_is_the_config() {
    let sandbox = Sandbox::new();
    let blocked = sandbox.upstream("blocked", json!({"tools": []}));
    let entries = json!({"box": reporter(&sandbox).entry(), "blocked": blocked.entry()});
    let settings =
        json!({"deniedMcpServers": [{"serverName": "blocked"}], "permissions": {"ask": ["mcp__box__env"]}});
    sandbox
        .write("code/.mcp.json", json!({"mcpServers": entries}).to_string())
        .write("code/.claude/settings.local.json", settings.to_string());
    assert_eq!(servers(&sandbox, "code/.mcp.json")["blocked"]["state"], "disabled");
    let reply = Session::start(&sandbox, &["--config", "code/.mcp.json"]).relay("box__env", json!({}));
    assert_has(reply.to_string(), "confirm list");
    assert_eq!(blocked.starts(), 0);
}
