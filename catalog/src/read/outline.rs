//! Where each key and item of a JSON or YAML text stands.

use std::borrow::Cow;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde_saphyr::granit_parser::{Event, Parser};

/// A line and a column, in characters. Both count from 1.
pub(super) type Position = (usize, usize);

/// Every value of a text, each before those inside it.
#[derive(Default)]
pub(super) struct Outline<'a> {
    pub values: Vec<Outlined<'a>>,
    /// The maps and lists that are being read, and whether each is a map.
    open: Vec<(usize, bool)>,
    key: Option<(Cow<'a, str>, Position)>,
}

pub(super) struct Outlined<'a> {
    /// `None` for an item of a list.
    pub key: Option<Cow<'a, str>>,
    /// Empty unless it is a string.
    pub text: Cow<'a, str>,
    /// Of its key, if it has one.
    pub position: Position,
    /// The index after the last value inside it.
    pub end: usize,
}

impl<'a> Outline<'a> {
    /// A line that is not JSON costs only itself.
    pub fn of_json(text: &'a str) -> Self {
        let (mut outline, mut start) = (Self::default(), 0);
        let (mut counted, mut position) = (0, (1, 1));
        while start < text.len() {
            let mut scanner = Scanner::new(&text[start..], &ScannerOptions::default());
            while let Ok(Some(token)) = scanner.scan() {
                let at = start + scanner.token_start();
                for c in text.get(counted..at).unwrap_or_default().chars() {
                    position = if c == '\n' { (position.0 + 1, 1) } else { (position.0, position.1 + 1) };
                }
                counted = at;
                match token {
                    Token::OpenBrace => outline.open(true, position),
                    Token::OpenBracket => outline.open(false, position),
                    Token::CloseBrace | Token::CloseBracket => outline.close(),
                    Token::String(text) => outline.scalar(text, position),
                    Token::Word(text) => outline.scalar(text.into(), position),
                    Token::Boolean(_) | Token::Number(_) | Token::Null => outline.scalar("".into(), position),
                    _ => {}
                }
            }
            let stopped = start + scanner.token_start();
            let rest = text.as_bytes().iter().skip(stopped).position(|&byte| byte == b'\n');
            start = rest.map_or(text.len(), |rest| stopped + rest + 1);
            (outline.open, outline.key) = Default::default();
        }
        outline
    }

    pub fn of_yaml(text: &'a str) -> Self {
        let mut outline = Self::default();
        for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
            let position = (span.start.line(), span.start.col() + 1);
            match event {
                Event::MappingStart { .. } => outline.open(true, position),
                Event::SequenceStart { .. } => outline.open(false, position),
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => outline.close(),
                Event::Scalar { value, .. } => outline.scalar(value, position),
                Event::Alias { .. } => outline.scalar("".into(), position),
                _ => {}
            }
        }
        outline
    }

    /// The values directly inside this one.
    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let inside = move |at: usize| Some(at).filter(|&at| at < self.values[parent].end);
        std::iter::successors(inside(parent + 1), move |&child| inside(self.values[child].end))
    }

    /// The value under a key or an index.
    pub fn child(&self, parent: usize, step: &str) -> Option<usize> {
        let index = step.parse().ok();
        let is_it = |&(at, child): &(usize, usize)| match &self.values[child].key {
            Some(key) => key == step,
            None => Some(at) == index,
        };
        self.children(parent).enumerate().find(is_it).map(|(_, child)| child)
    }

    /// The string under a key, or nothing.
    pub fn text(&self, parent: usize, key: &str) -> &str {
        self.child(parent, key).map_or("", |child| &self.values[child].text)
    }

    fn scalar(&mut self, text: Cow<'a, str>, position: Position) {
        if self.key.is_none() && self.open.last().is_some_and(|&(_, is_map)| is_map) {
            self.key = Some((text, position));
        } else {
            self.add(text, position);
        }
    }

    fn add(&mut self, text: Cow<'a, str>, own: Position) {
        let (key, position) = self.key.take().unzip();
        self.values.push(Outlined {
            key,
            text,
            position: position.unwrap_or(own),
            end: self.values.len() + 1,
        });
    }

    fn open(&mut self, is_map: bool, position: Position) {
        self.open.push((self.values.len(), is_map));
        self.add("".into(), position);
    }

    fn close(&mut self) {
        if let Some((at, _)) = self.open.pop() {
            (self.values[at].end, self.key) = (self.values.len(), None);
        }
    }
}
