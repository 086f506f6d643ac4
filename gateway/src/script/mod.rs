//! `run_script`: a model's JavaScript calls tools, and only what it returns is read.
//!
//! The engine runs in a child process that has nothing but two pipes. The parent makes each call for it, as the
//! script's caller, and kills it at a limit. A program that embeds the gateway has no scripts until it says how
//! that child starts:
//!
//! ```no_run
//! use toolcrib_gateway::Gateway;
//! use toolcrib_gateway::script::{self, ScriptCommand};
//!
//! // First thing in `main`:
//! if std::env::args().nth(1).as_deref() == Some("script-engine") {
//!     script::serve_as_child();
//! }
//! # fn later(gateway: Gateway) -> std::io::Result<()> {
//! // After `Gateway::start`:
//! let gateway = gateway.with_scripts(ScriptCommand::this_program("script-engine")?);
//! # Ok(()) }
//! ```

mod child;
mod clock;
mod engine;
mod failure;
mod inner_call;
mod journal;
mod limits;
mod messages;
mod report;
mod run;
mod runner;

pub use child::ScriptCommand;
pub use engine::serve_as_child;
pub use inner_call::RUN_SCRIPT;
pub(crate) use inner_call::ScriptHost;
pub(crate) use runner::ScriptRunner;
