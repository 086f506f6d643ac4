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
const NEGATIONS: &str = "not no never without cannot except excluding";
/// Signs that mean something, unlike other punctuation.
const SIGNS: &str = "$€£¥%<>";

/// A word or a version with any `+` or `#` that it ends in, a sign, or the end of a clause.
static TOKEN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"[\w--_]+(?:\.\d+)*[+#]*|[{SIGNS}]=?|[.,;:!?\n]")).ok());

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
        let found = TOKEN.iter().flat_map(|pattern| pattern.find_iter(&description)).take(MAX_TOKENS);
        let is_provider =
            |word: &String| matches!(system, SharedSystem::Generic(_)) && judged.server.words.contains(word);
        let tokens = found.map(|token| normal_form(token.as_str())).filter(|word| !is_provider(word));
        Self { judged, tokens: tokens.collect() }
    }

    /// Whether `token` carries a meaning that this tool's definition and its server's name do not have.
    fn lacks(&self, token: &String) -> bool {
        is_meaningful(token)
            && !self.tokens.contains(token)
            && !self.judged.profile.mentions.has(token)
            && !self.judged.server.words.contains(token)
            && token != self.judged.job.action
    }

    /// The meaningful tokens of its first sentence.
    fn opening(&self) -> Vec<&String> {
        let sentence = self.tokens.iter().take_while(|token| !among(". ! ? \n", token));
        sentence.filter(|token| is_meaningful(token)).collect()
    }

    /// The first meaningful token of the clause after each of these `markers`.
    fn after(&self, markers: &str) -> HashSet<&String> {
        let places = (0..self.tokens.len()).filter(|&at| among(markers, &self.tokens[at]));
        let clause = |at: usize| self.tokens[at + 1..].iter().take_while(|token| !ends_clause(token));
        places.filter_map(|at| clause(at).find(|token| is_meaningful(token))).collect()
    }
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
    token.contains(|c| SIGNS.contains(c) || "+#".contains(c)) || !content_words(token).is_empty()
}

/// Each says something that the other does not.
fn substitution(a: &Wording, b: &Wording) -> Option<String> {
    let ours = a.tokens.iter().find(|token| b.lacks(token))?;
    let theirs = b.tokens.iter().find(|token| a.lacks(token))?;
    Some(format!("one speaks of {}, the other of {}", text::quoted(ours), text::quoted(theirs)))
}

/// `a` opens as `b` does, with a further word in the middle: "List archived boards."
fn qualifier(a: &Wording, b: &Wording) -> Option<String> {
    let (ours, theirs) = (a.opening(), b.opening());
    let end = ours.iter().rposition(|token| theirs.last() == Some(token))?;
    let word = ours[..end].iter().find(|token| b.lacks(token) && verbs::action(token).is_none())?;
    let is_copy = theirs.iter().all(|token| ours.contains(token));
    is_copy.then(|| format!("only {} says {}", a.judged.id(), text::quoted(word)))
}

/// `a` denies what `b` says.
fn negation(a: &Wording, b: &Wording) -> Option<String> {
    let (ours, theirs) = (a.after(NEGATIONS), b.after(NEGATIONS));
    let word = ours.difference(&theirs).filter(|word| b.tokens.contains(word)).min()?;
    Some(format!("only {} negates {}", a.judged.id(), text::quoted(word)))
}

/// What is a destination in `a` is only an origin in `b`, or they swap destinations.
fn direction(a: &Wording, b: &Wording) -> Option<String> {
    let (ours, theirs) = (a.after("to into"), b.after("to into"));
    let origins = b.after("from");
    let is_swap = theirs.difference(&ours).any(|word| a.tokens.contains(word));
    let is_reversed = |word: &&&String| origins.contains(**word) || (is_swap && b.tokens.contains(word));
    let word = ours.difference(&theirs).filter(is_reversed).min()?;
    Some(format!("only {} goes to {}", a.judged.id(), text::quoted(word)))
}
