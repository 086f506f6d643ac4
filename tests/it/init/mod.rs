//! `init`, in a home folder of its own.

#![cfg(target_os = "linux")]

mod client_rules;
mod home;
mod moving;
mod program;
