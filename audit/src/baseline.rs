//! What changed since an earlier report.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::lint::Finding;
use crate::tax::{CatalogTax, ModelTax};

/// The version of the JSON report: the one that this build writes, and the newest that it reads.
pub(crate) const REPORT_VERSION: u32 = 1;

/// The parts of an earlier JSON report that a comparison needs.
#[derive(Debug, Deserialize)]
pub struct Baseline {
    models: Vec<EarlierModel>,
    tools: Vec<EarlierTool>,
    #[serde(default)]
    findings: Vec<EarlierFinding>,
}

#[derive(Debug, Deserialize)]
struct EarlierFinding {
    rule: String,
    tool: String,
    parameter: Option<String>,
    message: String,
}

#[derive(Debug, Deserialize)]
struct EarlierModel {
    model: String,
    total_tokens: usize,
    /// `None` if the report did not count them.
    instruction_tokens: Option<usize>,
}

#[derive(Debug, Deserialize)]
struct EarlierTool {
    id: String,
    #[serde(default)]
    server: String,
    tokens_by_model: HashMap<String, usize>,
}

/// The difference between two reports, on one model.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct BaselineDiff {
    /// The first of the audit's models that the baseline has too.
    pub model: String,
    /// The total then.
    pub before: usize,
    /// The total now. It leaves out the servers' instructions if the baseline did, since they are no growth.
    pub after: usize,
    /// The instructions' part of `before`.
    pub instructions_before: usize,
    /// Their part of `after`.
    pub instructions_after: usize,
    /// The tools whose tax differs, the largest difference first.
    pub tools: Vec<ToolTaxChange>,
    /// The same on each other model that both have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_models: Vec<BaselineDiff>,
}

/// A tool whose tax differs.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ToolTaxChange {
    /// Its id.
    pub id: String,
    /// Its server.
    pub server: String,
    /// `grew`, `shrank`, `came` or `went`.
    pub change: &'static str,
    /// Its tokens then, or 0.
    pub before: usize,
    /// Its tokens now, or 0.
    pub after: usize,
}

impl Baseline {
    /// Parses what `audit --format json` wrote.
    pub fn parse(text: &str) -> Result<Self, String> {
        const REMEDY: &str = "a baseline is the output of `toolcrib audit --format json`";
        let report = toolcrib_catalog::json_documents(text, &mut Vec::new())?.pop().unwrap_or_default();
        if let Some(version) = report["version"].as_u64().filter(|&version| version > REPORT_VERSION.into()) {
            return Err(format!(
                "it has version {version}, from a newer toolcrib; upgrade, or write it again"
            ));
        }
        if !report["models"].is_array() {
            return Err(format!("it is not an audit; {REMEDY}"));
        }
        serde_json::from_value(report).map_err(|error| format!("{error}; {REMEDY}"))
    }

    /// The models that it was made for.
    pub fn models(&self) -> impl Iterator<Item = &str> {
        self.models.iter().map(|model| model.model.as_str())
    }

    /// Says of each finding whether it is new. One is known by its rule, tool and parameter, since its line moves and
    /// its message may hold a count. Where there are now more of those, the message tells which are the old ones.
    pub fn mark_new(&self, findings: &mut [Finding]) {
        let mut messages = HashMap::<_, Vec<_>>::new();
        for EarlierFinding { rule, tool, parameter, message } in &self.findings {
            messages.entry((rule.clone(), tool.clone(), parameter.clone())).or_default().push(message);
        }
        for is_exact in [true, false] {
            for finding in findings.iter_mut().filter(|finding| finding.is_new != Some(false)) {
                let key = (finding.rule.to_owned(), finding.tool.clone(), finding.parameter.clone());
                let known = messages.get_mut(&key).and_then(|known| {
                    let at = known.iter().position(|message| !is_exact || **message == finding.message)?;
                    Some(known.swap_remove(at))
                });
                finding.is_new = Some(known.is_none());
            }
        }
    }

    /// `None` if the two have no model in common, since tokens of different models do not compare.
    pub fn compare(&self, tax: &CatalogTax) -> Option<BaselineDiff> {
        let mut changes = tax.models.iter().filter_map(|now| self.compare_on(tax, now));
        let first = changes.next()?;
        Some(BaselineDiff { other_models: changes.collect(), ..first })
    }

    fn compare_on(&self, tax: &CatalogTax, now: &ModelTax) -> Option<BaselineDiff> {
        let then = self.models.iter().find(|earlier| earlier.model.eq_ignore_ascii_case(&now.model))?;
        let earlier = self.tools.iter().filter_map(|tool| {
            Some((tool.id.as_str(), (&tool.server, *tool.tokens_by_model.get(&then.model)?)))
        });
        let mut earlier: HashMap<_, _> = earlier.collect();
        let mut tools = Vec::new();
        for tool in &tax.tools {
            let before = earlier.remove(tool.id.as_str()).map(|(_, tokens)| tokens);
            let after = tool.tokens_by_model[&now.model];
            let change = match before {
                None => "came",
                Some(before) if before < after => "grew",
                Some(before) if before > after => "shrank",
                Some(_) => continue,
            };
            let (id, server) = (tool.id.clone(), tool.server.clone());
            tools.push(ToolTaxChange { id, server, change, before: before.unwrap_or(0), after });
        }
        tools.extend(earlier.into_iter().map(|(id, (server, before))| ToolTaxChange {
            id: id.to_owned(),
            server: server.clone(),
            change: "went",
            before,
            after: 0,
        }));
        tools.sort_by(|a, b| {
            b.after.abs_diff(b.before).cmp(&a.after.abs_diff(a.before)).then_with(|| a.id.cmp(&b.id))
        });
        let instructions_after = then.instruction_tokens.map_or(0, |_| now.instruction_tokens);
        Some(BaselineDiff {
            model: now.model.clone(),
            before: then.total_tokens,
            after: now.total_tokens - now.instruction_tokens + instructions_after,
            instructions_before: then.instruction_tokens.unwrap_or(0),
            instructions_after,
            tools,
            other_models: Vec::new(),
        })
    }
}
