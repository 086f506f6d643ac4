//! OAuth to remote servers: logging in, and keeping the tokens private and fresh.

mod callback;
mod flow;
mod renew;
mod store;

pub use flow::Flow;
pub use store::Store;

/// Whether a server is configured with credentials of its own, which win over a login.
pub fn has_own_credentials(url: &reqwest::Url, headers: &std::collections::BTreeMap<String, String>) -> bool {
    !url.username().is_empty() || headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
}
