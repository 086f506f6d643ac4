//! An audit's findings as SARIF 2.1.0, which code scanning services read.

use std::collections::HashMap;
use std::path::Path;

use reqwest::Url;
use serde_json::{Value, json};
use toolcrib_audit::Audit;
use toolcrib_audit::lint::{Finding, RULES, Rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Such services show nothing without a file, so the findings of live tools are put on `launcher`, which stands for
/// their server.
pub fn log(audit: &Audit, launcher: &Path) -> Value {
    let (mut repeats, mut uris) = (HashMap::<_, usize>::new(), HashMap::new());
    let results = audit.findings.iter().map(|finding| {
        let repeat = repeats.entry((finding.rule, &finding.tool, &finding.parameter)).or_default();
        *repeat += 1;
        let file = finding.file.as_deref().map_or(launcher, Path::new);
        result(finding, uris.entry(file).or_insert_with(|| uri(file)).as_deref(), *repeat)
    });
    let results = Value::from_iter(results);
    let rules = Value::from_iter(RULES.iter().copied().map(rule));
    let driver = json!({"name": "toolcrib", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.why},
        "help": {"text": rule.why, "markdown": rule.explain()},
        "defaultConfiguration": {"level": rule.severity},
    })
}

fn result(finding: &Finding, uri: Option<&str>, repeat: usize) -> Value {
    let Finding { rule, tool, parameter, .. } = finding;
    let mut location = json!({"logicalLocations": [{"fullyQualifiedName": tool, "kind": "function"}]});
    if let Some(uri) = uri {
        let region =
            json!({"startLine": finding.line.unwrap_or(1), "startColumn": finding.column.unwrap_or(1)});
        location["physicalLocation"] = json!({"artifactLocation": {"uri": uri}, "region": region});
    }
    let place = parameter.as_ref().map_or(tool.clone(), |name| format!("{tool} {name}"));
    let fix = finding.fix.as_ref().map(|fix| format!(" Fix: {fix}")).unwrap_or_default();
    // SARIF has placeholders and links, and other people's text must make neither.
    let text = format!("{place}: {}.{fix}", finding.message.trim_end_matches('.'));
    let text = text.replace('{', "{{").replace('}', "}}").replace("](", "] (");
    // Lines tell nothing apart in a minified file, and move in any other.
    let identity = blake3::hash(json!([rule, tool, parameter, repeat]).to_string().as_bytes());
    let mut result = json!({
        "ruleId": rule,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [location],
        "partialFingerprints": {"finding/v1": identity.to_hex()[..32]},
        "properties": {"pointer": finding.pointer},
    });
    if let Some(is_new) = finding.is_new {
        result["baselineState"] = if is_new { "new" } else { "unchanged" }.into();
    }
    result
}

/// Relative to the working folder, which is taken for the repository, if the file is in it.
fn uri(file: &Path) -> Option<String> {
    let (file, folder) = (std::path::absolute(file).ok()?, std::env::current_dir().ok()?);
    let url = Url::parse(Url::from_file_path(file).ok()?.as_str()).ok()?;
    let folder = Url::from_directory_path(folder).ok()?;
    let uri = url
        .as_str()
        .strip_prefix(folder.as_str())
        .map_or_else(|| url.to_string(), |it| it.replace(':', "%3A"));
    // Browsers' URLs allow these in a path, and RFC 3986 does not.
    Some(uri.replace('[', "%5B").replace(']', "%5D").replace('|', "%7C").replace('^', "%5E"))
}
