//! The general verbs of tool names, and which of them mean the same.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Each line is one action, named by its first verb.
const SYNONYMS: &[&str] = &[
    "get read retrieve fetch show view describe inspect take capture",
    "list enumerate ls",
    "search find lookup",
    "create add new insert make post",
    "update edit modify patch change set",
    "delete remove destroy drop del rm erase",
    "run execute exec",
    "evaluate eval",
    "fill type",
    "navigate goto visit",
    "stop terminate kill",
    "scrape extract",
];
/// Verbs with no synonym that is safe everywhere.
const OTHERS: &str = "analyze append apply approve archive assign calculate cancel check clear click clone \
    close compare connect convert copy count crawl deploy disable disconnect download drag emulate enable \
    export fork generate handle hover import install manage merge move open press publish push put query \
    rename replace reply reset resize resolve restart restore save scroll select send start submit subscribe \
    sync translate uninstall unresolve unsubscribe upload upsert validate verify wait write";

static ACTIONS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let mut actions: HashMap<_, _> = OTHERS.split(' ').map(|verb| (verb, verb)).collect();
    for line in SYNONYMS {
        let action = line.split(' ').next().unwrap_or_default();
        actions.extend(line.split(' ').map(|verb| (verb, action)));
    }
    actions
});

/// The action that `word` names, if it is a verb.
pub(super) fn action(word: &str) -> Option<&'static str> {
    ACTIONS.get(word).copied()
}

/// Whether an action only looks.
pub(super) fn reads(action: &str) -> bool {
    matches!(action, "get" | "list" | "search")
}
