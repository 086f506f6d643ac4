//! A tool as it is judged: its profile, read in the light of its server.

use toolcrib_catalog::text;

use super::generic_system::GenericSystem;
use super::job::{self, Job};
use super::parameter::Parameter;
use super::server_profile::ServerProfile;
use super::tool_profile::ToolProfile;
use super::verbs;
use super::words::{among, parameter_key, singular};

/// Parameters whose value picks what a tool does.
const SELECTORS: &str = "method action operation op command subcommand mode type kind";
/// Nouns that stand for whatever kind of thing a parameter names.
pub(super) const PLACEHOLDERS: &str = "resource entity object item record";
/// Verbs that set what a server's other tools then work on, with no handle to show it.
const OPENERS: &str = "connect disconnect login logout authenticate join switch use";

pub(super) struct JudgedTool<'a> {
    /// Its position in the catalog.
    pub position: usize,
    pub profile: &'a ToolProfile<'a>,
    pub server: &'a ServerProfile,
    /// The servers that have a clone of it, sorted.
    pub also_in: Vec<&'a str>,
    /// The word before its verb, which in a server for several systems says which.
    pub prefix: Option<String>,
    pub generic_system: Option<GenericSystem>,
    pub job: Job,
    /// The noun of its name that says what it gives or acts on: `item` in `list_order_items_by_date`.
    pub head: Option<String>,
    /// The further jobs that an enum offers.
    pub modes: Vec<Mode<'a>>,
}

/// What a tool does when `selector` is `value`.
pub(super) struct Mode<'a> {
    pub selector: &'a Parameter,
    pub value: &'a str,
    pub job: Job,
}

impl<'a> JudgedTool<'a> {
    pub(super) fn new(position: usize, profile: &'a ToolProfile<'a>, server: &'a ServerProfile) -> Self {
        let generic_system = GenericSystem::of(profile, server);
        let simplify = |job| match generic_system {
            Some(generic_system) => generic_system.simplify(job),
            None => job,
        };
        let mut words = without_vendor(profile, server);
        let prefix = has_prefix(&words, profile).then(|| singular(&words.remove(0)));
        // A name of one word is its own verb, whatever the description opens with.
        let implied = profile.action.filter(|&action| words.len() > 1 || action == "manage");
        let job = simplify(Job::parse(&words, implied.unwrap_or("get")));
        // A search of the web offers its kinds of result under any name.
        let searches_web = generic_system == Some(GenericSystem::Web) && job.action == "search";
        let mut modes = Vec::new();
        for selector in profile.parameters.iter().filter(|selector| searches_web || is_selector(selector)) {
            for value in &selector.values {
                let jobs = jobs_of_value(&words, job.action, value).into_iter().map(simplify);
                let jobs = jobs.filter(|mode| *mode != job || selector.required);
                // A kind of thing may be spelled like a verb, as `fetch` is among kinds of request.
                let jobs = jobs.filter(|mode| !names_kind(selector) || mode.action == job.action);
                modes.extend(jobs.map(|job| Mode { selector, value, job }));
            }
        }
        let phrase =
            words.iter().take_while(|word| !among(job::DIRECTIONS, word) && !among("for of in on", word));
        let head = phrase.map(|word| singular(word)).filter(|word| job.object.contains(word)).last();
        // `browser_` goes without saying in a browser's server.
        let prefix =
            prefix.filter(|word| !simplify(Job::new("get", vec![word.clone()], false)).object.is_empty());
        Self { position, profile, server, also_in: Vec::new(), prefix, generic_system, job, head, modes }
    }

    pub(super) fn id(&self) -> &str {
        self.profile.tool.id()
    }

    pub(super) fn shares_server(&self, other: &Self) -> bool {
        std::ptr::eq(self.server, other.server)
    }

    /// Whether a clone of this is another version of `other`, with the same name in the same server.
    pub(super) fn is_version_of(&self, other: &Self) -> bool {
        self.profile.tool.name() == other.profile.tool.name()
            && self.also_in.binary_search(&other.profile.tool.server()).is_ok()
    }

    /// Whether `other` has a parameter for all that this requires, but for the choice of a mode.
    pub(super) fn needs_no_more_than(&self, other: &Self) -> bool {
        self.profile
            .required()
            .all(|needed| is_selector(needed) || other.profile.parameter(&needed.key).is_some())
    }

    /// Whether it may change something. A name with no known verb counts as a "get", but may be anything.
    pub(super) fn may_write(&self) -> bool {
        let states_action = self.profile.verb().is_some() || self.profile.action.is_some();
        let reads = states_action && verbs::reads(self.job.action);
        !self.profile.tool.hints().read_only.unwrap_or(reads)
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

    /// Whether it works on state that its own server's other tools made, or makes it for them.
    pub(super) fn is_stateful(&self) -> bool {
        self.server.drives_browser
            || self.job.action == "navigate"
            || self.profile.name.iter().any(|word| among(OPENERS, word))
            || self.server.handles.iter().any(|noun| self.profile.mentions.has(noun))
    }
}

/// A name without its server's words, except where they are its object, as in `time__get_time`.
fn without_vendor(profile: &ToolProfile, server: &ServerProfile) -> Vec<String> {
    let is_vendor = |at: usize, word: &String| {
        let common_noun = profile.opening.has(word) && !profile.proper_nouns.contains(word);
        server.words.contains(word) && (at == 0 || !common_noun)
    };
    let kept = profile.name.iter().enumerate().filter(|(at, word)| !is_vendor(*at, &singular(word)));
    kept.map(|(_, word)| word.clone()).collect()
}

fn has_prefix(words: &[String], profile: &ToolProfile) -> bool {
    let [first, second, rest @ ..] = words else { return false };
    let before_verb = verbs::action(second).is_some() && !rest.is_empty();
    let is_product = profile.name.first() == Some(first) && profile.proper_nouns.contains(first);
    verbs::action(first).is_none() && !job::is_filler(first) && (before_verb || is_product)
}

/// Whether a parameter of this name would pick what a tool does.
pub(crate) fn is_selector_name(name: &str) -> bool {
    among(SELECTORS, &parameter_key(name))
}

fn names_kind(parameter: &Parameter) -> bool {
    matches!(&parameter.words[..], [noun, kind] if among(PLACEHOLDERS, noun) && among("type kind", kind))
}

fn is_selector(parameter: &Parameter) -> bool {
    // The method of an HTTP request is data.
    (names_kind(parameter) || among(SELECTORS, &parameter.key))
        && !parameter.values.iter().any(|value| value.eq_ignore_ascii_case("post"))
}

/// The names that a tool of its own might have for one enum value: `get_files` of `commit_read` is
/// `get_commit_files`, or just `get_files`.
fn jobs_of_value(name: &[String], action: &'static str, value: &str) -> Vec<Job> {
    let value = text::words(value);
    let has_verb = value.iter().any(|word| verbs::action(word).is_some());
    let nouns: Vec<_> =
        name.iter().filter(|word| verbs::action(word).is_none()).map(|word| singular(word)).collect();
    let mut contexts = vec![&nouns[..]];
    if has_verb && value.len() > 1 {
        contexts.extend([&nouns[nouns.len().saturating_sub(1)..], &[]]);
    }
    // `list_resources` with the type `user` lists users.
    if nouns.last().is_some_and(|noun| among(PLACEHOLDERS, noun)) {
        contexts.push(&nouns[..nouns.len() - 1]);
    }
    contexts.dedup();
    contexts.into_iter().map(|nouns| Job::parse(&[nouns, &value].concat(), action)).collect()
}
