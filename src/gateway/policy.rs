//! Which tools may be used, and which count as read-only.
//!
//! An agent can often edit files, the config among them. So every config that this process has read
//! stays in force, and the strictest wins: an edit tightens policy at once, and only a restart loosens it.

use std::sync::Arc;

use toolcrib_catalog::{Hints, Tool};

use crate::config::{Access, Config};

#[derive(Clone, Default)]
pub struct Policy {
    configs: Vec<Arc<Config>>,
}

impl Policy {
    pub(super) fn tighten(&mut self, config: Arc<Config>) {
        self.configs.push(config);
    }

    pub(super) fn denies(&self, tool: &Tool) -> bool {
        let denies = |access: &Access| {
            access.deny.matches(tool) || access.allow.as_ref().is_some_and(|allow| !allow.matches(tool))
        };
        self.access(tool).any(denies)
    }

    /// What the tool's annotations claim, as far as the configs correct it.
    pub(super) fn hints(&self, tool: &Tool) -> Hints {
        let configured = self.access(tool).map(|access| access.read_only.matches(tool)).reduce(|a, b| a && b);
        if configured == Some(true) {
            Hints { read_only: Some(true), destructive: None }
        } else {
            tool.hints()
        }
    }

    fn access(&self, tool: &Tool) -> impl Iterator<Item = &Access> {
        self.configs.iter().filter_map(|config| Some(&config.servers.get(tool.server())?.access))
    }
}
