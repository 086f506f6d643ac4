//! The stdio transport: a message a line, to and from a child.

use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{SetOnce, mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::fault::{End, Fault, excerpt};
use super::process::{Pipes, Process};
use super::wire::{self, MAX_MESSAGE};
use crate::secrets;

/// How much of a child's stderr is kept.
const TAIL: usize = 4096;
/// How long to wait for the last output of a dead child, whose pipes a stray daemon may hold open.
const DRAIN: Duration = Duration::from_millis(500);

/// A line to write, and where to say whether all of it was.
type Outgoing = (Vec<u8>, oneshot::Sender<io::Result<()>>);

pub struct Lines {
    outgoing: mpsc::Sender<Outgoing>,
    incoming: mpsc::Receiver<ServerJsonRpcMessage>,
}

/// A running child. Dropping it kills the child.
pub struct Child {
    stop: CancellationToken,
    gone: Arc<SetOnce<()>>,
    stderr: watch::Receiver<Vec<u8>>,
    _kill: DropGuard,
}

impl Child {
    pub async fn stop(&self) {
        self.stop.cancel();
        self.gone.wait().await;
    }

    /// Adds the child's last words to a fault.
    pub fn explain(&self, fault: Fault) -> Fault {
        with_stderr(fault, &self.stderr.borrow())
    }
}

/// Talks to `process` until it dies or is stopped, and then sets `end`.
pub fn attach(name: &str, mut process: Process, pipes: Pipes, end: End) -> (Lines, Child) {
    let (outgoing, to_write) = mpsc::channel(64);
    let (read, incoming) = mpsc::channel(64);
    let (tail, stderr) = watch::channel(Vec::new());
    let (stop, kill, gone) = (CancellationToken::new(), CancellationToken::new(), Arc::new(SetOnce::new()));
    let child = Child {
        stop: stop.clone(),
        gone: gone.clone(),
        stderr: stderr.clone(),
        _kill: kill.clone().drop_guard(),
    };

    // A pipe that breaks makes the child useless, so each of these stops it when it finishes.
    let mut readers = JoinSet::new();
    readers.spawn(read_messages(pipes.stdout, read, end.clone(), stop.clone().drop_guard()));
    readers.spawn(read_stderr(name.to_owned(), pipes.stderr, tail));
    tokio::spawn(stop.clone().run_until_cancelled_owned(write_lines(
        pipes.stdin,
        to_write,
        stop.clone().drop_guard(),
    )));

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
        let fault = with_stderr(death(status), &stderr.borrow());
        tracing::debug!("{name} ended: {}", fault.cause);
        let _ = end.set(fault);
        let _ = gone.set(());
    });
    (Lines { outgoing, incoming }, child)
}

async fn write_lines(mut stdin: ChildStdin, mut lines: mpsc::Receiver<Outgoing>, _stop: DropGuard) {
    while let Some((line, written)) = lines.recv().await {
        let outcome = stdin.write_all(&line).await;
        let broken = outcome.is_err();
        let _ = written.send(outcome);
        if broken {
            break;
        }
    }
}

async fn read_messages(
    stdout: ChildStdout,
    messages: mpsc::Sender<ServerJsonRpcMessage>,
    end: End,
    _stop: DropGuard,
) {
    let mut stdout = BufReader::with_capacity(64 << 10, stdout);
    loop {
        let mut line = Vec::new();
        match (&mut stdout).take(MAX_MESSAGE as u64 + 1).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => return,
            Ok(length) if length > MAX_MESSAGE => return drop(end.set(wire::too_large())),
            Ok(_) => {}
        }
        for message in wire::messages_in(&String::from_utf8_lossy(&line)).into_iter().filter_map(wire::typed)
        {
            // With nobody listening, reading goes on: a child that is closing must not block on its output.
            let _ = messages.send(message).await;
        }
    }
}

/// Keeps its end, and logs its lines.
async fn read_stderr(name: String, mut stderr: ChildStderr, tail: watch::Sender<Vec<u8>>) {
    let (mut chunk, mut line) = (vec![0; TAIL], Vec::new());
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        tail.send_modify(|tail| {
            tail.extend(&chunk[..length]);
            tail.drain(..tail.len().saturating_sub(TAIL));
        });
        for piece in chunk[..length].split_inclusive(|&byte| byte == b'\n') {
            if line.len() <= TAIL {
                line.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                log_line(&name, &std::mem::take(&mut line));
            }
        }
    }
    log_line(&name, &line);
}

fn log_line(name: &str, line: &[u8]) {
    // Cut short, it could end in the first half of a secret.
    if line.len() > TAIL {
        tracing::debug!("{name} wrote a line of more than {TAIL} bytes");
    } else if !line.trim_ascii().is_empty() {
        tracing::debug!("{name} says: {}", secrets::redact(String::from_utf8_lossy(line).trim_end()));
    }
}

/// Stderr is quoted by the line, so each long line of a secret such as a private key has to be one too.
pub fn guard_lines<'a>(values: impl Iterator<Item = &'a String>) {
    let long = values.filter(|value| value.contains('\n') && !secrets::is_clean(value));
    let lines = long.flat_map(|value| value.lines()).map(str::trim).filter(|line| line.len() >= 16);
    secrets::add(&Vec::from_iter(lines.map(str::to_owned)));
}

fn death(status: Option<ExitStatus>) -> Fault {
    let cause = match status.map(|status| (status, status.code())) {
        Some((_, Some(code))) => format!("it exited with code {code}"),
        Some((status, None)) => format!("it was killed ({status})"),
        None => "it closed its input or output".to_owned(),
    };
    Fault::new(cause, "run its command in a terminal to see why, and check its `args` and `env`")
}

/// Quotes the last line that names an error, or else the last line: Node ends a crash with its version.
fn with_stderr(mut fault: Fault, tail: &[u8]) -> Fault {
    let tail = String::from_utf8_lossy(tail);
    let lines = || tail.lines().rev().filter(|line| !line.trim().is_empty());
    let error = lines().take(20).find(|line| line.contains("Error:"));
    if let Some(line) = error.or_else(|| lines().next()) {
        fault.cause = format!("{}; its stderr says: {}", fault.cause, excerpt(line));
    }
    fault
}

impl rmcp::transport::Transport<RoleClient> for Lines {
    /// The message was not written, or not all of it.
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outgoing = self.outgoing.clone();
        async move {
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            let (written, outcome) = oneshot::channel();
            outgoing.send((line, written)).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
            outcome.await.map_err(|_| io::ErrorKind::BrokenPipe)?
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
