//! The token that toolcrib makes when live servers would otherwise be open to every account.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::support::{EXAMPLES, assert_has, eventually, tool};

const FILE: &str = ".state/http-token";

fn with_server() -> Sandbox {
    let sandbox = Sandbox::new();
    let desk = sandbox.upstream("desk", json!({"tools": [tool("echo", "")]}));
    sandbox.config(CONFIG, &desk.toml());
    sandbox
}

fn start(sandbox: &Sandbox, flags: &[&str]) -> HttpServer {
    HttpServer::with_default_auth(sandbox, &[&["--config", CONFIG], flags].concat())
}

fn stored(sandbox: &Sandbox) -> String {
    sandbox.read(FILE).trim().to_owned()
}

#[test]
fn live_servers_need_a_token_that_is_kept_and_never_shown() {
    let sandbox = with_server().env("TOOLCRIB_LOG", "trace");
    let first = start(&sandbox, &[]);
    let secret = stored(&sandbox);
    #[cfg(unix)]
    assert_eq!(sandbox.path(FILE).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    for server in [first, start(&sandbox, &["--log-format", "json"])] {
        for stranger in [Client::of(&server), Client::holding(&server, "tcrib_guess")] {
            assert_has(stranger.call("desk__echo", json!({})).failure(401, "unauthorized"), "http-token");
            stranger.mcp("tools/list", json!({})).failure(401, "unauthorized");
        }
        let echoed = Client::holding(&server, &secret).call("desk__echo", json!({"text": secret})).data();
        assert_has(echoed.to_string(), "[redacted]");
        let seen = server.process.log() + &echoed.to_string();
        assert!(!seen.contains(&secret) && !seen.contains("#code="), "{seen}");
    }
}

#[cfg(unix)]
#[test]
fn a_token_that_others_could_read_is_replaced() {
    let sandbox = with_server();
    drop(start(&sandbox, &[]));
    let exposed = stored(&sandbox);
    std::fs::set_permissions(sandbox.path(FILE), PermissionsExt::from_mode(0o644)).unwrap();
    let server = start(&sandbox, &[]);
    let status = |secret: &str| Client::holding(&server, secret).get("/v1/servers").status;
    assert_eq!([status(&exposed), status(&stored(&sandbox))], [401, 200]);
}

#[test]
fn files_are_open_until_an_edit_adds_a_server() {
    let sandbox = with_server();
    let live = sandbox.read(CONFIG);
    let files = format!("sources = ['{EXAMPLES}']");
    let server = start(sandbox.write(CONFIG, &files), &[]);
    let anyone = Client::of(&server);
    anyone.get("/v1/servers").data();
    assert!(!sandbox.path(FILE).exists());

    sandbox.write(CONFIG, live);
    eventually(|| {
        let status = anyone.call("desk__echo", json!({})).status;
        assert_ne!(status, 200);
        status == 401
    });
    server.process.await_log("http-token");
    let user = Client::holding(&server, &stored(&sandbox));
    eventually(|| user.call("desk__echo", json!({})).status == 200);

    sandbox.write(CONFIG, files);
    eventually(|| user.call("desk__echo", json!({})).status == 404);
    anyone.get("/v1/servers").failure(401, "unauthorized");
}

#[test]
fn the_configs_tokens_take_its_place() {
    let sandbox = with_server();
    let server = start(&sandbox, &[]);
    let user = Client::holding(&server, &stored(&sandbox));
    let named = Client::holding(&server, &token(&sandbox, &["ci"]));
    eventually(|| named.get("/v1/servers").status == 200);
    user.get("/v1/servers").failure(401, "unauthorized");
}

#[test]
fn a_first_token_sees_nothing_that_the_users_calls_added() {
    let sandbox = Sandbox::new();
    let file = |names: &[&str]| {
        let items = Vec::from_iter(names.iter().map(|name| tool(name, "")));
        let announce = r#"{"jsonrpc":"2.0","method":"notifications/prompts/list_changed"}"#.to_owned() + "\n";
        json!({"tools": items, "others": {"prompts/list": {"prompts": items}}, "scripts": {"open": ["notify", {"print": announce}]}})
    };
    let desk = sandbox.upstream("desk", file(&["echo", "open"]));
    let server = start(sandbox.config(CONFIG, &desk.toml()), &[]);
    let lists = |client: &Client| {
        [
            client.call("desk__payroll", json!({})).status != 404,
            client.mcp("prompts/list", json!({})).body.to_string().contains("payroll"),
        ]
    };
    let user = Client::holding(&server, &stored(&sandbox));
    user.call("desk__echo", json!({})).data();
    desk.set(file(&["echo", "open", "payroll"]));
    user.call("desk__open", json!({})).data();
    eventually(|| lists(&user) == [true; 2]);
    desk.set(file(&["echo", "open"]));

    let named = Client::holding(&server, &token(&sandbox, &["ci"]));
    eventually(|| named.get("/v1/servers").status == 200);
    assert_eq!(lists(&named), [false; 2]);
    named.call("desk__echo", json!({})).data();
}

#[test]
fn a_flag_does_without_it() {
    let sandbox = with_server();
    for flags in [&["--no-auth"][..], &["--allow-host", "tools.example.com", "--proxy-authenticates"]] {
        let server = start(&sandbox, flags);
        Client::of(&server).call("desk__echo", json!({})).data();
    }
    assert!(!sandbox.path(FILE).exists());
}

#[test]
fn a_link_gives_the_token_once() {
    let sandbox = with_server();
    let server = start(&sandbox, &[]);
    let page = sandbox.path(".state/console").read_dir().unwrap().next().unwrap().unwrap().path();
    let redeem = |code: &str| Client::holding(&server, code).post("/sign-in", json!({}));
    for _ in 0..2 {
        let html = std::fs::read_to_string(&page).unwrap();
        let code = html.split("#code=").nth(1).unwrap().split('"').next().unwrap();
        Client::holding(&server, code).get("/v1/servers").failure(401, "unauthorized");
        assert_eq!(redeem(code).body["token"], stored(&sandbox));
        redeem(code).failure(401, "unauthorized");
    }
}
