//! The command line: one file a subcommand, and the arguments that they share.

mod approve;
mod audit;
mod call;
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
mod one_call;
mod output;
mod price;
mod prune;
mod run;
mod serve;
mod status;
mod token;
mod token_count;
mod usage;

pub use command::Cli;
