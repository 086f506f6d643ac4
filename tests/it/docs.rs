//! The docs name files that exist and show commands that work.

use std::path::{Path, PathBuf};

use crate::support::*;

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let top = ["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md", "SECURITY.md"]
        .map(|name| Path::new(ROOT).join(name));
    top.into_iter().chain(docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"))).collect()
}

/// Whether a heading of the page has this anchor, as GitHub makes them.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let is_dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
    let text = std::fs::read_to_string(page).unwrap();
    let mut headings = text.lines().filter(|line| line.starts_with('#'));
    headings.any(|heading| heading.replace(is_dropped, "").trim().to_lowercase().replace(' ', "-") == anchor)
}

#[test]
fn links_and_paths_exist() {
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = target.exists() && (anchor.is_empty() || has_heading(&target, anchor));
            assert!(is_there, "{}: {link}", page.display());
        }
        let folders = ["src/", "gateway/", "catalog/", "index/", "audit/", "tests/", "benches/", "examples/"];
        for path in text.split('`').filter(|code| folders.iter().any(|folder| code.starts_with(folder))) {
            let path = path.split(' ').next().unwrap();
            assert!(Path::new(ROOT).join(path).exists(), "{}: {path}", page.display());
        }
    }
}

/// Runs each `console` block: a line that starts with `$ ` must succeed and print the lines under it, where `…` is a cut.
#[test]
#[cfg(unix)]
fn console_blocks_are_true() {
    let binaries = Path::new(env!("CARGO_BIN_EXE_toolcrib")).parent().unwrap();
    let sandbox = Sandbox::with_model()
        .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
    assert!(
        sandbox
            .program(Path::new("cp"), &["-r", &format!("{ROOT}/examples"), "."])
            .status()
            .unwrap()
            .success()
    );
    let mut commands = 0;
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let printed =
                Run::from(sandbox.program(Path::new("sh"), &["-c", command]).output().unwrap()).ok();
            let parts = shown.lines().flat_map(|line| line.split('…')).map(str::trim_end);
            parts.for_each(|part| assert_has(&printed, part));
            commands += 1;
        }
    }
    assert!(commands > 0);
}
