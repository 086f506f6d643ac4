//! The command line: one file a subcommand, and the arguments that they share.

mod eval;
mod find;
mod input;
mod serve;

use std::process::ExitCode;

/// Gives an agent one tool, find_tools, in place of a whole catalog.
#[derive(clap::Parser)]
#[command(name = "toolcrib", version, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Search a catalog, and print what an agent would get
    Find(find::Args),
    /// Serve find_tools over MCP, on stdio or HTTP
    Serve(serve::Args),
    /// Score search against labelled queries
    Eval(eval::Args),
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Cli {
    /// Runs the subcommand. An error means that it could not run.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Find(args) => find::run(args)?,
            Command::Serve(args) => serve::run(args)?,
            Command::Eval(args) => eval::run(&args)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
