//! The `toolcrib` command. `ARCHITECTURE.md` maps its modules.

mod access;
mod cache;
mod call;
mod cli;
mod config;
mod gateway;
mod http;
mod init;
mod live;
mod mcp;
mod metrics;
mod model;
mod paths;
mod report;
mod runtime;
mod secrets;
mod service;
mod setup;
mod sources;
mod store;
mod terminal;
mod usage;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    terminal::start_logging(cli.logs_json());
    // ring builds in seconds with only a C compiler; the price is no post-quantum key exchange.
    #[expect(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
    match cli.run() {
        Ok(code) => code,
        Err(error) if terminal::is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(2)
        }
    }
}
