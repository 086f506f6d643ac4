//! The text of the phrasebook.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::analysis;

pub(super) static FILES: [&str; 19] = [
    include_str!("../../phrasebook/analysis.txt"),
    include_str!("../../phrasebook/automation.txt"),
    include_str!("../../phrasebook/browser.txt"),
    include_str!("../../phrasebook/business.txt"),
    include_str!("../../phrasebook/code-hosting.txt"),
    include_str!("../../phrasebook/communication.txt"),
    include_str!("../../phrasebook/computer.txt"),
    include_str!("../../phrasebook/databases.txt"),
    include_str!("../../phrasebook/development.txt"),
    include_str!("../../phrasebook/everyday.txt"),
    include_str!("../../phrasebook/infrastructure.txt"),
    include_str!("../../phrasebook/knowledge.txt"),
    include_str!("../../phrasebook/media.txt"),
    include_str!("../../phrasebook/money.txt"),
    include_str!("../../phrasebook/monitoring.txt"),
    include_str!("../../phrasebook/projects.txt"),
    include_str!("../../phrasebook/social.txt"),
    include_str!("../../phrasebook/travel.txt"),
    include_str!("../../phrasebook/web.txt"),
];

/// One action on one object, in one kind of system.
pub(crate) struct Job {
    pub(super) kind: &'static str,
    /// A verb, and then its object.
    pub(crate) heading: &'static str,
    /// As a tool that does it would be described.
    pub(super) description: &'static str,
    pub(crate) phrases: Vec<&'static str>,
}

/// Every job. Each is known by its position here.
pub(crate) fn jobs() -> &'static [Job] {
    static JOBS: LazyLock<Vec<Job>> = LazyLock::new(|| FILES.into_iter().flat_map(parse).collect());
    &JOBS
}

/// Whether the headings have `word` more often as their verb than in their object.
pub(crate) fn is_action(word: &str) -> bool {
    static BALANCE: LazyLock<HashMap<&str, i32>> = LazyLock::new(|| {
        let mut balance = HashMap::new();
        for (place, word) in jobs().iter().flat_map(|job| job.heading.split(' ').enumerate()) {
            *balance.entry(word).or_default() += if place == 0 { 1 } else { -1 };
        }
        balance
    });
    BALANCE.get(word).is_some_and(|&balance| balance > 0) && !analysis::is_stop_word(word)
}

fn parse(file: &'static str) -> Vec<Job> {
    let (mut jobs, mut kind) = (Vec::<Job>::new(), "");
    for line in file.lines().filter(|line| !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[') {
            kind = name.trim_end_matches(']');
        } else if let Some((job, phrase)) = jobs.last_mut().zip(line.strip_prefix("  ")) {
            job.phrases.push(phrase);
        } else if let Some((heading, description)) = line.split_once(": ") {
            jobs.push(Job { kind, heading, description, phrases: Vec::new() });
        }
    }
    jobs
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_line_of_every_file_is_read() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/phrasebook")).unwrap();
        let paths = folder.map(|file| file.unwrap().path()).filter(|path| path.extension().unwrap() == "txt");
        let text: String = paths.map(|path| std::fs::read_to_string(path).unwrap()).collect();
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(['#', '[']));
        assert_eq!(lines.count(), jobs().iter().map(|job| 1 + job.phrases.len()).sum::<usize>());
    }

    #[test]
    fn every_job_has_a_kind_a_heading_of_its_own_and_six_phrases() {
        let mut seen = HashSet::new();
        for Job { kind, heading, phrases, .. } in jobs() {
            assert!(!kind.is_empty() && seen.insert((kind, heading)), "[{kind}] {heading}");
            assert_eq!(phrases.len(), 6, "[{kind}] {heading}");
        }
    }

    #[test]
    fn a_word_that_is_mostly_an_object_is_no_action() {
        assert_eq!(["rename", "delete", "file", "message"].map(is_action), [true, true, false, false]);
    }
}
