//! What a name says that a tool does: an action on an object.

use super::verbs;
use super::words::{among, singular};

/// Words that say nothing about a job.
const FILLERS: &str = "a an the api mcp for of in on";
/// Words for "several at once", in a name or a description.
pub(super) const BATCH_WORDS: &str = "batch bulk multiple multi many several";
/// Words around which order matters: `sync_a_to_b` is not `sync_b_to_a`.
pub(super) const DIRECTIONS: &str = "to from with by into";

/// Two tools with equal jobs do the same thing, if they work on the same system.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Job {
    pub action: &'static str,
    /// Singular words, sorted unless their order matters.
    pub object: Vec<String>,
    /// Whether it acts on several at once. A list does not count.
    pub many: bool,
}

impl Job {
    pub(super) fn new(action: &'static str, mut object: Vec<String>, many: bool) -> Self {
        if !object.iter().any(|word| among(DIRECTIONS, word)) {
            object.sort_unstable();
            object.dedup();
        }
        Self { action, object, many }
    }

    /// Reads the `words` of a name. `implied` is the action if they have no verb.
    pub(super) fn parse(words: &[String], implied: &'static str) -> Self {
        let batch = words.iter().any(|word| among(BATCH_WORDS, word));
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        words.retain(|word| !is_filler(word));
        // The second verb of `create_or_update` is no part of the object.
        let joins_verbs = |three: &[&str]| {
            three[1] == "or" && [three[0], three[2]].map(verbs::action).iter().all(Option::is_some)
        };
        if let Some(at) = words.windows(3).position(joins_verbs) {
            words.drain(at + 1..at + 3);
        }
        let verb = words.iter().position(|word| verbs::action(word).is_some());
        let mut action = verb.and_then(|at| verbs::action(words.remove(at))).unwrap_or(implied);
        // Before the verb, a plural is only the name of a resource: `messages_get` gets one.
        let after = &words[verb.unwrap_or(0)..];
        let is_plural = |word: &&str| singular(word) != *word;
        let (ends_plural, has_plural) = (after.last().is_some_and(is_plural), after.iter().any(is_plural));
        if action == "get" && !batch && (ends_plural || words.pop_if(|word| *word == "list").is_some()) {
            action = "list";
        }
        words.retain(|&word| !(action == "list" && word == "all"));
        let many = batch || (has_plural && !matches!(action, "list" | "search"));
        Self::new(action, words.into_iter().map(singular).collect(), many)
    }

    /// Whether the action and the object are the same, for one or for many.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.action == other.action && self.object == other.object
    }

    /// The words of this object that `other`'s lacks.
    pub(super) fn beyond(&self, other: &Self) -> Vec<&str> {
        self.object.iter().filter(|word| !other.object.contains(word)).map(String::as_str).collect()
    }
}

/// Whether a word is no part of a job's action or object.
pub(super) fn is_filler(word: &str) -> bool {
    among(FILLERS, word) || among(BATCH_WORDS, word)
}

#[cfg(test)]
mod tests {
    use toolcrib_catalog::text;

    use super::*;

    fn job(name: &str) -> Job {
        Job::parse(&text::words(name), "get")
    }

    #[test]
    fn style_order_and_synonyms_do_not_change_a_job() {
        assert_eq!(job("removeInvoice"), job("invoice-delete"));
        assert_eq!(job("get_all_invoices"), job("list_invoices"));
        assert_eq!(job("get_invoice_list"), job("invoices"));
    }

    #[test]
    fn number_and_direction_do() {
        assert_ne!(job("get_invoice"), job("get_invoices"));
        assert_ne!(job("delete_invoice"), job("delete_invoices"));
        assert_ne!(job("convert_csv_to_json"), job("convert_json_to_csv"));
    }
}
