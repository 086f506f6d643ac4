//! Waiting for a task, so that no client has to know of them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::lifecycle::Connection;
use super::peer::Peer;
use super::request::Outgoing;
use crate::context::Context;
use crate::protocol::{Notification, RpcError, RpcResult};
use crate::upstream::fault::RequestError;
use crate::upstream::router::Reply;

/// A task that says that it is working is waited for this long, or for `call_timeout` if that is longer.
const LONGEST_TASK: Duration = Duration::from_hours(1);
const POLL_PAUSES: (Duration, Duration) = (Duration::from_millis(20), Duration::from_secs(30));

impl Connection {
    /// `result` itself, unless it is a task: then that task's result.
    pub(super) async fn await_task(&self, context: &Context, result: RpcResult) -> Reply {
        let fields = &result.fields;
        let task = match &fields["task"] {
            _ if fields["resultType"] == "task" => fields,
            task if !self.peer.is_modern() && task["taskId"].is_string() && fields["content"].is_null() => {
                task
            }
            _ => return Ok(result),
        };
        let mut running = RunningTask { peer: &self.peer, id: Some(task["taskId"].clone()) };
        // A question may come between two polls too.
        let open = self.peer.router.register(Some(context));
        let result = self.poll(context, task.clone()).await.map_err(|error| match error {
            RequestError::NotSent(fault) => RequestError::Lost(fault),
            error => error,
        })?;
        open.finish();
        running.id = None;
        Ok(result)
    }

    async fn poll(&self, context: &Context, mut task: Value) -> Reply {
        let (id, limit) = (json!({"taskId": task["taskId"]}), self.call_timeout());
        let longest = limit.max(LONGEST_TASK);
        let (began, mut answered, mut polls) = (Instant::now(), HashSet::new(), 0);
        let send = async |method: &str, params: Value, limit: Duration| {
            self.peer
                .request(Outgoing { context: Some(context), ..Outgoing::new(method, params, Some(limit)) })
                .await
        };
        while began.elapsed() < longest {
            match task["status"].as_str().unwrap_or_default() {
                "working" => self.report(context, polls, &task),
                // This waits for the end, and carries the server's questions.
                _ if !self.peer.is_modern() => return send("tasks/result", id, longest).await,
                // Only `tasks/get` has the result or the questions.
                _ if polls == 0 => {}
                "completed" => return Ok(task["result"].take().into()),
                "failed" => return Err(RequestError::Refused(RpcError::from_json(&task["error"]))),
                "input_required" => {
                    let mut requests = task["inputRequests"].as_object().cloned().unwrap_or_default();
                    requests.retain(|key, _| answered.insert(key.clone()));
                    if !requests.is_empty() {
                        let answers = self.input(&context.client, requests.into()).await?;
                        send(
                            "tasks/update",
                            json!({"taskId": id["taskId"], "inputResponses": answers}),
                            limit,
                        )
                        .await?;
                    }
                }
                _ => return Err(RequestError::Refused(RpcError::internal("its task was cancelled"))),
            }
            let wanted = task["pollIntervalMs"].as_u64().or(task["pollInterval"].as_u64()).unwrap_or(500);
            sleep(Duration::from_millis(wanted).clamp(POLL_PAUSES.0, POLL_PAUSES.1)).await;
            (task, polls) = (send("tasks/get", id.clone(), limit).await?.fields, polls + 1);
        }
        Err(RequestError::TimedOut(longest))
    }

    /// As progress, which also keeps the client from timing out.
    fn report(&self, Context { client, .. }: &Context, polls: u64, task: &Value) {
        let (token, target) = (&client.meta["progressToken"], &self.peer.target);
        if !token.is_null() {
            let message =
                task["statusMessage"].as_str().filter(|_| !target.is_untrusted()).unwrap_or("working");
            let mut params = target.redacted(json!({"message": message}));
            (params["progressToken"], params["progress"]) = (token.clone(), polls.into());
            client.notify(Notification::new("notifications/progress", params));
        }
    }
}

/// Cancels the task with this id when it is dropped.
struct RunningTask<'a> {
    peer: &'a Arc<Peer>,
    id: Option<Value>,
}

impl Drop for RunningTask<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.id.take() {
            let (peer, limit) = (self.peer.clone(), Some(Duration::from_secs(10)));
            self.peer.spawn(async move {
                peer.request(Outgoing::new("tasks/cancel", json!({"taskId": id}), limit)).await
            });
        }
    }
}
