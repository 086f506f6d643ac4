//! The child's side: QuickJS, with `globals.js` as all that a script can reach.

use std::io::Write;
use std::sync::mpsc::{self, Receiver};
use std::{io, process, thread};

use rquickjs::context::EvalOptions;
use rquickjs::{Context, Ctx, Function, Object, Runtime, Value};

use super::limits;
use super::messages::Start;

/// The global under which `globals.js` takes note of promises that nobody awaits.
const REJECTION_HOOK: &str = "__noteRejection";

/// Runs the script that the parent sends on stdin, and ends the process.
pub fn serve_as_child() -> ! {
    // A busy script gives way to other callers' requests. The engine's thread inherits this.
    #[cfg(unix)]
    let _ = rustix::process::nice(10);
    let (sender, lines) = mpsc::channel();
    let engine = thread::Builder::new().stack_size(4 * limits::STACK_BYTES).spawn(move || {
        // `globals.js` catches the script's errors, and fails itself only when it cannot allocate.
        if run(&lines).is_err() {
            send(r#""out_of_memory""#.to_owned());
        }
        process::exit(0)
    });
    // Reading on this thread ends even a busy script when its parent has gone.
    if engine.is_ok() {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
    }
    process::exit(1)
}

fn run(lines: &Receiver<String>) -> anyhow::Result<()> {
    let start: Start = serde_json::from_str(&lines.recv()?)?;
    let runtime = Runtime::new()?;
    runtime.set_memory_limit(limits::MEMORY_BYTES);
    runtime.set_max_stack_size(limits::STACK_BYTES);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(note_rejection)));
    Context::full(&runtime)?.with(|context| take_turns(&context, &start, lines))
}

fn take_turns(context: &Ctx, start: &Start, lines: &Receiver<String>) -> anyhow::Result<()> {
    let install: Function = context.eval(include_str!("globals.js"))?;
    let send = Function::new(context.clone(), send)?;
    let hooks: Object = install.call((send, start.now as f64, start.seed, limits::CALLS as u32))?;
    let hook = |name: &str| hooks.get::<_, Function>(name);
    match compile(context, &start.code) {
        Ok(script) => hook("start")?.call::<_, ()>((script, start.dry_run))?,
        Err(_) => hook("reject")?.call::<_, ()>((context.catch(),))?,
    }
    loop {
        anyhow::ensure!(context.drain_jobs().is_ok(), "a job failed");
        if !hook("tryLeftoverTimer")?.call::<_, bool>(())? {
            hook("endTurn")?.call::<_, ()>(())?;
            hook("receive")?.call::<_, ()>((lines.recv()?,))?;
        }
    }
}

/// The code starts on the first line, so that errors have its own line numbers.
fn compile<'js>(context: &Ctx<'js>, code: &str) -> rquickjs::Result<Value<'js>> {
    let evaluate = |source: String| {
        let mut options = EvalOptions::default();
        (options.strict, options.filename) = (false, Some("script".to_owned()));
        context.eval_with_options::<Value, _>(source.replace('\0', "\\x00"), options)
    };
    // Models also send a whole function, called or not, which as a body would return nothing.
    if ["async", "("].iter().any(|start| code.trim_start().starts_with(start)) {
        match evaluate(format!("(async () => ({}\n))", code.trim_end().trim_end_matches(';'))) {
            Ok(script) => return Ok(script),
            Err(_) => drop(context.catch()),
        }
    }
    evaluate(format!("(async () => {{{code}\n}})"))
}

fn note_rejection<'js>(context: Ctx<'js>, promise: Value<'js>, reason: Value<'js>, is_handled: bool) {
    let hook = context.globals().get::<_, Function>(REJECTION_HOOK);
    if hook.and_then(|hook| hook.call::<_, ()>((promise, reason, is_handled))).is_err() {
        context.catch();
    }
}

fn send(line: String) {
    if writeln!(io::stdout(), "{line}").is_err() {
        process::exit(1);
    }
}
