//! Sets of identical definitions, found by hashing so that many copies cost no more than many tools.

use std::collections::HashMap;

use super::judged_tool::JudgedTool;

/// Keeps the first of each set of clones in `judged_tools`, and returns the sets as positions in the catalog.
pub(super) fn take(judged_tools: &mut Vec<JudgedTool>) -> Vec<Vec<usize>> {
    let (mut places, mut systems) = (HashMap::new(), HashMap::new());
    let mut sets: Vec<Vec<usize>> = Vec::new();
    for judged in std::mem::take(judged_tools) {
        let (content, server) = (judged.profile.content, judged.server);
        // Servers with just the same tools are one program, whatever they are called.
        let system = match server.content {
            Some(all) => systems.entry((all, content)).or_insert_with(|| system(&judged)).clone(),
            None => system(&judged),
        };
        let place = *places.entry((content, system, &server.address)).or_insert(sets.len());
        if let Some(first) = judged_tools.get_mut(place) {
            first.also_in.push(judged.profile.tool.server());
            sets[place].push(judged.position);
        } else {
            sets.push(vec![judged.position]);
            judged_tools.push(judged);
        }
    }
    judged_tools.iter_mut().for_each(|judged| judged.also_in.sort_unstable());
    sets.retain(|set| set.len() > 1);
    sets
}

/// What has to be equal besides the definition: "Run a query" is another tool in each database's server.
fn system(judged: &JudgedTool) -> Vec<String> {
    let server = judged.server;
    let describes_itself = judged.names_its_system() || !judged.profile.proper_nouns.is_empty();
    if judged.profile.is_distinctive() && (describes_itself || server.names.is_empty()) {
        return Vec::new();
    }
    let words = if server.names.is_empty() { &server.words } else { &server.names };
    // Numbered servers are replicas.
    words.iter().map(|word| word.replace(char::is_numeric, "")).collect()
}
