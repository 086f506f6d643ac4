//! Snapshots of parsed files, indexes and vectors.

use std::path::PathBuf;

use crate::support::upstream::CONFIG;
use crate::support::*;

/// Large enough for its file and its index to be stored. Its tools share two vectors.
fn large(sandbox: &Sandbox, last: &str) {
    let padded = |name: &str, description| {
        let mut tool = tool(name, description);
        tool["_meta"] = "padding ".repeat(60).into();
        tool
    };
    let spares =
        (0..600).map(|n| padded(&format!("spare{}", "_".repeat(n % 30) + &"-".repeat(n / 30)), "Idle"));
    sandbox.server("s", spares.chain([padded("last", last)]));
}

fn files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = |folder| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries(sandbox.path(".cache/snapshots")).flat_map(entries).collect();
    files.sort();
    files
}

#[test]
fn a_second_start_reuses_them_and_damage_or_an_edit_never_shows() {
    let sandbox = Sandbox::with_model();
    large(&sandbox, "Water the plants");
    let find = || sandbox.run(&["find", "water flowers", "tools", "--explain"]).ok();
    let cold = find();
    assert_has(&cold, "s__last(");
    let stored = files(&sandbox);
    std::fs::remove_dir_all(sandbox.path(".cache/embeddings")).unwrap();
    assert_eq!((find(), files(&sandbox)), (cold.clone(), stored.clone()));
    assert!(!stored.is_empty() && !sandbox.path(".cache/embeddings").exists());

    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.iter_mut().step_by(97).for_each(|byte| *byte ^= 1),
        |bytes| bytes.truncate(bytes.len() / 2),
        Vec::clear,
    ];
    for damage in damages {
        for file in files(&sandbox) {
            let mut bytes = std::fs::read(&file).unwrap();
            damage(&mut bytes);
            std::fs::write(file, bytes).unwrap();
        }
        assert_eq!(find(), cold);
    }
    large(&sandbox, "Water the roses!");
    assert_has(find(), "Water the roses!");
}

#[test]
fn processes_that_start_together_agree_and_a_lost_file_is_made_again() {
    let sandbox = Sandbox::new();
    large(&sandbox, "Water the plants");
    let args = ["find", "water", "tools"];
    let children = [(); 4].map(|()| sandbox.command(&args).spawn().unwrap());
    let answers = children.map(|child| Run::from(child.wait_with_output().unwrap()).ok());
    assert!(answers.iter().all(|answer| answer.contains("s__last(")), "{answers:?}");
    for at in (0..files(&sandbox).len()).step_by(3) {
        files(&sandbox).get(at).into_iter().for_each(|file| std::fs::remove_file(file).unwrap());
        assert_eq!(sandbox.run(&args).ok(), answers[0]);
    }
}

#[test]
fn a_secret_in_a_file_is_neither_stored_nor_shown() {
    let sandbox = Sandbox::new();
    large(&sandbox, "Water the plants with hunter\"4f9a81c7d3e5");
    sandbox.config(CONFIG, "sources = ['tools']\nresults.redact = ['hunter\"4f9a81c7d3e5']");
    assert_has(sandbox.run(&["find", "water", "--config", CONFIG]).ok(), "with [redacted]");
    let stored =
        files(&sandbox).into_iter().flat_map(|file| std::fs::read(file).unwrap()).collect::<Vec<_>>();
    assert!(!stored.is_empty() && !String::from_utf8_lossy(&stored).contains("4f9a81c7d3e5"));
}
