//! `toolcrib examples`

use serde_json::json;
use toolcrib_catalog::text;

use super::input::ConfigArg;
use crate::config::Config;
use crate::store::Store;
use crate::usage::learn::{self, Lesson};
use crate::{model, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    config: ConfigArg,

    /// Forget all that was learned for the config
    #[arg(long)]
    clear: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let config = Config::load(&args.config.path()?)?;
    let store = Store::of(&config)?;
    if args.clear {
        learn::clear(&store)?;
        // Their vectors say something of them too. Those of other examples are computed again.
        let _ = std::fs::remove_dir_all(model::examples_cache());
        return Ok(terminal::print(&format!("Forgot the learned examples of {}.", config.path.display()))?);
    }
    let lessons = learn::lessons(&store)?;
    if lessons.is_empty() {
        tracing::info!("nothing has been learned for {}", config.path.display());
    }
    for Lesson { caller, example } in lessons {
        let mut line = json!({"query": example.query, "relevant": [example.id]});
        if caller != store.owner() {
            line["caller"] = caller.into();
        }
        terminal::print(&text::escaped(&line.to_string()))?;
    }
    Ok(())
}
