//! Downloads from Hugging Face, into the cache that its own libraries use.
//!
//! The hf-hub crate would do this, but its light form trusts only built-in certificates, which fails
//! behind a company's proxy.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use reqwest::StatusCode;
use reqwest::blocking::{Client, RequestBuilder};
use toolcrib_index::{ONNX_FILES, SETTINGS_FILES, TOKENIZER_FILE};

use super::progress::{ProgressUnit, ShowProgress};
use crate::paths;

/// A model on the hub.
pub struct Repository {
    name: String,
    folder: PathBuf,
}

impl Repository {
    /// `None` unless `name` has the form `owner/model`.
    pub fn new(name: &str) -> Option<Self> {
        let legal = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (owner, model) = name.split_once('/').filter(|(owner, model)| legal(owner) && legal(model))?;
        let caches = paths::from_env("XDG_CACHE_HOME").unwrap_or_else(|| paths::home().join(".cache"));
        let home = paths::from_env("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let hub = paths::from_env("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub"));
        Some(Self { name: name.to_owned(), folder: hub.join(format!("models--{owner}--{model}")) })
    }

    /// The folder of the revision that was last downloaded.
    pub fn cached(&self) -> Option<PathBuf> {
        let commit = fs::read_to_string(self.folder.join("refs/main")).ok()?;
        Some(self.folder.join("snapshots").join(commit.trim()))
    }

    /// Keeps other toolcrib processes from downloading the same files, until it is dropped.
    pub fn lock(&self) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let file = File::create(self.folder.join("toolcrib.lock"))?;
        file.lock().map(|()| file)
    }

    /// Fetches the tokenizer, any settings and the weights, and gives their folder.
    pub fn download(&self, show_progress: Option<ShowProgress>) -> anyhow::Result<PathBuf> {
        let offline = std::env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        if ["1", "true", "yes", "on"].contains(&offline.as_str()) {
            bail!("HF_HUB_OFFLINE is set");
        }
        crate::tls::install_provider();
        let client =
            || Client::builder().connect_timeout(Duration::from_secs(10)).timeout(Duration::from_secs(60));
        // Only the hub's own reply names the commit; the one after a redirect may not.
        let head = client().redirect(reqwest::redirect::Policy::none()).build()?;
        let reply = authorised(head.head(self.url("main", TOKENIZER_FILE))).send().map_err(plain)?;
        let commit = reply.headers().get("x-repo-commit").and_then(|value| value.to_str().ok());
        let commit = commit.filter(|commit| commit.chars().all(|c| c.is_ascii_hexdigit())).unwrap_or("main");

        let (client, snapshot) = (client().build()?, self.folder.join("snapshots").join(commit));
        let fetch = |file: &str| self.fetch(&client, commit, file, &snapshot.join(file), show_progress);
        if !fetch(TOKENIZER_FILE)? {
            bail!("the hub has no such model, or it has no {TOKENIZER_FILE}");
        }
        tracing::info!("downloading {} to {}", self.name, self.folder.display());
        for file in SETTINGS_FILES {
            fetch(file)?;
        }
        for file in ONNX_FILES {
            if fetch(file)? {
                store(&self.folder.join("refs/main"), |out| out.write_all(commit.as_bytes()))?;
                return Ok(snapshot);
            }
        }
        bail!("it has none of {}; choose a model that is exported to ONNX", ONNX_FILES.join(", "))
    }

    fn url(&self, revision: &str, file: &str) -> String {
        let endpoint = std::env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
        let endpoint = endpoint.as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/');
        format!("{endpoint}/{}/resolve/{revision}/{file}", self.name)
    }

    /// False if the repository has no such file.
    fn fetch(
        &self,
        client: &Client,
        revision: &str,
        file: &str,
        to: &Path,
        show_progress: Option<ShowProgress>,
    ) -> anyhow::Result<bool> {
        let reply = authorised(client.get(self.url(revision, file))).send().map_err(plain)?;
        if reply.status() == StatusCode::NOT_FOUND {
            return Ok(false);
        }
        if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&reply.status()) {
            bail!(
                "the hub answered {}; check the name, set HF_TOKEN, or give a local folder",
                reply.status()
            );
        }
        let mut reply = reply.error_for_status().map_err(plain)?;
        let bar =
            show_progress.map(|show| show(file, ProgressUnit::Bytes, reply.content_length().unwrap_or(0)));
        store(to, |out| {
            let mut done = 0;
            while let copied @ 1.. = io::copy(&mut reply.by_ref().take(256 << 10), out)? {
                done += copied;
                bar.iter().for_each(|bar| bar(done));
            }
            Ok(())
        })?;
        Ok(true)
    }
}

fn authorised(request: RequestBuilder) -> RequestBuilder {
    match std::env::var("HF_TOKEN") {
        Ok(token) if !token.is_empty() => request.bearer_auth(token),
        _ => request,
    }
}

/// The innermost cause alone. The URL stays out, because a mirror's may hold a password.
fn plain(error: reqwest::Error) -> anyhow::Error {
    anyhow::anyhow!("{}", anyhow::Error::new(error.without_url()).root_cause())
}

fn store(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> anyhow::Result<()> {
    paths::write_shareable(path, write).with_context(|| format!("cannot save {}", path.display()))
}
