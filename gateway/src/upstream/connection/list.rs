//! Reading a server's lists, page by page.

use std::collections::{HashMap, HashSet};
use std::sync::PoisonError;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;
use toolcrib_catalog::text::{quoted, thousands};

use super::lifecycle::{CallingConvention, Connection};
use super::request::Outgoing;
use crate::protocol::{RpcError, headers};
use crate::upstream::fault::{Fault, RequestError, refusal};
use crate::upstream::listing::{ListKind, Listing, OtherLists};

const MAX_PAGES: usize = 10_000;
const MAX_BYTES: usize = 256 << 20;
/// A cursor that keeps changing is given up on after this many pages in a row without a new item.
const MAX_PAGES_WITHOUT_NEWS: usize = 100;

/// Every page of one list.
#[derive(Default)]
struct Pages {
    items: Vec<Value>,
    time_to_live: Option<Duration>,
    /// Why items may be missing.
    cut_short: Option<String>,
}

impl Connection {
    /// The tools, within the start timeout; never from a cache.
    pub(crate) async fn list_tools(&self) -> Result<Listing, Fault> {
        let Pages { items: mut tools, time_to_live, cut_short } = self.pages(ListKind::Tools).await?;
        let mut warnings =
            Vec::from_iter(cut_short.map(|why| format!("its tool list {why}, so tools may be missing")));
        let mut conventions = HashMap::new();
        tools.retain(|tool| {
            let name = tool["name"].as_str().unwrap_or_default();
            match self.convention(tool) {
                Some(convention) => conventions.insert(name.to_owned(), convention),
                None => {
                    warnings.push(format!("skipped {}, which misuses x-mcp-header", quoted(name)));
                    return false;
                }
            };
            true
        });
        *self.calling.lock().unwrap_or_else(PoisonError::into_inner) = conventions;
        let listing = Listing {
            tools,
            protocol: self.info.revision.clone(),
            capabilities: self.info.capabilities.clone(),
            description: self.info.description.clone(),
            instructions: self.info.instructions.clone(),
            time_to_live,
            warnings,
        };
        Ok(listing.redacted())
    }

    /// The names in its last list of tools.
    pub(crate) fn tool_names(&self) -> HashSet<String> {
        self.calling.lock().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }

    /// The prompts, resources and templates. A list that cannot be had is empty, and costs the others nothing.
    pub(crate) async fn list_others(&self) -> OtherLists {
        let warn = |fault: &Fault| tracing::warn!("{}: {}", self.peer.target.name, fault.cause);
        let items = async |kind| self.list(kind).await.inspect_err(warn).unwrap_or_default();
        let (prompts, resources, templates) =
            tokio::join!(items(ListKind::Prompts), items(ListKind::Resources), items(ListKind::Templates));
        OtherLists { prompts, resources, templates }
    }

    /// One of those.
    pub(crate) async fn list(&self, kind: ListKind) -> Result<Vec<Value>, Fault> {
        if !self.info.capabilities[kind.capability()].is_object() {
            return Ok(Vec::new());
        }
        let mut items = self.pages(kind).await?.items;
        items.iter_mut().for_each(crate::secrets::redact_definition);
        Ok(items)
    }

    fn convention(&self, tool: &Value) -> Option<CallingConvention> {
        let mirrors = self.peer.is_modern() && self.peer.transport.is_http();
        Some(CallingConvention {
            header_arguments: if mirrors {
                headers::header_arguments(&tool["inputSchema"])?
            } else {
                Vec::new()
            },
            needs_task: !self.peer.is_modern() && tool["execution"]["taskSupport"] == "required",
        })
    }

    async fn pages(&self, kind: ListKind) -> Result<Pages, Fault> {
        let limit = self.peer.target.launch.borrow().start_timeout;
        let late = |_| Fault::slow(&format!("list its {}", kind.capability()), limit);
        timeout(limit, self.read_pages(kind)).await.map_err(late)?
    }

    async fn read_pages(&self, kind: ListKind) -> Result<Pages, Fault> {
        let (mut pages, mut seen, mut cursors) = (Pages::default(), HashSet::new(), HashSet::new());
        let (mut cursor, mut bytes, mut without_news) = (None, 0, 0);
        let why = loop {
            let Some(mut page) = self.page(kind, cursor).await? else { return Ok(pages) };
            let Value::Array(items) = page[kind.key()].take() else {
                return Err(Fault::misbehaved(format!(
                    "its answer to {} has no list of {}",
                    kind.method(),
                    kind.key()
                )));
            };
            let time_to_live = page["ttlMs"].as_u64().map(Duration::from_millis);
            pages.time_to_live = pages.time_to_live.into_iter().chain(time_to_live).min();
            without_news += 1;
            for item in items {
                let text = item.to_string();
                bytes += text.len();
                if seen.insert(blake3::hash(text.as_bytes())) {
                    without_news = 0;
                    pages.items.push(item);
                }
            }
            cursor = match page["nextCursor"].take() {
                Value::Null => return Ok(pages),
                Value::String(next) if !cursors.insert(blake3::hash(next.as_bytes())) => {
                    // Some servers mean the end by an empty cursor, and answer it with the first page.
                    if next.is_empty() {
                        return Ok(pages);
                    }
                    break "repeats a cursor".into();
                }
                Value::String(_) if without_news >= MAX_PAGES_WITHOUT_NEWS => {
                    break "has cursors that never end".into();
                }
                Value::String(_) if cursors.len() >= MAX_PAGES || bytes > MAX_BYTES => {
                    break format!("goes past {} pages or {} MiB", thousands(MAX_PAGES), MAX_BYTES >> 20);
                }
                Value::String(next) => Some(next),
                _ => break "has a cursor that is not a string".into(),
            };
        };
        Ok(Pages { cut_short: Some(why), ..pages })
    }

    /// `None` if there is no such list, or no such page.
    async fn page(&self, kind: ListKind, cursor: Option<String>) -> Result<Option<Value>, Fault> {
        let params = cursor.as_ref().map_or(json!({}), |cursor| json!({"cursor": cursor}));
        let is_promised = kind == ListKind::Tools && self.info.capabilities["tools"].is_object();
        match self.peer.request(Outgoing::new(kind.method(), params, None)).await {
            Ok(page) => Ok(Some(page.fields)),
            Err(RequestError::Refused(error)) if error.code == RpcError::METHOD_NOT_FOUND && !is_promised => {
                Ok(None)
            }
            // Others mean the end by it, and refuse it.
            Err(RequestError::Refused(_)) if cursor.is_some_and(|cursor| cursor.is_empty()) => Ok(None),
            Err(RequestError::Refused(error)) => Err(Fault::new(
                format!("it refused to list its {}: {}", kind.capability(), refusal(&error)),
                "check its settings and credentials",
            )),
            Err(RequestError::NotSent(fault) | RequestError::Lost(fault)) => Err(fault),
            Err(RequestError::TimedOut(limit)) => Err(Fault::slow("answer", limit)),
        }
    }
}
