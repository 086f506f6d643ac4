//! A query to tools in order.
//!
//! `mentions` finds the tools that a query names, `first_pass` scores every tool and makes a shortlist, and `vote`
//! ranks that. `order` runs them and puts their results together as a [`Ranking`], and `lines` does
//! so for each line of a query that lists steps.
//!
//! These gain too little for their cost: a diversity penalty, relevance feedback, demoting duplicates, pooling tokens
//! by rarity, a third vector a tool, centring or whitening, a penalty for tools near to everything, a learned metric,
//! a vector for each phrase, attaching jobs by their server's kind.

mod actions;
mod decided;
mod distribution;
mod evidence;
mod first_pass;
mod lines;
mod meaning;
mod mentions;
mod order;
mod ranking;
mod steps;
mod successors;
mod vote;

pub(crate) use evidence::verdict;
pub use ranking::{Hit, LineRanking, Ranking};
