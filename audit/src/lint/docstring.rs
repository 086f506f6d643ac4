//! The parameters that a description documents, as Python's docstrings do.

use std::sync::LazyLock;

use regex::Regex;

use super::prose::pattern;

static HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[#* ]*(args|arguments|parameters|params)[*:]*$"));
/// `name: text`, `- name (type): text` or NumPy's `name : type`.
static ENTRY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[-*•] +)?[`*]*([a-z_][a-z0-9_]*)[`*]* *(?:\([^:]*\))? *:(?: +(.*))?$"));
static SPHINX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^:param (?:[^:]* )?([a-z_][a-z0-9_]*): *(.*)"));
/// The headings of other sections look like entries.
static SECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[#* ]*(returns?|yields|raises|throws|examples?|notes?|usage|output|response|see also)[*]*(:|$)",
    )
});

/// Each documented name, and its text.
pub(super) fn entries(description: &str) -> Vec<(&str, String)> {
    let mut entries = Vec::<(&str, String)>::new();
    // The indentation of the list that is being read: `Some(None)` between its heading and its first entry.
    let mut list = None::<Option<usize>>;
    for whole in description.lines() {
        let (line, indent) = (whole.trim(), whole.len() - whole.trim_start().len());
        let is_section = || line.starts_with(char::is_uppercase) && SECTION.is_match(line);
        let found = match list {
            _ if line.is_empty() || line.starts_with("---") => continue,
            _ if line.starts_with(":param ") => SPHINX.captures(line),
            _ if HEADING.is_match(line) && list.flatten().is_none_or(|margin| indent < margin) => {
                list = Some(None);
                continue;
            }
            Some(Some(margin)) if indent > margin => {
                entries.last_mut().into_iter().for_each(|(_, text)| text.extend(["\n", line]));
                continue;
            }
            Some(margin) if margin.is_none_or(|margin| indent == margin) && !is_section() => {
                ENTRY.captures(line)
            }
            _ => None,
        };
        let entry =
            found.and_then(|found| Some((found.get(1)?.as_str(), found.get(2).map_or("", |it| it.as_str()))));
        list = entry.map(|_| Some(indent));
        entries.extend(entry.map(|(name, text)| (name, text.to_owned())));
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::entries;

    #[test]
    fn reads_each_style_up_to_the_next_section() {
        for description in [
            "Do it.\n\n    Args:\n        a: One\n            more: words\n        b (int): Two\n\n    Returns:\n        c: No",
            "Parameters:\r\n- `a` (str, optional): One\r\n  more: words\r\n- **b**: Two\r\nReturns: c",
            "Parameters\n----------\na : One\n    more: words\nb : Two\n\nReturns\n-------\nc : No",
            ":param a: One\n    more: words\n:param int b: Two\n:return: c",
        ] {
            assert_eq!(
                entries(description),
                [("a", "One\nmore: words".into()), ("b", "Two".into())],
                "{description}"
            );
        }
        assert_eq!(entries("Fields:\n  a: One"), []);
    }
}
