//! What `audit --fix` changes: each tool's saving and diff.

use std::collections::HashSet;
use std::path::Path;

use toolcrib_audit::fix::Fix;
use toolcrib_audit::tax::ModelTax;
use toolcrib_catalog::text::{counted, thousands};

use super::{Cell, Document};

/// The fixes that were written to `file`, and left `tax`. Past `most`, only the unsafe ones are shown, for review.
pub fn made(doc: &mut Document, fixes: &[Fix], tax: &ModelTax, most: usize, file: &Path) {
    if fixes.is_empty() {
        return doc.heading("Nothing to fix");
    }
    let shown = Vec::from_iter(fixes.iter().enumerate().filter(|(at, fix)| *at < most || !fix.is_safe));
    shown.iter().for_each(|(_, fix)| diff(doc, fix));
    doc.heading(format!("Fixed {}", counted(tool_count(fixes), "tool")));
    let saved = total(fixes, tax.total_tokens as i64 + tokens(fixes));
    let rest = match fixes.len() - shown.len() {
        0 => String::new(),
        rest => format!(" The file has {} more, each with its saving.", thousands(rest)),
    };
    doc.paragraph(["On ".into(), Cell::foreign(&tax.model), format!(" that {saved}.{rest}").into()]);
    let option = Cell::foreign(&format!("--overrides {}", file.display()));
    doc.paragraph(["Apply them with ".into(), option, ", or with `overrides` in the config.".into()]);
}

/// The fixes that would change `tax`.
pub fn proposed(doc: &mut Document, fixes: &[Fix], tax: &ModelTax) {
    if fixes.is_empty() {
        return doc.heading("Nothing to fix");
    }
    fixes.iter().for_each(|fix| diff(doc, fix));
    doc.heading(format!("Would fix {}", counted(tool_count(fixes), "tool")));
    let saved = total(fixes, tax.total_tokens as i64);
    doc.paragraph(["On ".into(), Cell::foreign(&tax.model), format!(" that {saved}.").into()]);
}

/// What is still there to fix.
pub fn hint(doc: &mut Document, fixes: &[Fix], tax: &ModelTax) {
    let (safe, others) = fixes.split_at(fixes.partition_point(|fix| fix.is_safe));
    let mut sentences = Vec::new();
    if !safe.is_empty() {
        sentences
            .push(format!("`--fix FILE` {}, and `--diff` shows how.", total(safe, tax.total_tokens as i64)));
    }
    if !others.is_empty() {
        sentences.push(format!("`--unsafe-fixes` has more for {}.", counted(others.len(), "tool")));
    }
    if !sentences.is_empty() {
        doc.line(sentences.join(" "));
    }
}

/// "saves 31 tokens (generated titles, unions with null)".
pub fn summary(fix: &Fix) -> String {
    let warning = if fix.is_safe { "" } else { "unsafe: " };
    format!("{} ({warning}{})", saving(fix.saving_tokens), fix.changes.join(", "))
}

fn diff(doc: &mut Document, fix: &Fix) {
    doc.diff([Cell::foreign(&fix.tool), format!(": {}", summary(fix)).into()], &fix.diff);
}

fn total(fixes: &[Fix], before: i64) -> String {
    let percent = 100.0 * tokens(fixes).abs() as f64 / before.max(1) as f64;
    format!("{} a request ({percent:.1}%)", saving(tokens(fixes)))
}

fn tokens(fixes: &[Fix]) -> i64 {
    fixes.iter().map(|fix| fix.saving_tokens).sum()
}

fn saving(tokens: i64) -> String {
    let verb = if tokens < 0 { "adds" } else { "saves" };
    format!("{verb} {}", counted(tokens.unsigned_abs() as usize, "token"))
}

fn tool_count(fixes: &[Fix]) -> usize {
    fixes.iter().map(|fix| &fix.tool).collect::<HashSet<_>>().len()
}
