//! Why a script gave no result, and what would work.

use std::time::Duration;

use toolcrib_catalog::text;

use super::limits::{self, MIB};
use super::messages::{Stage, Thrown};

const MAX_LINE_CHARS: usize = 160;
/// Enough for a refusal with a signature.
const MAX_MESSAGE_CHARS: usize = 4_000;

pub(super) enum Failure {
    Threw(Thrown),
    /// Some calls wait for `toolcrib approve`.
    Unapproved,
    TimedOut(Duration),
    ComputedTooLong,
    OutOfMemory,
    TooManyCalls,
    TooMuchData,
    TooMuchOutput,
    /// It waits, and nothing is left that could wake it.
    Stuck,
    /// A replay made other calls than the first run.
    Diverged,
    RunsElsewhere,
    NotSaved,
    Revoked,
    Crashed,
}

impl Failure {
    /// For the model that wrote `code`.
    pub fn explain(&self, code: &str) -> String {
        let cause = match self {
            Self::Threw(thrown) => return explain_thrown(thrown, code),
            Self::Unapproved => "a call needs approval".to_owned(),
            Self::TimedOut(limit) => format!(
                "it reached its time limit of {} s. Make calls side by side with Promise.all, or split the work. The \
                 user can raise scripts.timeout",
                limit.as_secs_f64()
            ),
            Self::ComputedTooLong => format!(
                "it reached its time limit of {} s of computing. Look for a loop that never ends, and join with a Map",
                limits::COMPUTING.as_secs()
            ),
            Self::OutOfMemory => {
                format!("it ran out of its {} MiB of memory. Keep less at once", limits::MEMORY_BYTES / MIB)
            }
            Self::TooManyCalls => format!(
                "it passed its limit of {} calls and timers. Use a tool that takes many items, or split the work",
                text::thousands(limits::CALLS)
            ),
            Self::TooMuchData => format!(
                "its calls passed their limit of {} MiB of arguments and results. Ask for less, or split the work",
                limits::DATA_BYTES / MIB
            ),
            Self::TooMuchOutput => format!(
                "it passed its limit of {} MiB of output. Return and log only what you need to read",
                limits::OUTPUT_BYTES / MIB
            ),
            Self::Stuck => "it awaits a promise that nothing will settle".to_owned(),
            Self::Diverged => {
                "it made other calls than before the approval. Write a script for the steps that are left"
                    .to_owned()
            }
            Self::RunsElsewhere => {
                "it was sent twice, and the other request goes on with it. No write runs twice".to_owned()
            }
            Self::NotSaved => {
                "the store could not keep its progress. Send it again unchanged, and it goes on from here"
                    .to_owned()
            }
            Self::Revoked => "its caller's token was changed or revoked".to_owned(),
            Self::Crashed => "its engine crashed. Try it with less data or less nesting".to_owned(),
        };
        format!("The script was stopped: {cause}.")
    }

    /// Whether a wrong guess at a result's fields could be the cause.
    pub fn may_be_wrong_field(&self) -> bool {
        matches!(self, Self::Threw(thrown) if thrown.stage != Stage::Naming)
    }
}

fn explain_thrown(Thrown { stage, message, line }: &Thrown, code: &str) -> String {
    // The closing brace of the function is on a line after the last.
    let line = line.map(|line| line.min(code.lines().count()));
    let source = line.and_then(|line| code.lines().nth(line.checked_sub(1)?));
    let place = match line.zip(source) {
        Some((line, source)) => format!(" at line {line}, `{}`", text::clip(source.trim(), MAX_LINE_CHARS)),
        None => String::new(),
    };
    let hint = match stage {
        Stage::Compiling => {
            "\nGive the body of an async function in plain JavaScript, with no types, imports or code fence."
        }
        Stage::Naming => {
            "\nA script has standard JavaScript, console.log, setTimeout and `await call(id, arguments)`. It has no \
             modules, files or network, and no variables of earlier scripts."
        }
        Stage::Calling | Stage::Running => "",
    };
    format!("The script failed{place}:\n{}{hint}", text::clip(message, MAX_MESSAGE_CHARS))
}
