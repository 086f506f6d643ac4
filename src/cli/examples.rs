//! `toolcrib examples`

use serde_json::json;
use toolcrib_catalog::text;

use super::input::ConfigArg;
use crate::terminal;
use toolcrib_gateway::config::Config;
use toolcrib_gateway::search::{self, LearnedExample};

#[derive(clap::Args)]
pub struct ExamplesArgs {
    #[command(flatten)]
    config: ConfigArg,

    /// Forget all that was learned for the config
    #[arg(long)]
    clear: bool,
}

pub fn run(args: &ExamplesArgs) -> anyhow::Result<()> {
    let config = Config::load(&args.config.path()?)?;
    let store = config.open_store()?;
    if args.clear {
        search::clear_learned(&store)?;
        // Their vectors say something of them too. Those of other examples are computed again.
        let _ = std::fs::remove_dir_all(search::examples_cache());
        return Ok(terminal::print(&format!("Forgot the learned examples of {}.", config.path.display()))?);
    }
    let learned = search::learned_examples(&store)?;
    if learned.is_empty() {
        tracing::info!("nothing has been learned for {}", config.path.display());
    }
    for LearnedExample { caller, example } in learned {
        let mut line = json!({"query": example.query, "relevant": [example.id]});
        if caller != store.owner() {
            line["caller"] = caller.into();
        }
        terminal::print(&text::escaped(&line.to_string()))?;
    }
    Ok(())
}
