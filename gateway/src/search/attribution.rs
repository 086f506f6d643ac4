//! Which search a successful call teaches, if any.

use toolcrib_catalog::text;
use toolcrib_index::usage::{Event, EventKind, SearchEvent};
use toolcrib_index::{Example, Match};

/// In a strong answer, what was asked for is among the first so many tools.
const NEAR_THE_TOP: usize = 3;

/// A search that a call may yet follow.
struct OpenSearch<'a> {
    search: &'a SearchEvent,
    /// The place in the ranking of the tool that it has taught.
    taught: Option<usize>,
}

/// What the last `new` of a caller's searches and successful calls teach.
pub(super) fn examples(events: &[Event], new: usize) -> Vec<Example> {
    let (mut searches, mut examples) = (Vec::new(), Vec::new());
    for (at, event) in events.iter().enumerate() {
        match &event.kind {
            EventKind::Search(search) => searches.push(OpenSearch { search, taught: None }),
            EventKind::Call { id, .. } => {
                let query = query_to_learn(id, &mut searches).filter(|_| at + new >= events.len());
                examples.extend(query.map(|query| Example { id: id.clone(), query }));
            }
        }
    }
    examples
}

/// The query of the latest search that showed the tool, unless the call looks incidental to it, as a look-up
/// before the real step is.
fn query_to_learn(id: &str, searches: &mut [OpenSearch]) -> Option<String> {
    let place =
        |search: &SearchEvent| Some(search.offset + search.shown.iter().position(|shown| shown == id)?);
    // One word alone is a name or says too little.
    let is_phrase = |query: &str| query.contains(|c| c == ' ' || text::is_unspaced(c));
    let phrases = searches.iter_mut().rev().filter(|open| is_phrase(&open.search.query));
    let mut that_showed = phrases.filter_map(|open| Some((place(open.search)?, open)));
    let (here, OpenSearch { search, taught }) = that_showed.next()?;
    let is_far_down = search.verdict == Match::Strong && here >= NEAR_THE_TOP;
    // Agents search for several steps before they call.
    let is_for_an_earlier = here > 0 && that_showed.any(|(earlier, _)| earlier == 0);
    if is_far_down || is_for_an_earlier || taught.is_some_and(|better| better <= here) {
        return None;
    }
    *taught = Some(here);
    Some(search.query.clone())
}
