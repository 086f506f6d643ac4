//! What a server's `WWW-Authenticate` header asks for (RFC 6750 and RFC 9728).

use std::sync::LazyLock;

use regex::Regex;
use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};
use serde::{Deserialize, Serialize};

/// A server must not be able to grow the stored challenge without end.
const MAX_SCOPES: usize = 200;

/// A quoted value is taken whole, so that nothing inside it passes for a parameter.
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,;]*))"#).expect("the pattern is valid")
});

/// The parts of a challenge that a login acts on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Challenge {
    /// The scopes that the refused request needs.
    pub scopes: Vec<String>,
    /// Where the server describes itself and names its providers.
    pub resource_metadata: Option<String>,
    /// Whether the token was valid, and only lacked a scope.
    #[serde(skip)]
    pub lacks_scope: bool,
}

impl Challenge {
    /// Empty if there is no such header.
    pub fn of(headers: &HeaderMap) -> Self {
        let scopes = parameter(headers, "scope").unwrap_or_default();
        Self {
            scopes: scopes.split_whitespace().map(str::to_owned).collect(),
            resource_metadata: parameter(headers, "resource_metadata"),
            lacks_scope: parameter(headers, "error").as_deref() == Some("insufficient_scope"),
        }
    }

    /// The scopes of both, and the later one's address.
    pub fn and(mut self, later: &Self) -> Self {
        for scope in &later.scopes {
            if self.scopes.len() < MAX_SCOPES && !self.scopes.contains(scope) {
                self.scopes.push(scope.clone());
            }
        }
        self.resource_metadata = later.resource_metadata.clone().or(self.resource_metadata);
        self
    }
}

fn parameter(headers: &HeaderMap, name: &str) -> Option<String> {
    headers.get_all(WWW_AUTHENTICATE).iter().find_map(|header| {
        let header = String::from_utf8_lossy(header.as_bytes());
        let found = PARAMETER.captures_iter(&header).find(|found| found[1].eq_ignore_ascii_case(name))?;
        // Neither a scope nor a URL may hold a backslash, so each is an escape.
        let value = found.get(2).or(found.get(3))?.as_str().replace('\\', "");
        Some(value).filter(|value| !value.trim().is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn challenge(headers: &[&str]) -> Challenge {
        Challenge::of(&headers.iter().map(|header| (WWW_AUTHENTICATE, header.parse().unwrap())).collect())
    }

    #[test]
    fn parameters_are_read_however_they_are_written() {
        let expected = Challenge {
            scopes: vec!["a:read".into()],
            resource_metadata: Some("/about".into()),
            lacks_scope: true,
        };
        for headers in [
            &[r#"Bearer error="insufficient_scope", scope="a:read", resource_metadata="/about""#][..],
            &["bearer Scope = a:read,error=insufficient_scope,resource_metadata=/about"],
            &[
                r#"Basic realm="say \"scope=admin\"", Bearer old_scope="admin", scope=" a:read ""#,
                r#"Bearer resource_metadata="\/about", error="insufficient_scope""#,
            ],
        ] {
            assert_eq!(challenge(headers), expected, "{headers:?}");
        }
        assert_eq!(challenge(&["Bearer", r#"Bearer scope="""#]), Challenge::default());
    }
}
