//! A child process and everything that it starts.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;
use toolcrib_catalog::text::quoted;

use crate::upstream::fault::Fault;

/// How long a child has to exit after its input ends, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(2);

/// The variables that a child inherits, in any letter case, beside those that start with `XDG_`.
#[rustfmt::skip]
const INHERITED: &[&str] = &[
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR",
    "CLAUDE_PROJECT_DIR", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    "APPDATA", "LOCALAPPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "PATHEXT", "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432", "SYSTEMDRIVE", "SYSTEMROOT",
    "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR",
];

/// Dropping it kills the child and its descendants.
pub struct Process {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    group: Option<group::Group>,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Process {
    pub fn start(
        program: &str,
        args: &[String],
        env: &BTreeMap<String, String>,
        cwd: Option<&Path>,
    ) -> Result<(Self, Pipes), Fault> {
        if let Some(cwd) = cwd.filter(|cwd| !cwd.is_dir()) {
            let cause = format!("its working folder {} does not exist", quoted(&cwd.to_string_lossy()));
            return Err(Fault::new(cause, "correct its `cwd`"));
        }
        let start = || {
            let mut command = command(program, env, cwd)?;
            let inherited = std::env::vars_os().filter(|(name, _)| {
                name.as_encoded_bytes().starts_with(b"XDG_")
                    || INHERITED.iter().any(|wanted| name.eq_ignore_ascii_case(wanted))
            });
            command.args(args).env_clear().envs(inherited).envs(env).env("TOOLCRIB_UPSTREAM", "1");
            if let Some(cwd) = cwd {
                command.current_dir(cwd);
            }
            Self::spawn(command)
        };
        start().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Fault::new(
                format!("the command {} was not found", quoted(program)),
                "install it, or give its full path as `command` and its arguments as `args`",
            ),
            _ => Fault::new(
                format!("the command {} could not be started: {error}", quoted(program)),
                "check that it is a program that you may run",
            ),
        })
    }

    fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = contained(command).spawn()?;
        let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
        let process = Self {
            #[cfg(unix)]
            group: child.id().and_then(group::Group::led_by),
            child,
        };
        match pipes {
            (Some(stdin), Some(stdout), Some(stderr)) => Ok((process, Pipes { stdin, stdout, stderr })),
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    pub async fn exited(&mut self) -> Option<ExitStatus> {
        // A job object would wait for the descendants too.
        self.child.inner_mut().wait().await.ok()
    }

    /// Waits for a child whose input has ended to exit, and then asks it to.
    pub async fn wind_down(&mut self) -> Option<ExitStatus> {
        if let Ok(status) = timeout(GRACE, self.exited()).await {
            return status;
        }
        #[cfg(unix)]
        self.group.iter().for_each(group::Group::terminate);
        let _ = timeout(GRACE, self.exited()).await;
        None
    }

    /// Kills whatever is left, and collects it.
    pub async fn kill(mut self) {
        #[cfg(unix)]
        if let Some(group) = self.group.take() {
            group.kill().await;
        }
        let _ = Box::into_pin(self.child.kill()).await;
    }
}

#[cfg(unix)]
fn command(program: &str, _: &BTreeMap<String, String>, _: Option<&Path>) -> io::Result<Command> {
    Ok(Command::new(program))
}

/// `npx` is `npx.cmd` here, which only a search of `PATHEXT` finds. As on Unix, the server's own `PATH` and
/// folder are the ones that count.
#[cfg(windows)]
fn command(program: &str, env: &BTreeMap<String, String>, cwd: Option<&Path>) -> io::Result<Command> {
    let own = env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let folders = own.map(|(_, folders)| folders.into()).or_else(|| std::env::var_os("PATH"));
    let cwd = std::path::absolute(cwd.unwrap_or(Path::new(".")))?;
    Ok(Command::new(which::which_in(program, folders, cwd).map_err(|_| io::ErrorKind::NotFound)?))
}

#[cfg(unix)]
fn contained(mut command: Command) -> CommandWrap {
    command.process_group(0).kill_on_drop(true);
    command.into()
}

#[cfg(windows)]
fn contained(command: Command) -> CommandWrap {
    use process_wrap::tokio::{CreationFlags, JobObject, KillOnDrop};
    use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;
    // With a hidden console of its own, it opens no window under a desktop app and misses a terminal's Ctrl-C.
    let mut command = CommandWrap::from(command);
    command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject);
    command
}

#[cfg(unix)]
mod group {
    use std::process::Stdio;

    use nix::sys::signal::{Signal, killpg};
    use nix::unistd::Pid;
    use tokio::process::{Child, Command};

    /// Kills its own group when its input ends, which happens however toolcrib dies. As a member, it also
    /// keeps the group's id from being reused after the leader exits.
    const WATCHDOG: &str = "trap '' TERM; read _; kill -s KILL 0";

    /// A process group, killed when dropped.
    pub struct Group {
        id: Pid,
        /// Absent on a system without a shell.
        watchdog: Option<Child>,
    }

    impl Group {
        pub fn led_by(leader: u32) -> Option<Self> {
            let id = i32::try_from(leader).ok()?;
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", WATCHDOG]).env_clear().current_dir("/").process_group(id);
            let watchdog =
                shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
            Some(Self { id: Pid::from_raw(id), watchdog })
        }

        pub fn terminate(&self) {
            let _ = killpg(self.id, Signal::SIGTERM);
        }

        pub async fn kill(mut self) {
            let watchdog = self.watchdog.take();
            drop(self);
            if let Some(mut watchdog) = watchdog {
                let _ = watchdog.wait().await;
            }
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            let _ = killpg(self.id, Signal::SIGKILL);
        }
    }
}
