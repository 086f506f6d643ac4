//! A child's pipes, and the tasks that write and read them.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{SetOnce, mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::process::Process;
use super::{lines, stderr};
use crate::protocol::Message;
use crate::upstream::fault::{EndReason, Fault, RequestError};
use crate::upstream::router::Router;
use crate::upstream::transport::size_limit::{MAX_MESSAGE, too_large};

/// How long to wait for the last output of a dead child, whose pipes a daemon of its own may hold open.
const DRAIN: Duration = Duration::from_millis(500);
/// A longer line is parsed off the async threads.
const LONG_LINE: usize = 256 << 10;

/// A line to write, and where to say that all of it was.
type Outgoing = (String, oneshot::Sender<()>);

/// A running child. Dropping it kills the child.
pub struct Child {
    outgoing: mpsc::Sender<Outgoing>,
    stop: CancellationToken,
    gone: Arc<SetOnce<()>>,
    end: EndReason,
    stderr: watch::Receiver<Vec<u8>>,
    _kill: DropGuard,
}

impl Child {
    /// Talks to a new process until it dies or is stopped, and then sets `end`.
    pub fn start(
        name: &str,
        program: &str,
        args: &[String],
        env: &BTreeMap<String, String>,
        cwd: Option<&Path>,
        router: Arc<Router>,
        end: EndReason,
    ) -> Result<Self, Fault> {
        stderr::add_secret_lines(env.values().chain(args));
        let (mut process, pipes) = Process::start(program, args, env, cwd)?;
        let ((outgoing, to_write), (tail, stderr)) = (mpsc::channel(64), watch::channel(Vec::new()));
        let (stop, kill, gone) =
            (CancellationToken::new(), CancellationToken::new(), Arc::new(SetOnce::new()));
        let child = Self {
            outgoing,
            stop: stop.clone(),
            gone: gone.clone(),
            end: end.clone(),
            stderr: stderr.clone(),
            _kill: kill.clone().drop_guard(),
        };

        // A pipe that breaks makes the child useless, so each of these stops it when it finishes.
        let mut readers = JoinSet::new();
        readers.spawn(read_messages(pipes.stdout, router, end.clone(), stop.clone().drop_guard()));
        readers.spawn(stderr::read(name.to_owned(), pipes.stderr, tail));
        let writer = write_lines(pipes.stdin, to_write, stop.clone().drop_guard());
        tokio::spawn(stop.clone().run_until_cancelled_owned(writer));

        let name = name.to_owned();
        tokio::spawn(async move {
            let life = async {
                match stop.run_until_cancelled(process.exited()).await {
                    Some(status) => status,
                    None => process.wind_down().await,
                }
            };
            let status = kill.run_until_cancelled(life).await.flatten();
            stop.cancel();
            process.kill().await;
            let _ = timeout(DRAIN, readers.join_all()).await;
            let fault = stderr::quote_in(death(status), &stderr.borrow());
            tracing::debug!("{name} ended: {}", fault.cause);
            let _ = end.set(fault);
            let _ = gone.set(());
        });
        Ok(child)
    }

    pub async fn send(&self, message: &Message) -> Result<(), RequestError> {
        let (written, confirmed) = oneshot::channel();
        if self.outgoing.send((message.to_line(), written)).await.is_ok() && confirmed.await.is_ok() {
            return Ok(());
        }
        // Its pipes close a moment before its exit code and last words are known.
        let why = timeout(Duration::from_secs(1), self.end.wait()).await;
        Err(RequestError::NotSent(why.map_or_else(|_| Fault::closed(), Fault::clone)))
    }

    pub async fn stop(&self) {
        self.stop.cancel();
        self.gone.wait().await;
    }

    pub fn explain(&self, fault: Fault) -> Fault {
        stderr::quote_in(fault, &self.stderr.borrow())
    }
}

async fn write_lines(mut stdin: ChildStdin, mut lines: mpsc::Receiver<Outgoing>, _stop: DropGuard) {
    while let Some((line, written)) = lines.recv().await
        && stdin.write_all(line.as_bytes()).await.is_ok()
    {
        let _ = written.send(());
    }
}

async fn read_messages(stdout: ChildStdout, router: Arc<Router>, end: EndReason, _stop: DropGuard) {
    let mut stdout = BufReader::with_capacity(64 << 10, stdout);
    loop {
        let mut line = Vec::new();
        let length = match (&mut stdout).take(MAX_MESSAGE as u64 + 1).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => return,
            Ok(length) if length > MAX_MESSAGE => return drop(end.set(too_large())),
            Ok(length) => length,
        };
        let parse = move || lines::messages_in(&String::from_utf8_lossy(&line));
        let messages = if length > LONG_LINE { tokio::task::block_in_place(parse) } else { parse() };
        messages.into_iter().for_each(|message| router.route(message, None));
    }
}

fn death(status: Option<ExitStatus>) -> Fault {
    let cause = match status.map(|status| (status, status.code())) {
        Some((_, Some(code))) => format!("it exited with code {code}"),
        Some((status, None)) => format!("it was killed ({status})"),
        None => "it closed its input or output".to_owned(),
    };
    Fault::new(cause, "run its command in a terminal to see why, and check its `args` and `env`")
}
