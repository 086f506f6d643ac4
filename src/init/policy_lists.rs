//! Carrying clients' approvals into the `allow` and `confirm` lists of `[policy]`.
//!
//! Every client of a config shares its policy. So a tool is asked about if any client that had the server asked,
//! and runs unasked only if all of them let it. What the user wrote is never taken out.

use anyhow::Context;
use serde::{Deserialize, Serialize};
use toml_edit::{Array, DocumentMut, Item};

use toolcrib_gateway::config::Decision;
use toolcrib_gateway::config::clients::{Approvals, common_globs, could_name_another_server, policy_glob};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PolicyRule {
    pub decision: Decision,
    pub server: String,
    /// A glob of the server's own tool names.
    pub tools: String,
}

pub struct PolicyLists {
    /// Each glob in the file, with its list.
    before: Vec<(Decision, String)>,
    now: Vec<(Decision, String)>,
    /// The rules that `init` put there, in this run or an earlier one.
    pub imported: Vec<PolicyRule>,
}

impl PolicyRule {
    fn item(&self) -> (Decision, String) {
        (self.decision, policy_glob(&self.server, &self.tools))
    }
}

impl PolicyLists {
    pub fn read(document: &DocumentMut) -> Self {
        let mut before = Vec::new();
        for decision in [Decision::Allow, Decision::Confirm] {
            let list = document.get("policy").and_then(|policy| policy.get(decision.to_string())?.as_array());
            let globs = list.into_iter().flatten().filter_map(|glob| glob.as_str());
            before.extend(globs.map(|glob| (decision, glob.to_owned())));
        }
        Self { now: before.clone(), before, imported: Vec::new() }
    }

    pub fn is_changed(&self) -> bool {
        self.now != self.before
    }

    /// For a server that is new to the config.
    pub fn add(&mut self, server: &str, approvals: &Approvals) {
        self.take_allowed(server);
        self.insert(Decision::Allow, server, &approvals.allow);
        self.insert(Decision::Confirm, server, &approvals.confirm);
    }

    /// For one more client of a server that is there already.
    pub fn merge(&mut self, server: &str, approvals: &Approvals) {
        let allowed = self.take_allowed(server);
        self.insert(Decision::Allow, server, &common_globs(&allowed, &approvals.allow));
        self.insert(Decision::Confirm, server, &approvals.confirm);
    }

    /// Takes back what was allowed of one server and would also cover another.
    pub fn drop_ambiguous(&mut self, servers: &[&String]) {
        for server in
            servers.iter().filter(|server| could_name_another_server(server, servers.iter().copied()))
        {
            self.take_allowed(server);
        }
    }

    pub fn remove(&mut self, rule: &PolicyRule) {
        let item = rule.item();
        self.now.retain(|other| *other != item);
        self.imported.retain(|other| other != rule);
    }

    /// Touches only the globs that changed.
    pub fn write(&self, document: &mut DocumentMut) -> anyhow::Result<()> {
        if !self.is_changed() {
            return Ok(());
        }
        let policy = document.entry("policy").or_insert_with(toml_edit::table);
        let policy = policy.as_table_like_mut().context("`policy` is not a table")?;
        for decision in [Decision::Allow, Decision::Confirm] {
            let key = decision.to_string();
            let list = policy.entry(&key).or_insert(toml_edit::value(Array::new()));
            let list = list.as_array_mut().context("a list of `policy` is not a list")?;
            list.retain(|glob| self.now.contains(&(decision, glob.as_str().unwrap_or_default().to_owned())));
            let new = self.now.iter().filter(|item| item.0 == decision && !self.before.contains(item));
            list.extend(new.map(|(_, glob)| glob.as_str()));
            if list.is_empty() {
                policy.remove(&key);
            }
        }
        if document.get("policy").and_then(Item::as_table_like).is_some_and(|policy| policy.is_empty()) {
            document.remove("policy");
        }
        Ok(())
    }

    fn insert(&mut self, decision: Decision, server: &str, globs: &[String]) {
        for tools in globs {
            let rule = PolicyRule { decision, server: server.to_owned(), tools: tools.clone() };
            if !self.now.contains(&rule.item()) {
                self.now.push(rule.item());
                self.imported.push(rule);
            }
        }
    }

    /// Removes what `init` allowed of a server, and returns the globs that the user had left in place.
    fn take_allowed(&mut self, server: &str) -> Vec<String> {
        let is_allowed = |rule: &mut PolicyRule| rule.decision == Decision::Allow && rule.server == server;
        let mut rules: Vec<_> = self.imported.extract_if(.., is_allowed).collect();
        rules.retain(|rule| self.now.contains(&rule.item()));
        rules.iter().for_each(|rule| self.remove(rule));
        rules.into_iter().map(|rule| rule.tools).collect()
    }
}
