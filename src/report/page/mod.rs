//! One self-contained HTML page: a shell, a stylesheet, shared scripts, a view and its data.
//!
//! The data is inert JSON that the scripts turn into text nodes. The page's content security policy
//! allows its own script and stylesheet, by hash, and nothing else.

pub mod console;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use sha2::{Digest, Sha256};

const SHELL: &str = include_str!("shell.html");
const STYLE: &str = include_str!("style.css");
const SHARED_SCRIPTS: &[&str] =
    &["\"use strict\";", include_str!("dom.js"), include_str!("table.js"), include_str!("treemap.js")];

/// A JavaScript function of `(container, data)`. Its scripts share one scope with the shared ones.
pub struct View {
    title: &'static str,
    function: &'static str,
    scripts: &'static [&'static str],
}

/// Draws a `toolcrib_audit::Audit`.
pub const AUDIT: View = View {
    title: "Tool catalog audit",
    function: "auditView",
    scripts: &[
        include_str!("audit/summary.js"),
        include_str!("audit/tools.js"),
        include_str!("audit/usage.js"),
        include_str!("audit/view.js"),
    ],
};

/// Draws a `toolcrib_audit::prune::Pruning`, with the `tools` of its pairs.
pub const PRUNE: View = View {
    title: "Overlapping tools",
    function: "pruneView",
    scripts: &[
        include_str!("prune/compare.js"),
        include_str!("prune/pairs.js"),
        include_str!("prune/view.js"),
    ],
};

impl View {
    /// The whole page, showing `data`.
    pub fn render(&self, data: &impl Serialize) -> serde_json::Result<String> {
        let script = [SHARED_SCRIPTS, self.scripts].concat().join("\n");
        // A browser hashes a block after reading CRLF, which a Windows checkout has, as LF.
        let script = format!("{script}\nmount({});\n", self.function).replace('\r', "");
        let style = STYLE.replace('\r', "");
        // Without a `<`, no string can close the block or open a comment.
        let data = serde_json::to_string(data)?.replace('<', "\\u003c");
        // The data goes in last, so that nothing in it is taken for a placeholder.
        Ok(SHELL
            .replace("{{policy}}", &policy(&script, &style))
            .replace("{{title}}", self.title)
            .replace("{{style}}", &style)
            .replace("{{script}}", &script)
            .replace("{{data}}", &data))
    }
}

/// Allows this script and this stylesheet, and nothing else.
fn policy(script: &str, style: &str) -> String {
    format!(
        "default-src 'none'; script-src '{}'; style-src '{}'; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'",
        hash(script),
        hash(style)
    )
}

fn hash(block: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(block)))
}
