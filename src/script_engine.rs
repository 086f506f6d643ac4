//! The hidden subcommand under which this program is the child that runs a script.

use toolcrib_gateway::script::{self, ScriptCommand};

const SUBCOMMAND: &str = "__script-engine";

/// Does not return if this process is such a child.
pub fn serve_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == SUBCOMMAND) {
        script::serve_as_child();
    }
}

/// How a gateway starts one.
pub fn command() -> std::io::Result<ScriptCommand> {
    ScriptCommand::this_program(SUBCOMMAND)
}
