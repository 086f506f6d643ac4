//! The console's scripts, put into its shell.

use crate::report::page::security::policy;
use crate::report::page::view::{AUDIT, PRUNE, SHARED_SCRIPTS, STYLE};

const SCRIPTS: &[&str] = &[
    include_str!("api.js"),
    include_str!("loader.js"),
    include_str!("address.js"),
    include_str!("listing.js"),
    include_str!("answer.js"),
    include_str!("ranking.js"),
    include_str!("search.js"),
    include_str!("listed.js"),
    include_str!("servers.js"),
    include_str!("approvals.js"),
    include_str!("token.js"),
    include_str!("app.js"),
];

/// The page, and the content security policy to send with it.
pub struct Console {
    pub html: String,
    pub policy: String,
}

impl Console {
    pub fn render() -> Self {
        let script = [SHARED_SCRIPTS, AUDIT.scripts, PRUNE.scripts, SCRIPTS, &["startConsole();"]].concat();
        let [script, style] = [script.join("\n"), [STYLE, include_str!("style.css")].join("\n")]
            .map(|block| block.replace('\r', ""));
        Self {
            html: include_str!("shell.html").replace("{{style}}", &style).replace("{{script}}", &script),
            // The one image is the icon in the shell.
            policy: policy(&script, &style) + "; connect-src 'self'; img-src data:; frame-ancestors 'none'",
        }
    }
}
