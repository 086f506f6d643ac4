//! The indentation that a docstring has from its place in the source.

/// What opens a section of a docstring, in Google's, NumPy's or Sphinx's style.
const SECTIONS: [&str; 7] = ["Args:", "Arguments:", "Parameters", "Returns", "Raises", ":param ", ":return"];

pub(super) fn remove(description: &mut String) -> bool {
    let lines: Vec<_> = description.lines().collect();
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let is_blank = |line: &str| line.trim().is_empty();
    let body = || lines.iter().skip(1).filter(|line| !is_blank(line));
    let Some(common) = body().map(|line| margin(line)).min().filter(|&common| common > 0) else {
        return false;
    };
    // Without one of these signs it may be a block of code under a sentence, whose indentation is meant.
    let is_docstring = is_blank(lines[0])
        || lines.last().is_some_and(|last| last.len() == common && is_blank(last))
        || body().any(|line| SECTIONS.iter().any(|section| line[common..].starts_with(section)));
    if is_docstring {
        let lines = lines.iter().map(|line| line[margin(line).min(common)..].trim_end());
        *description = Vec::from_iter(lines).join("\n").trim().to_owned();
    }
    is_docstring
}
