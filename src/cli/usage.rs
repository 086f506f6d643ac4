//! `toolcrib usage`

use toolcrib_catalog::text;

use super::input::ConfigArg;
use crate::terminal;
use toolcrib_gateway::config::Config;
use toolcrib_gateway::usage::log;
use toolcrib_gateway::{search, shapes};

#[derive(clap::Args)]
pub struct UsageArgs {
    #[command(flatten)]
    config: ConfigArg,

    /// Delete the config's log
    #[arg(long)]
    clear: bool,
}

pub fn run(args: &UsageArgs) -> anyhow::Result<()> {
    let config = Config::load(&args.config.path()?)?;
    let store = config.open_store()?;
    if args.clear {
        log::clear(&store)?;
        shapes::clear(&store)?;
        terminal::print(&format!("Deleted the usage log of {}.", config.path.display()))?;
        if !search::learned_examples(&store)?.is_empty() {
            terminal::print(
                "The queries that were learned are kept; `toolcrib examples --clear` deletes them.",
            )?;
        }
        return Ok(());
    }
    let events = log::read(&store, config.usage)?;
    if events.is_empty() {
        tracing::info!("nothing is logged for {}", config.path.display());
    }
    for event in &events {
        terminal::print(&text::escaped(&serde_json::to_string(event)?))?;
    }
    Ok(())
}
