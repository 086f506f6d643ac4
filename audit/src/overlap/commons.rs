//! The systems that belong to nobody, so that one provider is as good as another.

use super::profile::Profile;
use super::server::Server;
use super::words::among;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Commons {
    Browser,
    Web,
    Disk,
}

impl Commons {
    /// Where a tool works. A tool that needs an id works on somebody's own data, and so on none of these.
    pub(super) fn of(tool: &Profile, server: &Server) -> Option<Self> {
        let needs_only = |keys| tool.required().all(|parameter| among(keys, &parameter.key));
        let takes = |keys| tool.parameters.iter().any(|parameter| among(keys, &parameter.key));
        let says = |words| tool.opening.has_any(words);
        let names_product = tool.proper_nouns.iter().any(|noun| !among("markdown", noun));
        let searches = says(&["web", "internet"]) && says(&["search"]) && needs_only("query q");
        let loads = says(&["url", "webpage", "website", "web"]) && takes("url") && needs_only("url");
        let on_paths = says(&["file", "directory"])
            && takes("path filepath source")
            && needs_only("path filepath source destination content pattern");
        if server.drives_browser {
            Some(Self::Browser)
        } else if searches || (loads && !names_product) {
            Some(Self::Web)
        } else {
            (on_paths && !names_product).then_some(Self::Disk)
        }
    }

    /// The nouns that go without saying there: `navigate_page` is `navigate`.
    pub(super) fn ambient(self) -> &'static str {
        match self {
            Self::Browser => "browser page tab window",
            Self::Web => "web internet url page webpage website site content",
            Self::Disk => "",
        }
    }

    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Browser => "both servers drive a browser",
            Self::Web => "both work on the open web, from a query or a URL alone",
            Self::Disk => "both work on files by path alone, and name no service",
        }
    }
}
