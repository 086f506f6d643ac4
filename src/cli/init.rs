//! `toolcrib init`

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::init::{self, InitRequest};
use crate::terminal;
use toolcrib_gateway::config;
use toolcrib_gateway::config::clients::Client;

#[derive(clap::Args)]
pub struct InitArgs {
    /// Clients' files to work on, such as a project's .mcp.json [default: every client's user-level file]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Only this client; may be repeated
    #[arg(long = "client", value_name = "CLIENT", value_parser = client_parser(), value_delimiter = ',', ignore_case = true)]
    clients: Vec<Client>,

    /// The toolcrib.toml to move the servers to, or the only one to undo [default: $TOOLCRIB_CONFIG, or the user-level one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Make the changes; without this they are only shown
    #[arg(long)]
    write: bool,

    /// Give the clients their servers back, keeping later edits to their files
    #[arg(long, conflicts_with = "no_check")]
    undo: bool,

    /// Move servers without starting them first to see that they work
    #[arg(long)]
    no_check: bool,
}

fn client_parser() -> impl TypedValueParser<Value = Client> {
    PossibleValuesParser::new(Client::ALL.map(client_names)).try_map(|name| {
        Client::ALL
            .into_iter()
            .find(|&client| client_names(client).matches(&name, true))
            .ok_or("unknown client")
    })
}

fn client_names(client: Client) -> PossibleValue {
    let name = PossibleValue::new(client.slug());
    match client {
        Client::VsCode => name.alias("vs-code"),
        Client::GeminiCli => name.alias("gemini"),
        _ => name,
    }
}

pub fn run(args: InitArgs) -> anyhow::Result<()> {
    let request = InitRequest {
        files: args.files.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
        clients: args.clients,
        names_config: args.config.is_some(),
        config: std::path::absolute(args.config.unwrap_or_else(config::user_path))?,
        check: !args.no_check,
    };
    let report = match (args.undo, args.write) {
        (true, _) => init::undo(&request)?,
        (false, true) => init::write(&request)?,
        (false, false) => init::preview(&request)?,
    };
    Ok(terminal::print(&report)?)
}
