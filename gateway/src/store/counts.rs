//! Counting hits in fixed windows, within one process.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// By key: the hits so far, and when their window opened.
#[derive(Default)]
pub(super) struct Counts(Mutex<HashMap<String, (u64, Instant)>>);

impl Counts {
    pub fn add(&self, key: &str, window: Duration, now: Instant) -> (u64, Duration) {
        let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (hits, opened) = counts.entry(key.to_owned()).or_insert((0, now));
        if now.duration_since(*opened) >= window {
            (*hits, *opened) = (0, now);
        }
        *hits += 1;
        (*hits, window - now.duration_since(*opened))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_has_a_window_that_opens_with_its_first_hit() {
        let (counts, start, seconds) = (Counts::default(), Instant::now(), Duration::from_secs);
        let hit = |key, at| counts.add(key, seconds(60), start + seconds(at));
        assert_eq!(hit("a", 0), (1, seconds(60)));
        assert_eq!(hit("a", 59), (2, seconds(1)));
        assert_eq!(hit("b", 59), (1, seconds(60)));
        assert_eq!(hit("a", 60), (1, seconds(60)));
        assert_eq!(hit("b", 60), (2, seconds(59)));
    }
}
