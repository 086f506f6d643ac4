//! The command line: one file a subcommand, and the arguments that they share.

mod approve;
mod audit;
mod command;
mod completions;
mod embedding;
mod enrich;
mod eval;
mod examples;
mod export;
mod find;
mod init;
mod input;
mod lab;
mod llm;
mod lock;
mod login;
mod man;
mod output;
mod price;
mod prune;
mod serve;
mod status;
mod token;
mod usage;

pub use command::Cli;
