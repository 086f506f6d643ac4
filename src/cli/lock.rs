//! `toolcrib lock`

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, anyhow, bail};
use serde_json::{Value, json};
use toolcrib_catalog::text::{self, counted};
use toolcrib_catalog::{Globs, Tool};
use toolcrib_gateway::registry::lock::{Difference, Drift, DriftKind, Lock, visible};

use super::input::Input;
use super::output::Format;
use crate::listing::list_once;
use toolcrib_gateway::registry::read_lock;
use toolcrib_gateway::secrets::Place;
use toolcrib_gateway::{files, paths};

#[derive(clap::Args)]
#[command(mut_arg("plan", |plan| plan.hide(true)), mut_arg("overrides", |overrides| overrides.hide(true)))]
pub struct LockArgs {
    #[command(flatten)]
    input: Input,

    /// The lock [default: the config's path, ending in .lock]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,

    /// Show what changed and write nothing; exit 1 if anything did
    #[arg(long)]
    check: bool,

    /// Accept only this tool, or those that match a glob; repeatable [default: all]
    #[arg(long, value_name = "ID", conflicts_with = "check")]
    accept: Vec<String>,

    /// Let this path change, as `ignore` under [lock] does; repeatable
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,

    /// A diff, or JSON
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
}

pub fn run(args: &LockArgs) -> anyhow::Result<ExitCode> {
    let inputs = args.input.inputs()?;
    let loaded = inputs.load_unchanged()?;
    let path = args.file.clone().or(inputs.config.map(|_| loaded.config.lock_path()));
    let path =
        path.context("with no config to put the lock beside, give --file, such as --file toolcrib.lock")?;
    let mut ignore = loaded.config.lock.ignore.clone();
    args.ignore.iter().try_for_each(|path| ignore.add(path))?;
    // Before any server starts, so that a damaged lock is reported at once.
    read_lock(&path).map_err(|cause| anyhow!(cause))?;

    let registry = list_once(loaded, true)?;
    let mut warnings = Vec::new();
    let tools = registry.tools(&mut warnings);
    files::warn(&warnings);
    let down = registry.upstreams.values().filter(|upstream| upstream.state().fault.is_some());
    let down: Vec<_> = down.map(|upstream| upstream.name().to_owned()).collect();
    let unknown: BTreeSet<_> = down.iter().chain(&registry.loaded.config.disabled).cloned().collect();

    // Again, because listing takes seconds in which someone else may have accepted a tool.
    let existing = read_lock(&path).map_err(|cause| anyhow!(cause))?;
    let is_first = existing.is_none();
    let mut lock = existing.unwrap_or_default();
    let drifts = lock.compare(&tools, &ignore, &unknown);
    let accepted = if args.check { Vec::new() } else { chosen(&args.accept, &drifts, &tools)? };
    accepted.iter().for_each(|drift| lock.accept(drift));
    if !args.check && (is_first || !accepted.is_empty()) {
        paths::write_atomically(&paths::resolved(&path), |file| file.write_all(lock.to_json().as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    } else if !args.check {
        // A checkout leaves it readable by all. If it is another account's, that is theirs to decide.
        let _ = paths::make_private(&path);
    }

    let report = match args.format {
        Format::Json => {
            let accepted: Vec<_> = accepted.iter().map(|drift| &drift.id).collect();
            let mut report = json!({"file": path, "changes": drifts, "accepted": accepted, "down": down});
            Place::Prose.redact_json(&mut report);
            format!("{report:#}")
        }
        Format::Text => {
            let shown = if args.check { drifts.iter().collect() } else { accepted.clone() };
            let diffs: String = shown.into_iter().filter(|_| !is_first).map(diff).collect();
            diffs
                + &summary(
                    &lock,
                    &path,
                    if is_first { 0 } else { accepted.len() },
                    drifts.len() - accepted.len(),
                )
        }
    };
    let failure = match drifts.len() {
        _ if !args.check => None,
        _ if is_first => Some(format!("there is no {}; run this without --check to make it", path.display())),
        0 if !down.is_empty() => bail!("cannot check the servers that are down: {}", down.join(", ")),
        0 => None,
        _ => Some(
            "the tools differ from the lock; accept all without --check, or some with --accept ID".into(),
        ),
    };
    if !down.is_empty() {
        tracing::warn!("these servers are down, so their pins stay as they are: {}", down.join(", "));
    }
    super::output::conclude(&report, failure.as_slice())
}

/// An id is taken as it is before it is taken as a glob, since a server may name a tool `*`.
fn chosen<'a>(patterns: &[String], drifts: &'a [Drift], tools: &[Tool]) -> anyhow::Result<Vec<&'a Drift>> {
    let known = || tools.iter().chain(drifts.iter().map(|drift| &drift.tool));
    let mut ids = BTreeSet::new();
    for pattern in patterns {
        let mut named: Vec<_> = known().map(Tool::id).filter(|id| id == pattern).collect();
        if named.is_empty() {
            let globs = Globs::new(&[pattern])?;
            named.extend(known().filter(|tool| globs.grants(tool)).map(Tool::id));
        }
        if named.is_empty() {
            let waiting = text::by_likeness(pattern, drifts.iter().map(|drift| drift.id.as_str()));
            let waiting = if waiting.is_empty() { "none".to_owned() } else { text::some_of(&waiting, 5) };
            bail!("no tool matches {}, so nothing was accepted; waiting: {waiting}", text::quoted(pattern));
        }
        ids.extend(named);
    }
    Ok(drifts.iter().filter(|drift| patterns.is_empty() || ids.contains(drift.tool.id())).collect())
}

fn summary(lock: &Lock, path: &Path, accepted: usize, waiting: usize) -> String {
    let state = match (accepted, waiting) {
        (0, 0) => "and is up to date".to_owned(),
        (_, 0) => format!("with {} accepted", counted(accepted, "change")),
        (0, _) => format!("with {} waiting", counted(waiting, "change")),
        _ => format!("with {} accepted and {waiting} waiting", counted(accepted, "change")),
    };
    format!("{} pins {}, {state}.", path.display(), counted(lock.tools().count(), "tool"))
}

fn diff(drift: &Drift) -> String {
    let change = match drift.change {
        DriftKind::Changed => "changed",
        DriftKind::New => "new",
        DriftKind::Removed => "removed",
    };
    let mut lines = vec![format!("{change} {}", drift.id)];
    for difference in &drift.differences {
        lines.push(format!("  {}", difference.path));
        let (before, after) = differing_lines(difference);
        lines.extend(before.iter().map(|line| format!("    - {line}")));
        lines.extend(after.iter().map(|line| format!("    + {line}")));
    }
    // A lock may be older than a secret that it holds.
    lines.iter().map(|line| visible(&Place::Prose.redact(line)) + "\n").collect::<String>() + "\n"
}

/// Both values as JSON, a text line by line, less the lines that they start and end with. Nothing is clipped:
/// an instruction can sit at the end of a long description.
fn differing_lines(difference: &Difference) -> (Vec<String>, Vec<String>) {
    let lines = |value: &Option<Value>| match value {
        Some(Value::String(text)) => text.split('\n').map(|line| json!(line).to_string()).collect(),
        other => Vec::from_iter(other.as_ref().map(Value::to_string)),
    };
    let (mut before, mut after) = (lines(&difference.before), lines(&difference.after));
    while !before.is_empty() && before.last() == after.last() {
        before.pop();
        after.pop();
    }
    let shared = before.iter().zip(&after).take_while(|(before, after)| before == after).count();
    (before.split_off(shared), after.split_off(shared))
}
