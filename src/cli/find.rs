//! `toolcrib find`

use std::fmt::Write;

use serde_json::json;
use toolcrib_catalog::text::{self, thousands};
use toolcrib_index::{Answer, Entry, Index, NameMatch, NearestJob, Request};

use super::input::{Input, RankingArgs};
use super::output::Format;
use crate::report::search::{Search, catalog_tokens};
use crate::terminal;

#[derive(clap::Args)]
pub struct FindArgs {
    /// What a tool should do, or a tool's id; several lines are one step each
    query: String,

    #[command(flatten)]
    input: Input,

    /// Search only this server
    #[arg(long, value_name = "SERVER")]
    server: Option<String>,

    /// The most tokens that the answer may have [default: 1000, more for over three steps, or 4000 for an id]
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,

    /// Skip this many results
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,

    /// Also show why each tool ranks where it does, and what the answer saves
    #[arg(long)]
    explain: bool,

    /// Text as an agent reads it, or JSON with scores
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,

    #[command(flatten)]
    ranking: RankingArgs,
}

pub fn run(args: FindArgs) -> anyhow::Result<()> {
    let index = args.input.index(&args.ranking)?;
    let FindArgs { query, server, max_tokens, offset, .. } = args;
    let request = Request { query, server, max_tokens, offset, ..Request::default() };
    let answer = index.find(&request)?;
    match args.format {
        Format::Json => {
            let mut search = Search::new(&index, &answer);
            if args.explain {
                search.explain(&index, &request.query, &answer, catalog_tokens(index.catalog()));
            }
            terminal::print_json(&search)
        }
        Format::Text if args.explain => {
            Ok(terminal::print(&format!("{}\n\n{}", answer.text, explanation(&index, &request, &answer)?))?)
        }
        Format::Text => Ok(terminal::print(&answer.text)?),
    }
}

fn explanation(index: &Index, request: &Request, answer: &Answer) -> Result<String, std::fmt::Error> {
    let Answer { tokens, entries, ranking, .. } = answer;
    let two_places = |value: Option<f32>| value.map_or("-".to_owned(), |value| format!("{value:.2}"));
    let mut out = String::from("rank  score  cosine  BM25F  tool, and the query's terms that it has\n");
    for (place, Entry { hit, .. }) in (request.offset + 1..).zip(entries) {
        let id = text::escaped(index.catalog().tools()[hit.tool].id());
        writeln!(out, "{place:4} {:6.3} {:>7} {:6.2}  {id}", hit.score, two_places(hit.cosine), hit.bm25f)?;
        let named = hit.named.map(|how| match how {
            NameMatch::Id => "first because the query has its id",
            NameMatch::Name => "first because the query has its name",
            NameMatch::Typo => "first because the query is nearly its name",
            NameMatch::Prefix => "first because its name starts with the query",
        });
        let terms = index.term_matches(&request.query, hit.tool);
        let terms = terms.iter().map(|found| format!("{} in {}", found.term, found.field));
        let examples = Some(index.example_count(hit.tool)).filter(|&count| count > 0);
        let examples = examples.map(|count| format!("ranked with {}", text::counted(count, "example")));
        let phrase = index.matched_phrase(&request.query, hit).zip(hit.phrase_cosine);
        let phrase =
            phrase.map(|(phrase, cosine)| format!("cosine {cosine:.2} by {}", text::quoted(&phrase)));
        let finder = (hit.as_id_finder >= 0.001)
            .then(|| format!("{:.3} for finding ids that others need", hit.as_id_finder));
        let reasons: Vec<_> = named
            .map(str::to_owned)
            .into_iter()
            .chain(terms)
            .chain(phrase)
            .chain(examples)
            .chain(finder)
            .collect();
        writeln!(
            out,
            "{:30}{}",
            "",
            if reasons.is_empty() { "by meaning alone".into() } else { reasons.join(", ") }
        )?;
    }
    if !ranking.steps.is_empty() {
        writeln!(out, "\nThe model read: {}", text::escaped(&ranking.steps.join(" | ")))?;
    }
    let evidence = &ranking.evidence;
    writeln!(
        out,
        "\nMatch: {}. Best cosine {}; the words matched for {:.0}% of their weight; in no tool: {}.",
        json!(ranking.verdict).as_str().unwrap_or_default(),
        two_places(evidence.cosine),
        100.0 * evidence.coverage,
        text::some_of(&evidence.unknown, 8),
    )?;
    if let Some(NearestJob { heading, cosine, words }) = evidence.nearest_job {
        let percent = 100.0 * words;
        writeln!(out, "Nearest job: {heading}, at {cosine:.2}; a result has {percent:.0}% of those words.")?;
    }
    if let Some(action) = &evidence.missing_action {
        writeln!(out, "The best tool does not say {}.", text::quoted(action))?;
    }
    if let Some(service) = &evidence.missing_service {
        writeln!(out, "None of the best tools mentions {}.", text::quoted(service))?;
    }
    let whole = catalog_tokens(index.catalog());
    let share = 100.0 * *tokens as f64 / whole.max(1) as f64;
    let (tokens, whole) = (thousands(*tokens), thousands(whole));
    writeln!(
        out,
        "Tokens: {tokens} returned, {share:.1}% of the {whole} that the whole catalog takes as JSON."
    )?;
    Ok(out)
}
