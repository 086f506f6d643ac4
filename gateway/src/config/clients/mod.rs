//! Clients' own files, translated into toolcrib's entries. A bad entry costs only itself.
//!
//! A [`ClientFile`] belongs to a [`Client`] and holds [`ClientServer`]s. `entry` translates each server's own
//! entry, and `settings` adds what the client says about it elsewhere.

mod client;
mod client_file;
mod entry;
mod inherited;
mod server;
mod settings;
mod variables;
mod wildcard;

pub use client::{Client, LONGEST_CALL, PROJECT_FILES};
pub use client_file::{ClientFile, free_name};
pub use inherited::is_inherited;
pub use server::{Approvals, ClientServer, common_globs, could_name_another_server, policy_glob};
