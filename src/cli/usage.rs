//! `toolcrib usage`

use toolcrib_catalog::text;

use super::input::ConfigArg;
use crate::config::Config;
use crate::store::Store;
use crate::terminal;
use crate::usage::{learn, log};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    config: ConfigArg,

    /// Delete the config's log
    #[arg(long)]
    clear: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let config = Config::load(&args.config.path()?)?;
    let store = Store::of(&config)?;
    if args.clear {
        log::clear(&store)?;
        terminal::print(&format!("Deleted the usage log of {}.", config.path.display()))?;
        if !learn::lessons(&store)?.is_empty() {
            terminal::print(
                "The queries that were learned are kept; `toolcrib examples --clear` deletes them.",
            )?;
        }
        return Ok(());
    }
    let events = log::read(&store, &config)?;
    if events.is_empty() {
        tracing::info!("nothing is logged for {}", config.path.display());
    }
    for event in &events {
        terminal::print(&text::escaped(&serde_json::to_string(event)?))?;
    }
    Ok(())
}
