//! What a client can do for a server, as far as toolcrib relays it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const APPS: &str = "io.modelcontextprotocol/ui";
const APP_MEDIA_TYPE: &str = "text/html;profile=mcp-app";

/// The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Capabilities {
    /// It can show the person a form.
    pub forms: bool,
    /// It can send the person to a web page.
    pub urls: bool,
    /// It can run its model for a server.
    pub sampling: bool,
    /// That model may be given tools.
    pub sampling_tools: bool,
    /// That model may be given the conversation.
    pub sampling_context: bool,
    /// It names the folders that a server may use.
    pub roots: bool,
    /// It shows MCP Apps.
    pub apps: bool,
}

impl Capabilities {
    /// Some servers list a tool only for a client that can use it, so this gets every tool listed.
    pub const ALL: Self = Self {
        forms: true,
        urls: true,
        sampling: true,
        sampling_tools: true,
        sampling_context: true,
        roots: true,
        apps: true,
    };

    /// Reads a client's `capabilities`.
    pub fn declared(json: &Value) -> Self {
        let (elicitation, sampling) = (&json["elicitation"], &json["sampling"]);
        let urls = elicitation["url"].is_object();
        Self {
            // A capability that names no mode means forms.
            forms: elicitation["form"].is_object() || (elicitation.is_object() && !urls),
            urls,
            sampling: sampling.is_object(),
            sampling_tools: sampling["tools"].is_object(),
            sampling_context: sampling["context"].is_object(),
            roots: json["roots"].is_object(),
            apps: json["extensions"][APPS].is_object(),
        }
    }

    /// As a client declares them.
    pub fn to_json(self) -> Value {
        let flags = [
            (self.forms, ["elicitation", "form"], json!({})),
            (self.urls, ["elicitation", "url"], json!({})),
            (self.sampling_tools, ["sampling", "tools"], json!({})),
            (self.sampling_context, ["sampling", "context"], json!({})),
            (self.roots, ["roots", "listChanged"], json!(true)),
            (self.apps, ["extensions", APPS], json!({"mimeTypes": [APP_MEDIA_TYPE]})),
        ];
        let mut json = if self.sampling { json!({"sampling": {}}) } else { json!({}) };
        for (_, [outer, inner], value) in flags.into_iter().filter(|(is_set, ..)| *is_set) {
            json[outer][inner] = value;
        }
        json
    }

    /// Whether a server may send the client this request.
    pub fn allows(self, method: &str, params: &Value) -> bool {
        match method {
            "elicitation/create" if params["mode"] == "url" => self.urls,
            "elicitation/create" => self.forms,
            "sampling/createMessage" => self.sampling && (self.sampling_tools || params["tools"].is_null()),
            "roots/list" => self.roots,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_declared_reads_back() {
        let forms = Capabilities::declared(&json!({"elicitation": {}}));
        assert_eq!(forms, Capabilities { forms: true, ..Capabilities::default() });
        let urls = Capabilities { urls: true, sampling: true, ..Capabilities::default() };
        for capabilities in [Capabilities::default(), forms, urls, Capabilities::ALL] {
            assert_eq!(Capabilities::declared(&capabilities.to_json()), capabilities);
        }
    }
}
