//! Downloads from Hugging Face, into the cache that its own libraries use.
//!
//! The hf-hub crate would do this, but its light form trusts only built-in certificates, which fails
//! behind a company's proxy.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use reqwest::StatusCode;
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder};
use toolcrib_index::{DEFAULT_MODEL, ONNX_FILES, PinnedModel, SETTINGS_FILES, TOKENIZER_FILE};

use super::progress::{ProgressUnit, ShowProgress};
use crate::paths;

/// A model on the hub.
pub struct Repository {
    name: String,
    folder: PathBuf,
    /// Without one, its main branch is taken on trust.
    pin: Option<&'static PinnedModel>,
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
        let folder = hub.join(format!("models--{owner}--{model}"));
        Some(Self {
            name: name.to_owned(),
            folder,
            pin: (name == DEFAULT_MODEL.name).then_some(&DEFAULT_MODEL),
        })
    }

    /// The folder of the pinned revision if its files are right, or else of the one that was last downloaded.
    pub fn cached(&self) -> Option<PathBuf> {
        if let Some(pin) = self.pin {
            let snapshot = self.snapshot(pin.commit);
            return pin.files.iter().all(|file| file.is_in(&snapshot)).then_some(snapshot);
        }
        let commit = fs::read_to_string(self.folder.join("refs/main")).ok()?;
        Some(self.snapshot(commit.trim()))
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
        match self.pin {
            Some(pin) => self.download_pinned(pin, show_progress),
            None => self.download_latest(show_progress),
        }
    }

    fn download_pinned(
        &self,
        pin: &PinnedModel,
        show_progress: Option<ShowProgress>,
    ) -> anyhow::Result<PathBuf> {
        let (client, snapshot) = (client().build()?, self.snapshot(pin.commit));
        for file in pin.files.iter().filter(|file| !file.is_in(&snapshot)) {
            if !self.fetch(&client, pin.commit, file.path, show_progress)? {
                bail!("the hub has no {} at commit {}; check HF_ENDPOINT", file.path, pin.commit);
            }
            // Only now, so that a machine without a network gets one message.
            if file.path == TOKENIZER_FILE {
                tracing::info!("downloading {} to {}", self.name, self.folder.display());
            }
        }
        Ok(snapshot)
    }

    fn download_latest(&self, show_progress: Option<ShowProgress>) -> anyhow::Result<PathBuf> {
        // Only the hub's own reply names the commit; the one after a redirect may not.
        let head = client().redirect(reqwest::redirect::Policy::none()).build()?;
        let reply = authorised(head.head(self.url("main", TOKENIZER_FILE))).send().map_err(plain)?;
        let commit = reply.headers().get("x-repo-commit").and_then(|value| value.to_str().ok());
        let commit = commit.filter(|commit| commit.chars().all(|c| c.is_ascii_hexdigit())).unwrap_or("main");

        let client = client().build()?;
        let fetch = |file: &str| self.fetch(&client, commit, file, show_progress);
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
                return Ok(self.snapshot(commit));
            }
        }
        bail!("it has none of {}; choose a model that is exported to ONNX", ONNX_FILES.join(", "))
    }

    fn snapshot(&self, revision: &str) -> PathBuf {
        self.folder.join("snapshots").join(revision)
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
        let pinned = self.pin.and_then(|pin| pin.files.iter().find(|pinned| pinned.path == file));
        store(&self.snapshot(revision).join(file), |out| {
            let mut done = 0;
            while let copied @ 1.. = io::copy(&mut reply.by_ref().take(256 << 10), out)? {
                done += copied;
                bar.iter().for_each(|bar| bar(done));
            }
            // Other programs read this cache too, so a wrong file must never get its name.
            pinned.map_or(Ok(()), |pinned| out.rewind().and_then(|()| pinned.check(out)))
        })?;
        Ok(true)
    }
}

fn client() -> ClientBuilder {
    Client::builder().connect_timeout(Duration::from_secs(10)).timeout(Duration::from_secs(60))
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
