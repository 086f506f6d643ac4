//! A server's requests for input, put to the client that caused them.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use super::peer::Peer;
use crate::context::ClientLink;
use crate::protocol::{Message, RpcError, RpcRequest};
use crate::upstream::router::Unsolicited;

/// Of one connection, at once.
const MAX_OPEN_QUESTIONS: usize = 64;

impl Peer {
    /// Answers what a legacy server asks, each request in a task of its own.
    pub async fn answer_server(self: Arc<Self>, mut unsolicited: mpsc::Receiver<Unsolicited>) {
        let (mut tasks, mut by_id) = (JoinSet::new(), HashMap::<String, AbortHandle>::new());
        while let Some(Unsolicited { message, client }) = unsolicited.recv().await {
            while tasks.try_join_next().is_some() {}
            by_id.retain(|_, task| !task.is_finished());
            match message {
                Message::Request(RpcRequest { id, .. }) if tasks.len() >= MAX_OPEN_QUESTIONS => {
                    self.respond(id, Err(RpcError::internal("too many requests are open"))).await;
                }
                Message::Request(request) => {
                    by_id.insert(request.id.to_string(), tasks.spawn(self.clone().answer(request, client)));
                }
                Message::Notification(notice) if notice.method == "notifications/cancelled" => {
                    by_id.remove(&notice.params["requestId"].to_string()).inspect(|task| task.abort());
                }
                Message::Notification(mut notice) => {
                    self.acknowledged.send_replace(notice.params["notifications"].take());
                }
                Message::Response(_) => {}
            }
        }
    }

    async fn answer(
        self: Arc<Self>,
        RpcRequest { id, method, params }: RpcRequest,
        client: Option<ClientLink>,
    ) {
        let outcome = match (method.as_str(), client.as_ref().or(self.options.standing_client.as_ref())) {
            ("ping", _) => Ok(json!({})),
            ("roots/list", _) => return self.give_roots(id, client.as_ref()).await,
            (_, Some(client)) => {
                let requests =
                    Map::from_iter([("input".to_owned(), json!({"method": method, "params": params}))]);
                self.ask(client, requests)
                    .await
                    .map(|mut answers| answers.remove("input").unwrap_or_default())
            }
            (_, None) => Err(RpcError::new(
                RpcError::METHOD_NOT_FOUND,
                "toolcrib cannot tell which client this is for",
            )),
        };
        self.respond(id, outcome).await;
    }

    /// The answers to `requests`, each a `method` and its `params`, under the same keys.
    pub async fn ask(
        &self,
        client: &ClientLink,
        requests: Map<String, Value>,
    ) -> Result<Map<String, Value>, RpcError> {
        let (mut answers, mut relayed) = (Map::new(), Map::new());
        for (key, request) in requests {
            match (request["method"].as_str().unwrap_or_default(), &self.options.fixed_roots) {
                ("roots/list", Some(roots)) => answers.insert(key, roots.clone()),
                ("roots/list", None) if !self.options.offered.roots => {
                    return Err(RpcError::method_not_found());
                }
                (method, _) => {
                    let params = self.target.relayed_request(method, request["params"].clone());
                    relayed.insert(key, json!({"method": method, "params": params}))
                }
            };
        }
        if !relayed.is_empty() {
            let _open = self.open_questions.add();
            answers.extend(client.ask_all(relayed).await?);
        }
        Ok(answers)
    }
}
