//! The `[tokens]` table of `toolcrib.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;
use toolcrib_catalog::Globs;
use toolcrib_catalog::text::quoted;

use super::syntax;
use crate::access::Scope;

/// What stands before a token's hash in the config.
pub const HASH_PREFIX: &str = "sha256:";
const MAX_NAME_CHARS: usize = 64;

/// Tokens by name. A config that has the table needs a token on every request, even if the table is empty.
pub type Tokens = BTreeMap<String, Token>;

/// Who may use the server over HTTP, and for what. `toolcrib token add` writes one.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table; `toolcrib token add` writes one")]
pub struct Token {
    /// The SHA-256 of the secret.
    pub hash: String,
    /// Only these servers. An empty list allows none.
    pub servers: Option<Vec<String>>,
    /// Globs: only these tools. An empty list allows none.
    pub tools: Option<Vec<String>>,
    /// Only the tools that are known to be read-only.
    #[serde(default)]
    pub read_only: bool,
    /// The most requests in a minute, over all replicas.
    pub rate: Option<NonZeroU32>,
}

/// The `[tokens]` table of a config, if it has one.
pub fn parse(text: &str) -> Result<Option<Tokens>, String> {
    #[derive(Deserialize)]
    struct File {
        tokens: Option<Tokens>,
    }
    let File { tokens } = syntax::from_toml(syntax::toml(text)?)?;
    tokens.iter().try_for_each(check)?;
    Ok(tokens)
}

pub(super) fn check(tokens: &Tokens) -> Result<(), String> {
    let mut names = BTreeMap::new();
    for (name, token) in tokens {
        let fault = |cause: String| format!("token {}: {cause}", quoted(name));
        check_name(name).and_then(|()| token.check()).map_err(fault)?;
        if let Some(other) = names.insert(&token.hash, name) {
            return Err(fault(format!("it has the same secret as {}; remove one", quoted(other))));
        }
    }
    Ok(())
}

/// Says what is wrong with this name for a token.
pub fn check_name(name: &str) -> Result<(), String> {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "_-.@".contains(c);
    if name.is_empty() || name.len() > MAX_NAME_CHARS || !name.chars().all(is_legal) {
        return Err(format!("a name is 1 to {MAX_NAME_CHARS} ASCII letters, digits, `_`, `-`, `.` and `@`"));
    }
    Ok(())
}

impl Token {
    /// What its holder may know of.
    pub fn scope(&self) -> Scope {
        Scope::new(self.servers.clone(), self.tools.clone(), self.read_only)
    }

    fn check(&self) -> Result<(), String> {
        let is_digest =
            |hex: &str| hex.len() == 64 && hex.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f'));
        if !self.hash.strip_prefix(HASH_PREFIX).is_some_and(is_digest) {
            return Err(format!(
                "`hash` is {HASH_PREFIX} and 64 lower-case hex digits, never the secret; `toolcrib token add` writes it"
            ));
        }
        let globs = Globs::new(self.tools.as_deref().unwrap_or_default());
        globs.map(drop).map_err(|error| format!("`tools`: {error}; a literal bracket is written [[]"))
    }
}
