//! `toolcrib serve`

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::bail;
use tokio_util::sync::CancellationToken;
use toolcrib_catalog::Source;
use toolcrib_index::Style;

use super::Format;
use super::input::{Input, Ranking};
use crate::call::Pipeline;
use crate::mcp::Handler;
use crate::service::Service;
use crate::store::Store;
use crate::{http, runtime};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,

    /// Instead of stdio, serve MCP at /mcp, a JSON API under /v1 and a console at /, on a port of 127.0.0.1 or on HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = http::parse_address)]
    http: Option<SocketAddr>,

    #[command(flatten)]
    allowed: http::Allowed,

    /// Answer with exact JSON definitions, for a host that dispatches tools itself
    #[arg(long)]
    definitions: bool,

    #[command(flatten)]
    ranking: Ranking,

    /// Write messages to stderr as text, or as JSON lines with one for each HTTP request
    #[arg(long, env = "TOOLCRIB_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub(super) log_format: Format,

    #[command(flatten)]
    limits: http::Limits,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let setup = args.input.setup_for(&args.ranking)?;
    if args.http.is_none() && setup.sources.iter().any(Source::is_stdin) {
        bail!("stdin carries the protocol, so it cannot be a source; give a file, or use --http");
    }
    // Through a wrapper script, a config can name toolcrib without looking like it, and start it without end.
    if setup.config.is_some() && std::env::var_os("TOOLCRIB_UPSTREAM").is_some() {
        bail!("toolcrib was started by toolcrib; remove it from the servers of its own config");
    }
    std::thread::spawn(toolcrib_catalog::tokens::preload);
    runtime::block_on(async {
        let interrupted = runtime::interrupted()?;
        let service = Service::start(setup, args.ranking.model)?;
        let style = if args.definitions { Style::Definitions } else { Style::Signatures };
        let store = Store::of(&service.gateway().loaded.config)?;
        store.watch();
        let pipeline = Arc::new(Pipeline::new(service.clone(), store, args.http.is_none()));
        let handler = Handler { pipeline: pipeline.clone(), style };
        let draining = CancellationToken::new();
        let stopped = async {
            interrupted.await;
            if args.http.is_some() {
                let again = runtime::interrupted()?;
                draining.cancel();
                again.await;
            }
            Ok(())
        };
        let serving = async {
            match args.http {
                Some(address) => {
                    http::serve(address, args.allowed, args.limits, handler, draining.clone()).await
                }
                None => handler.serve_stdio().await,
            }
        };
        let served = tokio::select! {
            served = serving => served,
            stopped = stopped => stopped,
        };
        tokio::join!(pipeline.usage.flush(), async { service.gateway().shut_down().await });
        served
    })
}
