//! The process that runs one script, as its parent sees it.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::failure::Failure;
use super::limits;
use super::messages::Event;

/// How to start a process that calls [`serve_as_child`](super::serve_as_child).
#[derive(Clone)]
pub struct ScriptCommand {
    /// An absolute path, since the child has no environment.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<OsString>,
}

impl ScriptCommand {
    /// The running program, with one argument.
    pub fn this_program(argument: &str) -> io::Result<Self> {
        // This link still leads to the running program after an upgrade has replaced its file.
        let link = Some(PathBuf::from("/proc/self/exe")).filter(|link| link.exists());
        Ok(Self { program: link.map_or_else(std::env::current_exe, Ok)?, args: vec![argument.into()] })
    }
}

/// Killed when dropped.
pub(super) struct ScriptProcess {
    _child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl ScriptProcess {
    pub fn start(ScriptCommand { program, args }: &ScriptCommand) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.args(args).env_clear().kill_on_drop(true);
        // A terminal's interrupt starts a drain, which should let the script finish.
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(windows_sys::Win32::System::Threading::DETACHED_PROCESS);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { _child: child, input, output: BufReader::new(output) })
    }

    /// If this fails, [`Self::receive`] says why.
    pub async fn send(&mut self, message: &impl Serialize) {
        let mut line = serde_json::to_vec(message).unwrap_or_default();
        line.push(b'\n');
        let _ = self.input.write_all(&line).await;
        let _ = self.input.flush().await;
    }

    pub async fn receive(&mut self) -> Result<Event, Failure> {
        let mut line = Vec::new();
        let mut limited = (&mut self.output).take(limits::DATA_BYTES as u64);
        match limited.read_until(b'\n', &mut line).await {
            Ok(limits::DATA_BYTES) => Err(Failure::TooMuchData),
            _ => serde_json::from_slice(&line).map_err(|_| Failure::Crashed),
        }
    }
}
