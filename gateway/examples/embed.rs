//! Finds the best tool of a config for a query, and calls it.
//!
//! `cargo run --example embed -- toolcrib.toml "read a note" '{"id": 7}'`

#![allow(clippy::print_stdout)]

use anyhow::{Context as _, bail};
use toolcrib_gateway::context::ClientLink;
use toolcrib_gateway::registry::Inputs;
use toolcrib_gateway::search::ModelChoice;
use toolcrib_gateway::upstream::Clients;
use toolcrib_gateway::{Call, Context, Gateway, GatewayFiles};
use toolcrib_index::Request;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Ok([_, config, query, arguments]) = <[String; 4]>::try_from(Vec::from_iter(std::env::args())) else {
        bail!("give a config, a query, and the arguments as JSON");
    };
    let files = GatewayFiles::read(Inputs { config: Some(config.into()), ..Inputs::default() })?;
    let by_words = ModelChoice { lexical: true, ..ModelChoice::default() };
    let gateway = Gateway::start(files, Clients::One(ClientLink::default()), by_words)?;
    let context = Context::from(gateway.user());

    let found = gateway.find(&context, &Request { query, ..Request::default() }).await?;
    let best = found.answer.entries.first().context("no tool matches")?;
    let id = found.view.catalog().tools()[best.hit.tool].id();
    let output = gateway.call(&context, Call::new(id, arguments.into())).await;
    gateway.shut_down().await;

    println!("{id}: {}", serde_json::to_string(&output?.result)?);
    Ok(())
}
