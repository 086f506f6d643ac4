//! Several jobs for a model at once, with their progress.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::failure::LlmError;
use crate::terminal;

/// How often a log, which has no progress bar, is told how far the run is.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// Starts `jobs` in order, and gives each outcome to `finished` on this thread. After an [`LlmError::Stopped`] no
/// job starts, those under way are still finished, and its message is returned.
pub fn run_jobs<Job: Sync, Output: Send>(
    jobs: &[Job],
    at_once: usize,
    work: impl Fn(&Job) -> Result<Output, LlmError> + Sync,
    mut finished: impl FnMut(&Job, Result<Output, LlmError>) -> anyhow::Result<()>,
) -> anyhow::Result<Option<String>> {
    let (next, work) = (&AtomicUsize::new(0), &work);
    std::thread::scope(|scope| {
        // With no buffer, a job's outcome is taken before its thread starts to pay for another.
        let (sender, outcomes) = mpsc::sync_channel(0);
        for sender in vec![sender; at_once.min(jobs.len())] {
            scope.spawn(move || {
                while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                    let outcome = work(job);
                    let is_last = matches!(outcome, Err(LlmError::Stopped(_)));
                    if sender.send((job, outcome)).is_err() || is_last {
                        break;
                    }
                }
            });
        }
        let bar = terminal::progress_bar("asking the model", "{pos}/{len}", jobs.len() as u64);
        let (mut stop, mut logged) = (None, Instant::now());
        for (job, outcome) in outcomes {
            if let Err(LlmError::Stopped(why)) = outcome {
                next.store(jobs.len(), Ordering::Relaxed);
                stop.get_or_insert(why);
                continue;
            }
            bar.suspend(|| finished(job, outcome))?;
            bar.inc(1);
            if bar.is_hidden() && logged.elapsed() >= LOG_EVERY {
                tracing::info!("{} of {} done", bar.position(), jobs.len());
                logged = Instant::now();
            }
        }
        Ok(stop)
    })
}
