//! Every server's prompts, resources or templates as one list.

use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;

use super::locator::Locator;
use crate::access::Caller;
use crate::context::Context;
use crate::registry::{Registry, uri};
use crate::untrusted;
use crate::upstream::{ListKind, Upstream};

/// A running server gets this long for a fresh list, after which its last one will do.
const FRESH_LIST: Duration = Duration::from_secs(3);

/// It starts no server.
pub(super) async fn merged(registry: &Registry, context: &Context, kind: ListKind) -> Vec<Value> {
    let locator = Locator::new(registry, &context.caller);
    let of_server =
        async |upstream: &Upstream| offered(&locator, upstream, kind, items(upstream, context, kind).await);
    let lists = Vec::from_iter(registry.upstreams.values().map(|upstream| of_server(upstream)));
    futures::future::join_all(lists).await.concat()
}

/// The same from the last lists, each item with its server. It asks no server.
pub(super) fn recorded(registry: &Registry, caller: &Caller, kind: ListKind) -> Vec<(String, Value)> {
    let (locator, mut all) = (Locator::new(registry, caller), Vec::new());
    for upstream in registry.upstreams.values() {
        let items = offered(&locator, upstream, kind, last_items(upstream, kind));
        all.extend(items.into_iter().map(|item| (upstream.name().to_owned(), item)));
    }
    all
}

/// Those of a server's items that the caller may know of, as a client is shown them.
fn offered(locator: &Locator, upstream: &Upstream, kind: ListKind, mut items: Vec<Value>) -> Vec<Value> {
    items.retain(|item| {
        item[kind.name_key()].as_str().is_some_and(|name| locator.is_offered(upstream.name(), name))
    });
    items.iter_mut().for_each(|item| present(upstream, kind, item));
    items
}

/// Many servers announce no changes, and a token's own connection has lists that are in no record.
async fn items(upstream: &Upstream, context: &Context, kind: ListKind) -> Vec<Value> {
    if let Some(connection) = upstream.running(context)
        && let Ok(Ok(items)) = timeout(FRESH_LIST, connection.list(kind)).await
    {
        return items;
    }
    last_items(upstream, kind)
}

fn last_items(upstream: &Upstream, kind: ListKind) -> Vec<Value> {
    upstream.state().other_lists.unwrap_or_default().of(kind).to_vec()
}

/// Makes an item, which is an object, what a client is shown. Strict clients drop a list for one odd item.
fn present(upstream: &Upstream, kind: ListKind, item: &mut Value) {
    let (server, key) = (upstream.name(), kind.name_key());
    item.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    if kind == ListKind::Prompts {
        item[key] = format!("{server}__{}", item[key].as_str().unwrap_or_default()).into();
    } else {
        if !item["name"].is_string() {
            item["name"] = item[key].clone();
        }
        uri::qualify_field(server, item, key);
    }
    if upstream.target().is_untrusted() {
        untrusted::label_descriptions(item);
    }
}
