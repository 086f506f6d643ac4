//! What the configs say of a tool, whatever its arguments.

use std::sync::Arc;

use toolcrib_catalog::verbs::looks_destructive;
use toolcrib_catalog::{Globs, Hints, Tool, text};

use crate::config::{Access, Config, Decision, PolicyRules, Server};

const READ_ONLY: Hints = Hints { read_only: Some(true), destructive: None };

/// The rules of every config that this process has read.
#[derive(Clone, Default)]
pub struct Policy {
    pub(super) configs: Vec<Arc<Config>>,
}

impl Policy {
    pub(crate) fn tighten(&mut self, config: Arc<Config>) {
        self.configs.push(config);
    }

    /// Every config that this process has read.
    pub(crate) fn configs(&self) -> &[Arc<Config>] {
        &self.configs
    }

    /// What may happen to any call of a tool that has its [`Self::hints`], and why.
    pub fn decide(&self, tool: &Tool) -> (Decision, String) {
        let (decision, reason) = self.strictest(tool);
        if self.configs.len() > 1 && self.latest().strictest(tool).0 < decision {
            return (
                decision,
                format!(
                    "{reason} (an earlier version of the config decides this, until toolcrib is restarted)"
                ),
            );
        }
        (decision, reason)
    }

    /// A warning, if a restart would give any of these tools more freedom.
    pub(crate) fn held_back(&self, tools: &[Tool]) -> Option<String> {
        let latest = self.latest();
        let treatment = |policy: &Self, tool: &Tool| {
            let mut tool = tool.clone();
            tool.set_hints(policy.hints(&tool));
            (policy.strictest(&tool).0, tool.hints(), policy.distrusts(tool.server()))
        };
        let held = tools
            .iter()
            .filter(|tool| self.configs.len() > 1 && treatment(self, tool) != treatment(&latest, tool));
        let ids: Vec<_> = held.map(Tool::id).collect();
        (!ids.is_empty()).then(|| {
            format!(
                "an edit cannot loosen policy; restart toolcrib for it to apply to {}",
                text::some_of(&ids, 5)
            )
        })
    }

    /// The policy that a restart would give.
    fn latest(&self) -> Self {
        Self { configs: Vec::from_iter(self.configs.last().cloned()) }
    }

    fn strictest(&self, tool: &Tool) -> (Decision, String) {
        let hides = |access: &Access| {
            access.deny.matches(tool) || access.allow.as_ref().is_some_and(|allow| !allow.matches(tool))
        };
        if self.access(tool.server()).any(hides) {
            return (Decision::Deny, "its server's settings hide it".to_owned());
        }
        let decisions = self.configs.iter().map(|config| decide(&config.policy, tool));
        let strictest = decisions.max_by_key(|(decision, _)| *decision);
        match strictest.unwrap_or_else(|| decide(&PolicyRules::default(), tool)) {
            (Decision::Allow, _) if tool.requires_user_interaction() => {
                (Decision::Confirm, "its server wants a person to approve each call".to_owned())
            }
            decided => decided,
        }
    }

    /// Whether the user marked this server as untrusted.
    pub fn distrusts(&self, server: &str) -> bool {
        self.access(server).any(|access| access.untrusted)
    }

    /// Whether a `deny` matches this prompt or resource of a server's.
    pub(crate) fn denies_name(&self, server: &str, name: &str) -> bool {
        let matches = |globs: &Globs| globs.matches_name(server, name);
        self.access(server).any(|access| matches(&access.deny))
            || self.configs.iter().any(|config| matches(&config.policy.deny))
    }

    /// Whether it passes the server's `allow`, if there is one.
    pub(crate) fn allows_name(&self, server: &str, name: &str) -> bool {
        self.access(server).flat_map(|access| &access.allow).all(|allow| allow.matches_name(server, name))
    }

    /// What the tool's annotations claim, as far as the configs correct it.
    pub(crate) fn hints(&self, tool: &Tool) -> Hints {
        if self.access(tool.server()).map(|access| access.read_only.matches(tool)).reduce(|a, b| a && b)
            == Some(true)
        {
            return READ_ONLY;
        }
        let hints = tool.hints();
        let claims_both = hints == Hints { read_only: Some(true), destructive: Some(true) };
        if self.distrusts(tool.server()) || (claims_both && looks_destructive(tool)) {
            // Only a warning is believed.
            Hints { read_only: None, destructive: hints.warn().then_some(true) }
        } else if claims_both {
            // Some SDKs fill in the default of `destructiveHint`, which MCP ignores beside `readOnlyHint`.
            READ_ONLY
        } else {
            hints
        }
    }

    /// Each config's settings for a server. One that was renamed is known by how it is reached.
    fn access(&self, name: &str) -> impl Iterator<Item = &Access> {
        let now = self.configs.last().and_then(|config| config.servers.get(name));
        let renamed =
            move |server: &&Server| now.is_some_and(|now| now.launch.endpoint == server.launch.endpoint);
        self.configs.iter().flat_map(move |config| {
            let named = config.servers.get(name);
            let others = config.servers.values().filter(move |_| named.is_none()).filter(renamed);
            named.into_iter().chain(others).map(|server| &server.access)
        })
    }
}

fn decide(rules: &PolicyRules, tool: &Tool) -> (Decision, String) {
    let lists = [
        (Decision::Deny, rules.deny.matches(tool)),
        (Decision::Confirm, rules.confirm.matches(tool)),
        (Decision::Allow, rules.allow.grants(tool)),
    ];
    if let Some((decision, _)) = lists.into_iter().find(|&(_, is_on)| is_on) {
        return (decision, format!("it is on the policy's {decision} list"));
    }
    let (decision, reason) = match tool.hints() {
        Hints { read_only: Some(true), .. } => (rules.read_only, "it is read-only"),
        Hints { destructive: Some(true), .. } => (rules.destructive, "it declares itself destructive"),
        Hints { destructive: None, .. } if looks_destructive(tool) => {
            (rules.destructive, "it looks destructive")
        }
        hints if hints.warn() => {
            (rules.destructive, "it says that it writes, and not that it destroys nothing")
        }
        _ => (rules.other, "it is neither read-only nor known to be destructive"),
    };
    (decision, reason.to_owned())
}
