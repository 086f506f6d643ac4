//! `toolcrib status`

use std::time::Duration;

use indicatif::HumanDuration;
use toolcrib_audit::tax::{ChatModel, DEFAULT_MODELS};
use toolcrib_catalog::text::{counted, thousands};

use super::input::ConfigArg;
use super::output::Format;
use crate::listing::list_once;
use crate::report::status::{self, ServerStatus};
use crate::report::{Cell, Document};
use crate::terminal;
use toolcrib_gateway::registry::Inputs;
use toolcrib_gateway::search::{MostUsedTool, most_used_tools};

#[derive(clap::Args)]
pub struct StatusArgs {
    #[command(flatten)]
    config: ConfigArg,

    /// The model to estimate the tax for
    #[arg(long, default_value = DEFAULT_MODELS[0])]
    model: String,

    /// A table, or JSON
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
}

pub fn run(args: &StatusArgs) -> anyhow::Result<()> {
    std::thread::spawn(toolcrib_catalog::tokens::preload);
    let model = ChatModel::named(&args.model)?;
    let registry =
        list_once(Inputs { config: Some(args.config.path()?), ..Inputs::default() }.load()?, true)?;
    let catalog = registry.offer().logged();
    let parts = model.parts(catalog.tools());
    let config = &registry.loaded.config;
    let mut servers = status::of_servers(&registry, &catalog, &model, &parts);
    servers.retain(|server| server.state != "file");
    let most_used = most_used_tools(&registry, &catalog, &config.open_store()?);
    match args.format {
        Format::Json => terminal::print_json(
            &serde_json::json!({"config": config.path, "model": model.name, "servers": servers, "most_used": most_used}),
        ),
        Format::Text => {
            let mut doc = document(&config.path, &model, &servers);
            add_most_used(&mut doc, &most_used);
            Ok(terminal::print(&doc.to_text())?)
        }
    }
}

fn document(config: &std::path::Path, model: &ChatModel, servers: &[ServerStatus]) -> Document {
    let mut doc = Document::default();
    doc.heading(format!("{} in {}", counted(servers.len(), "server"), config.display()));
    let row = |server: &ServerStatus| {
        let (name, protocol) =
            (Cell::foreign(&server.name), Cell::foreign(server.protocol.as_deref().unwrap_or("")));
        let counts = [server.tools, server.hidden, server.tokens].map(Cell::count);
        [name, server.state.replace('_', " ").into(), protocol].into_iter().chain(counts).collect()
    };
    doc.table(&["server", "state", "protocol", "tools", "hidden", "tokens"], servers.iter().map(row));
    let tokens = thousands(servers.iter().map(|server| server.tokens).sum());
    doc.line(format!(
        "Listed directly, these tools would add about {tokens} tokens to each request to {}.",
        model.name
    ));
    for server in servers {
        if let (Some(error), Some(remedy)) = (&server.error, &server.remedy) {
            doc.heading(toolcrib_catalog::text::escaped(&server.name));
            let ago =
                |seconds| format!("It works now, but {} ago: ", HumanDuration(Duration::from_secs(seconds)));
            doc.item([server.error_age.map_or("Error: ".to_owned(), ago).into(), Cell::foreign(error)]);
            doc.item(["Remedy: ".into(), Cell::foreign(remedy)]);
        }
    }
    doc
}

fn add_most_used(doc: &mut Document, tools: &[MostUsedTool]) {
    if tools.is_empty() {
        return;
    }
    doc.heading("Listed directly on stdio, because you use them most");
    for MostUsedTool { name, calls, sessions, tokens, .. } in tools {
        let (calls, sessions) = (counted(*calls, "call"), counted(*sessions, "session"));
        doc.item([Cell::foreign(name), format!(": {calls} in {sessions}, {tokens} tokens a request").into()]);
    }
    doc.line("`listed` under [search] in the config sets how many.");
}
