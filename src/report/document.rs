//! Headings, paragraphs, lists and tables, written for a terminal or as Markdown.

use console::{Alignment, measure_text_width, pad_str};
use toolcrib_catalog::text;

#[derive(Default)]
pub struct Document {
    blocks: Vec<Block>,
}

enum Block {
    Heading(String),
    Paragraph(Vec<Cell>),
    List(Vec<Vec<Cell>>),
    Table(Vec<Vec<Cell>>),
    /// A caption and lines.
    Diff(Vec<Cell>, Vec<String>),
}

/// A table's cell, or a run of a paragraph.
#[derive(Clone)]
pub enum Cell {
    /// toolcrib's own words.
    Text(String),
    /// A figure, aligned to the right.
    Number(String),
    /// Text with anything in it that someone else wrote. In Markdown it is a code span, where nothing can
    /// link, mention or format.
    Foreign(String),
}

impl Cell {
    pub fn count(number: usize) -> Self {
        Self::Number(text::thousands(number))
    }

    pub fn percent(part: usize, whole: usize) -> Self {
        Self::Number(format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64))
    }

    pub fn foreign(text: &str) -> Self {
        Self::Foreign(text::escaped(text))
    }

    fn plain(&self) -> &str {
        let (Self::Text(text) | Self::Number(text) | Self::Foreign(text)) = self;
        text
    }

    fn markdown(&self, in_table: bool) -> String {
        match self {
            Self::Foreign(text) if !text.is_empty() => {
                let longest_run = longest_backticks(text);
                let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
                // A table splits at a bar even inside a code span, unless one backslash escapes it.
                let text =
                    if in_table { text.replace("\\|", "\\ |").replace('|', "\\|") } else { text.clone() };
                format!("{fence}{gap}{text}{gap}{fence}")
            }
            _ => self.plain().to_owned(),
        }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Document {
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn line(&mut self, text: impl Into<String>) {
        self.paragraph([Cell::Text(text.into())]);
    }

    pub fn paragraph(&mut self, runs: impl IntoIterator<Item = Cell>) {
        self.blocks.push(Block::Paragraph(runs.into_iter().collect()));
    }

    /// Adds to the list at the end, or starts one.
    pub fn item(&mut self, runs: impl IntoIterator<Item = Cell>) {
        let runs = runs.into_iter().collect();
        match self.blocks.last_mut() {
            Some(Block::List(items)) => items.push(runs),
            _ => self.blocks.push(Block::List(vec![runs])),
        }
    }

    /// A table with no rows is left out.
    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) {
        let header = header.iter().map(|&name| name.into()).collect();
        let rows: Vec<_> = std::iter::once(header).chain(rows).collect();
        if rows.len() > 1 {
            self.blocks.push(Block::Table(rows));
        }
    }

    pub fn diff(&mut self, caption: impl IntoIterator<Item = Cell>, diff: &str) {
        self.blocks
            .push(Block::Diff(caption.into_iter().collect(), diff.lines().map(text::escaped).collect()));
    }

    pub fn to_text(&self) -> String {
        let plain = |runs: &[Cell]| runs.iter().map(Cell::plain).collect::<String>();
        let mut out = String::new();
        for block in &self.blocks {
            out += &match block {
                Block::Heading(text) => format!("{text}\n"),
                Block::Paragraph(runs) => format!("  {}\n\n", plain(runs)),
                Block::List(items) => {
                    items.iter().map(|runs| format!("  {}\n", plain(runs))).collect::<String>() + "\n"
                }
                Block::Table(rows) => text_table(rows) + "\n",
                Block::Diff(caption, lines) => format!("{}\n  {}\n\n", plain(caption), lines.join("\n  ")),
            };
        }
        out
    }

    pub fn to_markdown(&self) -> String {
        let inline = |runs: &[Cell]| runs.iter().map(|run| run.markdown(false)).collect::<String>();
        let blocks = self.blocks.iter().map(|block| match block {
            Block::Heading(text) => format!("### {text}"),
            Block::Paragraph(runs) => inline(runs),
            Block::List(items) => {
                items.iter().map(|runs| format!("- {}", inline(runs))).collect::<Vec<_>>().join("\n")
            }
            Block::Diff(caption, lines) => {
                let lines = lines.join("\n");
                let fence = "`".repeat(longest_backticks(&lines).max(2) + 1);
                format!("{}\n\n{fence}diff\n{lines}\n{fence}", inline(caption))
            }
            Block::Table(rows) => {
                let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
                let mut lines: Vec<_> =
                    rows.iter().map(|row| line(row.iter().map(|c| c.markdown(true)).collect())).collect();
                let rule =
                    (0..rows[0].len()).map(|column| if is_numeric(rows, column) { "--:" } else { "---" });
                lines.insert(1, line(rule.map(str::to_owned).collect()));
                lines.join("\n")
            }
        });
        blocks.collect::<Vec<_>>().join("\n\n")
    }
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn is_numeric(rows: &[Vec<Cell>], column: usize) -> bool {
    rows.iter().any(|row| matches!(row.get(column), Some(Cell::Number(_))))
}

fn text_table(rows: &[Vec<Cell>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| measure_text_width(cell.plain())).max()
    };
    let columns: Vec<_> =
        (0..rows[0].len()).map(|column| (width(column).unwrap_or(0), is_numeric(rows, column))).collect();
    let line = |row: &Vec<Cell>| {
        let cells = row.iter().map(Cell::plain).zip(&columns).map(|(text, &(width, numeric))| {
            format!(
                "  {}",
                pad_str(text, width, if numeric { Alignment::Right } else { Alignment::Left }, None)
            )
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
