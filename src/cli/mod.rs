//! The command line: one file a subcommand, and the arguments that they share.

mod approve;
mod audit;
mod completions;
mod embedding;
mod eval;
mod examples;
mod export;
mod find;
mod init;
mod input;
mod lock;
mod login;
mod man;
mod prune;
mod serve;
mod status;
mod token;
mod usage;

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
    /// Serve find_tools, and calls to a config's servers, over MCP on stdio or HTTP
    Serve(serve::Args),
    /// Move your clients' servers behind toolcrib
    Init(init::Args),
    /// Connect to each server of a config, and show its state, tools and tax
    Status(status::Args),
    /// Approve a call that is waiting for a person
    Approve(approve::Args),
    /// Say who may use the server over HTTP, and for what
    Token(token::Args),
    /// Pin the tools' definitions, and show what changed since
    Lock(lock::Args),
    /// Print or delete the log of searches and calls
    Usage(usage::Args),
    /// Print or forget the examples that search has learned from use
    Examples(examples::Args),
    /// Score search against labelled queries
    Eval(eval::Args),
    /// Estimate what a catalog costs on each model, and find definitions that a model will misuse
    Audit(audit::Args),
    /// Find tools that do the same job, and say which to keep
    Prune(prune::Args),
    /// Write a catalog in a provider's format
    Export(export::Args),
    /// Log in to a remote server with OAuth
    Login(login::Args),
    /// Print a completion script for your shell
    Completions(completions::Args),
    /// Print the man page
    Man(man::Args),
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ReportFormat {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
}

impl Cli {
    /// Whether messages are to be JSON lines.
    pub fn logs_json(&self) -> bool {
        matches!(&self.command, Command::Serve(args) if args.log_format == Format::Json)
    }

    /// Runs the subcommand. An error means that it could not run.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Find(args) => find::run(args)?,
            Command::Serve(args) => serve::run(args)?,
            Command::Init(args) => init::run(args)?,
            Command::Status(args) => status::run(&args)?,
            Command::Approve(args) => approve::run(&args)?,
            Command::Token(args) => token::run(args)?,
            Command::Lock(args) => return lock::run(&args),
            Command::Usage(args) => usage::run(&args)?,
            Command::Examples(args) => examples::run(&args)?,
            Command::Eval(args) => eval::run(&args)?,
            Command::Audit(args) => return audit::run(&args),
            Command::Prune(args) => return prune::run(&args),
            Command::Export(args) => export::run(&args)?,
            Command::Login(args) => login::run(args)?,
            Command::Completions(args) => completions::run(&args)?,
            Command::Man(args) => man::run(&args)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Prints a report, then the gates that it failed. A reader that leaves early does not pass a gate.
fn conclude(report: &str, failures: &[String]) -> anyhow::Result<ExitCode> {
    let printed = crate::terminal::print(report);
    if failures.is_empty() {
        return Ok(printed.map(|()| ExitCode::SUCCESS)?);
    }
    failures.iter().for_each(|failure| tracing::error!("{failure}"));
    Ok(ExitCode::FAILURE)
}
