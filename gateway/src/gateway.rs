//! A running gateway: [`Gateway::find`], [`Gateway::call`], and what the faces need beside them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, join_all};
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;
use toolcrib_catalog::{Tool, text};
use toolcrib_index::Request;

use crate::access::Caller;
use crate::call::{self, Call, CallOutput, Pipeline, Refusal};
use crate::context::Context;
use crate::files::Watcher;
use crate::protocol::ToolResult;
use crate::registry::{Inputs, LiveRegistry, LoadedInputs, Registry};
use crate::relay::Relay;
use crate::results::{self, NEXT_PAGE};
use crate::script::{RUN_SCRIPT, ScriptCommand, ScriptHost, ScriptRunner};
use crate::search::{self, Found, INSTRUCTIONS, ModelChoice, MostUsedTool, Searcher, View};
use crate::secrets::MASK;
use crate::shapes::{LearnedShapes, declared_shapes};
use crate::store::Store;
use crate::upstream::Clients;

/// The live servers and definition files of one config, ready to be searched and called. Clones share it.
#[derive(Clone)]
pub struct Gateway {
    searcher: Arc<Searcher>,
    pipeline: Arc<Pipeline>,
    store: Store,
    shapes: Arc<LearnedShapes>,
    scripts: Option<Arc<ScriptRunner>>,
    most_used: Arc<[MostUsedTool]>,
}

/// The files of a gateway that has yet to start. Reading them first shows a mistake before any client comes.
pub struct GatewayFiles {
    inputs: Inputs,
    loaded: LoadedInputs,
    watcher: Watcher,
}

impl GatewayFiles {
    /// An error names the file.
    pub fn read(inputs: Inputs) -> anyhow::Result<Self> {
        let watcher = Watcher::start();
        Ok(Self { loaded: inputs.load()?, inputs, watcher })
    }
}

impl Gateway {
    /// Serves the cached lists at once, and follows edits of the files. It waits for no server and no model.
    /// Call it in a multi-threaded Tokio runtime.
    pub fn start(files: GatewayFiles, clients: Clients, model: ModelChoice) -> anyhow::Result<Self> {
        let GatewayFiles { inputs, loaded, watcher } = files;
        let store = loaded.config.open_store()?;
        store.watch();
        // What many callers would teach has to be asked for, and no one list of tools suits them all.
        let has_one_client = matches!(clients, Clients::One(_));
        let searcher = Searcher::start(
            LiveRegistry::start(inputs, loaded, watcher, clients),
            model,
            store.clone(),
            has_one_client,
        )?;
        let most_used = if has_one_client { searcher.most_used_tools(&store) } else { Vec::new() }.into();
        let pipeline = Arc::new(Pipeline::new(searcher.clone(), store.clone()));
        Ok(Self {
            shapes: LearnedShapes::new(store.clone()),
            scripts: None,
            pipeline,
            searcher,
            store,
            most_used,
        })
    }

    /// Lets callers run [scripts](crate::script), each in a child that `command` starts.
    pub fn with_scripts(self, command: ScriptCommand) -> Self {
        let runner = ScriptRunner::new(command, self.searcher.clone(), self.store.clone());
        Self { scripts: Some(Arc::new(runner)), ..self }
    }

    /// Whether a call of [`RUN_SCRIPT`] would run.
    pub fn runs_scripts(&self) -> bool {
        let registry = self.registry();
        self.scripts.is_some() && registry.loaded.config.scripts.enabled && !registry.upstreams.is_empty()
    }

    /// The caller who runs as the user of the config.
    pub fn user(&self) -> Caller {
        Caller { name: self.store.owner().to_owned(), is_user: true, ..Caller::default() }
    }

    /// Searches the caller's tools, and logs that.
    pub async fn find(&self, context: &Context, request: &Request) -> anyhow::Result<Found> {
        let found = self.find_unlogged(context, request).await?;
        self.searcher.record_search(&context.caller, request, &found);
        Ok(found)
    }

    /// The same for a search that is no use of a tool, and should teach nothing.
    pub async fn find_unlogged(&self, context: &Context, request: &Request) -> anyhow::Result<Found> {
        let result_shapes = Arc::new(self.result_shapes(&context.caller).await?);
        self.searcher.find(context, &Request { result_shapes, ..request.clone() }).await
    }

    /// Runs a call, at most once, and gives its whole result. Dropping the future cancels it.
    pub async fn call(&self, context: &Context, call: Call) -> Result<CallOutput, Refusal> {
        match call.id.as_str() {
            NEXT_PAGE if !call.dry_run => {
                let (view, arguments) =
                    (self.view_for_call(context).await?, call::arguments::unquoted(call.arguments));
                results::next_page(&self.store, &view, &context.caller, &arguments).await
            }
            INSTRUCTIONS if !call.dry_run => {
                self.instructions(context, call::arguments::unquoted(call.arguments)).await
            }
            RUN_SCRIPT => self.run_script(context, call).await,
            _ => {
                let output = self.pipeline.run(call, context).await?;
                self.learn_shape(&context.caller, &output);
                Ok(output)
            }
        }
    }

    /// What a model should read of `output`: marked if it is untrusted, and only its first page if it is long.
    pub async fn first_page(&self, context: &Context, output: CallOutput) -> ToolResult {
        let budget = self.registry().loaded.config.results.max_tokens(output.tool.as_ref());
        results::first_page(&self.store, &context.caller, output, budget).await
    }

    /// The name and id of each tool that a client should hold without searching: those of the config, then the most
    /// used. The latter are chosen at the start, because a list of tools may not change as the effect of a call.
    pub fn listed_tools(&self) -> Vec<(String, String)> {
        let most_used = self.most_used.iter().map(|tool| (tool.name.clone(), tool.id.clone()));
        self.registry().loaded.config.always.iter().cloned().chain(most_used).collect()
    }

    /// Prompts, resources and completions.
    pub fn relay(&self) -> Relay {
        Relay::new(self.searcher.clone(), self.pipeline.clone())
    }

    /// The config and its servers, as they are now.
    pub fn registry(&self) -> Arc<Registry> {
        self.searcher.registry()
    }

    /// What exists for a caller now.
    pub async fn view(&self, caller: &Caller) -> anyhow::Result<Arc<View>> {
        self.searcher.view(caller).await
    }

    /// The same for an answer about the whole catalog, which just after the start waits for the servers' lists.
    pub async fn settled_view(&self, caller: &Caller) -> anyhow::Result<Arc<View>> {
        self.searcher.settled_view(caller).await
    }

    /// A tool of the view, or the refusal that a call of it would get.
    pub fn look_up<'a>(&self, view: &'a View, id: &str) -> Result<&'a Tool, Refusal> {
        call::look_up(&self.searcher, view, id)
    }

    /// Waits, until `grace` after the start, for the first lists of the servers that could have this tool.
    pub async fn wait_for_id(&self, id: &str, grace: Duration) {
        self.searcher.wait_for_id(id, grace).await;
    }

    /// Marked each time that the tools or the config may have changed.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.searcher.changes()
    }

    /// The instructions of these servers, for a model that holds their tools without searching.
    pub fn instructions_for<'a>(
        &self,
        context: &Context,
        servers: impl Iterator<Item = &'a str>,
    ) -> Vec<String> {
        search::for_listed_tools(&self.registry(), context, servers)
    }

    /// Tells the servers that the roots of the gateway's one client have changed.
    pub fn roots_changed(&self) {
        self.registry().upstreams.values().for_each(|upstream| upstream.roots_changed());
    }

    /// Ends the user's own connections, and takes what their calls added out of the lists. Await it before a
    /// gateway that has served only the user lets others in.
    pub async fn forget_users_changes(&self) {
        let registry = self.registry();
        join_all(registry.upstreams.values().map(|upstream| upstream.forget_users_changes())).await;
        self.searcher.until_indexed(&registry).await;
    }

    /// Whether the model and the vectors are ready.
    pub fn ranks_by_meaning(&self) -> bool {
        self.searcher.ranks_by_meaning()
    }

    /// Its state that outlives a request.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The calls that go on without their clients, for a drain to wait for.
    pub fn keyed_calls(&self) -> &TaskTracker {
        &self.pipeline.keyed_calls
    }

    /// Writes out the usage log, stops every server, and waits until no child is left.
    pub async fn shut_down(&self) {
        let registry = self.registry();
        tokio::join!(self.searcher.flush(), self.shapes.flush(), registry.shut_down());
    }

    async fn run_script(&self, context: &Context, call: Call) -> Result<CallOutput, Refusal> {
        let scripts = self.scripts.as_ref().filter(|_| self.runs_scripts() && !context.caller.is_anonymous);
        let scripts = scripts.ok_or_else(|| {
            Refusal::Denied("Nothing was run: scripts are off here. Call each tool by itself.".into())
        })?;
        let output = Box::pin(scripts.run(Arc::new(self.clone()), context, call)).await?;
        if output.result.texts().iter().any(|text| text.contains(MASK)) {
            self.pipeline.masks.note_given(&context.caller).await;
        }
        Ok(output)
    }

    /// For signatures, by id. Only a script needs them.
    async fn result_shapes(&self, caller: &Caller) -> anyhow::Result<HashMap<String, String>> {
        if !self.runs_scripts() {
            return Ok(HashMap::new());
        }
        let (view, registry) = (self.view(caller).await?, self.registry());
        let declared = view.derive("declared shapes", move |view| {
            let is_live = |tool: &&Tool| registry.upstreams.contains_key(tool.server());
            Ok(declared_shapes(view.catalog().tools().iter().filter(is_live)))
        });
        let mut shapes = Arc::unwrap_or_clone(declared.await?);
        if self.keeps_shapes() {
            shapes.extend(self.shapes.of(&caller.name).await);
        }
        Ok(shapes)
    }

    /// Shapes are a record of use, so whoever switched the log off is spared them.
    fn keeps_shapes(&self) -> bool {
        self.runs_scripts() && self.registry().loaded.config.logs_usage()
    }

    /// An untrusted server's keys are its own words, which no lock has seen, so they stay out of signatures.
    fn learn_shape(&self, caller: &Caller, output: &CallOutput) {
        let is_lesson = !output.result.is_error() && !output.is_untrusted && self.keeps_shapes();
        if let Some(tool) = output.tool.as_ref().filter(|_| is_lesson) {
            self.shapes.learn(&caller.name, tool.id(), &output.result);
        }
    }

    async fn instructions(&self, context: &Context, arguments: Value) -> Result<CallOutput, Refusal> {
        let server = arguments["server"].as_str().unwrap_or_default();
        self.wait_for_id(&format!("{server}__"), call::FIRST_LISTS).await;
        let view = self.view_for_call(context).await?;
        let found = search::whole_instructions(&self.registry(), server).filter(|_| view.shows(server));
        let (instructions, is_untrusted) = found.ok_or_else(|| {
            Refusal::Invalid(format!(
                "No server {} has instructions. Give {{\"server\": NAME}}.",
                text::quoted(server)
            ))
        })?;
        Ok(CallOutput { is_untrusted, ..ToolResult::text(instructions).into() })
    }

    async fn view_for_call(&self, context: &Context) -> Result<Arc<View>, Refusal> {
        let view = self.view(&context.caller).await;
        view.map_err(|error| Refusal::Unavailable(format!("Nothing was run: {error:#}. Tell the user.")))
    }
}

impl ScriptHost for Gateway {
    fn call_whole<'a>(
        &'a self,
        context: &'a Context,
        call: Call,
    ) -> BoxFuture<'a, Result<CallOutput, Refusal>> {
        Box::pin(async move {
            if call.id != NEXT_PAGE {
                return self.call(context, call).await;
            }
            let arguments = call::arguments::unquoted(call.arguments);
            let is_alone = arguments.as_object().is_some_and(|arguments| arguments.len() == 1);
            let cursor = arguments["cursor"].as_str().filter(|_| is_alone).ok_or_else(|| {
                Refusal::Invalid(
                    "In a script it takes only `cursor`, and gives the whole result to filter.".into(),
                )
            })?;
            let view = self.view_for_call(context).await?;
            results::whole_result(&self.store, &view, &context.caller, cursor).await
        })
    }
}
