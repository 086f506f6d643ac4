//! What requests cost, and the most that a run may spend.

use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::sync::{Condvar, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_catalog::text::{counted, thousands};

/// Requests that were answered, and their tokens.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Billed {
    pub requests: usize,
    /// With those that were read from a prompt cache.
    pub input_tokens: usize,
    /// With those of reasoning.
    pub output_tokens: usize,
    /// The requests for which the endpoint gave no figures, so that toolcrib counted.
    pub estimated_requests: usize,
}

/// Money for a million tokens.
#[derive(Clone, Copy)]
pub struct TokenPrices {
    pub input: f64,
    pub output: f64,
}

#[derive(Clone, Copy)]
pub enum SpendingCap {
    Tokens(usize),
    Money(f64, TokenPrices),
}

/// Holds the most that each request can cost while it is under way, so that several at once cannot pass the cap.
pub(super) struct Account {
    pub(super) cap: SpendingCap,
    balance: Mutex<Balance>,
    settled: Condvar,
}

#[derive(Default)]
struct Balance {
    spent: Billed,
    /// In the cap's unit, for each request under way.
    held: Vec<f64>,
}

/// Released when dropped.
pub(super) struct Hold<'a> {
    account: &'a Account,
    amount: f64,
}

impl Billed {
    pub fn request(input_tokens: usize, output_tokens: usize) -> Self {
        Self { requests: 1, input_tokens, output_tokens, estimated_requests: 0 }
    }

    pub fn cost(self, prices: TokenPrices) -> f64 {
        (self.input_tokens as f64 * prices.input + self.output_tokens as f64 * prices.output) / 1e6
    }

    /// "3 requests, 900 input and 60 output tokens, costing 0.0036".
    pub fn describe(self, prices: Option<TokenPrices>) -> String {
        let (input, output) = (thousands(self.input_tokens), thousands(self.output_tokens));
        let cost = prices.map(|prices| format!(", costing {:.4}", self.cost(prices))).unwrap_or_default();
        format!("{}, {input} input and {output} output tokens{cost}", counted(self.requests, "request"))
    }
}

impl Add for Billed {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            requests: self.requests.saturating_add(other.requests),
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            estimated_requests: self.estimated_requests.saturating_add(other.estimated_requests),
        }
    }
}

impl AddAssign for Billed {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Billed {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl SpendingCap {
    pub fn allows(self, billed: Billed) -> bool {
        self.amount(billed) <= self.limit()
    }

    /// As the flag that sets it.
    pub fn describe(self) -> String {
        match self {
            Self::Tokens(tokens) => format!("--max-tokens {tokens}"),
            Self::Money(money, _) => format!("--max-cost {money}"),
        }
    }

    fn amount(self, billed: Billed) -> f64 {
        match self {
            Self::Tokens(_) => billed.input_tokens as f64 + billed.output_tokens as f64,
            Self::Money(_, prices) => billed.cost(prices),
        }
    }

    fn limit(self) -> f64 {
        match self {
            Self::Tokens(tokens) => tokens as f64,
            Self::Money(money, _) => money,
        }
    }
}

impl Account {
    pub(super) fn new(cap: SpendingCap) -> Self {
        Self { cap, balance: Mutex::default(), settled: Condvar::new() }
    }

    /// Waits while other requests hold what this one needs. `None` if the cap leaves no room for it.
    pub(super) fn hold(&self, most: Billed) -> Option<Hold<'_>> {
        let (cap, amount) = (self.cap, self.cap.amount(most));
        let fits = |balance: &Balance| {
            cap.amount(balance.spent) + balance.held.iter().sum::<f64>() + amount <= cap.limit()
        };
        let balance = self.balance.lock().unwrap_or_else(PoisonError::into_inner);
        let balance = self.settled.wait_while(balance, |balance| !fits(balance) && !balance.held.is_empty());
        let mut balance = balance.unwrap_or_else(PoisonError::into_inner);
        fits(&balance).then(|| {
            balance.held.push(amount);
            Hold { account: self, amount }
        })
    }

    pub(super) fn spend(&self, billed: Billed) {
        self.balance.lock().unwrap_or_else(PoisonError::into_inner).spent += billed;
    }

    pub(super) fn spent(&self) -> Billed {
        self.balance.lock().unwrap_or_else(PoisonError::into_inner).spent
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let held = &mut self.account.balance.lock().unwrap_or_else(PoisonError::into_inner).held;
        if let Some(at) = held.iter().position(|&amount| amount == self.amount) {
            held.swap_remove(at);
        }
        self.account.settled.notify_all();
    }
}

/// A figure of a reply's `usage`, or 0.
pub(super) fn token_count(value: &Value) -> usize {
    value.as_f64().map_or(0, |count| count.min(f64::from(u32::MAX)) as usize)
}
