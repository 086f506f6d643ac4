//! The HTTP client of one session.

use std::collections::BTreeMap;
use std::sync::Arc;

use reqwest::Url;
use reqwest::cookie::Jar;
use reqwest::header::{COOKIE, HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::{Action, Attempt, Policy};
use toolcrib_catalog::text::quoted;

use super::body::root_cause;
use crate::upstream::fault::Fault;

/// It has its own cookies, by which a balancer finds the replica that holds the session.
pub fn build(url: &Url, headers: &BTreeMap<String, String>) -> Result<reqwest::Client, Fault> {
    crate::tls::install_provider();
    let mut headers = header_map(headers)?;
    let cookies = take_cookies(url, &mut headers);
    reqwest::Client::builder()
        .user_agent(concat!("toolcrib/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers)
        .cookie_provider(Arc::new(cookies))
        .redirect(Policy::custom(same_origin))
        .build()
        .map_err(|error| Fault::new(root_cause(error), "check the system's certificates and proxy"))
}

/// A `Cookie` header would be sent in place of the jar's, so its cookies go into the jar.
fn take_cookies(url: &Url, headers: &mut HeaderMap) -> Jar {
    let (jar, configured) = (Jar::default(), headers.remove(COOKIE));
    let configured = String::from_utf8_lossy(configured.as_ref().map_or(&[], HeaderValue::as_bytes));
    configured.split(';').for_each(|cookie| jar.add_cookie_str(&format!("{cookie}; Path=/"), url));
    jar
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
