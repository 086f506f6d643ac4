//! A tool whose name fixes what another leaves to an argument: `list_open_orders` under `list_orders`.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::job::DIRECTIONS;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::parameter::Parameter;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::words::{among, singular_words};

/// Parameters that arrange a result, and do not choose what is in it.
const ARRANGING: &str = "sort order group field format";
const PERSONS: &str = "assignee assigned author owner creator user";
/// Words that only make a flag of a quality, or a parameter of a thing.
const AFFIXES: &str = "only is include show id key name slug";

pub(super) fn judge(narrow: &JudgedTool, wide: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let (ours, theirs) = (&narrow.job, &wide.job);
    let both_list = [ours, theirs].iter().all(|job| among("list search", job.action));
    // `list_order_items` lists no orders.
    let names_head = |head: &String| theirs.object.contains(head) || theirs.object.is_empty();
    let is_same_job = (ours.action == theirs.action || both_list)
        && theirs.beyond(ours).is_empty()
        && narrow.head.as_ref().is_some_and(names_head);
    if !is_same_job || !narrow.profile.tool.has_schema() {
        return None;
    }
    let mut fixed = ours.beyond(theirs);
    fixed.retain(|word| !among(DIRECTIONS, word));
    let reason = match fixed[..] {
        [] => as_search(narrow, wide)?,
        ["my"] if both_list => as_value(narrow, wide, &fixed).or_else(|| as_person(narrow, wide))?,
        _ => as_value(narrow, wide, &fixed)
            .or_else(|| as_filter(narrow, wide, &fixed).filter(|_| both_list))?,
    };
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}

/// The `fixed` words are a value of an enum, or a flag.
fn as_value(narrow: &JudgedTool, wide: &JudgedTool, fixed: &[&str]) -> Option<String> {
    let choices =
        wide.profile.parameters.iter().filter(|choice| narrow.profile.parameter(&choice.key).is_none());
    let mut choices = choices.filter(|choice| !choice.words.iter().any(|word| among(ARRANGING, word)));
    let (choice, value) = choices.find_map(|choice| {
        let listed = choice.values.iter().find(|value| says(&singular_words(value), fixed));
        let flag = (choice.is_flag && among("list search", narrow.job.action) && says(&choice.words, fixed))
            .then_some("true");
        Some((choice, listed.map(String::as_str).or(flag)?))
    })?;
    // An id of the one kind, such as `invoice_id`, becomes an id of any kind.
    let lacking =
        Vec::from_iter(narrow.profile.required().filter(|it| wide.profile.parameter(&it.key).is_none()));
    let is_of_kind = |id: &&Parameter| fixed.iter().all(|word| id.words.iter().any(|own| own == word));
    let further = wide
        .profile
        .required()
        .filter(|it| it.key != choice.key && narrow.profile.parameter(&it.key).is_none());
    let is_same_action = narrow.job.action == wide.job.action || !wide.job.object.is_empty();
    let fits = is_same_action && lacking.iter().all(is_of_kind) && further.count() <= lacking.len();
    let (choice, value) = (text::quoted(&choice.name), text::quoted(value));
    fits.then(|| format!("{} does the same with {choice} set to {value}", wide.id()))
}

/// The `fixed` words name an argument that `wide` can filter by, as a parameter or in its query language.
fn as_filter(narrow: &JudgedTool, wide: &JudgedTool, fixed: &[&str]) -> Option<String> {
    let head = narrow
        .head
        .as_ref()
        .filter(|head| wide.profile.opening.has(head) || wide.job.object.contains(head))?;
    let fixed = Vec::from_iter(fixed.iter().copied().filter(|word| word != head));
    let subject = narrow.profile.required().find(|subject| says(&subject.words, &fixed))?;
    let filter = wide.profile.parameters.iter().find(|filter| match filter.is_query_language {
        true => fixed.iter().all(|word| filter.offers.has(word)),
        false => !filter.required && says(&filter.words, &fixed),
    })?;
    let takes_rest = |from: &JudgedTool, to: &JudgedTool, but: &Parameter| {
        from.profile.required().all(|it| it.key == but.key || to.profile.parameter(&it.key).is_some())
    };
    let (subject_name, filter_name) = (text::quoted(&subject.name), text::quoted(&filter.name));
    (takes_rest(narrow, wide, subject) && takes_rest(wide, narrow, filter))
        .then(|| format!("{} can filter by {subject_name} with {filter_name}", wide.id()))
}

/// The caller's own things are those of one person.
fn as_person(narrow: &JudgedTool, wide: &JudgedTool) -> Option<String> {
    let is_person =
        |it: &&Parameter| !it.required && it.words.first().is_some_and(|word| among(PERSONS, word));
    let person = wide.profile.parameters.iter().find(is_person)?;
    (wide.profile.accepts(narrow.profile) && wide.needs_no_more_than(narrow))
        .then(|| format!("{} can filter by {}", wide.id(), text::quoted(&person.name)))
}

/// A search whose every parameter a list of the same things has too.
fn as_search(narrow: &JudgedTool, wide: &JudgedTool) -> Option<String> {
    let is_optional = |it: &&Parameter| wide.profile.parameter(&it.key).is_some_and(|same| !same.required);
    let query = narrow.profile.required().find(is_optional)?;
    let fits = (narrow.job.action, wide.job.action) == ("search", "list")
        && narrow.profile.parameters.iter().all(|it| wide.profile.parameter(&it.key).is_some())
        && wide.needs_no_more_than(narrow);
    fits.then(|| format!("{} searches too, with {}", wide.id(), text::quoted(&query.name)))
}

/// Whether `words` are the `fixed` ones, and nothing more that counts.
fn says(words: &[String], fixed: &[&str]) -> bool {
    let is_own = fixed == ["my"] && words.iter().any(|word| among("me mine my", word));
    let has_all = !fixed.is_empty() && fixed.iter().all(|word| words.iter().any(|own| own == word));
    is_own || (has_all && words.iter().all(|word| fixed.contains(&word.as_str()) || among(AFFIXES, word)))
}
