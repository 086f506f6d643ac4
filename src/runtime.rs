//! Running async work so that no child outlives it.

/// Resolves when the process is asked to end. Children have a process group of their own and do not get
/// the terminal's signals, so toolcrib has to stay long enough to stop them.
#[cfg(unix)]
pub fn interrupted() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let [mut interrupt, mut terminate, mut hangup] =
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// Resolves when the process is asked to end.
#[cfg(windows)]
pub fn interrupted() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let (mut interrupt, mut stop, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = stop.recv() => {}
            _ = close.recv() => {}
        }
    })
}

/// Runs `work` on a new runtime.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    // A relayed call passes through many layers of futures, which unoptimised outgrow the default stack.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(8 << 20).build()?;
    let result = runtime.block_on(work);
    // A read of stdin may still be blocking a thread.
    runtime.shutdown_background();
    result
}

/// Makes an interrupt end the process again. Once a signal has been listened for, it no longer does by itself.
pub fn exit_on_interrupt() {
    std::thread::spawn(|| {
        block_on::<()>(async {
            interrupted()?.await;
            std::process::exit(130)
        })
    });
}
