//! Tools that are described alike, and whose parameters' descriptions tell them apart.

use toolcrib_catalog::text;

use super::stated_effect::effects_in;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::parameter::Parameter;
use crate::overlap::shared_system::{AGREE, COPIED};
use crate::overlap::words::terms;

/// Why the same argument would mean something else to each.
pub(super) fn difference(a: &JudgedTool, b: &JudgedTool) -> Option<String> {
    // Tools that were written apart have their own words for every parameter.
    let is_copied = a.profile.likeness(b.profile) >= COPIED;
    let differs = |ours: &Parameter, theirs: &Parameter| {
        let is_reworded = ours.description != theirs.description
            && [ours, theirs].iter().all(|it| !it.description.is_empty());
        let takes_other_text =
            || ours.is_query_language != theirs.is_query_language || is_contrast([a, b], [ours, theirs]);
        is_reworded
            && ((a.may_write() && has_other_effect(ours, theirs)) || (is_copied && takes_other_text()))
    };
    let mut parameters = a.profile.parameters.iter();
    let parameter =
        parameters.find(|ours| b.profile.parameter(&ours.key).is_some_and(|theirs| differs(ours, theirs)))?;
    Some(format!("they give {} different meanings", text::quoted(&parameter.name)))
}

/// What is said of an optional parameter may well be left unsaid.
fn has_other_effect(ours: &Parameter, theirs: &Parameter) -> bool {
    let [one, other] = [ours, theirs].map(|parameter| effects_in(&parameter.description));
    one != other && (ours.required || !(one.is_empty() || other.is_empty()))
}

/// Whether they say the same but for a word in one place, which the other tool lacks: "Rust code" and "Go code".
fn is_contrast([a, b]: [&JudgedTool; 2], parameters: [&Parameter; 2]) -> bool {
    let [ours, theirs] = parameters.map(|parameter| terms(&parameter.description));
    let changed = Vec::from_iter(ours.iter().zip(&theirs).filter(|(one, other)| one != other));
    let lacks = |judged: &JudgedTool, words: &[String], word: &String| {
        !words.contains(word) && !judged.profile.mentions.has(word)
    };
    ours.len() == theirs.len()
        && changed.len() as f32 <= (1.0 - AGREE) * ours.len() as f32
        && changed.iter().any(|(one, other)| lacks(b, &theirs, one) && lacks(a, &ours, other))
}
