//! A view's scripts and its data, put into the shell.

use serde::Serialize;

use super::security::policy;

const SHELL: &str = include_str!("shell.html");
pub(super) const STYLE: &str = include_str!("style.css");
pub(super) const SHARED_SCRIPTS: &[&str] = &[
    "\"use strict\";",
    include_str!("dom.js"),
    include_str!("table.js"),
    include_str!("filter.js"),
    include_str!("diff.js"),
    include_str!("treemap.js"),
];

/// A JavaScript function of `(container, data)`. Its scripts share one scope with the shared ones.
pub struct PageView {
    title: &'static str,
    function: &'static str,
    /// What it adds to the shared stylesheet.
    style: &'static str,
    pub(super) scripts: &'static [&'static str],
}

/// Draws a `toolcrib_audit::Audit`.
pub const AUDIT: PageView = PageView {
    title: "Tool catalog audit",
    function: "auditView",
    style: "",
    scripts: &[
        include_str!("audit/narrow.js"),
        include_str!("audit/summary.js"),
        include_str!("audit/baseline.js"),
        include_str!("audit/map.js"),
        include_str!("audit/servers.js"),
        include_str!("audit/chart.js"),
        include_str!("audit/fixes.js"),
        include_str!("audit/findings.js"),
        include_str!("audit/tools.js"),
        include_str!("audit/usage.js"),
        include_str!("audit/view.js"),
    ],
};
/// Draws a `toolcrib_audit::prune::Pruning`, with the `tools` of its pairs.
pub const PRUNE: PageView = PageView {
    title: "Overlapping tools",
    function: "pruneView",
    style: "",
    scripts: &[
        include_str!("prune/compare.js"),
        include_str!("prune/pairs.js"),
        include_str!("prune/view.js"),
    ],
};
/// Draws a `LabReport`.
pub const LAB: PageView = PageView {
    title: "Tools on a live model",
    function: "labView",
    style: include_str!("lab/style.css"),
    scripts: &[include_str!("lab/chart.js"), include_str!("lab/tasks.js"), include_str!("lab/view.js")],
};

impl PageView {
    /// The whole page, showing `data`.
    pub fn render(&self, data: &impl Serialize) -> serde_json::Result<String> {
        let script = [SHARED_SCRIPTS, self.scripts].concat().join("\n");
        // A browser hashes a block after reading CRLF, which a Windows checkout has, as LF.
        let script = format!("{script}\nmount({});\n", self.function).replace('\r', "");
        let style = [STYLE, self.style].concat().replace('\r', "");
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
