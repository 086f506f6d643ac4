//! `toolcrib login`, and what the gateway does with a login.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout};

use reqwest::Url;
use serde_json::{Value, json};

use crate::support::http_upstream::{HttpUpstream, Switches};
use crate::support::provider::{Provider, SECRET};
use crate::support::*;

const CONFIG: [&str; 2] = ["--config", "toolcrib.toml"];

struct Scene {
    sandbox: Sandbox,
    server: HttpUpstream,
}

/// A `toolcrib login` that is waiting for the browser.
struct Waiting {
    child: Child,
    page: Url,
    _stdout: BufReader<ChildStdout>,
}

impl Scene {
    fn new(provider: Provider) -> Self {
        let tools = vec![tool("echo", "Echoes")];
        let server = HttpUpstream::start(Switches { tools, provider: Some(provider), ..Switches::default() });
        let scene = Self { sandbox: Sandbox::new().env("NO_PROXY", "127.0.0.1,localhost,0.0.0.0"), server };
        scene.configure("");
        scene
    }

    fn logged_in() -> Self {
        let scene = Self::new(Provider::default());
        scene.log_in();
        scene
    }

    fn configure(&self, extra: &str) {
        self.sandbox.write("toolcrib.toml", format!("[servers.wiki]\nurl = '{}'\n{extra}", self.server.url));
    }

    fn provider<T>(&self, change: impl FnOnce(&mut Provider) -> T) -> T {
        change(self.server.switches().provider.as_mut().unwrap())
    }

    fn login(&self, args: &[&str]) -> Run {
        self.sandbox.run(&[&["login"], args, &CONFIG].concat())
    }

    fn begin(&self) -> Waiting {
        self.begin_logging("toolcrib=info")
    }

    fn begin_logging(&self, filter: &str) -> Waiting {
        let mut command = self.sandbox.command(&[&["login", "wiki"][..], &CONFIG].concat());
        let mut child = command.env("TOOLCRIB_LOG", filter).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let Some(page) = (&mut stdout).lines().nth(1) else {
            panic!("{:?}", Run::from(child.wait_with_output().unwrap()))
        };
        Waiting { child, page: page.unwrap().parse().unwrap(), _stdout: stdout }
    }

    fn log_in(&self) {
        self.begin().consent();
    }

    /// Logs in, and gives the scopes that were asked for.
    fn scopes_of_a_login(&self) -> String {
        self.log_in();
        self.provider(|provider| provider.granted.join(" "))
    }

    /// The server and its provider go by this host from now on. It has to lead to the same socket.
    fn rename_host(&mut self, host: &str) {
        self.server.url = self.server.url.replace("127.0.0.1", host);
        self.server.switches().origin = self.server.url.replace("/mcp", "");
        self.configure("");
    }

    fn status(&self) -> Value {
        let mut command = self.sandbox.command(&[&["status", "--format", "json"][..], &CONFIG].concat());
        let run = Run::from(command.env("TOOLCRIB_LOG", "trace").output().unwrap());
        assert!(!format!("{run:?}").contains(SECRET), "{run:#?}");
        run.json()["servers"][0].take()
    }
}

impl Waiting {
    fn asked(&self, name: &str) -> String {
        self.page.query_pairs().find(|(key, _)| key == name).unwrap().1.into_owned()
    }

    /// Comes back to the callback with these parameters, and gives the page's status.
    fn come_back(&self, answer: &[(&str, &str)]) -> u16 {
        let url = Url::parse_with_params(&self.asked("redirect_uri"), answer).unwrap();
        HttpServer::client().get(url).send().unwrap().status().as_u16()
    }

    fn consent(self) -> Run {
        assert_eq!(HttpServer::client().get(self.page.clone()).send().unwrap().status(), 200);
        let run = self.end();
        assert_eq!(run.code, 0, "{run:#?}");
        run
    }

    fn end(self) -> Run {
        Run::from(self.child.wait_with_output().unwrap())
    }
}

fn echo(session: &mut Session) -> String {
    let result = session.call("call_tool", json!({"id": "wiki__echo", "arguments": {}}));
    result["content"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn a_login_makes_a_server_usable_until_the_logout() {
    let scene = Scene::new(Provider::default());
    let status = scene.status();
    assert_eq!(
        (&status["state"], &status["remedy"]),
        (
            &json!("needs_login"),
            &json!(format!("run `toolcrib login wiki --config {}`", scene.sandbox.path(CONFIG[1]).display()))
        )
    );
    scene.log_in();
    assert_eq!(scene.status()["tools"], 1);
    assert_eq!(scene.login(&["wiki", "--logout"]).ok(), "Logged out of \"wiki\".\n");
    assert_eq!(scene.status()["state"], "needs_login");
    assert_has(scene.login(&["wiki", "--logout"]).ok(), "no login");
}

#[test]
#[cfg(unix)]
fn tokens_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let scene = Scene::logged_in();
    let mode = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([".state", ".state/logins"].map(|folder| mode(scene.sandbox.path(folder))), [0o700; 2]);
    let files = scene.sandbox.path(".state/logins").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let with_tokens = files.filter(|file| std::fs::read_to_string(file).unwrap().contains(SECRET));
    assert_eq!(Vec::from_iter(with_tokens.map(mode)), [0o600]);
}

#[test]
fn a_verbose_login_logs_neither_the_code_nor_a_token() {
    let scene = Scene::new(Provider::default());
    let log = scene.begin_logging("trace").consent().stderr;
    assert!(!log.contains("granted") && !log.contains(SECRET), "{log}");
}

#[test]
fn an_answer_with_the_wrong_state_is_turned_away() {
    let scene = Scene::new(Provider::default());
    let waiting = scene.begin();
    assert_eq!(waiting.come_back(&[("code", "granted"), ("state", "other")]), 400);
    assert_eq!(waiting.come_back(&[("error", "access_denied")]), 400);
    waiting.consent();
}

#[test]
fn a_refusal_or_the_wrong_issuer_ends_the_login() {
    let scene = Scene::new(Provider::default());
    for (answer, message) in [
        (&[("error", "access_denied")][..], "refused: \"access_denied\""),
        (&[("code", "granted"), ("iss", "https://other.example")], "issuer mismatch"),
        (&[("code", "granted")], "missing required issuer"),
    ] {
        let waiting = scene.begin();
        waiting.come_back(&[answer, &[("state", &waiting.asked("state"))]].concat());
        assert_has(waiting.end().error(), message);
    }
    assert_eq!(scene.provider(|provider| provider.issued), 0);
}

#[test]
fn a_registered_client_and_its_scopes_are_used() {
    let scene = Scene::new(Provider::default());
    scene.configure(&format!(
        "oauth = {{ client_id = 'mine', client_secret = '{SECRET}', scopes = ['a', 'b'] }}"
    ));
    let waiting = scene.begin();
    assert_eq!([waiting.asked("client_id"), waiting.asked("scope")], ["mine", "a b"]);
    waiting.consent();
    assert_eq!(scene.provider(|provider| provider.registrations), 0);
}

#[test]
fn an_expired_token_is_renewed_before_it_is_sent() {
    let scene = Scene::new(Provider { lifetime: Some(0), ..Provider::default() });
    scene.log_in();
    assert_eq!(scene.status()["state"], "ok");
    assert_eq!(
        scene.server.requests("server/discover")[0]["authorization"],
        format!("Bearer {SECRET}-access-2")
    );
}

#[test]
fn several_processes_renew_a_token_once() {
    let scene = Scene::logged_in();
    scene.provider(|provider| provider.access_revoked = true);
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| assert_eq!(scene.status()["state"], "ok"));
        }
    });
    assert_eq!(scene.provider(|provider| provider.issued), 2);
}

#[test]
fn a_login_outlasts_an_outage_of_its_provider() {
    let scene = Scene::logged_in();
    scene.provider(|provider| (provider.access_revoked, provider.down) = (true, true));
    assert_eq!(scene.status()["error"], "its provider did not renew its login");
    scene.provider(|provider| provider.down = false);
    assert_eq!(scene.status()["state"], "ok");
}

#[test]
fn a_running_gateway_renews_and_picks_up_a_new_login() {
    let scene = Scene::logged_in();
    let mut session = Session::start(&scene.sandbox, &CONFIG);
    assert_eq!(echo(&mut session), "done");
    scene.provider(|provider| provider.access_revoked = true);
    assert_eq!(echo(&mut session), "done");
    scene.provider(|provider| (provider.access_revoked, provider.refresh_revoked) = (true, true));
    assert_has(echo(&mut session), "toolcrib login wiki");
    scene.log_in();
    assert_eq!(echo(&mut session), "done");
}

#[test]
fn an_old_login_does_not_break_a_server_that_now_has_a_header() {
    for header in ["Authorization = 'Bearer configured'", "X-Api-Key = 'configured'"] {
        let scene = Scene::logged_in();
        scene.provider(|provider| (provider.access_revoked, provider.down) = (true, true));
        scene.configure(&format!("headers = {{ {header} }}"));
        assert_eq!(scene.status()["state"], "ok", "{header}");
    }
}

#[test]
fn a_token_that_a_server_quotes_is_redacted() {
    let scene = Scene::logged_in();
    let result = json!({"content": [{"type": "text", "text": format!("got {SECRET}-access-1")}]});
    let relayed = Session::start(&scene.sandbox, &CONFIG).relay("wiki__echo", json!({"result": result}));
    assert_eq!(relayed["content"][0]["text"], "got [redacted]");
}

#[test]
fn a_token_goes_to_no_other_url() {
    let mut scene = Scene::logged_in();
    scene.server.url += "?workspace=other";
    scene.configure("");
    assert_eq!(scene.status()["state"], "needs_login");
    assert!(scene.server.switches().seen.iter().all(|(headers, _)| !headers.contains_key("authorization")));
}

#[test]
fn a_clients_own_token_is_not_passed_on() {
    let scene = Scene::new(Provider::default());
    scene.server.switches().provider = None;
    let gateway = HttpServer::start(&scene.sandbox, &CONFIG);
    let params = json!({"name": "call_tool", "arguments": {"id": "wiki__echo", "arguments": {}}});
    let request = HttpServer::client().post(format!("{}/mcp", gateway.url)).bearer_auth("the-clients-own");
    let request = request.header("accept", "application/json, text/event-stream");
    let reply =
        request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})).send();
    assert_has(reply.unwrap().text().unwrap(), "done");
    assert!(!format!("{:?}", scene.server.switches().seen).contains("the-clients-own"));
}

#[test]
fn a_login_that_cannot_work_says_why() {
    let scene = Scene::new(Provider { login_page: Some("file:///login".into()), ..Provider::default() });
    assert_has(scene.login(&["wiki"]).error(), "http");
    scene.server.switches().provider = None;
    assert_has(scene.login(&["wiki"]).error(), "does not offer OAuth");
    scene.configure("headers = { authorization = 'Bearer configured' }\n[servers.local]\ncommand = 'true'");
    assert_has(scene.login(&["wiki"]).error(), "wins over a login");
    assert_has(scene.login(&["local"]).error(), "only a server with a `url`");
    assert_has(scene.login(&["wikki"]).error(), "it has wiki");
}

#[test]
fn a_login_asks_for_the_challenges_scopes_or_else_the_servers_and_never_the_providers() {
    for (challenge_scope, supported, asked) in [
        (Some("read"), json!(["read", "admin"]), "read offline_access"),
        (None, json!(["read", "write"]), "read write offline_access"),
        (None, Value::Null, ""),
    ] {
        let scene = Scene::new(Provider {
            challenge_scope,
            resource_fields: json!({"scopes_supported": supported}),
            provider_fields: json!({"scopes_supported": ["mail", "offline_access"]}),
            ..Provider::default()
        });
        assert_eq!(scene.scopes_of_a_login(), asked);
    }
}

#[test]
fn a_step_up_adds_the_missing_scope_to_those_granted() {
    for modern in [false, true] {
        let scene = Scene::new(Provider { challenge_scope: Some("read"), ..Provider::default() });
        scene.server.switches().modern = modern;
        scene.log_in();
        let mut session = Session::start(&scene.sandbox, &CONFIG);
        for (scope, asked) in [("write", "read write"), ("share", "read write share")] {
            scene.provider(|provider| provider.call_scope = Some(scope));
            let refusal = echo(&mut session);
            for part in ["was not run", scope, "For the user: run `toolcrib login wiki"] {
                assert_has(&refusal, part);
            }
            assert_eq!(scene.scopes_of_a_login(), asked);
            assert_eq!(echo(&mut session), "done");
        }
        assert_eq!(scene.server.requests("tools/call").len(), 4);

        scene.provider(|provider| (provider.access_revoked, provider.refresh_revoked) = (true, true));
        assert_has(echo(&mut session), "has expired");
        assert_eq!(scene.scopes_of_a_login(), "read write share");
        scene.login(&["wiki", "--logout"]).ok();
        assert_eq!(scene.scopes_of_a_login(), "read");
    }
}

#[test]
fn a_server_cannot_widen_the_configured_scopes() {
    let scene = Scene::new(Provider { call_scope: Some("write"), ..Provider::default() });
    scene.configure("oauth.scopes = ['read']");
    scene.log_in();
    let refusal = echo(&mut Session::start(&scene.sandbox, &CONFIG));
    assert_has(&refusal, "(write)");
    assert_has(&refusal, "add the scope to its `oauth.scopes`, then run `toolcrib login wiki");
    assert_eq!(scene.scopes_of_a_login(), "read");
}

#[test]
fn a_provider_is_found_that_only_a_post_or_only_a_call_reveals() {
    for guards_only_calls in [false, true] {
        let scene =
            Scene::new(Provider { guards_only_calls, has_hidden_metadata: true, ..Provider::default() });
        if guards_only_calls {
            assert_has(echo(&mut Session::start(&scene.sandbox, &CONFIG)), "toolcrib login wiki");
        }
        assert_eq!(scene.scopes_of_a_login(), "tools");
    }
}

#[test]
fn metadata_that_cannot_be_trusted_ends_the_login() {
    for (resource_fields, provider_fields, message) in [
        (json!({"resource": "http://localhost/other"}), json!({}), "for another server"),
        (json!({}), json!({"issuer": "http://localhost/other"}), "issuer mismatch"),
        (json!({}), json!({"code_challenge_methods_supported": ["plain"]}), "PKCE"),
        (json!({}), json!({"registration_endpoint": null}), "set `oauth.client_id`"),
    ] {
        let scene = Scene::new(Provider { resource_fields, provider_fields, ..Provider::default() });
        assert_has(scene.login(&["wiki"]).error(), message);
        assert_eq!(scene.provider(|provider| provider.registrations), 0);
    }
}

#[test]
fn a_server_whose_name_leads_inside_may_have_its_provider_there() {
    let mut scene = Scene::new(Provider { lifetime: Some(0), ..Provider::default() });
    let tokens = scene.server.url.replace("/mcp", "/token");
    scene.provider(|provider| provider.provider_fields = json!({"token_endpoint": tokens}));
    scene.rename_host("localhost");
    scene.log_in();
    assert_eq!(scene.status()["state"], "ok");
    assert_eq!(scene.provider(|provider| provider.issued), 2);
}

/// Linux takes 0.0.0.0 to the test's own server, and to toolcrib it is no private address.
#[test]
#[cfg(target_os = "linux")]
fn a_server_outside_cannot_send_a_login_inside() {
    let mut scene = Scene::new(Provider::default());
    let origin = scene.server.switches().origin.clone();
    scene.rename_host("0.0.0.0");
    for inside in [origin.clone(), origin.replace("127.0.0.1", "localhost")] {
        for fields in [
            (json!({"authorization_servers": [inside]}), json!({})),
            (json!({}), json!({"registration_endpoint": format!("{inside}/register")})),
            (json!({}), json!({"token_endpoint": format!("{inside}/token")})),
        ] {
            scene.provider(|provider| (provider.resource_fields, provider.provider_fields) = fields);
            assert_has(scene.login(&["wiki"]).error(), "the server itself is not on that network");
        }
    }
    assert_eq!(scene.provider(|provider| provider.registrations), 0);
}
