//! Where a model is, and which key may go there.

use std::fmt;
use std::net::IpAddr;

use anyhow::{Context, bail, ensure};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use toolcrib_gateway::secrets;

/// Holds a key for whichever endpoint the user names.
const KEY_VARIABLE: &str = "TOOLCRIB_LLM_KEY";

/// No `Debug`, since a URL's query can hold a secret.
pub struct LlmEndpoint {
    pub(super) api: Api,
    pub(super) url: Url,
    /// The variable that the key came from, and the key.
    key: Option<(&'static str, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Api {
    OpenAi,
    Anthropic,
}

/// What a provider's own SDKs assume.
struct Conventions {
    name: &'static str,
    base: &'static str,
    path: &'static str,
    base_variable: &'static str,
    key_variable: &'static str,
}

impl LlmEndpoint {
    /// `given` is `anthropic`, `openai` or a URL. The key is masked in all that toolcrib writes from now on.
    pub fn new(given: &str) -> anyhow::Result<Self> {
        let endpoint = Self::with_environment(given, &|name| std::env::var(name).ok())?;
        secrets::add(&Vec::from_iter(endpoint.key.iter().map(|(_, key)| key.clone())));
        Ok(endpoint)
    }

    fn with_environment(given: &str, environment: &dyn Fn(&str) -> Option<String>) -> anyhow::Result<Self> {
        let variable = |name| Some(environment(name)?.trim().to_owned()).filter(|value| !value.is_empty());
        let named = [Api::OpenAi, Api::Anthropic]
            .into_iter()
            .find(|api| api.conventions().name.eq_ignore_ascii_case(given.trim()));
        let is_messages = given.trim().trim_end_matches('/').ends_with(Api::Anthropic.conventions().path);
        let api = named.unwrap_or(if is_messages { Api::Anthropic } else { Api::OpenAi });
        let Conventions { base, path, base_variable, key_variable, .. } = api.conventions();
        let own_base = variable(base_variable).unwrap_or_else(|| base.to_owned());
        let url = match named {
            Some(_) => request_url(&own_base, path).with_context(|| format!("cannot use {base_variable}")),
            None => request_url(given, path).context("cannot use --llm"),
        }?;
        // A key for one provider is usually exported for good, and must not follow --llm to another.
        let is_own = |base: &&str| Url::parse(base).is_ok_and(|base| base.origin() == url.origin());
        let takes_own_key = is_loopback(&url) || [base, &own_base].iter().any(is_own);
        let mut variables = std::iter::once(KEY_VARIABLE).chain(takes_own_key.then_some(key_variable));
        Ok(Self { api, key: variables.find_map(|name| Some((name, variable(name)?))), url })
    }

    pub(super) fn is_on_this_machine(&self) -> bool {
        is_loopback(&self.url)
    }

    pub(super) fn headers(&self) -> anyhow::Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        if self.api == Api::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        if let Some((variable, key)) = &self.key {
            let (name, value) = match self.api {
                Api::OpenAi => (AUTHORIZATION, format!("Bearer {key}")),
                Api::Anthropic => ("x-api-key".parse()?, key.clone()),
            };
            let mut value = HeaderValue::try_from(value).with_context(|| {
                format!("{variable} cannot be sent; it has to be the key alone, on one line")
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }

    /// What to do when it turns the key down.
    pub(super) fn key_remedy(&self) -> String {
        match &self.key {
            Some((variable, _)) => format!("check the key in {variable}"),
            None => format!("no key was sent, so put one in {KEY_VARIABLE}"),
        }
    }
}

impl fmt::Display for LlmEndpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }
}

impl Api {
    fn conventions(self) -> Conventions {
        match self {
            Self::OpenAi => Conventions {
                name: "openai",
                base: "https://api.openai.com/v1",
                path: "/chat/completions",
                base_variable: "OPENAI_BASE_URL",
                key_variable: "OPENAI_API_KEY",
            },
            Self::Anthropic => Conventions {
                name: "anthropic",
                base: "https://api.anthropic.com",
                path: "/v1/messages",
                base_variable: "ANTHROPIC_BASE_URL",
                key_variable: "ANTHROPIC_API_KEY",
            },
        }
    }
}

/// `base` with as much of `path` as it lacks. An error does not quote it, since it may be a key in the wrong place.
fn request_url(base: &str, path: &str) -> anyhow::Result<Url> {
    let Some(mut url) = Url::parse(base).ok().filter(|url| ["http", "https"].contains(&url.scheme())) else {
        bail!("it is not `anthropic`, `openai` or a URL such as http://localhost:11434/v1");
    };
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "it has a user or a password in it; put the key in {KEY_VARIABLE}"
    );
    let start = url.path().trim_end_matches('/').to_owned();
    let present = (0..=path.len()).rfind(|&length| start.ends_with(&path[..length])).unwrap_or(0);
    url.set_path(&(start + &path[present..]));
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The URL as messages show it, and the variable whose key goes there.
    fn resolved(given: &str, set: &[(&str, &str)]) -> (String, Option<&'static str>) {
        let environment = |name: &str| set.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        let endpoint = LlmEndpoint::with_environment(given, &environment).unwrap();
        (endpoint.to_string(), endpoint.key.map(|(variable, _)| variable))
    }

    #[test]
    fn a_providers_key_goes_only_to_that_provider_or_stays_on_this_machine() {
        let keys = [("OPENAI_API_KEY", "a"), ("ANTHROPIC_API_KEY", "b")];
        for (given, url, variable) in [
            ("OpenAI", "https://api.openai.com/v1/chat/completions", Some("OPENAI_API_KEY")),
            ("anthropic", "https://api.anthropic.com/v1/messages", Some("ANTHROPIC_API_KEY")),
            ("http://[::1]:8080/v1/", "http://[::1]:8080/v1/chat/completions", Some("OPENAI_API_KEY")),
            ("http://api.openai.com/v1", "http://api.openai.com/v1/chat/completions", None),
            (
                "https://llm.example/v1/chat/completions?key=k",
                "https://llm.example/v1/chat/completions",
                None,
            ),
            ("https://llm.example/v1/messages", "https://llm.example/v1/messages", None),
        ] {
            assert_eq!(resolved(given, &keys), (url.to_owned(), variable), "{given}");
        }
        let own = [keys[0], (KEY_VARIABLE, "c")];
        assert_eq!(resolved("https://llm.example", &own).1, Some(KEY_VARIABLE));
        let moved = [keys[1], ("ANTHROPIC_BASE_URL", "https://llm.example/v1")];
        let expected = ("https://llm.example/v1/messages".to_owned(), Some("ANTHROPIC_API_KEY"));
        assert_eq!(resolved("anthropic", &moved), expected);
    }
}
