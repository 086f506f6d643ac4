//! A language model behind an OpenAI-compatible or Anthropic endpoint.
//!
//! An [`LlmEndpoint`] says where it is. An [`LlmClient`] sends it a [`Conversation`], waits out rate limits and
//! keeps to a [`SpendingCap`]. [`run_jobs`] makes several requests at once, and a [`JsonLinesFile`] keeps their
//! outcomes as they arrive.

mod anthropic;
mod client;
mod conversation;
mod endpoint;
mod failure;
mod jobs;
mod json_lines_file;
mod openai;
mod spending;

pub use client::LlmClient;
pub use conversation::{Conversation, LlmCall, Turn};
pub use endpoint::LlmEndpoint;
pub use failure::LlmError;
pub use jobs::run_jobs;
pub use json_lines_file::JsonLinesFile;
pub use spending::{Billed, SpendingCap, TokenPrices};
