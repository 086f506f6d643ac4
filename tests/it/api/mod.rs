//! The JSON API, and who may use it. `tests/clients` has schemathesis and the providers' SDKs.

mod connections;
mod native;
mod overview;
mod routes;
mod scope;
mod tokens;
mod user_token;

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use crate::support::upstream::CONFIG;
use crate::support::{HttpServer, Sandbox};

/// A client of a running server.
struct Client {
    http: reqwest::blocking::Client,
    url: String,
    token: Option<String>,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    headers: HeaderMap,
    body: Value,
}

impl Client {
    fn of(server: &HttpServer) -> Self {
        Self { http: HttpServer::client(), url: server.url.clone(), token: None }
    }

    fn holding(server: &HttpServer, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..Self::of(server) }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    fn get(&self, path: &str) -> Reply {
        send(self.request(Method::GET, path))
    }

    fn post(&self, path: &str, body: Value) -> Reply {
        send(self.request(Method::POST, path).json(&body))
    }

    fn call(&self, id: &str, arguments: Value) -> Reply {
        self.post("/v1/call", json!({"id": id, "arguments": arguments}))
    }

    /// A 2026-07-28 request from a client that offers to ask a person.
    fn mcp(&self, method: &str, params: Value) -> Reply {
        send(self.mcp_request(method, params))
    }

    fn mcp_request(&self, method: &str, mut params: Value) -> RequestBuilder {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({"elicitation": {}});
        let request = (self.request(Method::POST, "/mcp"))
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", method);
        let name = params["name"].as_str().or(params["uri"].as_str());
        let request = name.into_iter().fold(request, |all, name| all.header("mcp-name", name));
        request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    }

    fn mcp_call(&self, name: &str, arguments: Value) -> Reply {
        self.mcp("tools/call", json!({"name": name, "arguments": arguments}))
    }
}

fn send(request: RequestBuilder) -> Reply {
    let response = request.send().unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let text = response.text().unwrap();
    Reply { status, headers, body: serde_json::from_str(&text).unwrap_or_else(|_| text.into()) }
}

impl Reply {
    /// The data of a reply that must be a success.
    #[track_caller]
    fn data(self) -> Value {
        let data = self.body["data"].clone();
        assert_eq!((self.status, self.body), (200, json!({"success": true, "data": data, "error": null})));
        data
    }

    /// The message of a reply that must be this failure.
    #[track_caller]
    fn failure(&self, status: u16, code: &str) -> String {
        let message = self.body["error"]["message"].as_str().unwrap_or_default();
        let expected = json!({"success": false, "data": null, "error": {"code": code, "message": message}});
        assert_eq!((self.status, &self.body), (status, &expected));
        message.to_owned()
    }
}

fn serve(sandbox: &Sandbox) -> HttpServer {
    HttpServer::start(sandbox, &["--config", CONFIG])
}

/// Adds a token to the sandbox's config, and gives its secret.
#[track_caller]
fn token(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.run(&[&["token", "add", "--config", CONFIG], args].concat()).ok().trim().to_owned()
}

/// The string under `key` in each item.
fn each(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

/// The cursor in the footer of a page.
fn cursor(page: &Value) -> Value {
    let footer = page["content"].as_array().unwrap().last().unwrap()["text"].as_str().unwrap();
    serde_json::from_str(&footer[footer.find('{').unwrap()..]).unwrap()
}

/// A script step that answers with more than a page.
fn long_result() -> Value {
    json!([{"result": {"content": [{"type": "text", "text": "one line of many\n".repeat(4_000)}]}}])
}
