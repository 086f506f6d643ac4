//! `toolcrib run`

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;
use toolcrib_gateway::files;
use toolcrib_gateway::script::RUN_SCRIPT;

use super::one_call::OneCallArgs;

#[derive(clap::Args)]
pub struct RunArgs {
    /// The body of an async JavaScript function, in which `await call(id, arguments)` calls a tool; - for stdin
    #[arg(value_name = "FILE")]
    script: PathBuf,

    #[command(flatten)]
    options: OneCallArgs,
}

pub fn run(args: &RunArgs) -> anyhow::Result<ExitCode> {
    let code = files::read_file(&args.script, |code| Ok::<_, String>(code.to_owned()))?;
    args.options.call(RUN_SCRIPT, json!({"code": code}))
}
