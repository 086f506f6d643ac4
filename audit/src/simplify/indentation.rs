//! The indentation that a docstring has from its place in the source.

pub(super) fn remove(description: &mut String) -> bool {
    let lines: Vec<_> = description.lines().collect();
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let is_blank = |line: &&str| line.trim().is_empty();
    // Under a first line such as "Example:", indentation is meant.
    let is_docstring = lines.iter().take(2).chain(lines.last()).any(is_blank);
    let margins = lines.iter().skip(1).filter(|line| !is_blank(line)).map(|line| margin(line));
    let Some(common) = margins.min().filter(|&common| common > 0 && is_docstring) else { return false };
    let lines = lines.iter().map(|line| line[margin(line).min(common)..].trim_end());
    *description = Vec::from_iter(lines).join("\n").trim().to_owned();
    true
}
