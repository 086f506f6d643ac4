//! The folder in which a lab keeps every transcript that was paid for, and its files for `eval --calls`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toolcrib_gateway::paths;
use toolcrib_index::eval;

use super::tasks::LabTask;
use super::transcript::Transcript;
use super::trial::Trial;
use super::variant::Variant;
use crate::llm::JsonLinesFile;

pub struct TranscriptFolder {
    path: PathBuf,
    file: JsonLinesFile,
    by_key: HashMap<String, Transcript>,
}

impl TranscriptFolder {
    /// Every file that a run of these variants writes in the folder at `path`.
    pub fn files(path: &Path, variants: &[Variant]) -> Vec<PathBuf> {
        let calls = variants.iter().map(|variant| calls_file(path, variant));
        calls.chain([transcripts_file(path), queries_file(path)]).collect()
    }

    /// Writes nothing.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let file = JsonLinesFile::open(&transcripts_file(path))?;
        let saved = file.read(|text| eval::parse_lines::<Transcript>(text, "what `toolcrib lab` writes"))?;
        // The user may since have given the model a larger context.
        let saved = saved.into_iter().filter(|transcript| !transcript.was_too_long);
        let by_key = saved.map(|transcript| (transcript.key.clone(), transcript)).collect();
        Ok(Self { path: path.to_owned(), file, by_key })
    }

    /// Shows that it can be written, before anything is paid for.
    pub fn create(&mut self) -> anyhow::Result<()> {
        self.file.rewrite(str::to_owned)
    }

    pub fn transcript(&self, trial: &Trial) -> Option<&Transcript> {
        self.by_key.get(&trial.key)
    }

    pub fn add(&mut self, transcript: Transcript) -> anyhow::Result<()> {
        self.file.append(&[&transcript])?;
        self.by_key.insert(transcript.key.clone(), transcript);
        Ok(())
    }

    /// Writes the tasks as labelled queries, and each variant's calls in `trials`.
    pub fn write_for_eval(
        &self,
        tasks: &[LabTask],
        variants: &[Variant],
        trials: &[Trial],
    ) -> anyhow::Result<()> {
        let queries = tasks.iter().map(LabTask::labelled);
        write_lines(
            &queries_file(&self.path),
            queries.map(|task| json!({"id": task.id, "query": task.query, "groups": task.groups})),
        )?;
        variants.iter().try_for_each(|variant| {
            let own = trials.iter().filter(|trial| trial.variant.name == variant.name);
            let recordings = own.filter_map(|trial| Some(self.transcript(trial)?.recording()));
            write_lines(&calls_file(&self.path, variant), recordings)
        })
    }
}

fn transcripts_file(folder: &Path) -> PathBuf {
    folder.join("transcripts.jsonl")
}

fn queries_file(folder: &Path) -> PathBuf {
    folder.join("tasks.queries.jsonl")
}

fn calls_file(folder: &Path, variant: &Variant) -> PathBuf {
    folder.join(format!("{}.calls.jsonl", variant.name))
}

fn write_lines(path: &Path, lines: impl Iterator<Item = Value>) -> anyhow::Result<()> {
    paths::write(path, &lines.map(|line| format!("{line}\n")).collect::<String>())
}
