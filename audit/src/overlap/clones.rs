//! Sets of identical definitions, found by hashing so that many copies cost no more than many tools.

use std::collections::HashMap;

use super::subject::Subject;

/// Keeps the first of each set of clones in `subjects`, and returns the sets as positions in the catalog.
pub(super) fn take(subjects: &mut Vec<Subject>) -> Vec<Vec<usize>> {
    let mut places = HashMap::new();
    let mut sets: Vec<Vec<usize>> = Vec::new();
    for subject in std::mem::take(subjects) {
        let place = *places.entry((subject.profile.content, system(&subject))).or_insert(sets.len());
        if let Some(first) = subjects.get_mut(place) {
            first.also_in.push(subject.profile.tool.server());
            sets[place].push(subject.position);
        } else {
            sets.push(vec![subject.position]);
            subjects.push(subject);
        }
    }
    subjects.iter_mut().for_each(|subject| subject.also_in.sort_unstable());
    sets.retain(|set| set.len() > 1);
    sets
}

/// What has to be equal besides the definition: "Run a query" is another tool in each database's server.
fn system(subject: &Subject) -> Vec<String> {
    let server = subject.server;
    let describes_itself = subject.names_its_system() || !subject.profile.proper_nouns.is_empty();
    if subject.profile.is_distinctive() && (describes_itself || server.names.is_empty()) {
        return Vec::new();
    }
    let words = if server.names.is_empty() { &server.words } else { &server.names };
    // Numbered servers are replicas.
    words.iter().map(|word| word.replace(char::is_numeric, "")).collect()
}
