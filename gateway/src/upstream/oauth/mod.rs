//! OAuth to remote servers: keeping the tokens of a login private and fresh.

mod renew;
mod store;

pub use store::{Login, LoginStore};

/// Whether a server is configured with credentials of its own, which win over a login.
pub fn has_own_credentials(url: &reqwest::Url, headers: &std::collections::BTreeMap<String, String>) -> bool {
    !url.username().is_empty() || headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
}
