//! Stdout for results; stderr for messages and progress.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use toolcrib_catalog::text;
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

/// The target of the line for each HTTP request.
pub const REQUESTS: &str = "toolcrib::requests";

static IS_WATCHED: OnceLock<bool> = OnceLock::new();

/// Sends messages to stderr. `TOOLCRIB_LOG` takes a level or a `tracing` filter.
pub fn start_logging(as_json: bool, is_quiet: bool) {
    IS_WATCHED.get_or_init(|| !as_json && io::stderr().is_terminal());
    let level = if is_quiet { "toolcrib=warn" } else { "toolcrib=info" };
    let default = if as_json { level.to_owned() } else { format!("{level},{REQUESTS}=off") };
    let filter = EnvFilter::try_from_env("TOOLCRIB_LOG").unwrap_or_else(|_| EnvFilter::new(default));
    let logger = tracing_subscriber::fmt().log_internal_errors(false).with_env_filter(filter);
    let logger = logger.with_writer(io::stderr);
    if as_json { logger.event_format(JsonLine).init() } else { logger.event_format(Plain).init() }
}

/// Whether messages go to a person at a terminal, and not to a log.
pub fn is_watched() -> bool {
    IS_WATCHED.get() == Some(&true)
}

/// `warning: message`.
struct Plain;

impl<S, N> FormatEvent<S, N> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, context: &FmtContext<S, N>, mut out: Writer, event: &Event) -> std::fmt::Result {
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        let label = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        };
        writeln!(out, "{label}{}", safe_lines(&message).join("\n  "))
    }
}

/// `{"time", "level", "message"}` and the event's other fields, with no secret and no control character.
struct JsonLine;

impl<S, N> FormatEvent<S, N> for JsonLine
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, _: &FmtContext<S, N>, mut out: Writer, event: &Event) -> std::fmt::Result {
        let mut time = String::new();
        SystemTime.format_time(&mut Writer::new(&mut time))?;
        let mut line =
            Fields(json!({"time": time, "level": event.metadata().level().as_str().to_lowercase()}));
        event.record(&mut line);
        writeln!(out, "{}", line.0)
    }
}

struct Fields(Value);

impl Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0[field.name()] = value.into();
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.0[field.name()] = value.into();
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0[field.name()] = safe_lines(value).join("\n").into();
    }

    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

/// Messages quote other people's text, so secrets and control characters go here, once.
fn safe_lines(message: &str) -> Vec<String> {
    toolcrib_gateway::secrets::redact(message).lines().map(text::escaped).collect()
}

/// Writes a result and a final newline to stdout.
pub fn print(result: &str) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{}", result.trim_end_matches('\n'))
}

/// The same for text whose own blank lines at the end have to stay.
pub fn print_exactly(text: &str) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{}", text.strip_suffix('\n').unwrap_or(text))
}

/// Writes a result to stdout as JSON.
pub fn print_json(result: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(print(&serde_json::to_string_pretty(result)?)?)
}

/// Whether the reader of stdout went away, as `head` does. That is not a failure.
pub fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// A bar that shows only on a terminal, and clears itself when dropped. `amounts` is an indicatif template.
pub fn progress_bar(label: &str, amounts: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {amounts} {{eta}}"));
    let bar = ProgressBar::new(length).with_message(label.to_owned()).with_finish(ProgressFinish::AndClear);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}
