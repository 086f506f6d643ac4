//! A client's messages, by era and by method.

use std::sync::Arc;

use futures::FutureExt;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use toolcrib_gateway::access::Caller;
use toolcrib_gateway::context::ClientLink;
use toolcrib_gateway::protocol::{
    Capabilities, Message, Notification, Response, RpcError, RpcRequest, RpcResult, revision,
};
use toolcrib_gateway::upstream::ListKind;
use toolcrib_gateway::{Context, Gateway};
use toolcrib_index::Style;

use super::exchange::{Exchange, Outcome, Stop, Work};
use super::listed_tools::ListedTools;
use super::parked::{ParkedWork, Subject};
use super::session::{LOG_LEVELS, Session};
use super::{notices, tools};

const INSTRUCTIONS: &str =
    "Most tools are not listed. Search with find_tools once for every step that a task may need, one a line.";
const SCRIPT_INSTRUCTIONS: &str = "When a call needs another's result, make both in one run_script.";
/// Of one client.
const MAX_SUBSCRIPTIONS: usize = 1_024;
/// The modern requests that may be answered with a question.
const MAY_ASK: [&str; 3] = ["tools/call", "prompts/get", "resources/read"];
const OTHER_LISTS: [ListKind; 3] = [ListKind::Prompts, ListKind::Resources, ListKind::Templates];

/// Answers MCP messages. What it has to remember of a client is in their [`Session`].
#[derive(Clone)]
pub struct Handler {
    pub gateway: Gateway,
    /// How `find_tools` writes tools.
    style: Style,
    parked: Arc<ParkedWork>,
}

impl Handler {
    pub fn new(gateway: Gateway, style: Style) -> Self {
        Self { parked: ParkedWork::new(gateway.store().clone()), gateway, style }
    }

    /// Whether there is a config, whose servers may have more than tools.
    pub fn relays(&self) -> bool {
        self.gateway.registry().loaded.config.has_file()
    }

    /// The response to a request, unless the client cancels it. Whatever comes before that goes to `out`.
    pub fn answer(
        &self,
        session: &Arc<Session>,
        caller: Caller,
        request: RpcRequest,
        out: mpsc::Sender<Message>,
    ) -> impl Future<Output = Option<Response>> + Send + use<> {
        let (handler, session, running) = (self.clone(), session.clone(), session.begin(&request.id));
        async move {
            let (id, is_modern) = (request.id.clone(), Self::is_modern(&request));
            let method = request.method.clone();
            let outcome = tokio::select! {
                biased;
                () = running.cancelled() => return None,
                outcome = handler.exchange(&session, caller, request, &out) => outcome,
            };
            Some(Response {
                id,
                outcome: if is_modern { for_modern(&method, outcome) } else { for_legacy(outcome) },
            })
        }
    }

    /// Takes a notification.
    pub async fn notified(&self, session: &Session, Notification { method, params }: Notification) {
        match method.as_str() {
            "notifications/cancelled" => session.cancel(&params["requestId"]).await,
            "notifications/roots/list_changed" => self.gateway.roots_changed(),
            _ => {}
        }
    }

    /// Whether a request stands alone, and not in a session.
    pub fn is_modern(request: &RpcRequest) -> bool {
        let version = request.params["_meta"][revision::VERSION_KEY].as_str();
        request.method == "server/discover"
            || version.is_some_and(|version| !revision::LEGACY.contains(&version))
    }

    /// Refuses a modern request that does not say enough of itself.
    pub fn check_meta(params: &Value) -> Result<(), RpcError> {
        let meta = &params["_meta"];
        match meta[revision::VERSION_KEY].as_str() {
            Some(version) if !revision::supported().contains(&version) => Err(Self::unsupported(version)),
            Some(_) if meta[revision::CAPABILITIES_KEY].is_object() => Ok(()),
            _ => Err(RpcError::invalid_params(format!(
                "the request's _meta needs {} and {}",
                revision::VERSION_KEY,
                revision::CAPABILITIES_KEY
            ))),
        }
    }

    pub fn unsupported(version: &str) -> RpcError {
        RpcError::new(RpcError::UNSUPPORTED_VERSION, "Unsupported protocol version")
            .with_data(json!({"requested": version, "supported": revision::supported()}))
    }

    async fn exchange(
        &self,
        session: &Arc<Session>,
        caller: Caller,
        request: RpcRequest,
        out: &mpsc::Sender<Message>,
    ) -> Outcome {
        let (is_modern, meta) = (Self::is_modern(&request), &request.params["_meta"]);
        let (capabilities, log_level) = if is_modern {
            Self::check_meta(&request.params)?;
            (
                Capabilities::declared(&meta[revision::CAPABILITIES_KEY]),
                meta[revision::LOG_LEVEL_KEY].as_str().map(str::to_owned),
            )
        } else {
            let state = session.state();
            (state.capabilities, state.log_level.clone())
        };
        let (mut client, events) = ClientLink::new(capabilities);
        (client.is_modern, client.log_level, client.meta) = (is_modern, log_level, meta.clone());
        client.refuses_questions = is_modern && !MAY_ASK.contains(&request.method.as_str());
        let exchange = Exchange { session, client: &client, out };
        let request = Arc::new(request);
        let (subject, given) = (|| Subject::of(&caller.name, &request), &request.params["inputResponses"]);
        if let Some(state) = ParkedWork::state_in(&request.params) {
            return self.parked.resume(&exchange, subject(), state, given).await;
        }
        // Answers that come with any other state are to toolcrib's own question, and not to a server's.
        let given = if request.params["requestState"].is_null() { given } else { &Value::Null };
        let context = Context {
            caller: caller.clone(),
            client: client.clone(),
            instructed: session.instructed.clone(),
        };
        if is_modern && request.method == "subscriptions/listen" && self.relays() {
            return notices::listen(&self.gateway, context, &request, out).await;
        }
        let future = self.clone().dispatch(session.clone(), context, request.clone()).boxed();
        match exchange.run(Work { future, events }).await {
            Stop::Done(outcome) => outcome,
            asks => self.parked.ask(&exchange, subject(), asks, given).await,
        }
    }

    async fn dispatch(self, session: Arc<Session>, context: Context, request: Arc<RpcRequest>) -> Outcome {
        let (params, is_modern) = (&request.params, context.client.is_modern);
        if !params["cursor"].is_null() && request.method.ends_with("/list") {
            return Err(RpcError::invalid_params("the list has one page; ask again without a cursor"));
        }
        let result = match request.method.as_str() {
            "initialize" if !is_modern => {
                session.state().capabilities = Capabilities::declared(&params["capabilities"]);
                let version =
                    revision::LEGACY.into_iter().find(|version| params["protocolVersion"] == *version);
                let about = json!({"protocolVersion": version.unwrap_or(revision::LEGACY[0]), "serverInfo": revision::implementation()});
                self.introduction(&context, about).await?
            }
            "server/discover" => {
                self.introduction(&context, json!({"supportedVersions": revision::supported()})).await?
            }
            "ping" if !is_modern => json!({}),
            "tools/list" => tools::list(&self.gateway, &session, &context, self.style).await?,
            "tools/call" => return tools::call(&self.gateway, &session, &context, params, self.style).await,
            _ if self.relays() => self.relay(&session, &context, &request).await?,
            _ => return Err(RpcError::method_not_found()),
        };
        Ok(result.into())
    }

    async fn relay(
        &self,
        session: &Session,
        context: &Context,
        RpcRequest { method, params, .. }: &RpcRequest,
    ) -> Result<Value, RpcError> {
        let (relay, is_legacy) = (self.gateway.relay(), !context.client.is_modern);
        if let Some(kind) = OTHER_LISTS.into_iter().find(|kind| kind.method() == method) {
            return Ok(json!({kind.key(): relay.list(context, kind).await}));
        }
        let uri = params["uri"].as_str().unwrap_or_default();
        match method.as_str() {
            "prompts/get" => return relay.get_prompt(context, params).await,
            "completion/complete" => return relay.complete(context, params).await,
            "resources/read" => {
                return relay
                    .read_resource(context, params)
                    .await
                    .inspect(|_| super::apps::note_page(session, uri));
            }
            "resources/subscribe"
                if is_legacy && session.state().subscriptions.len() >= MAX_SUBSCRIPTIONS =>
            {
                return Err(RpcError::invalid_params(format!(
                    "a client may have {MAX_SUBSCRIPTIONS} subscriptions"
                )));
            }
            "resources/subscribe" if is_legacy => {
                let subscription = relay.subscribe(context, uri).await?;
                session.state().subscriptions.insert(uri.to_owned(), subscription);
            }
            "resources/unsubscribe" if is_legacy => drop(session.state().subscriptions.remove(uri)),
            "logging/setLevel" if is_legacy => {
                let level = LOG_LEVELS.into_iter().find(|level| params["level"] == *level);
                let level = level.ok_or_else(|| {
                    RpcError::invalid_params(format!("the levels are {}", LOG_LEVELS.join(", ")))
                })?;
                session.state().log_level = Some(level.to_owned());
            }
            _ => return Err(RpcError::method_not_found()),
        }
        Ok(json!({}))
    }

    /// `about`, with toolcrib's capabilities and instructions.
    async fn introduction(&self, context: &Context, mut about: Value) -> Result<Value, RpcError> {
        let changes = json!({"listChanged": true});
        about["capabilities"] = if self.relays() {
            let resources = json!({"subscribe": true, "listChanged": true});
            json!({"tools": changes, "prompts": changes, "resources": resources, "completions": {}, "logging": {}})
        } else {
            json!({"tools": {}})
        };
        let listed = ListedTools::settled(&self.gateway, &context.caller, Capabilities::default());
        let listed = listed.await.map_err(RpcError::internal)?;
        let servers: Vec<_> = listed.direct().into_iter().map(|(_, tool)| tool.server()).collect();
        let of_servers = self.gateway.instructions_for(context, servers.into_iter());
        let own = std::iter::once(INSTRUCTIONS).chain(listed.has_run_script().then_some(SCRIPT_INSTRUCTIONS));
        about["instructions"] =
            own.map(str::to_owned).chain(of_servers).collect::<Vec<_>>().join("\n").into();
        Ok(about)
    }
}

fn for_modern(method: &str, outcome: Outcome) -> Outcome {
    let mut result = outcome.map_err(|error| match error.code {
        RpcError::RESOURCE_NOT_FOUND => RpcError { code: RpcError::INVALID_PARAMS, ..error },
        _ => error,
    })?;
    let fields = &mut result.fields;
    if fields["resultType"].is_null() {
        fields["resultType"] = "complete".into();
        if method.ends_with("/list") || ["server/discover", "resources/read"].contains(&method) {
            // Every list depends on who asks.
            (fields["ttlMs"], fields["cacheScope"]) =
                (fields["ttlMs"].as_u64().unwrap_or(0).into(), "private".into());
        }
    }
    if !fields["_meta"].is_object() {
        fields["_meta"] = json!({});
    }
    fields["_meta"][revision::SERVER_INFO_KEY] = revision::implementation();
    Ok(result)
}

/// A legacy client refuses structured content that is not an object.
fn for_legacy(outcome: Outcome) -> Outcome {
    let mut result: RpcResult = outcome?;
    result.fields.as_object_mut().into_iter().for_each(|fields| drop(fields.shift_remove("ttlMs")));
    if result.structured.as_ref().is_some_and(|structured| !structured.get().starts_with('{')) {
        let mut result = toolcrib_gateway::protocol::ToolResult::from(result);
        result.inline_structured();
        return Ok(result.into());
    }
    Ok(result)
}
