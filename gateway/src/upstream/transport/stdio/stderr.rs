//! What a child writes to stderr: logged, and quoted when it fails.

use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::watch;

use crate::secrets;
use crate::upstream::fault::{Fault, excerpt};

/// How much of it is kept.
const TAIL: usize = 4096;

/// Keeps its end, and logs its lines.
pub async fn read(name: String, mut stderr: ChildStderr, tail: watch::Sender<Vec<u8>>) {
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
pub fn add_secret_lines<'a>(values: impl Iterator<Item = &'a String>) {
    let long = values.filter(|value| value.contains('\n') && !secrets::is_clean(value));
    let lines = long.flat_map(|value| value.lines()).map(str::trim).filter(|line| line.len() >= 16);
    secrets::add(&Vec::from_iter(lines.map(str::to_owned)));
}

/// Quotes the last line that names an error, or else the last line: Node ends a crash with its version.
pub fn quote_in(mut fault: Fault, tail: &[u8]) -> Fault {
    let tail = String::from_utf8_lossy(tail);
    let lines = || tail.lines().rev().filter(|line| !line.trim().is_empty());
    let error = lines().take(20).find(|line| line.contains("Error:"));
    if let Some(line) = error.or_else(|| lines().next()) {
        fault.cause = format!("{}; its stderr says: {}", fault.cause, excerpt(line));
    }
    fault
}
