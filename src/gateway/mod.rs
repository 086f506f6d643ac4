//! The live servers behind toolcrib.

#[allow(dead_code, unused_imports)]
pub mod connection;
