//! What `call` and `run` share: a gateway that lives for one call, and its result on stdout.

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{anyhow, bail};
use serde_json::Value;
use toolcrib_catalog::text;
use toolcrib_gateway::protocol::{ToolResult, content};
use toolcrib_gateway::registry::Inputs;
use toolcrib_gateway::results::{self, ResultFilter};
use toolcrib_gateway::search::ModelChoice;
use toolcrib_gateway::upstream::Clients;
use toolcrib_gateway::{Call, CallOutput, Gateway, GatewayFiles, Refusal};

use super::input::ConfigArg;
use super::output::Format;
use crate::report::tool_result::CallReply;
use crate::{runtime, script_engine, terminal};

#[derive(clap::Args)]
#[command(mut_arg("config", |config| config.help(CONFIG_HELP)))]
pub(super) struct OneCallArgs {
    #[command(flatten)]
    config: ConfigArg,

    /// Only check it, and send nothing
    #[arg(long)]
    dry_run: bool,

    /// Print only the lines of the result that match this regular expression, numbered
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    grep: Option<String>,

    /// Print only the values at this JSONPath, such as '$.items[*].id', one a line
    #[arg(long, value_name = "PATH")]
    select: Option<String>,

    /// A repeat with this key gives the first result, and does not run again
    #[arg(long, value_name = "KEY", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    idempotency_key: Option<String>,

    /// The result's text, or all of it as JSON
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
}

const CONFIG_HELP: &str = "A toolcrib.toml, or any client's config [default: your toolcrib.toml]";

impl OneCallArgs {
    /// Exits with 1 if the tool reports an error. A refusal is an error of the command.
    pub(super) fn call(&self, id: &str, arguments: Value) -> anyhow::Result<ExitCode> {
        let filter = ResultFilter::new(self.grep.as_deref(), self.select.as_deref())?;
        let files = GatewayFiles::read(Inputs { config: Some(self.config.path()?), ..Inputs::default() })?;
        let idempotency_key = self.idempotency_key.clone();
        let call = Call { dry_run: self.dry_run, idempotency_key, ..Call::new(id, arguments) };
        let mut output = runtime::block_on(call_once(files, call))?;

        let is_error = output.result.is_error();
        let filter = filter.filter(|_| !is_error && !self.dry_run);
        let filtered = filter.map_or(Ok(()), |filter| filter.apply(&mut output));
        let printed = self.print(output);
        // The tool has run, so its result is printed even so.
        filtered.map_err(|error| anyhow!("{error:#} The tool ran, and its whole result is on stdout."))?;
        if is_error { Ok(ExitCode::FAILURE) } else { printed.map(|()| ExitCode::SUCCESS) }
    }

    fn print(&self, mut output: CallOutput) -> anyhow::Result<()> {
        output.notes.iter().for_each(|note| tracing::warn!("{note}"));
        let dry_run = output.dry_run.take();
        let result = results::whole(output);
        match self.format {
            Format::Json => terminal::print_json(&CallReply::new(result, dry_run)),
            Format::Text => print_text(result),
        }
    }
}

async fn call_once(files: GatewayFiles, call: Call) -> anyhow::Result<CallOutput> {
    let interrupted = runtime::interrupted()?;
    let by_words = ModelChoice { lexical: true, ..ModelChoice::default() };
    let gateway = Gateway::start(files, Clients::Command, by_words)?.with_scripts(script_engine::command()?);
    let context = gateway.user().into();
    let outcome = tokio::select! {
        outcome = gateway.call(&context, call) => Some(outcome),
        () = interrupted => None,
    };
    gateway.shut_down().await;
    runtime::exit_on_interrupt();
    match outcome {
        Some(Err(Refusal::Unknown(message))) => {
            bail!("{message}\nIn a shell, find_tools is `toolcrib find QUERY`.")
        }
        Some(outcome) => Ok(outcome?),
        None => bail!("interrupted; what was already sent may have taken effect"),
    }
}

/// A program gets the text as it is. A terminal gets nothing that could drive it.
fn print_text(mut result: ToolResult) -> anyhow::Result<()> {
    // A second document would trip the next program in a pipe.
    let is_json = |text: &str| {
        serde_json::from_str::<Value>(text).is_ok_and(|json| json.is_object() || json.is_array())
    };
    if !result.content.iter().filter_map(content::text_of).any(is_json) {
        result.inline_structured();
    }
    for block in &result.content {
        let text = match content::text_of(block) {
            Some(text) => text.to_owned(),
            None if block["type"] == "resource_link" => block.to_string(),
            None => {
                let kind = block["mimeType"].as_str().or(block["resource"]["mimeType"].as_str());
                tracing::warn!(
                    "the result has {} too, which --format json gives",
                    text::quoted(kind.unwrap_or_default())
                );
                continue;
            }
        };
        terminal::print_exactly(&if std::io::stdout().is_terminal() { inert(&text) } else { text })?;
    }
    Ok(())
}

fn inert(text: &str) -> String {
    let line = |line: &str| Vec::from_iter(line.split('\t').map(text::escaped)).join("\t");
    Vec::from_iter(text.lines().map(line)).join("\n")
}
