//! Work that waits for a modern client's input.
//!
//! Such a client takes no requests. It gets `input_required` as its response, and repeats its request with the
//! answers. The work stays open in between, so its approval, its key and its upstream's call all hold.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::FutureExt;
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use toolcrib_gateway::context::{ANSWER_TIME, ClientLink, Question};
use toolcrib_gateway::protocol::{Capabilities, RpcError, RpcRequest};
use toolcrib_gateway::random;
use toolcrib_gateway::store::Store;

use super::exchange::{Exchange, Outcome, Stop, Work};
use super::mailbox::Mailbox;
use super::session::Session;

/// Starts the `requestState` of parked work, and of nothing else.
const PREFIX: &str = "parked-";
/// Of one caller.
const MAX_PARKED: usize = 256;

pub(super) struct ParkedWork {
    store: Store,
    by_state: Mutex<HashMap<String, Parked>>,
}

struct Parked {
    subject: Subject,
    work: Work,
    question: Question,
    _waiter: AbortOnDropHandle<()>,
}

/// A caller and the request that they made, so that a state cannot be moved to another.
#[derive(Clone, PartialEq)]
pub(super) struct Subject {
    caller: String,
    digest: blake3::Hash,
}

impl Subject {
    pub fn of(caller: &str, RpcRequest { method, params, .. }: &RpcRequest) -> Self {
        let mut what = json!([method, params["name"], params["uri"], params["arguments"]]);
        what.sort_all_objects();
        Self { caller: caller.to_owned(), digest: blake3::hash(what.to_string().as_bytes()) }
    }

    fn address(&self, kind: &str, state: &str) -> String {
        format!("{kind}/{state}/{}/{}", self.digest, self.caller)
    }
}

impl ParkedWork {
    pub fn new(store: Store) -> Arc<Self> {
        Arc::new(Self { store, by_state: Mutex::default() })
    }

    /// The state in these `params`, if it is that of parked work.
    pub fn state_in(params: &Value) -> Option<&str> {
        params["requestState"].as_str().filter(|state| state.starts_with(PREFIX))
    }

    /// The response to a request whose work has a question. `given` are answers that came with the request.
    pub async fn ask(
        self: &Arc<Self>,
        exchange: &Exchange<'_>,
        subject: Subject,
        mut stop: Stop,
        mut given: &Value,
    ) -> Outcome {
        loop {
            let (work, question) = match stop {
                Stop::Done(outcome) => return outcome,
                Stop::Asks(work, question) => (work, question),
            };
            let answer = |key: &String| {
                Some((key.clone(), given.get(key).filter(|answer| answer.is_object())?.clone()))
            };
            match question.requests.keys().map(answer).collect::<Option<Map<_, _>>>() {
                Some(answers) => drop(question.answers.send(Ok(answers))),
                None => return self.park(subject, work, question).await,
            }
            (stop, given) = (exchange.run(work).await, &Value::Null);
        }
    }

    /// Goes on with the work that has this state, here or on the replica that parked it.
    pub async fn resume(
        self: &Arc<Self>,
        exchange: &Exchange<'_>,
        subject: Subject,
        state: &str,
        given: &Value,
    ) -> Outcome {
        let mailbox = Mailbox::of(&self.store);
        let is_parked_anywhere = mailbox.take(&subject.address("parked", state)).await.is_some();
        if let Some(Parked { work, question, .. }) = self.take(&subject, state) {
            return self.ask(exchange, subject, Stop::Asks(work, question), given).await;
        }
        let unknown =
            || RpcError::invalid_params("this requestState has expired, or belongs to another request");
        if !is_parked_anywhere {
            return Err(unknown());
        }
        mailbox.post(&subject.address("answers", state), json!([given])).await;
        let mut response = timeout(ANSWER_TIME, mailbox.receive(&subject.address("response", state)))
            .await
            .map_err(|_| unknown())?;
        response
            .get("error")
            .map(RpcError::from_json)
            .map_or_else(|| Ok(response["result"].take().into()), Err)
    }

    async fn park(self: &Arc<Self>, subject: Subject, work: Work, question: Question) -> Outcome {
        let state = format!("{PREFIX}{}", random::token());
        let mut requests = question.requests.clone();
        for params in requests.values_mut().filter_map(|request| request["params"].as_object_mut()) {
            params.shift_remove("elicitationId");
        }
        Mailbox::of(&self.store).post(&subject.address("parked", &state), json!(true)).await;
        let mut all = self.by_state();
        if all.values().filter(|parked| parked.subject.caller == subject.caller).count() >= MAX_PARKED {
            return Err(RpcError::internal(format!(
                "{MAX_PARKED} requests are waiting for your input; answer those first"
            )));
        }
        // It has to be polled meanwhile, to keep its claim on an idempotency key.
        let task = AbortOnDropHandle::new(tokio::spawn(work.future));
        let future =
            task.map(|outcome| outcome.unwrap_or_else(|error| Err(RpcError::internal(error)))).boxed();
        let _waiter = AbortOnDropHandle::new(tokio::spawn(self.clone().wait(subject.clone(), state.clone())));
        all.insert(state.clone(), Parked { subject, work: Work { future, ..work }, question, _waiter });
        Ok(json!({"resultType": "input_required", "inputRequests": requests, "requestState": state}).into())
    }

    /// Gives the work up in the end, unless its answers reach another replica first.
    fn wait(self: Arc<Self>, subject: Subject, state: String) -> futures::future::BoxFuture<'static, ()> {
        async move {
            let mailbox = Mailbox::of(&self.store);
            let answers = timeout(ANSWER_TIME, mailbox.receive(&subject.address("answers", &state))).await;
            let (Some(Parked { work, question, _waiter, .. }), Ok(answers)) =
                (self.take(&subject, &state), answers)
            else {
                return;
            };
            let (session, (out, _)) =
                (Session::new(&self.store, None, Capabilities::default()), mpsc::channel(1));
            let mut client = ClientLink::default();
            client.is_modern = true;
            let exchange = Exchange { session: &session, client: &client, out: &out };
            let response =
                match self.ask(&exchange, subject.clone(), Stop::Asks(work, question), &answers[0]).await {
                    Ok(result) => json!({"result": serde_json::to_value(result).unwrap_or_default()}),
                    Err(error) => json!({"error": error}),
                };
            mailbox.post(&subject.address("response", &state), response).await;
        }
        .boxed()
    }

    fn take(&self, subject: &Subject, state: &str) -> Option<Parked> {
        let mut all = self.by_state();
        all.get(state).filter(|parked| parked.subject == *subject)?;
        all.remove(state)
    }

    fn by_state(&self) -> MutexGuard<'_, HashMap<String, Parked>> {
        self.by_state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
