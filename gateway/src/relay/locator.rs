//! Which server a prompt's name or a resource's URI stands for, among those that a caller may use.

use std::sync::Arc;

use serde_json::json;
use toolcrib_catalog::text;

use crate::access::Caller;
use crate::protocol::RpcError;
use crate::registry::{Registry, uri};
use crate::upstream::{ListKind, Upstream};

/// A server, and what it calls the prompt or the resource.
pub(super) type Located = (Arc<Upstream>, String);

/// The servers as one caller may use them.
pub(super) struct Locator<'a> {
    registry: &'a Registry,
    caller: &'a Caller,
    is_in_scope: Box<NameFilter<'a>>,
}

type NameFilter<'a> = dyn Fn(&str, &str) -> bool + Send + Sync + 'a;

impl<'a> Locator<'a> {
    pub fn new(registry: &'a Registry, caller: &'a Caller) -> Self {
        Self { registry, caller, is_in_scope: Box::new(caller.scope.name_filter()) }
    }

    /// Whether the caller may know of this server's prompt or resource. Globs match those as they match tools.
    pub fn is_offered(&self, server: &str, name: &str) -> bool {
        let (policy, resolved) = (&self.registry.policy, uri::resolved(name));
        let is_granted = |name: &str| (self.is_in_scope)(server, name) && policy.allows_name(server, name);
        let is_denied = |name: &str| policy.denies_name(server, name);
        !self.caller.is_anonymous
            && is_granted(name)
            && !is_denied(name)
            && resolved.iter().any(|name| is_granted(name))
            && !resolved.iter().any(|name| is_denied(name))
    }

    /// By `server__name`, or by a name that only one server lists.
    pub fn prompt(&self, name: &str) -> Result<Located, RpcError> {
        let prefixed = self.registry.upstreams.values().filter_map(|upstream| {
            let own = name.strip_prefix(upstream.name())?.strip_prefix("__")?;
            self.is_offered(upstream.name(), own).then(|| (upstream.clone(), own.to_owned()))
        });
        // One server's name may start another's.
        let prefixed =
            prefixed.max_by_key(|(upstream, own)| lists(upstream, ListKind::Prompts, |listed| listed == own));
        let found = prefixed.or_else(|| {
            self.only(name, |upstream| lists(upstream, ListKind::Prompts, |listed| listed == name))
        });
        found.ok_or_else(|| RpcError::invalid_params(format!("there is no prompt {}", text::quoted(name))))
    }

    /// By a qualified URI or template, or by a server's own if only one can be meant. Text may mention one of those.
    pub fn resource(&self, uri: &str) -> Result<Located, RpcError> {
        let qualified =
            uri::parts(uri).and_then(|(server, own)| Some((self.registry.upstreams.get(&server)?, own)));
        let fits = |template: &str| {
            template.split_once('{').is_some_and(|(start, _)| !start.is_empty() && uri.starts_with(start))
        };
        let found = match qualified {
            Some((upstream, own)) => {
                self.is_offered(upstream.name(), own).then(|| (upstream.clone(), own.to_owned()))
            }
            None => (self.only(uri, |upstream| lists(upstream, ListKind::Resources, |listed| listed == uri)))
                .or_else(|| self.only(uri, |upstream| lists(upstream, ListKind::Templates, fits)))
                .or_else(|| self.only(uri, |upstream| upstream.has_linked(&self.caller.name, uri)))
                .or_else(|| self.only(uri, |upstream| upstream.state().declares("resources"))),
        };
        found.ok_or_else(|| {
            RpcError::new(RpcError::RESOURCE_NOT_FOUND, "Resource not found").with_data(json!({"uri": uri}))
        })
    }

    fn only(&self, name: &str, has_it: impl Fn(&Upstream) -> bool) -> Option<Located> {
        let upstreams = self.registry.upstreams.values();
        let mut owners =
            upstreams.filter(|upstream| has_it(upstream) && self.is_offered(upstream.name(), name));
        owners.next().filter(|_| owners.next().is_none()).map(|upstream| (upstream.clone(), name.to_owned()))
    }
}

fn lists(upstream: &Upstream, kind: ListKind, is_wanted: impl Fn(&str) -> bool) -> bool {
    let lists = upstream.state().other_lists.unwrap_or_default();
    lists.of(kind).iter().filter_map(|item| item[kind.name_key()].as_str()).any(is_wanted)
}
