//! Reading a server's tools, page by page.

use std::collections::HashSet;

use rmcp::model::{
    ClientRequest, ErrorCode, ListToolsRequest, ListToolsResult, PaginatedRequestParams, ServerResult,
};
use serde_json::Value;
use tokio::time::timeout;
use toolcrib_catalog::text::{quoted, thousands};

use super::Connection;
use super::fault::{CallError, Fault, refusal};
use super::wire::{self, Page, RAW_PAGE};

const MAX_PAGES: usize = 10_000;
const MAX_BYTES: usize = 256 << 20;
/// A cursor that keeps changing is given up on after this many pages in a row without a new tool.
const MAX_BARREN_PAGES: usize = 100;

/// What a server offers.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Listing {
    /// The definitions from every page as they arrived, bad ones included, without repeats.
    pub tools: Vec<Value>,
    pub protocol: String,
    pub description: Option<String>,
    pub instructions: Option<String>,
    /// Such as a cursor that never ends.
    pub warnings: Vec<String>,
}

impl Connection {
    /// Every page, within the start timeout; never from a cache.
    pub async fn list(&self) -> Result<Listing, Fault> {
        let late = |_| Fault::slow("list its tools", self.start_timeout());
        let listing = timeout(self.start_timeout(), self.read_pages()).await.map_err(late)??;
        let _ = self.listed.set(());
        Ok(listing)
    }

    async fn read_pages(&self) -> Result<Listing, Fault> {
        let info = self.peer.peer_info().ok_or_else(Fault::closed)?;
        let mut listing = Listing {
            protocol: info.protocol_version.to_string(),
            description: info.server_info.as_ref().and_then(|server| server.description.clone()),
            instructions: info.instructions.clone(),
            ..Listing::default()
        };
        let (mut definitions, mut cursors) = (HashSet::new(), HashSet::new());
        let (mut cursor, mut bytes, mut barren) = (None, 0, 0);
        let stop = loop {
            let Some(reply) = self.page(cursor, info.capabilities.tools.is_some()).await? else {
                return Ok(listing);
            };
            let text = reply.meta.as_ref().and_then(|meta| meta.get(RAW_PAGE)?.as_str()).unwrap_or_default();
            let page: Page = serde_json::from_str(text).map_err(|_| not_a_list())?;
            (bytes, barren) = (bytes + text.len(), barren + 1);
            for definition in page.tools {
                if !definitions.insert(blake3::hash(definition.get().as_bytes())) {
                    continue;
                }
                barren = 0;
                // rmcp removes a tool whose arguments it would have to mirror into headers, and cannot.
                let removed = wire::with_header_arguments(definition)
                    .filter(|tool| reply.tools.iter().all(|kept| kept.name != tool.name));
                match (removed, serde_json::from_str(definition.get())) {
                    (Some(tool), _) => {
                        listing
                            .warnings
                            .push(format!("skipped {}, which misuses x-mcp-header", quoted(&tool.name)));
                    }
                    (None, Ok(tool)) => listing.tools.push(tool),
                    (None, Err(error)) => {
                        listing.warnings.push(format!("skipped an unreadable tool: {error}"))
                    }
                }
            }
            cursor = match page.next_cursor {
                Value::Null => return Ok(listing),
                Value::String(next) if !cursors.insert(blake3::hash(next.as_bytes())) => {
                    break "repeats a cursor".into();
                }
                Value::String(_) if barren >= MAX_BARREN_PAGES => break "has cursors that never end".into(),
                Value::String(_) if cursors.len() >= MAX_PAGES || bytes > MAX_BYTES => {
                    break format!("goes past {} pages or {} MiB", thousands(MAX_PAGES), MAX_BYTES >> 20);
                }
                Value::String(next) => Some(next),
                _ => break "has a cursor that is not a string".into(),
            };
        };
        listing.warnings.push(format!("its tool list {stop}, so tools may be missing"));
        Ok(listing)
    }

    /// `None` from a server that neither declares tools nor knows the method.
    async fn page(&self, cursor: Option<String>, declared: bool) -> Result<Option<ListToolsResult>, Fault> {
        let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        match self.request(ClientRequest::ListToolsRequest(request), self.start_timeout(), None).await {
            Ok(Ok(ServerResult::ListToolsResult(page))) => Ok(Some(page)),
            Ok(Ok(_)) | Err(CallError::Refused(_)) => Err(not_a_list()),
            Ok(Err(error)) if error.code == ErrorCode::METHOD_NOT_FOUND && !declared => Ok(None),
            Ok(Err(error)) => Err(Fault::new(
                format!("it refused to list its tools: {}", refusal(&error)),
                "check its settings and credentials",
            )),
            Err(CallError::NotSent(fault) | CallError::Lost(fault)) => Err(fault),
            Err(CallError::TimedOut(limit)) => Err(Fault::slow("list its tools", limit)),
        }
    }
}

fn not_a_list() -> Fault {
    Fault::misbehaved("its answer to tools/list has no list of tools")
}
