//! The MCP face: one handler for every protocol revision and transport.

mod apps;
mod call_tools;
mod exchange;
mod find_tools;
mod handler;
mod listed_tools;
mod mailbox;
mod notices;
mod parked;
mod run_script;
mod session;
mod stdio;
mod tools;

pub use call_tools::request as call_request;
pub use find_tools::{NAME as FIND_TOOLS_NAME, request as find_request};
pub use handler::Handler;
pub use listed_tools::{ListedTools, listed_in_place_of};
pub use notices::stream as notice_stream;
pub use run_script::NAME as RUN_SCRIPT_NAME;
pub use session::Session;
pub use stdio::StdioClient;
