//! `toolcrib serve`

use std::net::SocketAddr;

use anyhow::bail;
use tokio_util::sync::CancellationToken;
use toolcrib_catalog::Source;
use toolcrib_gateway::upstream::Clients;
use toolcrib_gateway::{Gateway, GatewayFiles};
use toolcrib_index::Style;

use super::input::{Input, RankingArgs};
use super::output::Format;
use crate::mcp::{Handler, StdioClient};
use crate::{http, runtime, script_engine};

#[derive(clap::Args)]
pub struct ServeArgs {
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
    ranking: RankingArgs,

    /// Write messages to stderr as text, or as JSON lines with one for each HTTP request
    #[arg(long, env = "TOOLCRIB_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub(super) log_format: Format,

    #[command(flatten)]
    limits: http::Limits,
}

pub fn run(args: ServeArgs) -> anyhow::Result<()> {
    let inputs = args.input.inputs_for(&args.ranking)?;
    if args.http.is_none() && inputs.sources.iter().any(Source::is_stdin) {
        bail!("stdin carries the protocol, so it cannot be a source; give a file, or use --http");
    }
    // Through a wrapper script, a config can name toolcrib without looking like it, and start it without end.
    if inputs.config.is_some() && std::env::var_os("TOOLCRIB_UPSTREAM").is_some() {
        bail!("toolcrib was started by toolcrib; remove it from the servers of its own config");
    }
    std::thread::spawn(toolcrib_catalog::tokens::preload);
    let files = GatewayFiles::read(inputs)?;
    runtime::block_on(async {
        match args.http {
            Some(address) => serve_http(args, files, address).await,
            None => serve_stdio(&args, files).await,
        }
    })
}

async fn serve_stdio(args: &ServeArgs, files: GatewayFiles) -> anyhow::Result<()> {
    let (interrupted, client) = (runtime::interrupted()?, StdioClient::greet().await);
    let gateway = Gateway::start(files, Clients::One(client.link.clone()), args.ranking.model.choice())?
        .with_scripts(script_engine::command()?);
    tokio::select! {
        () = client.serve(Handler::new(gateway.clone(), args.style())) => {}
        () = interrupted => {}
    }
    gateway.shut_down().await;
    Ok(())
}

/// The first signal starts a drain, and a second ends it.
async fn serve_http(args: ServeArgs, files: GatewayFiles, address: SocketAddr) -> anyhow::Result<()> {
    let (interrupted, draining) = (runtime::interrupted()?, CancellationToken::new());
    let gateway = Gateway::start(files, Clients::Many, args.ranking.model.choice())?
        .with_scripts(script_engine::command()?);
    let stopped = async {
        interrupted.await;
        let again = runtime::interrupted()?;
        draining.cancel();
        again.await;
        Ok(())
    };
    let handler = Handler::new(gateway.clone(), args.style());
    let served = tokio::select! {
        served = http::serve(address, args.allowed, args.limits, handler, draining.clone()) => served,
        stopped = stopped => stopped,
    };
    gateway.shut_down().await;
    served
}

impl ServeArgs {
    fn style(&self) -> Style {
        if self.definitions { Style::Definitions } else { Style::Signatures }
    }
}
