//! The arguments that choose the embedding model.

use toolcrib_gateway::search::{ModelChoice, ProgressBar, ProgressUnit};
use toolcrib_index::{Pooling, Settings};

use crate::terminal;

#[derive(Clone, Debug, clap::Args)]
pub struct EmbeddingArgs {
    /// Use words alone, with no embedding model
    #[arg(long, env = "TOOLCRIB_LEXICAL", value_parser = clap::builder::FalseyValueParser::new())]
    lexical: bool,

    /// Rank without the built-in examples of how people ask
    #[arg(long, env = "TOOLCRIB_NO_PHRASEBOOK", value_parser = clap::builder::FalseyValueParser::new())]
    no_phrasebook: bool,

    /// A Hugging Face name or a local folder [default: Xenova/all-MiniLM-L6-v2]
    #[arg(long, env = "TOOLCRIB_EMBEDDING_MODEL", value_name = "MODEL")]
    embedding_model: Option<String>,

    /// How that model pools its tokens: mean, cls or last [default: what its files say, or mean]
    #[arg(long, env = "TOOLCRIB_POOLING", value_name = "HOW", requires = "embedding_model")]
    pooling: Option<Pooling>,

    /// What that model expects before a query [default: what its files say]
    #[arg(long, env = "TOOLCRIB_QUERY_PREFIX", value_name = "TEXT", requires = "embedding_model")]
    query_prefix: Option<String>,

    /// What that model expects before a tool's text [default: what its files say]
    #[arg(long, env = "TOOLCRIB_DOCUMENT_PREFIX", value_name = "TEXT", requires = "embedding_model")]
    document_prefix: Option<String>,
}

impl EmbeddingArgs {
    pub fn choice(&self) -> ModelChoice {
        let Self { lexical, no_phrasebook, embedding_model, pooling, query_prefix, document_prefix } =
            self.clone();
        let settings = Settings { pooling, query_prefix, document_prefix };
        ModelChoice {
            lexical,
            no_phrasebook,
            name: embedding_model,
            settings,
            show_progress: Some(show_progress),
        }
    }
}

fn show_progress(label: &str, unit: ProgressUnit, total: u64) -> ProgressBar {
    let amounts = match unit {
        ProgressUnit::Bytes => "{bytes}/{total_bytes}",
        ProgressUnit::Items => "{human_pos}/{human_len}",
    };
    let bar = terminal::progress_bar(label, amounts, total);
    Box::new(move |done| bar.set_position(done))
}
