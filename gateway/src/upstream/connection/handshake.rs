//! Starting or reaching a server, and agreeing on a protocol revision.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::DropGuard;
use toolcrib_catalog::schema::list;

use super::peer::{ConnectionOptions, Peer};
use super::request::Outgoing;
use crate::config::Protocol;
use crate::paths;
use crate::protocol::{RpcError, revision};
use crate::upstream::fault::{Fault, RequestError, refusal};
use crate::upstream::target::Target;

/// How long a child may ignore `server/discover` before it is also sent `initialize`.
const PROBE_TIME: Duration = Duration::from_secs(5);

/// What a server says of itself.
pub(super) struct ServerInfo {
    pub revision: String,
    pub capabilities: Value,
    pub description: Option<String>,
    pub instructions: Option<String>,
}

/// A server that is ready for requests, and a guard that stops it when dropped.
type Opened = (Arc<Peer>, ServerInfo, DropGuard);

/// Some legacy children exit on the probe or ignore it. That is noted in the cache, so that they pay for it once.
pub(super) async fn open(target: &Arc<Target>, options: &ConnectionOptions) -> Result<Opened, Fault> {
    let launch = target.launch.borrow().clone();
    let opening = Opening { target, options, limit: launch.start_timeout, began: Instant::now() };
    if launch.protocol != Protocol::Auto || !launch.is_child() {
        return opening.attempt(launch.protocol).await;
    }
    let note = legacy_note(target);
    if note.exists() {
        match opening.attempt(Protocol::Legacy).await {
            Ok(opened) => return Ok(opened),
            Err(_) => drop(std::fs::remove_file(&note)),
        }
    }
    let probed = Instant::now();
    let opened = match opening.attempt(Protocol::Auto).await {
        Ok(opened) if opened.0.is_modern() || probed.elapsed() < opening.probe_time() => return Ok(opened),
        Ok(opened) => opened,
        Err(fault) if opening.began.elapsed() >= opening.limit => return Err(fault),
        Err(_) => opening.attempt(Protocol::Legacy).await?,
    };
    let _ = paths::write_atomically(&note, |_| Ok(()));
    Ok(opened)
}

fn legacy_note(target: &Target) -> PathBuf {
    paths::cache_folder("eras").join(format!("{}.legacy", blake3::hash(target.settings().as_bytes())))
}

struct Opening<'a> {
    target: &'a Arc<Target>,
    options: &'a ConnectionOptions,
    limit: Duration,
    began: Instant,
}

impl Opening<'_> {
    async fn attempt(&self, protocol: Protocol) -> Result<Opened, Fault> {
        let (peer, unsolicited) = Peer::open(self.target, self.options)?;
        let guard = peer.stop.clone().drop_guard();
        peer.spawn(peer.clone().answer_server(unsolicited));
        let negotiation = async {
            let info = match protocol {
                Protocol::Auto => self.either_era(&peer).await,
                Protocol::Legacy => initialize(&peer).await,
                Protocol::Modern => discover(&peer).await,
            }?;
            agree(&peer, &info).await.map(|()| info)
        };
        match timeout_at(self.began + self.limit, negotiation).await {
            Ok(Ok(info)) => Ok((peer, info, guard)),
            Ok(Err(RequestError::NotSent(fault) | RequestError::Lost(fault))) => Err(fault),
            Ok(Err(RequestError::Refused(error))) => Err(Fault::new(
                format!("it refused the handshake: {}", refusal(&error)),
                "update the server, or try another value for its `protocol`",
            )),
            Ok(Err(RequestError::TimedOut(_))) | Err(_) => {
                Err(peer.transport.explain(Fault::slow("answer", self.limit)))
            }
        }
    }

    /// A silent child is either legacy or slow to start, so from then on both answers are awaited. A remote
    /// server always answers in the end.
    async fn either_era(&self, peer: &Arc<Peer>) -> Result<ServerInfo, RequestError> {
        let mut probe = std::pin::pin!(discover(peer));
        let wait = if peer.transport.is_http() { self.limit } else { self.probe_time() };
        match timeout(wait, &mut probe).await {
            Ok(Ok(info)) => Ok(info),
            Ok(Err(probe_error)) => initialize(peer).await.map_err(|error| match &error {
                RequestError::Refused(refused) if refused.code == RpcError::UNSUPPORTED_VERSION => {
                    probe_error
                }
                _ => error,
            }),
            Err(_) => {
                let either = [futures::FutureExt::boxed(probe), futures::FutureExt::boxed(initialize(peer))];
                futures::future::select_ok(either).await.map(|(info, _)| info)
            }
        }
    }

    fn probe_time(&self) -> Duration {
        PROBE_TIME.min(self.limit / 2)
    }
}

async fn discover(peer: &Arc<Peer>) -> Result<ServerInfo, RequestError> {
    let result = peer.request(Outgoing::new("server/discover", json!({}), None)).await?.fields;
    if !list(&result, "supportedVersions").iter().any(|version| version == revision::MODERN) {
        let message = format!("it speaks only other revisions: {}", result["supportedVersions"]);
        return Err(RequestError::Refused(RpcError::new(RpcError::UNSUPPORTED_VERSION, message)));
    }
    Ok(ServerInfo::new(revision::MODERN, &result, &result["_meta"][revision::SERVER_INFO_KEY]))
}

/// A server should answer a revision that it lacks with one that it has. Some refuse, and get the older ones.
async fn initialize(peer: &Arc<Peer>) -> Result<ServerInfo, RequestError> {
    let ask = async |version: &str| {
        let (capabilities, client) = (peer.options.offered.to_json(), revision::implementation());
        let params = json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": client});
        let result = peer.request(Outgoing::new("initialize", params, None)).await?.fields;
        let not_mcp =
            || RequestError::Lost(Fault::misbehaved("its answer to the handshake is not valid MCP"));
        let agreed = result["protocolVersion"].as_str().ok_or_else(not_mcp)?;
        Ok(ServerInfo::new(agreed.min(revision::LEGACY[0]), &result, &result["serverInfo"]))
    };
    let error = match ask(revision::LEGACY[0]).await {
        Err(RequestError::Refused(error)) => error,
        outcome => return outcome,
    };
    let named = list(&error.data, "supported");
    for version in &revision::LEGACY[1..] {
        if (named.is_empty() || named.iter().any(|named| named == version))
            && let Ok(info) = ask(version).await
        {
            return Ok(info);
        }
    }
    Err(RequestError::Refused(error))
}

async fn agree(peer: &Arc<Peer>, info: &ServerInfo) -> Result<(), RequestError> {
    let _ = peer.revision.set(info.revision.clone());
    peer.transport.agreed_on(&info.revision);
    if !peer.is_modern() {
        peer.notify("notifications/initialized", Value::Null).await?;
        let listener = peer.clone();
        peer.spawn(async move { listener.transport.listen().await });
    }
    Ok(())
}

impl ServerInfo {
    fn new(revision: &str, result: &Value, identity: &Value) -> Self {
        Self {
            revision: toolcrib_catalog::text::one_line(&toolcrib_catalog::text::clip(revision, 40)),
            capabilities: result["capabilities"].clone(),
            description: identity["description"].as_str().map(str::to_owned),
            instructions: result["instructions"].as_str().map(str::to_owned),
        }
    }
}
