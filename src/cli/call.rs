//! `toolcrib call`

use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{anyhow, bail};
use serde_json::{Value, json};

use super::one_call::OneCallArgs;

const EXAMPLE: &str = r#"'{"id": 7}'"#;
/// Some programs leave a child's stdin open and never write to it.
const SILENT_WAIT: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct CallArgs {
    /// The tool's id, as `toolcrib find` shows it
    id: String,

    /// Its arguments as a JSON object, or - for stdin [default: stdin, unless that is a terminal]
    #[arg(value_name = "JSON")]
    arguments: Option<String>,

    #[command(flatten)]
    options: OneCallArgs,
}

pub fn run(args: &CallArgs) -> anyhow::Result<ExitCode> {
    let text = match args.arguments.as_deref() {
        None if std::io::stdin().is_terminal() => String::new(),
        None => piped_text()?,
        Some("-") => stdin_text()?,
        Some(text) => text.to_owned(),
    };
    // What was meant to give arguments and gave none has failed, and the call without them may do much more.
    let arguments = match serde_json::from_str::<Value>(&text) {
        Ok(arguments) if arguments.is_object() => arguments,
        _ if args.arguments.is_none() && text.trim().is_empty() => json!({}),
        Ok(_) => bail!("the arguments are not a JSON object; name each one, as in {EXAMPLE}"),
        Err(error) => bail!("the arguments are not JSON: {error}; quote them for the shell, as in {EXAMPLE}"),
    };
    args.options.call(&args.id, arguments)
}

fn stdin_text() -> anyhow::Result<String> {
    toolcrib_catalog::read_text("-".as_ref()).map_err(|cause| anyhow!("cannot read stdin: {cause}"))
}

/// The same, saying what it waits for if that takes long.
fn piped_text() -> anyhow::Result<String> {
    let (_reading, ended) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if ended.recv_timeout(SILENT_WAIT) == Err(RecvTimeoutError::Timeout) {
            tracing::warn!("waiting for the arguments on stdin; if there are none, give '{{}}' after the id");
        }
    });
    stdin_text()
}
