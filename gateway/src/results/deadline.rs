//! The limit on the time of one search.

use std::time::{Duration, Instant};

const LIMIT: Duration = Duration::from_secs(10);

/// A thread cannot be stopped from outside, so a search checks this between small steps.
#[derive(Clone, Copy)]
pub(super) struct Deadline(Instant);

impl Deadline {
    pub fn start() -> Self {
        Self(Instant::now() + LIMIT)
    }

    #[cfg(test)]
    pub fn passed() -> Self {
        Self(Instant::now())
    }

    pub fn check(self) -> anyhow::Result<()> {
        anyhow::ensure!(
            Instant::now() < self.0,
            "The search was stopped after {} s. Use a simpler pattern, or a path that names its keys instead of `..`.",
            LIMIT.as_secs()
        );
        Ok(())
    }
}
