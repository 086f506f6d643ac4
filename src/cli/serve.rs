//! `toolcrib serve`

use std::net::SocketAddr;

use anyhow::bail;
use toolcrib_catalog::Source;
use toolcrib_index::Style;

use super::input::Input;
use crate::live::LiveIndex;
use crate::mcp::Handler;
use crate::sources::{self, Watcher};
use crate::{http, model};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,

    /// Serve Streamable HTTP at /mcp instead of stdio, on a port of 127.0.0.1 or on HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = http::parse_address)]
    http: Option<SocketAddr>,

    #[command(flatten)]
    allowed: http::Allowed,

    /// Answer with exact JSON definitions, for a host that dispatches tools itself
    #[arg(long)]
    definitions: bool,

    #[command(flatten)]
    model: model::Choice,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let sources = args.input.sources()?;
    if args.http.is_none() && sources.iter().any(Source::is_stdin) {
        bail!("stdin carries the protocol, so it cannot be a source; give a file, or use --http");
    }
    std::thread::spawn(toolcrib_catalog::tokens::preload);
    let watcher = Watcher::new(&sources, args.input.plan.as_deref());
    let catalog = args.input.catalog()?;
    tracing::info!("serving {}", sources::size(&catalog));
    let index = LiveIndex::start(catalog, args.model)?;
    let handler = Handler {
        index: index.clone(),
        style: if args.definitions { Style::Definitions } else { Style::Signatures },
    };
    watcher.spawn(move |catalog| index.replace(catalog));

    let runtime = tokio::runtime::Runtime::new()?;
    let served = match args.http {
        Some(address) => runtime.block_on(http::serve(address, args.allowed, handler)),
        None => runtime.block_on(handler.serve_stdio()),
    };
    // A read of stdin may still be blocking a thread.
    runtime.shutdown_background();
    served
}
