//! The arguments that say which catalog a command works on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::bail;
use toolcrib_catalog::{Catalog, Source};
use toolcrib_index::Index;

use crate::{model, sources};

#[derive(clap::Args)]
pub struct Input {
    /// Files or folders of tool definitions, NAME=PATH to name their server, or - for stdin
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,

    /// Leave out the tools that this plan from `toolcrib prune` drops
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
}

impl Input {
    pub fn sources(&self) -> anyhow::Result<Vec<Source>> {
        if self.sources.is_empty() {
            bail!("no catalog was given; name a file or a folder of tool definitions, or - for stdin");
        }
        Ok(self.sources.iter().map(|argument| Source::parse(argument)).collect())
    }

    /// The sources' tools, with the plan applied.
    pub fn catalog(&self) -> anyhow::Result<Catalog> {
        sources::apply_plan(self.plan.as_deref(), sources::load(&self.sources()?)?)
    }

    /// Fails if `output` is one of the files that the command reads: its sources, its plan, or `others`.
    pub fn refuse_to_overwrite(&self, output: &Path, others: &[&Path]) -> anyhow::Result<()> {
        let Ok(target) = output.canonicalize() else { return Ok(()) };
        let files = self.sources()?.into_iter().flat_map(|source| source.files().unwrap_or_default());
        let mut inputs = files.chain(self.plan.clone()).chain(others.iter().map(PathBuf::from));
        if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
            bail!("{} is an input of this command; write to another path", output.display());
        }
        Ok(())
    }

    /// The whole index, waiting for the model and the vectors.
    pub fn index(&self, choice: &model::Choice) -> anyhow::Result<Index> {
        std::thread::spawn(toolcrib_catalog::tokens::preload);
        let index = Index::build(Arc::new(self.catalog()?))?;
        let Some(model) = choice.load()? else { return Ok(index) };
        Ok(match model::embed(index.catalog().tools(), &model, || true)? {
            Some(vectors) => index.with_vectors(model, vectors),
            None => index,
        })
    }
}
