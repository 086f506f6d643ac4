//! The server that a connection is made to, and what its words go through on their way to a client.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::{Value, json};
use tokio::sync::watch;
use toolcrib_catalog::text;

use crate::config::Launch;
use crate::protocol::{RpcError, revision};
use crate::secrets::Place;
use crate::untrusted;

/// Every connection to a server shares it.
pub struct Target {
    /// As the config has it.
    pub name: String,
    /// The file that names it, for remedies.
    pub(super) config: PathBuf,
    /// Its timeouts follow edits.
    pub(super) launch: watch::Sender<Launch>,
    is_untrusted: AtomicBool,
}

impl Target {
    /// `config` is the file that names the server.
    pub fn new(name: &str, config: &Path, launch: &Launch) -> Self {
        Self {
            name: name.to_owned(),
            config: config.to_owned(),
            launch: watch::Sender::new(launch.clone()),
            is_untrusted: AtomicBool::new(false),
        }
    }

    /// Its command and environment, or its URL and headers, secrets included.
    pub(crate) fn settings(&self) -> String {
        json!(self.launch.borrow().endpoint).to_string()
    }

    /// From now on, its text is marked.
    pub(crate) fn distrust(&self) {
        self.is_untrusted.store(true, Relaxed);
    }

    pub(crate) fn is_untrusted(&self) -> bool {
        self.is_untrusted.load(Relaxed)
    }

    /// The `params` of its request for input. The client knows only toolcrib, so they say who asks.
    pub(super) fn relayed_request(&self, method: &str, params: Value) -> Value {
        let mut params = self.redacted(params);
        // The task is toolcrib's, and a client would look for it among its own.
        if let Some(meta) = params.get_mut("_meta").and_then(Value::as_object_mut) {
            meta.shift_remove(revision::RELATED_TASK_KEY);
        }
        let name = text::escaped(&self.name);
        if method == "elicitation/create" {
            let server = if self.is_untrusted() { "The untrusted server" } else { "The server" };
            let message = params["message"].as_str().unwrap_or_default();
            params["message"] = format!("{server} {name} asks: {message}").into();
        } else if method == "sampling/createMessage" {
            if self.is_untrusted() {
                untrusted::mark_sampling(&mut params);
            }
            if !params["_meta"].is_object() {
                params["_meta"] = json!({});
            }
            params["_meta"]["toolcrib/server"] = name.into();
        }
        params
    }

    /// An error of its own, for a client. Any pages that it wants the person to visit say who asks.
    pub(crate) fn relayed_error(&self, mut error: RpcError) -> RpcError {
        let settings = self.settings();
        error.message = Place::Result(&settings).redact(&error.message).into_owned();
        Place::Result(&settings).redact_json(&mut error.data);
        for page in error.data.get_mut("elicitations").and_then(Value::as_array_mut).into_iter().flatten() {
            *page = self.relayed_request("elicitation/create", page.take());
        }
        if self.is_untrusted() {
            error.message = untrusted::marked(&error.message);
            if !error.data.is_null() && error.code != RpcError::URL_ELICITATION_REQUIRED {
                error.data = untrusted::marked(&error.data.to_string()).into();
            }
        }
        error
    }

    /// The `params` of its log message.
    pub(super) fn relayed_log(&self, params: Value) -> Value {
        let mut params = self.redacted(params);
        let logger = params["logger"].as_str().filter(|_| !self.is_untrusted());
        params["logger"] = logger.map_or(self.name.clone(), |own| format!("{}/{own}", self.name)).into();
        if self.is_untrusted() {
            let data = &params["data"];
            params["data"] =
                untrusted::marked(&data.as_str().map_or_else(|| data.to_string(), str::to_owned)).into();
        }
        params
    }

    /// `params` as an object without secrets.
    pub(super) fn redacted(&self, mut params: Value) -> Value {
        Place::Result(&self.settings()).redact_json(&mut params);
        if params.is_object() { params } else { json!({}) }
    }
}
