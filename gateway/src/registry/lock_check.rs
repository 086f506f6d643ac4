//! Holding the catalog to its lock.
//!
//! As with policy, every strict config that this process has read stays in force, with its own `ignore`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::registry::lock::{self, Drift, DriftKind, Lock};
use toolcrib_catalog::{Hints, Tool, text};

use super::servers::Registry;
use crate::config::Ignore;
use crate::remedy;

impl Registry {
    /// Keeps a pinned warning in force until the user accepts a definition without it. A server that leaves it
    /// out raises no alarm, and one that takes it back is still served unless the lock is strict.
    pub(super) fn restore_warning(&self, tool: &mut Tool) {
        let Ok(Some(lock)) = &self.loaded.lock else { return };
        if let Some(pinned) = lock.warning(tool).filter(|&pinned| pinned != tool.original().hints()) {
            let read_only = tool.hints().read_only.filter(|&now| Some(now) == pinned.read_only);
            tool.set_hints(Hints { read_only, destructive: Some(true) });
        }
    }

    /// Lists again the servers that lack what was accepted since the lock was `before`. Nothing else would:
    /// a call of a withheld tool starts no server.
    pub(super) fn follow_lock(&self, before: Option<&Lock>) {
        let is_strict = self.policy.configs().iter().any(|config| config.lock.strict);
        let Ok(Some(lock)) = &self.loaded.lock else { return };
        if !is_strict || before == Some(lock) {
            return;
        }
        let differing = |lock: &Lock, tools: &[Tool], ignore: &Ignore| -> BTreeSet<_> {
            lock.compare(tools, ignore, &BTreeSet::new()).iter().map(|drift| lock::key(&drift.tool)).collect()
        };
        let pinned: Vec<_> = lock.tools().cloned().collect();
        let accepted = differing(before.unwrap_or(&Lock::default()), &pinned, &Ignore::default());
        let lacking = differing(lock, &self.tools(&mut Vec::new()), &self.loaded.config.lock.ignore);
        for (server, _) in accepted.intersection(&lacking) {
            self.upstreams.get(server).inspect(|upstream| upstream.renew());
        }
    }

    /// Warns of the tools that are not as they were pinned and, in strict mode, moves them to `withheld`.
    pub(super) fn hold_to_lock(
        &self,
        tools: &mut Vec<Tool>,
        withheld: &mut HashMap<String, String>,
        warnings: &mut Vec<String>,
    ) {
        let config = &self.loaded.config;
        let strict: Vec<_> = self.policy.configs().iter().filter(|config| config.lock.strict).collect();
        let command = remedy::command("lock", &config.path);
        let lock = match &self.loaded.lock {
            Ok(Some(lock)) => lock,
            unusable if strict.is_empty() => return warnings.extend(unusable.as_ref().err().cloned()),
            unusable => {
                let missing =
                    || format!("there is no {}; `{command}` makes it", config.lock_path().display());
                let cause = unusable.as_ref().err().cloned().unwrap_or_else(missing);
                warnings.push(format!("the lock is strict, so every tool is withheld: {cause}"));
                let why =
                    format!("the user's lock is strict but missing or damaged, which `{command}` shows them");
                return withheld.extend(tools.drain(..).map(|tool| (tool.id().to_owned(), why.clone())));
            }
        };

        let rules = if strict.is_empty() { vec![config] } else { strict.clone() };
        // The lock pins what servers say, so an override neither trips it nor hides a change from it.
        let originals: Vec<_> = tools.iter().map(|tool| tool.original().clone()).collect();
        let drifts =
            rules.iter().flat_map(|config| lock.compare(&originals, &config.lock.ignore, &BTreeSet::new()));
        let drifts: BTreeMap<_, _> = drifts
            .filter(|drift| drift.change != DriftKind::Removed)
            .map(|drift| (lock::key(&drift.tool), drift))
            .collect();
        if drifts.is_empty() {
            return;
        }
        let ids: Vec<_> = drifts.values().map(|drift| &drift.id).collect();
        let fate = if strict.is_empty() { "still served" } else { "withheld" };
        warnings.push(format!(
            "new or changed since the lock, and {fate}: {}; `{command} --check` shows how",
            text::some_of(&ids, 5)
        ));
        if !strict.is_empty() {
            tools.retain(|tool| {
                let drift = drifts.get(&lock::key(tool));
                withheld.extend(drift.map(|drift| (tool.id().to_owned(), why(drift, &command))));
                drift.is_none()
            });
        }
    }
}

/// It quotes nothing of the definition, which nobody has reviewed.
fn why(drift: &Drift, command: &str) -> String {
    let what = if drift.change == DriftKind::New { "it is new" } else { "its definition has changed" };
    format!(
        "{what} since the user pinned their tools. They can review it with `{command} --check`, and accept it \
         with `--accept {}` in place of `--check`",
        remedy::word(&drift.id, "ID")
    )
}
