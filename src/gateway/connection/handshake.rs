//! Starting or reaching a server, and agreeing on a protocol revision.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::RoleClient;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::fault::{End, Fault, excerpt, refusal};
use super::http;
use super::process::Process;
use super::stdio::{self, Child};
use super::tap::Tap;
use super::wire::Failure;
use crate::config::{Launch, Protocol, Transport};
use crate::paths;

/// How long a child may ignore `server/discover` before it is taken for a legacy one.
const PATIENCE: Duration = Duration::from_secs(5);
const OTHER_PROTOCOL: &str = "update the server, or try another value for its `protocol`";

pub type Service = RunningService<RoleClient, ClientConfig>;

/// A server that is ready for requests.
pub struct Session {
    pub service: Service,
    pub child: Option<Child>,
    pub end: End,
}

struct Opening<'a> {
    name: &'a str,
    config: &'a Path,
    transport: &'a Transport,
    list_changed: Arc<Notify>,
    limit: Duration,
    started: Instant,
}

pub async fn open(
    name: &str,
    config: &Path,
    launch: &Launch,
    list_changed: Arc<Notify>,
) -> Result<Session, Fault> {
    let transport =
        launch.transport.as_ref().map_err(|why| Fault::new(why, "correct its entry in the config"))?;
    let opening = Opening {
        name,
        config,
        transport,
        list_changed,
        limit: launch.start_timeout,
        started: Instant::now(),
    };
    match (launch.protocol, transport) {
        (Protocol::Auto, Transport::Stdio { .. }) => opening.find_era().await,
        // rmcp does not fall back from a probe that gets an odd answer, such as a list of legacy revisions.
        (Protocol::Auto, Transport::Http { .. }) => match opening.attempt(Protocol::Auto).await {
            Err(fault) if fault.remedy == OTHER_PROTOCOL => opening.attempt(Protocol::Legacy).await,
            outcome => outcome,
        },
        (protocol, _) => opening.attempt(protocol).await,
    }
}

impl Opening<'_> {
    /// Some legacy children exit on the probe or ignore it, and a modern one may be too slow to answer it.
    /// What worked for those is noted in the cache, so that they pay for it once.
    async fn find_era(&self) -> Result<Session, Fault> {
        let note = self.note();
        let noted = match std::fs::read(&note).as_deref() {
            Ok(b"legacy") => Some(Protocol::Legacy),
            Ok(b"modern") => Some(Protocol::Modern),
            _ => None,
        };
        if let Some(protocol) = noted {
            match self.attempt(protocol).await {
                Ok(session) => return Ok(session),
                Err(_) => drop(std::fs::remove_file(&note)),
            }
        }
        let began = Instant::now();
        let first = self.attempt(Protocol::Auto).await;
        let slow = began.elapsed() >= self.patience();
        let session = match first {
            Ok(session) if !slow => return Ok(session),
            Ok(session) => session,
            Err(fault) if self.started.elapsed() >= self.limit => return Err(fault),
            // A slow modern child has settled its era by the time that it reads `initialize`.
            Err(fault) if slow => match self.attempt(Protocol::Modern).await {
                Ok(session) => session,
                Err(_) => self.attempt(Protocol::Legacy).await.map_err(|_| fault)?,
            },
            Err(_) => self.attempt(Protocol::Legacy).await?,
        };
        let legacy = session.service.peer_info().is_some_and(|info| info.protocol_version.has_initialize());
        let era = if legacy { "legacy" } else { "modern" };
        let _ = paths::write_atomically(&note, |file| std::io::Write::write_all(file, era.as_bytes()));
        Ok(session)
    }

    fn note(&self) -> PathBuf {
        let launch = serde_json::to_vec(self.transport).unwrap_or_default();
        paths::cache_folder("eras").join(blake3::hash(&launch).to_hex().as_str())
    }

    fn patience(&self) -> Duration {
        PATIENCE.min(self.limit / 2)
    }

    async fn attempt(&self, protocol: Protocol) -> Result<Session, Fault> {
        let end = End::default();
        let left = self.limit.saturating_sub(self.started.elapsed());
        let late = || Fault::slow("answer", self.limit);
        match self.transport {
            Transport::Stdio { command, args, env, cwd } => {
                stdio::guard_lines(env.values().chain(args));
                let (process, pipes) = Process::start(command, args, env, cwd.as_deref())?;
                let (lines, child) = stdio::attach(self.name, process, pipes, end.clone());
                let patience = (protocol == Protocol::Auto).then(|| self.patience());
                let tap = Tap::new(lines, self.list_changed.clone(), patience);
                match timeout(left, client().serve_with_lifecycle(tap, lifecycle(protocol))).await {
                    Ok(Ok(service)) => Ok(Session { service, child: Some(child), end }),
                    Ok(Err(error)) => match explain(error) {
                        Some(fault) => Err(fault),
                        None => Err(end.wait().await.clone()),
                    },
                    Err(_) => Err(child.explain(late())),
                }
            }
            Transport::Http { url, headers, .. } => {
                let transport = http::transport(self.name, self.config, url, headers, end.clone())?;
                let tap = Tap::new(transport, self.list_changed.clone(), None);
                match timeout(left, client().serve_with_lifecycle(tap, lifecycle(protocol))).await {
                    Ok(Ok(service)) => Ok(Session { service, child: None, end }),
                    Ok(Err(error)) => {
                        Err(explain(error).or_else(|| end.get().cloned()).unwrap_or_else(Fault::closed))
                    }
                    Err(_) => Err(late()),
                }
            }
        }
    }
}

/// A client with no capabilities, so that no server asks for input, sampling, roots or tasks.
fn client() -> ClientConfig {
    ClientConfig::new(
        ClientCapabilities::default(),
        Implementation::new("toolcrib", env!("CARGO_PKG_VERSION")),
    )
    .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
}

fn lifecycle(protocol: Protocol) -> ClientLifecycleMode {
    let preferred_versions = vec![ProtocolVersion::LATEST];
    match protocol {
        Protocol::Auto => ClientLifecycleMode::Auto { preferred_versions, legacy_version: None },
        Protocol::Legacy => ClientLifecycleMode::Initialize,
        Protocol::Modern => ClientLifecycleMode::Discover { preferred_versions },
    }
}

/// `None` if the transport broke, which knows the reason better.
fn explain(error: ClientInitializeError) -> Option<Fault> {
    Some(match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => return explain(*fallback),
        ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. } => {
            return None;
        }
        ClientInitializeError::JsonRpcError(error) => match Failure::behind(&error) {
            Some(failure) => failure.fault,
            None => Fault::new(format!("it refused the handshake: {}", refusal(&error)), OTHER_PROTOCOL),
        },
        ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => {
            let versions = Vec::from_iter(server_supported.iter().map(ProtocolVersion::as_str)).join(", ");
            Fault::new(
                format!("it speaks only other protocol revisions ({})", excerpt(&versions)),
                OTHER_PROTOCOL,
            )
        }
        _ => Fault::new("its answer to the handshake is not valid MCP", OTHER_PROTOCOL),
    })
}
