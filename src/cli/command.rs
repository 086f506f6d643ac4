//! The list of subcommands, and which file runs each.

use std::process::ExitCode;

use clap::CommandFactory;

use super::output::Format;
use super::{
    approve, audit, call, completions, enrich, eval, examples, export, find, init, lab, lock, login, man,
    prune, run, serve, status, token, usage,
};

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
    Find(find::FindArgs),
    /// Call one tool of a config's servers, under its policy, and print the result
    Call(call::CallArgs),
    /// Run JavaScript that calls those tools, and print what it returns
    Run(run::RunArgs),
    /// Serve find_tools, and calls to a config's servers, over MCP on stdio or HTTP
    Serve(serve::ServeArgs),
    /// Move your clients' servers behind toolcrib
    Init(init::InitArgs),
    /// Connect to each server of a config, and show its state, tools and tax
    Status(status::StatusArgs),
    /// Approve a call that is waiting for a person
    Approve(approve::ApproveArgs),
    /// Say who may use the server over HTTP, and for what
    Token(token::TokenArgs),
    /// Pin the tools' definitions, and show what changed since
    Lock(lock::LockArgs),
    /// Print or delete the log of searches and calls
    Usage(usage::UsageArgs),
    /// Print or forget the examples that search has learned from use
    Examples(examples::ExamplesArgs),
    /// Have a language model write examples of how people ask for each tool
    Enrich(enrich::EnrichArgs),
    /// Score search against labelled queries
    Eval(eval::EvalArgs),
    /// Compare variants of your tools on a live model, with canned results
    Lab(lab::LabArgs),
    /// Estimate what a catalog costs on each model, and find definitions that a model will misuse
    Audit(audit::AuditArgs),
    /// Find tools that do the same job, and say which to keep
    Prune(prune::PruneArgs),
    /// Write a catalog in a provider's format
    Export(export::ExportArgs),
    /// Log in to a remote server with OAuth
    Login(login::LoginArgs),
    /// Print a completion script for your shell
    Completions(completions::CompletionsArgs),
    /// Print the man page
    Man(man::ManArgs),
}

impl Cli {
    /// Whether messages are to be JSON lines.
    pub fn logs_json(&self) -> bool {
        matches!(&self.command, Command::Serve(args) if args.log_format == Format::Json)
    }

    /// Whether only warnings and errors are worth a line. An agent reads all that a call prints.
    pub fn is_quiet(&self) -> bool {
        matches!(self.command, Command::Call(_) | Command::Run(_))
    }

    /// Runs the subcommand. An error means that it could not run.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Find(args) => find::run(args)?,
            Command::Call(args) => return call::run(&args),
            Command::Run(args) => return run::run(&args),
            Command::Serve(args) => serve::run(args)?,
            Command::Init(args) => init::run(args)?,
            Command::Status(args) => status::run(&args)?,
            Command::Approve(args) => approve::run(&args)?,
            Command::Token(args) => token::run(args)?,
            Command::Lock(args) => return lock::run(&args),
            Command::Usage(args) => usage::run(&args)?,
            Command::Examples(args) => examples::run(&args)?,
            Command::Enrich(args) => return enrich::run(&args),
            Command::Eval(args) => eval::run(&args)?,
            Command::Lab(args) => return lab::run(&args),
            Command::Audit(args) => return audit::run(&args),
            Command::Prune(args) => return prune::run(&args),
            Command::Export(args) => export::run(&args)?,
            Command::Login(args) => login::run(args)?,
            Command::Completions(args) => completions::run(&args, Self::command())?,
            Command::Man(args) => man::run(&args, Self::command())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
