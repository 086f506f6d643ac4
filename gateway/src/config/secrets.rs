//! Which of a config's values are secret. A false alarm costs too: the value is blanked in every result.

use std::collections::BTreeSet;
use std::path::Path;

use toolcrib_catalog::text;

use super::{Endpoint, secret_rules};
use crate::secrets::{Likelihood, Secret};

/// Anything shorter turns up in ordinary text.
const MIN_LENGTH: usize = 6;
/// A URL's user of this length, with no password, is a token.
const MIN_TOKEN_AS_USER: usize = 20;

/// The values of a config that must not be shown.
#[derive(Default)]
pub struct Secrets(BTreeSet<Secret>);

impl Secrets {
    /// Each of them once.
    pub fn into_list(self) -> Vec<Secret> {
        Vec::from_iter(self.0)
    }

    /// Adds those in a server's command line, environment, address and headers.
    pub fn of_endpoint(&mut self, endpoint: &Endpoint) {
        match endpoint {
            Endpoint::Stdio { args, env, .. } => {
                env.iter().for_each(|(name, value)| self.named(name, value));
                self.of_arguments(args.iter().map(String::as_str));
                // `sh -c` takes a whole command line as one argument.
                for line in args.iter().filter(|arg| arg.contains(' ')) {
                    self.of_arguments(line.split_whitespace().map(|word| word.trim_matches(['"', '\''])));
                }
            }
            Endpoint::Http { url, headers, oauth } => {
                self.inside(url);
                // Some hosts give each user an address with a key in its path.
                let path = url.split(['?', '#']).next().unwrap_or_default().split('/').skip(3);
                path.filter(|step| secret_rules::is_generated(step)).for_each(|key| self.add(key));
                headers.iter().for_each(|(name, value)| self.named(name, value));
                oauth.client_secret.iter().for_each(|secret| self.add(secret));
            }
        }
    }

    /// A value under a key, a flag or a variable's name.
    pub fn named(&mut self, name: &str, value: &str) {
        // `AUTH_URL` is an address, but whoever knows a webhook's or a DSN's can use it.
        let is_address =
            value.contains("://") && !text::words(name).iter().any(|w| w == "webhook" || w == "dsn");
        if secret_rules::is_issued(value) {
            self.add(value);
        } else if !is_address {
            self.judge(name, value);
        }
        self.inside(value);
    }

    /// `--token VALUE`, `--token=VALUE`, `TOKEN=VALUE` and `Authorization: VALUE`.
    fn of_arguments<'a>(&mut self, args: impl Iterator<Item = &'a str>) {
        let mut flag = "";
        for arg in args {
            self.named(if arg.starts_with('-') { "" } else { flag }, arg);
            // Twice, for `--env=TOKEN=VALUE`.
            let mut rest = arg;
            for _ in 0..2 {
                let Some((name, value)) = rest.split_once(['=', ':']) else { break };
                if !name.contains([' ', '/', '{']) {
                    self.named(name, value);
                }
                rest = value;
            }
            flag = if arg.starts_with('-') && !arg.contains('=') { arg } else { "" };
        }
    }

    /// What is secret by its place in a value: in a URL, a connection string, a JSON object or after `Bearer`.
    fn inside(&mut self, value: &str) {
        if let Ok(fields) = serde_json::from_str::<serde_json::Map<_, _>>(value) {
            fields.iter().for_each(|(name, value)| self.named(name, value.as_str().unwrap_or_default()));
            return;
        }
        if without_scheme(value.trim()).is_some() {
            self.add(value);
        }
        for rest in value.split("://").skip(1) {
            let authority = rest.split(['/', '?', ' ']).next().unwrap_or_default();
            let Some((login, _)) = authority.rsplit_once('@') else { continue };
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            self.add(password);
            self.add(&decoded(password));
            let is_token = user.len() >= MIN_TOKEN_AS_USER && !user.contains(['@', '%']);
            if is_token && password.is_empty() && value.contains("http") {
                self.add(user);
            }
        }
        // `host=db password=a` and `password='a b'`.
        for (at, _) in value.match_indices('=') {
            let (name, rest) = (value[..at].rsplit(' ').next().unwrap_or_default(), &value[at + 1..]);
            let quoted = ['\'', '"'].into_iter().find_map(|mark| rest.strip_prefix(mark)?.split(mark).next());
            let setting = quoted.or(rest.split([' ', ';']).next()).unwrap_or_default();
            if !name.contains(['=', ';', '?', '/']) && !setting.contains("://") {
                self.judge(name, setting);
            }
        }
        if value.contains(['?', ';']) {
            let pairs = value.split(['?', '&', ';', '#']).filter_map(|pair| pair.split_once('='));
            for (name, value) in pairs {
                self.judge(name, value);
                self.judge(name, &decoded(value));
            }
        }
    }

    fn judge(&mut self, name: &str, value: &str) {
        if let Some(likelihood) = secret_rules::likelihood(name, value) {
            self.insert(value, likelihood);
        }
    }

    fn add(&mut self, value: &str) {
        self.insert(value, Likelihood::Certain);
    }

    fn insert(&mut self, value: &str, likelihood: Likelihood) {
        let value = value.trim();
        let bare = without_scheme(value).unwrap_or(value);
        let is_switch = ["enabled", "disabled", "required", "optional", "default", "bearer"]
            .iter()
            .any(|word| bare.eq_ignore_ascii_case(word));
        if bare.len() >= MIN_LENGTH && !is_switch && !is_path(bare) && !bare.starts_with("${") {
            self.0.extend([value, bare].map(|value| Secret { value: value.to_owned(), likelihood }));
        }
    }
}

/// The credential of `Bearer CREDENTIAL`.
fn without_scheme(value: &str) -> Option<&str> {
    let (scheme, credential) = value.split_once(' ')?;
    let known = ["bearer", "basic", "token"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
    Some(credential.trim()).filter(|credential| known && !credential.contains(' '))
}

fn decoded(value: &str) -> std::borrow::Cow<'_, str> {
    percent_encoding::percent_decode_str(value).decode_utf8_lossy()
}

fn is_path(value: &str) -> bool {
    // Base64 can start with a slash too, but not with a folder that exists.
    let top = || Path::new(value).components().take(2).collect::<std::path::PathBuf>();
    ["./", "../", "~/", ".\\"].iter().any(|start| value.starts_with(start))
        || value.get(1..3) == Some(":\\")
        || (value.starts_with('/') && top().is_dir())
}
