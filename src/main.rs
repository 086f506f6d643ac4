//! The `toolcrib` command. `ARCHITECTURE.md` maps its modules.

mod cli;
mod enrich;
mod eval;
mod http;
mod init;
mod lab;
mod listing;
mod llm;
mod login;
mod mcp;
mod report;
mod runtime;
mod script_engine;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Children inherit it, and some close every possible descriptor when they start.
const OPEN_FILES: u64 = 65_536;

fn main() -> ExitCode {
    script_engine::serve_if_asked();
    let cli = cli::Cli::parse();
    terminal::start_logging(cli.logs_json(), cli.is_quiet());
    toolcrib_gateway::tls::install_provider();
    // Each child takes several descriptors, and macOS starts a program with 256.
    let _ = rlimit::increase_nofile_limit(OPEN_FILES);
    match cli.run() {
        Ok(code) => code,
        Err(error) if terminal::is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(2)
        }
    }
}
