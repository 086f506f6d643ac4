//! The HTTP client of one session.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::{Action, Attempt, Policy};
use toolcrib_catalog::text::quoted;

use super::body::root_cause;
use crate::upstream::fault::Fault;

/// It has its own cookies, by which a balancer finds the replica that holds the session.
pub fn build(headers: &BTreeMap<String, String>) -> Result<reqwest::Client, Fault> {
    crate::tls::install_provider();
    reqwest::Client::builder()
        .user_agent(concat!("toolcrib/", env!("CARGO_PKG_VERSION")))
        .default_headers(header_map(headers)?)
        .cookie_store(true)
        .redirect(Policy::custom(same_origin))
        .build()
        .map_err(|error| Fault::new(root_cause(error), "check the system's certificates and proxy"))
}

fn header_map(headers: &BTreeMap<String, String>) -> Result<HeaderMap, Fault> {
    let parse = |(name, value): (&String, &String)| {
        let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value.trim()))
        else {
            let cause = format!("its header {} cannot be sent", quoted(name));
            return Err(Fault::new(cause, "remove spaces from the name and line breaks from the value"));
        };
        value.set_sensitive(true);
        Ok((header, value))
    };
    headers.iter().map(parse).collect()
}

/// Headers hold secrets, and only 307 and 308 keep the body.
fn same_origin(attempt: Attempt) -> Action {
    let follow = matches!(attempt.status().as_u16(), 307 | 308)
        && attempt.previous().len() <= 5
        && attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    if follow { attempt.follow() } else { attempt.stop() }
}
