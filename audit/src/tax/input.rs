//! The input of several requests, and its price with and without a prompt cache.

/// Unless the user says, reading a token from the cache costs this share of its price.
const CACHED_SHARE: f64 = 0.1;

/// Money for a million input tokens.
#[derive(Clone, Copy, Debug)]
pub struct Price {
    /// When they are not in the provider's prompt cache.
    pub uncached: f64,
    /// When they are.
    pub cached: f64,
}

/// The input of several requests. Each request repeats the one before it, and may add to it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputTokens {
    /// Over all the requests.
    pub sent: f64,
    /// Those of them that were sent for the first time, and so are in no cache.
    pub new: f64,
}

impl Price {
    /// Without a cached price, the usual share of the uncached one is taken.
    pub fn new(uncached: f64, cached: Option<f64>) -> Self {
        Self { uncached, cached: cached.unwrap_or(uncached * CACHED_SHARE) }
    }

    /// A price in the proportions of `price`, in which an uncached token costs 1.
    pub(super) fn relative(price: Option<Self>) -> Self {
        let price = price.filter(|price| price.uncached > 0.0);
        Self::new(1.0, price.map(|price| price.cached / price.uncached))
    }
}

impl InputTokens {
    /// Tokens times price, if each is written to the cache once and read from it after that.
    pub(super) fn cached_cost(self, price: Price, write_factor: f64) -> f64 {
        self.new * price.uncached * write_factor + (self.sent - self.new) * price.cached
    }
}
