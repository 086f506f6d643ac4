//! Variables that a server inherited from its client, and would not from toolcrib.
//!
//! Without a credential a server fails, and says so. Without `AWS_PROFILE` or `KUBECONFIG` it works, but on
//! another account. So variables of that kind are handed on, by name.

use super::client::Client;
use crate::config::expand::is_variable_name;
use crate::config::file::ServerEntry;

/// How the names end of variables that choose an account, a place or a config.
const SELECTOR_ENDINGS: [&str; 12] = [
    "CONFIG",
    "_CONFIG_DIR",
    "_CONFIG_FILE",
    "_CONTEXT",
    "_CREDENTIALS_FILE",
    "_ENDPOINT",
    "_ENDPOINT_URL",
    "_HOST",
    "_NAMESPACE",
    "_PROFILE",
    "_PROJECT",
    "_REGION",
];

/// Adds those that are set now.
pub fn add_selectors(entry: &mut ServerEntry, client: Client) {
    let passes_few =
        matches!(client, Client::ClaudeDesktop | Client::Cline | Client::Codex | Client::Continue);
    // `env` would win over what a file of variables says.
    if passes_few || entry.command.is_none() || entry.env_file.is_some() {
        return;
    }
    let set = std::env::vars_os().filter(|(_, value)| !value.is_empty());
    for name in set.filter_map(|(name, _)| name.into_string().ok()).filter(|name| is_selector(name)) {
        entry.env.entry(name).or_insert_with_key(|name| reference(name));
    }
}

/// Whether this item of an `env` only hands such a variable on.
pub fn is_inherited(name: &str, value: &str) -> bool {
    is_selector(name) && value == reference(name)
}

fn is_selector(name: &str) -> bool {
    is_variable_name(name) && SELECTOR_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn reference(name: &str) -> String {
    format!("${{{name}:-}}")
}
