//! A whole result in the store, and the cursors that point into it.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::json;
use super::split::Position;
use crate::access::Caller;
use crate::call::{CallOutput, Refusal};
use crate::protocol::{ToolResult, content};
use crate::random;
use crate::search::View;
use crate::store::Store;

const LIFE: Duration = Duration::from_hours(1);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredResult {
    pub content: Vec<Value>,
    /// Whether the last block is the structured content.
    pub ends_in_structured: bool,
    /// The structured content if it has no block, because the text says the same. A script reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured: Option<Box<RawValue>>,
    pub untrusted: bool,
    /// The id of the tool whose result it is.
    pub tool: String,
    /// The budget of each page.
    pub max_tokens: usize,
    /// For the matches of a search, the handle of the result that was searched.
    pub source: Option<String>,
    /// Format 1 stored each page as a result of its own, with its footer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub footer: Option<String>,
}

/// A stored result, and where one of its pages starts.
#[derive(Clone)]
pub(super) struct Cursor {
    pub handle: String,
    pub page: u32,
    pub start: Position,
}

/// All of the result that `cursor` belongs to, unmarked, if it is this caller's and its tool is still in scope.
/// A cursor into the matches of a search gives the result that was searched.
pub(crate) async fn whole_result(
    store: &Store,
    view: &View,
    caller: &Caller,
    cursor: &str,
) -> Result<CallOutput, Refusal> {
    let (_, mut stored) =
        StoredResult::load_source(store, view, caller, Cursor::parse(cursor)?.handle).await?;
    let last = stored.content.pop_if(|_| stored.ends_in_structured);
    let structured = last.and_then(|mut block| content::text_mut(&mut block).map(std::mem::take));
    let structured = structured.and_then(|text| RawValue::from_string(text).ok()).or(stored.structured);
    Ok(CallOutput {
        tool: view.catalog().get(&stored.tool).cloned(),
        is_untrusted: stored.untrusted,
        ..ToolResult { structured, ..ToolResult::success(stored.content) }.into()
    })
}

impl StoredResult {
    pub async fn save(self, store: &Store, caller: &Caller, handle: &str) -> anyhow::Result<()> {
        store.put_all(std::iter::once((key(store, caller, handle), self)), LIFE).await
    }

    pub async fn load(store: &Store, view: &View, caller: &Caller, handle: &str) -> Result<Self, Refusal> {
        let stored = store.get::<Self>(&key(store, caller, handle)).await.map_err(Refusal::store)?;
        // The caller's scope may have been narrowed since the tool ran.
        let in_scope = |stored: &Self| {
            stored.tool.is_empty() || view.scope.is_everything() || view.catalog().get(&stored.tool).is_some()
        };
        stored.filter(in_scope).ok_or_else(no_such_page)
    }

    /// The tool's own result behind `handle`, with its handle.
    pub async fn load_source(
        store: &Store,
        view: &View,
        caller: &Caller,
        handle: String,
    ) -> Result<(String, Self), Refusal> {
        let mut stored = Self::load(store, view, caller, &handle).await?;
        if stored.footer.is_some() {
            return Err(Refusal::Invalid(
                "An earlier toolcrib stored this result as separate pages. Read them with the cursor alone, or run \
                 the tool again."
                    .into(),
            ));
        }
        let Some(source) = stored.source.take() else { return Ok((handle, stored)) };
        Self::load(store, view, caller, &source).await.map(|stored| (source, stored))
    }

    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.content.iter().filter_map(content::text_of)
    }

    /// The structured content, or else the text that is JSON. Several documents make an array.
    pub fn json(&self) -> Option<Cow<'_, str>> {
        if self.ends_in_structured {
            return self.texts().next_back().map(Cow::Borrowed);
        }
        match Vec::from_iter(self.texts().filter_map(json::documents).flatten())[..] {
            [] => None,
            [only] => Some(only.into()),
            ref several => Some(format!("[{}]", several.join(",")).into()),
        }
    }
}

fn key(store: &Store, caller: &Caller, handle: &str) -> String {
    format!("page/{}", store.record_name(&caller.name, json!(handle)))
}

pub(super) fn no_such_page() -> Refusal {
    Refusal::Invalid(format!(
        "There is no such page. Give {{\"cursor\": ...}} exactly as the last page did. Pages are kept for {} minutes; \
         after that, only running the tool again gets its result.",
        LIFE.as_secs() / 60
    ))
}

impl Cursor {
    /// The first page of a result that is yet to be stored.
    pub fn random() -> Self {
        Self::first(random::token())
    }

    fn first(handle: String) -> Self {
        Self { handle, page: 1, start: Position::default() }
    }

    /// A handle alone stands for the first page.
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let cursor = || match Vec::from_iter(text.split('.'))[..] {
            [handle] => Some(Self::first(handle.into())),
            [handle, page, block, byte] => {
                let start = Position { block: block.parse().ok()?, byte: byte.parse().ok()? };
                Some(Self { handle: handle.into(), page: page.parse().ok()?, start })
            }
            _ => None,
        };
        cursor().ok_or_else(no_such_page)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}.{}", self.handle, self.page, self.start.block, self.start.byte)
    }
}
