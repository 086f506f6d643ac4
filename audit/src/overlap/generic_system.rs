//! The systems that hold nobody's account, so that one provider is as good as another: a browser, the web, the disk.

use super::job::Job;
use super::parameter::Parameter;
use super::server_profile::ServerProfile;
use super::tool_profile::ToolProfile;
use super::words::among;

const TAB: &str = "tab page window";
const BROWSER: &str = "browser element option script javascript js";
pub(super) const WEB: &str = "web internet url page webpage website site content";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum GenericSystem {
    Browser,
    Web,
    Disk,
}

impl GenericSystem {
    /// Where a tool works. A tool that needs an id works on somebody's own data, and so on none of these.
    pub(super) fn of(tool: &ToolProfile, server: &ServerProfile) -> Option<Self> {
        let takes = |keys| tool.parameters.iter().any(|parameter| among(keys, &parameter.key));
        let names_product = !tool.proper_nouns.is_empty();
        let loads = tool.opening.has_any(&["url", "webpage", "website", "web"])
            && takes("url")
            && tool.needs_only("url");
        // A search engine's other tools work on the web without saying so.
        let asks =
            server.searches_web && tool.required().count() == 1 && !tool.required().any(Parameter::is_id);
        let on_paths = tool.opening.has_any(&["file", "directory"])
            && takes("path filepath source")
            && tool.needs_only("path filepath source destination content pattern");
        if server.drives_browser {
            Some(Self::Browser)
        } else if tool.searches_web() || asks || (loads && !names_product) {
            Some(Self::Web)
        } else {
            (on_paths && !names_product).then_some(Self::Disk)
        }
    }

    /// A job without the nouns that go without saying there: `navigate_page` is `navigate`.
    pub(super) fn simplify(self, mut job: Job) -> Job {
        match self {
            Self::Browser => {
                let on_tab = job.object.iter().any(|word| among(TAB, word));
                job.object.retain(|word| !among(TAB, word) && !among(BROWSER, word));
                // Closing a tab is not closing the browser, nor is selecting one selecting an option.
                if on_tab && job.object.is_empty() && among("create open list select close", job.action) {
                    job.object.push("tab".to_owned());
                }
            }
            Self::Web => {
                job.object.retain(|word| !among(WEB, word));
                if job.action == "scrape" {
                    job.action = "get";
                }
            }
            Self::Disk => {}
        }
        job
    }

    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Browser => "both servers drive a browser",
            Self::Web => "both work on the open web, from a query or a URL alone",
            Self::Disk => "both work on files by path alone, and name no service",
        }
    }
}
