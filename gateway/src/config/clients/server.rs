//! One of a client's servers, with all that the client says about it.

use std::path::PathBuf;

use super::wildcard;
use crate::config::expand::Expander;
use crate::config::file::{Defaults, ServerEntry};
use crate::config::{Decision, Server, resolve};

/// One server of a client's file.
#[derive(Clone, Default)]
pub struct ClientServer {
    /// As the client's file has it.
    pub name: String,
    /// The same server as a table of `toolcrib.toml`.
    pub entry: ServerEntry,
    /// Which of its tools the client runs unasked, and which it asks about.
    pub approvals: Approvals,
    /// Why toolcrib cannot launch it.
    pub launch_error: Option<String>,
    /// Why it would not mean the same in a file that every client and project shares.
    pub reason_to_stay: Option<String>,
    /// Whether the client's settings forbid it, which is more than its being switched off.
    pub is_blocked: bool,
    /// The only folder in which the client uses it.
    pub project: Option<PathBuf>,
}

/// Globs of a server's own tool names.
#[derive(Clone, Default)]
pub struct Approvals {
    /// The client runs these without asking.
    pub allow: Vec<String>,
    /// The client is told to ask before these.
    pub confirm: Vec<String>,
}

impl ClientServer {
    /// An error is a mistake in the entry, and not in the environment.
    pub fn resolve(&self, expander: &mut Expander) -> Result<Server, String> {
        let server = resolve::server(&self.entry, &Defaults::default(), expander);
        self.launch_error.clone().map_or(server, Err)
    }

    pub(super) fn switch_off(&mut self) {
        self.entry.enabled = Some(false);
    }

    /// `setting` names what forbids it.
    pub(super) fn block(&mut self, setting: &str) {
        self.switch_off();
        self.is_blocked = true;
        self.reason_to_stay = Some(format!("its client blocks it with {setting}"));
    }

    /// The first reason is the one that is shown.
    pub(super) fn keep_with_client(&mut self, reason: impl Into<String>) {
        self.reason_to_stay.get_or_insert_with(|| reason.into());
    }

    /// It is off in one project only, which a shared file cannot say. `is_open` if toolcrib runs there.
    pub(super) fn switch_off_in(&mut self, project: &str, is_open: bool) {
        self.keep_with_client(format!("it is switched off in the project {project}, and would be on there"));
        if is_open {
            self.switch_off();
        }
    }

    /// Adds rules of a client in which, as in toolcrib, the strictest that matches wins.
    pub(super) fn add_rules(&mut self, decision: Decision, globs: impl IntoIterator<Item = String>) {
        let list = match decision {
            Decision::Allow => &mut self.approvals.allow,
            Decision::Confirm => &mut self.approvals.confirm,
            Decision::Deny => &mut self.entry.deny,
        };
        for glob in globs {
            if !list.contains(&glob) {
                list.push(glob);
            }
        }
    }

    /// Adds the rules of a client in which the last that matches wins. Where toolcrib's lists cannot say the
    /// same, they say something stricter.
    pub(super) fn add_ordered_rules(&mut self, rules: &[(Decision, String)]) {
        let rules = &rules[rules.iter().rposition(|(_, glob)| glob == "*").unwrap_or(0)..];
        let mut exceptions = None;
        for (at, (decision, glob)) in rules.iter().enumerate() {
            if rules[at + 1..].iter().any(|(_, later)| later == glob) {
                continue;
            }
            if *decision == Decision::Deny && glob == "*" {
                exceptions = Some(Vec::new());
                continue;
            }
            if let Some(exceptions) = exceptions.as_mut().filter(|_| *decision != Decision::Deny) {
                exceptions.push(glob.clone());
            }
            self.add_rules(*decision, [glob.clone()]);
        }
        if let Some(exceptions) = exceptions {
            self.allow_only(exceptions);
        }
    }

    /// Hides every tool but these.
    pub(super) fn allow_only(&mut self, globs: Vec<String>) {
        self.entry.allow = Some(match &self.entry.allow {
            Some(earlier) => common_globs(earlier, &globs),
            None => globs,
        });
    }
}

/// A glob of one server's tools, as `[policy]` needs it.
pub fn policy_glob(server: &str, tools: &str) -> String {
    format!("{}__{tools}", wildcard::literal(server))
}

/// Whether a [`policy_glob`] of `server` could match the tools of another, as `db__*` does those of `db__admin`.
pub fn could_name_another_server<'a>(server: &str, mut all: impl Iterator<Item = &'a String>) -> bool {
    let prefix = format!("{server}__");
    all.any(|other| other != server && format!("{other}__").starts_with(&prefix))
}

/// The globs of each list that the other covers too.
pub fn common_globs(a: &[String], b: &[String]) -> Vec<String> {
    let covers = |list: &[String], name: &String| {
        let matches =
            |glob: &String| globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(name));
        list.contains(name) || list.iter().any(matches)
    };
    let from_b = b.iter().filter(|name| !a.contains(name) && covers(a, name));
    a.iter().filter(|name| covers(b, name)).chain(from_b).cloned().collect()
}
