//! Words that set two descriptions apart. When the rest agrees, those words are the point: "oldest first" and
//! "newest first" share all else. No list of such words could be complete, so these rules know none.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use toolcrib_catalog::text;
use toolcrib_index::content_words;

use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::{AGREE, COPIED, SharedSystem};
use crate::overlap::verbs;
use crate::overlap::words::{among, singular};

/// Words past this many are not compared, so that a pair's cost is bounded.
const MAX_TOKENS: usize = 1024;
/// A clause or two.
const FEW: usize = 8;
/// Words that only point at the tool or at an argument.
const POINTERS: &str = "tool given specified specific provided particular existing optional single";
const NEGATIONS: &str = "not no never without cannot except excluding";
/// Signs that mean something, unlike other punctuation.
const SIGNS: &str = "$€£¥%<>";

/// A word or a version with any `+` or `#` that it ends in, a sign, or the end of a clause.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"[\w--_]+(?:\.\d+)*[+#]*|[{SIGNS}]=?|[.,;:!?\n]")).expect("the pattern is tested")
});

/// Why two tools with one job may still do different things, going by their descriptions.
pub(super) fn difference(a: &JudgedTool, b: &JudgedTool, system: SharedSystem) -> Option<String> {
    let likeness = a.profile.likeness(b.profile);
    let compared = match system {
        // Each provider describes the same service in its own way.
        SharedSystem::Generic(_) => likeness >= COPIED,
        _ => likeness >= AGREE || a.may_write(),
    };
    if !compared || a.profile.tool.description() == b.profile.tool.description() {
        return None;
    }
    let (a, b) = (&Wording::new(a, system), &Wording::new(b, system));
    let rules = [substitution, qualifier, negation, direction];
    rules.into_iter().find_map(|rule| rule(a, b).or_else(|| rule(b, a)))
}

/// A description as tokens.
struct Wording<'a> {
    judged: &'a JudgedTool<'a>,
    /// Folded and singular, with synonyms of verbs joined.
    tokens: Vec<String>,
}

impl<'a> Wording<'a> {
    fn new(judged: &'a JudgedTool<'a>, system: SharedSystem) -> Self {
        let description = text::fold(judged.profile.tool.description().trim()).replace('’', "'");
        let description = description.replace("can't", "cannot").replace("n't", " not");
        let found = TOKEN.find_iter(&description).take(MAX_TOKENS);
        let is_provider =
            |word: &String| matches!(system, SharedSystem::Generic(_)) && judged.server.words.contains(word);
        let tokens = found.map(|token| normal_form(token.as_str())).filter(|word| !is_provider(word));
        Self { judged, tokens: tokens.collect() }
    }

    /// Whether `token` carries a meaning that this tool's definition and its server's name do not have.
    fn lacks(&self, token: &String) -> bool {
        let action = self.judged.job.action;
        let is_present = self.tokens.contains(token)
            || self.judged.profile.mentions.has(token)
            || self.judged.server.words.contains(token)
            || token == action
            || (verbs::reads(token) && verbs::reads(action));
        is_meaningful(token) && !is_present
    }

    /// Those of another description's `tokens` that it lacks.
    fn lacking<'t>(&self, tokens: &'t [String]) -> Vec<&'t String> {
        let mut seen = HashSet::new();
        tokens.iter().filter(|&token| seen.insert(token) && self.lacks(token)).collect()
    }

    /// Its first sentence.
    fn opening(&self) -> &[String] {
        self.tokens.split(|token| among(". ! ? \n", token)).next().unwrap_or_default()
    }
}

/// The first meaningful token of the clause after each of these `markers`.
fn after<'t>(markers: &str, tokens: &'t [String]) -> HashSet<&'t String> {
    let places = (0..tokens.len()).filter(|&at| among(markers, &tokens[at]));
    let clause = |at: usize| tokens[at + 1..].iter().take_while(|token| !ends_clause(token));
    places.filter_map(|at| clause(at).find(|token| is_meaningful(token))).collect()
}

fn normal_form(token: &str) -> String {
    if !is_meaningful(token) {
        return token.to_owned();
    }
    let word = singular(token);
    verbs::action(&word).map_or(word, str::to_owned)
}

fn ends_clause(token: &str) -> bool {
    among(". , ; : ! ? \n", token)
}

fn is_meaningful(token: &str) -> bool {
    let has_sign = token.contains(|c| SIGNS.contains(c) || "+#".contains(c));
    has_sign || !(content_words(token).is_empty() || among(POINTERS, token))
}

/// Each has a few words that the other lacks, in its first sentence or in all. With many, it was written anew.
fn substitution(a: &Wording, b: &Wording) -> Option<String> {
    let scopes = [(a.opening(), b.opening()), (&a.tokens[..], &b.tokens[..])];
    scopes.into_iter().find_map(|(ours, theirs)| {
        let (ours, theirs) = (b.lacking(ours), a.lacking(theirs));
        let (one, other) = (text::quoted(ours.first()?), text::quoted(theirs.first()?));
        (ours.len().max(theirs.len()) <= FEW).then(|| format!("one speaks of {one}, the other of {other}"))
    })
}

/// `a` opens as `b` does, with a further word before the end: "List archived boards."
fn qualifier(a: &Wording, b: &Wording) -> Option<String> {
    let mut ours = a.opening().iter();
    for expected in b.opening().iter().filter(|token| is_meaningful(token)) {
        ours.find(|&token| token == expected)?;
    }
    let matched = &a.opening()[..a.opening().len() - ours.len()];
    // A further verb or parameter makes a tool do more, which does no harm.
    let adds = |token: &str| verbs::action(token).is_some() || a.judged.profile.parameter(token).is_some();
    let word = b.lacking(matched).into_iter().find(|token| !adds(token))?;
    Some(format!("only {} says {}", a.judged.id(), text::quoted(word)))
}

/// `a` denies what `b` says.
fn negation(a: &Wording, b: &Wording) -> Option<String> {
    let (ours, theirs) = (after(NEGATIONS, &a.tokens), after(NEGATIONS, &b.tokens));
    let word = ours.difference(&theirs).filter(|word| b.tokens.contains(word)).min()?;
    Some(format!("only {} negates {}", a.judged.id(), text::quoted(word)))
}

/// What is a destination in `a` is only an origin in `b`, or they swap destinations.
fn direction(a: &Wording, b: &Wording) -> Option<String> {
    let (ours, theirs) = (after("to into", a.opening()), after("to into", b.opening()));
    let origins = after("from", b.opening());
    let is_swap = theirs.difference(&ours).any(|word| a.opening().contains(word));
    let is_reversed = |word: &&&String| origins.contains(**word) || (is_swap && b.opening().contains(word));
    let word = ours.difference(&theirs).filter(is_reversed).min()?;
    Some(format!("only {} goes to {}", a.judged.id(), text::quoted(word)))
}
