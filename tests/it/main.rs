//! Tests that drive the real binary. One test binary, because each costs a link.

#![allow(clippy::unwrap_used)]

mod answers;
mod api;
mod architecture;
mod audit;
mod call;
mod config;
mod docs;
mod enrich;
mod eval;
mod export;
mod fixes;
mod formats;
mod gateway;
mod http;
mod init;
mod lab;
mod learning;
mod llm;
mod lock;
mod model;
mod most_used;
mod oauth;
mod operations;
mod overrides;
mod phrasebook;
mod pipeline;
mod private_files;
mod probe;
mod prune;
mod ranking;
mod remote;
mod scripts;
mod serve;
mod shell;
mod sources;
mod stored_formats;
mod stored_index;
mod support;
mod usage;
mod windows;
