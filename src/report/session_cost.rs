//! The part of an audit that sets search against listing every tool, over a whole session.

use toolcrib_audit::tax::{CatalogTax, InputCost, ModelTax, SessionCost};
use toolcrib_catalog::text::{counted, thousands};

use super::{Cell, Document};

pub fn section(doc: &mut Document, tax: &CatalogTax) {
    doc.heading(format!(
        "Input over {}, each with {} tokens of other context",
        counted(tax.session.steps as usize, "step"),
        thousands(tax.session.context_tokens)
    ));
    let header =
        |unit| [unit, "all listed", "find_tools", "change", "cached: all listed", "find_tools", "change"];
    doc.table(&header("tokens"), tax.models.iter().map(token_row));
    doc.table(&header("cost"), tax.models.iter().filter_map(cost_row));

    let mut models: Vec<_> = tax.models.iter().collect();
    models.sort_by_key(|tax| verdict(&tax.session));
    for alike in models.chunk_by(|a, b| verdict(&a.session) == verdict(&b.session)) {
        let names = alike.iter().flat_map(|tax| [", ".into(), Cell::foreign(&tax.model)]).skip(1);
        let verdict = format!(": {}", verdict(&alike[0].session));
        doc.item(std::iter::once("On ".into()).chain(names).chain([verdict.into()]));
    }
    if let Some(first) = tax.models.first() {
        doc.item(break_even(first));
    }
    doc.item([format!(
        "Each search sends the conversation again, so find_tools adds {}.",
        counted(tax.session.searches as usize, "request")
    )
    .into()]);
    doc.item([
        "Cached tokens are what the input costs with a prompt cache, in tokens at the full price.".into()
    ]);
}

/// By how much `after` is more or less than `before`.
pub(super) fn percent_change(before: usize, after: usize) -> String {
    format!("{:+.0}%", 100.0 * (after as f64 / before.max(1) as f64 - 1.0))
}

fn token_row(tax: &ModelTax) -> Vec<Cell> {
    let cells = |tokens: fn(&InputCost) -> usize| {
        let (listed, searched) = (tokens(&tax.session.all_listed), tokens(&tax.session.with_search));
        [Cell::count(listed), Cell::count(searched), Cell::Number(percent_change(listed, searched))]
    };
    let (uncached, cached) = (cells(|input| input.tokens), cells(|input| input.cached_equivalent_tokens));
    std::iter::once(Cell::foreign(&tax.model)).chain(uncached).chain(cached).collect()
}

/// `None` without a price.
fn cost_row(tax: &ModelTax) -> Option<Vec<Cell>> {
    let SessionCost { all_listed: listed, with_search: searched, .. } = &tax.session;
    Some(vec![
        Cell::foreign(&tax.model),
        money(listed.uncached_cost?),
        money(searched.uncached_cost?),
        Cell::Number(percent_change(listed.tokens, searched.tokens)),
        money(listed.cached_cost?),
        money(searched.cached_cost?),
        Cell::Number(percent_change(listed.cached_equivalent_tokens, searched.cached_equivalent_tokens)),
    ])
}

fn money(amount: f64) -> Cell {
    Cell::Number(if amount < 0.1 { format!("{amount:.4}") } else { format!("{amount:.2}") })
}

fn verdict(cost: &SessionCost) -> &'static str {
    match (cost.search_pays, cost.search_pays_cached) {
        (true, true) => "search costs less than listing every tool.",
        (true, false) => "search costs more with a prompt cache, and less without one.",
        (false, true) => "search costs more without a prompt cache, and less with one.",
        (false, false) => "search costs more. The catalog is too small to need search.",
    }
}

fn break_even(tax: &ModelTax) -> [Cell; 3] {
    let tokens = thousands(tax.session.break_even_tokens);
    let tools = counted(tax.session.break_even_tools, "tool");
    let point = format!(" at a tax of {tokens}, or about {tools} like these.");
    ["Search breaks even on ".into(), Cell::foreign(&tax.model), point.into()]
}
