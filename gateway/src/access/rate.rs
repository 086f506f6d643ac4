//! A token's limit on requests. Each call of a script counts as one.

use std::num::NonZeroU32;
use std::time::Duration;

use super::caller::Caller;
use crate::store::Store;

const WINDOW: Duration = Duration::from_secs(60);

/// A caller has made too many requests.
#[derive(Debug, thiserror::Error)]
#[error("Nothing was done: this token's limit is {rate} a minute. Try again in {} s.", .wait.as_secs_f64().ceil().max(1.0))]
pub struct RateExceeded {
    rate: NonZeroU32,
    /// Until it may make more.
    pub wait: Duration,
}

impl Caller {
    /// Counts one request against its rate.
    pub async fn count_request(&self, store: &Store) -> Result<(), RateExceeded> {
        let Some(rate) = self.rate else { return Ok(()) };
        let (hits, wait) = store.count(&format!("rate/{}", self.name), WINDOW).await;
        if hits <= u64::from(rate.get()) { Ok(()) } else { Err(RateExceeded { rate, wait }) }
    }
}
