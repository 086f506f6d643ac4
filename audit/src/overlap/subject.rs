//! A tool as it is judged: its profile, read in the light of its server.

use toolcrib_catalog::text;

use super::commons::Commons;
use super::job::Job;
use super::profile::{Parameter, Profile};
use super::server::Server;
use super::verbs;
use super::words::{among, singular};

/// Parameters whose value picks what a tool does.
const SELECTORS: &str = "method action operation op command subcommand mode type kind";
/// Parameters that hold something alive in one server's process.
const HANDLES: &str = "sessionid session pid processid handle subscriptionid connectionid transactionid \
    sandboxid terminalid tabid";

pub(super) struct Subject<'a> {
    /// Its position in the catalog.
    pub position: usize,
    pub profile: &'a Profile<'a>,
    pub server: &'a Server,
    /// The word before its verb, which in a server for several systems says which.
    pub prefix: Option<String>,
    pub commons: Option<Commons>,
    pub job: Job,
    /// The further jobs that an enum offers.
    pub modes: Vec<Mode<'a>>,
}

/// What a tool does when `selector` is `value`.
pub(super) struct Mode<'a> {
    pub selector: &'a Parameter,
    pub value: &'a str,
    pub job: Job,
}

impl<'a> Subject<'a> {
    pub(super) fn new(position: usize, profile: &'a Profile<'a>, server: &'a Server) -> Self {
        let commons = Commons::of(profile, server);
        let ambient = commons.map_or("", Commons::ambient);
        let mut words = without_vendor(profile, server);
        let prefix = has_prefix(&words, profile).then(|| singular(&words.remove(0)));
        let mut job = Job::parse(&words, verbs::action(&profile.first_word).unwrap_or("get"), ambient);
        if commons == Some(Commons::Web) && job.action == "scrape" {
            job.action = "get";
        }
        let mut modes = Vec::new();
        for selector in &profile.parameters {
            // A search of the web offers its kinds of result under any name.
            if among(SELECTORS, &selector.key) || (commons == Some(Commons::Web) && job.action == "search") {
                for value in &selector.values {
                    let jobs = jobs_of_value(&words, job.action, value, ambient);
                    modes.extend(jobs.into_iter().map(|job| Mode { selector, value, job }));
                }
            }
        }
        let prefix = prefix.filter(|prefix| !among(ambient, prefix));
        Self { position, profile, server, prefix, commons, job, modes }
    }

    pub(super) fn id(&self) -> &str {
        self.profile.tool.id()
    }

    pub(super) fn shares_server(&self, other: &Self) -> bool {
        std::ptr::eq(self.server, other.server)
    }

    /// The names of the system that it works on.
    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        let product = self.prefix.iter().filter(|prefix| self.profile.proper_nouns.contains(prefix));
        self.server.names.iter().chain(product)
    }

    /// Whether its own text says which system that is.
    pub(super) fn names_its_system(&self) -> bool {
        self.names().any(|name| self.profile.mentions.has(name))
    }

    /// Whether it works on state that its own server's other tools made.
    pub(super) fn is_stateful(&self) -> bool {
        self.server.drives_browser || self.profile.required().any(|parameter| among(HANDLES, &parameter.key))
    }
}

/// A name without its server's words, except where they are its object, as in `time__get_time`.
fn without_vendor(profile: &Profile, server: &Server) -> Vec<String> {
    let is_vendor = |at: usize, word: &String| {
        let common_noun = profile.opening.has(word) && !profile.proper_nouns.contains(word);
        server.words.contains(word) && (at == 0 || !common_noun)
    };
    let kept = profile.name.iter().enumerate().filter(|(at, word)| !is_vendor(*at, &singular(word)));
    kept.map(|(_, word)| word.clone()).collect()
}

fn has_prefix(words: &[String], profile: &Profile) -> bool {
    let [first, second, rest @ ..] = words else { return false };
    let before_verb = verbs::action(second).is_some() && !rest.is_empty();
    let is_plain = Job::parse(&words[..1], "", "").object.len() == 1;
    is_plain && (before_verb || profile.proper_nouns.contains(first))
}

/// The names that a tool of its own might have for one enum value: `get_files` of `commit_read` is
/// `get_commit_files`, or just `get_files`.
fn jobs_of_value(name: &[String], action: &'static str, value: &str, ambient: &str) -> Vec<Job> {
    let value = text::words(value);
    let has_verb = value.iter().any(|word| verbs::action(word).is_some());
    let nouns: Vec<_> =
        name.iter().filter(|word| verbs::action(word).is_none()).map(|word| singular(word)).collect();
    let mut contexts = vec![&nouns[..]];
    if has_verb && value.len() > 1 {
        contexts.extend([&nouns[nouns.len().saturating_sub(1)..], &[]]);
    }
    contexts.dedup();
    contexts.into_iter().map(|nouns| Job::parse(&[nouns, &value].concat(), action, ambient)).collect()
}
