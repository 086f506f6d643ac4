//! A call as it arrives, and once its tool is known.

use serde_json::{Map, Value, json};
use toolcrib_catalog::Tool;
use toolcrib_catalog::export::Dialect;

use crate::access::Caller;
use crate::context::Context;
use crate::store::Store;

/// A request to run a tool.
#[derive(Default)]
pub struct Call {
    /// The tool's id, its exported name, or a name that only it has.
    pub id: String,
    /// An object, the same as JSON text, or nothing.
    pub arguments: Value,
    /// The dialects in which the model may have read the tool, and so its parameters' names.
    pub dialects: Vec<Dialect>,
    /// Whether the caller may run only read-only tools.
    pub read_only: bool,
    /// Whether to check the call and send nothing.
    pub dry_run: bool,
    /// Of all the calls with one key, at most one is sent.
    pub idempotency_key: Option<String>,
    /// How a person is asked to approve it. This comes from the transport, never from an argument.
    pub asking: Asking,
    /// Whether an MCP App makes it, which may call tools that a model may not.
    pub is_from_app: bool,
}

/// When a client puts a question to its person.
#[derive(Default)]
pub enum Asking {
    /// While the call waits.
    #[default]
    WhileWaiting,
    /// Between two tries of the call, which may reach different replicas. The second has the first one's
    /// ticket, and the result of the elicitation.
    BetweenTries(Option<(String, Value)>),
}

impl Call {
    /// A plain call of the tool with this id.
    pub fn new(id: impl Into<String>, arguments: Value) -> Self {
        Self { id: id.into(), arguments, ..Self::default() }
    }
}

/// A call whose tool is known and whose arguments are valid.
pub(super) struct Action<'a> {
    pub call: &'a Call,
    pub context: &'a Context,
    pub tool: Tool,
    pub arguments: Map<String, Value>,
}

impl Action<'_> {
    pub fn caller(&self) -> &Caller {
        &self.context.caller
    }

    /// Equal for the same config, caller, tool and arguments.
    pub fn digest(&self, store: &Store) -> String {
        store.record_name(&self.caller().name, json!([self.tool.id(), self.arguments]))
    }
}
