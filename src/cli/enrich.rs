//! `toolcrib enrich`

use std::path::PathBuf;
use std::process::ExitCode;

use rayon::prelude::*;
use toolcrib_catalog::Tool;
use toolcrib_catalog::text::{counted, thousands};
use toolcrib_gateway::config::Config;
use toolcrib_gateway::paths;

use super::input::Input;
use super::llm::LlmArgs;
use super::output::conclude;
use crate::enrich::{ExamplesFile, writing};
use crate::llm::run_jobs;

#[derive(clap::Args)]
pub struct EnrichArgs {
    #[command(flatten)]
    input: Input,

    /// The file of examples, for --examples or the config. Tools that it already covers are skipped
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    llm: LlmArgs,
}

pub fn run(args: &EnrichArgs) -> anyhow::Result<ExitCode> {
    let client = args.llm.client()?;
    let mut file = open(args)?;
    let catalog = args.input.catalog_without_examples()?;
    let tools: Vec<_> = catalog.tools().iter().filter(|tool| tool.is_for_model()).collect();
    let pending: Vec<&Tool> = tools.iter().copied().filter(|tool| !file.covers(tool)).collect();
    let expected = pending.par_iter().map(|tool| writing::expected_cost(&client, tool)).sum();
    let all = counted(tools.len(), "tool");
    args.llm.announce(
        &client,
        &format!("To write: examples for {} of {all}.", thousands(pending.len())),
        expected,
    )?;
    if args.llm.dry_run {
        return Ok(ExitCode::SUCCESS);
    }

    file.tidy(&catalog)?;
    let mut missing = pending.len();
    let write = |tool: &&Tool| writing::examples(&client, tool);
    let stop = run_jobs(&pending, args.llm.jobs(), write, |tool, examples| {
        match examples {
            Ok(examples) => {
                file.add(tool, examples, &client.model)?;
                missing -= 1;
            }
            Err(error) => tracing::warn!("no examples for {}: {error}", tool.id()),
        }
        Ok(())
    })?;
    file.tidy(&catalog)?;
    args.llm.account_for(&client);

    let result =
        format!("{} has examples for {} of {all}.", args.out.display(), thousands(tools.len() - missing));
    if let Some(why) = stop {
        anyhow::bail!("stopped: {why}\n{result} The same command goes on from there.");
    }
    let failure =
        (missing > 0).then(|| format!("{} got none; the same command tries again", counted(missing, "tool")));
    conclude(&result, failure.as_slice())
}

/// The config's own file of examples is the one input that may be written, and it need not exist yet.
fn open(args: &EnrichArgs) -> anyhow::Result<ExamplesFile> {
    let config = args.input.inputs()?.config.as_deref().map(Config::load).transpose()?;
    let of_config = config.and_then(|config| config.examples);
    if of_config.is_none_or(|path| paths::resolved(&path) != paths::resolved(&args.out)) {
        args.input.refuse_to_overwrite(&args.out, &[])?;
    }
    ExamplesFile::open(&args.out)
}
