//! `toolcrib eval`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::eval::recorded_calls::{Recording, Score};
use serde_json::{Value, json};
use toolcrib_catalog::text;
use toolcrib_index::eval::{
    self, Comparison, LabelledQuery, LabelledSet, MissedTool, QueryResult, Share, Summary,
};
use toolcrib_index::{Index, Weights};

use super::input::{Input, RankingArgs};
use super::output::Format;
use crate::{report, terminal};
use toolcrib_gateway::{files, paths};

const MISSES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct EvalArgs {
    /// JSON Lines: {"id": "q1", "query": "open a bug", "relevant": ["server__tool"]}
    queries: PathBuf,

    #[command(flatten)]
    input: Input,

    /// Write each query's ranking and answer here, as JSON Lines
    #[arg(long, value_name = "FILE")]
    per_query: Option<PathBuf>,

    /// Compare with an earlier --per-query file
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,

    /// Also score a model's recorded calls for these queries; nothing is run
    #[arg(long, value_name = "FILE")]
    calls: Option<PathBuf>,

    /// Rank with the weights in this file, in place of the model's
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,

    /// Fit the ranking's weights to the queries, and write them here
    #[arg(long, value_name = "FILE", conflicts_with_all = ["per_query", "against", "calls"])]
    fit: Option<PathBuf>,

    /// Fit to this query file and its catalog too; may be repeated
    #[arg(long, num_args = 2, value_names = ["QUERIES", "SOURCE"], requires = "fit")]
    also: Vec<String>,

    /// Text with the first misses, or JSON with all of them
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,

    #[command(flatten)]
    ranking: RankingArgs,
}

pub fn run(args: &EvalArgs) -> anyhow::Result<()> {
    let mut queries = files::read_file(&args.queries, eval::parse_queries)?;
    let parse_outcomes = |text: &str| eval::parse_lines::<QueryResult>(text, "what --per-query writes");
    let earlier = args.against.as_deref().map(|path| files::read_file(path, parse_outcomes)).transpose()?;
    let recordings =
        args.calls.as_deref().map(|path| files::read_file(path, Recording::parse)).transpose()?;
    let weights = args.weights.as_deref().map(|path| files::read_file(path, Weights::parse)).transpose()?;
    if let Some(path) = args.per_query.as_ref().or(args.fit.as_ref()) {
        let others =
            args.calls.iter().chain(&args.ranking.examples).chain(&args.weights).chain([&args.queries]);
        args.input.refuse_to_overwrite(path, &Vec::from_iter(others.map(PathBuf::as_path)))?;
    }
    let index = args.input.index(&args.ranking)?;
    let index = weights.map(|weights| index.with_weights(weights)).unwrap_or(index);
    resolve(&mut queries, &index);
    if let Some(output) = &args.fit {
        return fit(args, LabelledSet { index, queries }, output);
    }
    let outcomes = search(&queries, &index)?;
    if let Some(path) = &args.per_query {
        let lines: String = outcomes.iter().map(|outcome| format!("{}\n", json!(outcome))).collect();
        paths::write(path, &lines)?;
    }

    let summary = Summary::new(&queries, &outcomes);
    let comparison = earlier.map(|earlier| Comparison::new(&queries, &outcomes, &earlier));
    let calls = recordings.map(|recordings| Score::new(index.catalog(), &queries, &outcomes, &recordings));
    if args.format == Format::Json {
        let mut report = json!(summary);
        report["against"] = json!(comparison);
        report["calls"] = json!(calls);
        return terminal::print_json(&report);
    }
    let mode = if index.is_hybrid() { "words and meaning" } else { "words alone" };
    let mut out = format!("{} queries over {}, by {mode}\n\n", queries.len(), files::size(index.catalog()));
    write_figures(&mut out, &summary)?;
    write_misses(&mut out, &summary)?;
    if let Some(comparison) = comparison {
        write_comparison(&mut out, &comparison)?;
    }
    out.extend(calls.map(|score| format!("\n{}", report::calls::document(&score).to_text())));
    Ok(terminal::print(&out)?)
}

fn fit(args: &EvalArgs, first: LabelledSet, output: &Path) -> anyhow::Result<()> {
    let mut sets = vec![first];
    for [queries, source] in args.also.as_chunks::<2>().0 {
        let (path, input) = (Path::new(queries), Input::of_source(source));
        input.refuse_to_overwrite(output, &[path])?;
        let (mut queries, index) =
            (files::read_file(path, eval::parse_queries)?, input.index(&args.ranking)?);
        resolve(&mut queries, &index);
        sets.push(LabelledSet { index, queries });
    }
    let bar = terminal::progress_bar("fitting", "{pos} trials", 0);
    let report = eval::fit(sets, &|| bar.inc(1))?;
    drop(bar);
    paths::write(output, &(serde_json::to_string_pretty(&report.weights)? + "\n"))?;
    match args.format {
        Format::Json => terminal::print_json(&report),
        Format::Text => Ok(terminal::print(&report::fit::to_text(&report, output))?),
    }
}

/// Turns labels into ids of `index`, and warns of those that it lacks.
pub(super) fn resolve(queries: &mut [LabelledQuery], index: &Index) {
    let unknown: Vec<_> = queries.iter_mut().flat_map(|query| query.resolve(index)).collect();
    if !unknown.is_empty() {
        let labels = text::some_of(&unknown, 5);
        tracing::warn!("these labels name no one tool, so they cannot be found: {labels}");
    }
}

pub(super) fn search(queries: &[LabelledQuery], index: &Index) -> anyhow::Result<Vec<QueryResult>> {
    let bar = terminal::progress_bar("searching", "{pos}/{len}", queries.len() as u64);
    Ok(bar.wrap_iter(queries.iter()).map(|query| eval::run(index, query)).collect::<Result<_, _>>()?)
}

fn write_figures(out: &mut String, summary: &Summary) -> std::fmt::Result {
    writeln!(out, "{:24}  95% interval", "")?;
    let (answerable, absent) = (summary.answerable, summary.absent);
    for (name, share, count) in [
        ("hit@1", summary.hit_at_1, answerable),
        ("recall@5", summary.recall_at_5, answerable),
        ("nDCG@10", summary.ndcg_at_10, answerable),
        ("recall in answer", summary.in_answer, answerable),
        ("absent, doubted", summary.absent_doubted, absent),
    ] {
        if let Some(Share { percent, low, high }) = share {
            writeln!(out, "{name:17}{percent:6.1}%  {low:5.1} to {high:5.1}  of {count}")?;
        }
    }
    let milliseconds = summary.median_micros as f64 / 1000.0;
    writeln!(
        out,
        "\nAn answer has {:.0} tokens on average. Median time to rank: {milliseconds:.2} ms.",
        summary.answer_tokens
    )
}

fn write_misses(out: &mut String, summary: &Summary) -> std::fmt::Result {
    if !summary.misses.is_empty() {
        writeln!(out, "\nNot in the first five ({}):", summary.misses.len())?;
    }
    for miss in summary.misses.iter().take(MISSES_SHOWN) {
        writeln!(out, "\n{}  {}", label(&miss.id), text::quoted(&miss.query))?;
        for MissedTool { id, rank } in &miss.wanted {
            let place = rank.map_or("not in the first 20".to_owned(), |rank| format!("at {rank}"));
            writeln!(out, "  wanted  {} ({place})", text::escaped(id))?;
        }
        writeln!(out, "  got     {}", text::escaped(&text::some_of(&miss.got[..miss.got.len().min(3)], 3)))?;
    }
    if summary.misses.len() > MISSES_SHOWN {
        writeln!(out, "\n--format json lists the other {}.", summary.misses.len() - MISSES_SHOWN)?;
    }
    Ok(())
}

fn write_comparison(out: &mut String, comparison: &Comparison) -> std::fmt::Result {
    let Comparison { shared, before: Some(before), after: Some(after), better, worse, p_value } = comparison
    else {
        return writeln!(
            out,
            "\nThe earlier run has none of these query ids, so there is nothing to compare."
        );
    };
    let (before, after) = (before.percent, after.percent);
    writeln!(
        out,
        "\nAgainst the earlier run, on {shared} queries: recall@5 went from {before:.1}% to {after:.1}%."
    )?;
    for (name, ids) in [("better", better), ("worse ", worse)] {
        writeln!(
            out,
            "  {name} {:4}  {}",
            ids.len(),
            text::some_of(&ids.iter().map(label).collect::<Vec<_>>(), 8)
        )?;
    }
    let reading = if *p_value < 0.05 { "unlikely to be chance" } else { "this could be chance" };
    writeln!(out, "  exact McNemar p = {p_value:.4}: {reading}")
}

fn label(id: &Value) -> String {
    text::escaped(&id.as_str().map_or_else(|| id.to_string(), str::to_owned))
}
