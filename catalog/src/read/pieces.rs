//! A long list of tools as many short ones. A parsed tree takes ten times the memory of its text, so a
//! registry's dump is best never held as one.

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;

const TOOLS_A_PIECE: usize = 256;
/// Whatever surrounds the list is repeated in each piece.
const MAX_FRAME_BYTES: usize = 4_096;

#[derive(Deserialize)]
struct Holder<'a> {
    #[serde(borrow)]
    tools: &'a RawValue,
}

/// What `read` makes of the file with an empty list, and with each piece of it. `None` if it fails on one, or
/// unless `text` is a long list in plain JSON.
pub(super) fn read_each<T: Send>(text: &str, read: impl Fn(&str) -> Option<T> + Sync) -> Option<(T, Vec<T>)> {
    // The parts of a transcript, and of a pruned catalog, refer to each other.
    if text.contains("\"jsonrpc\":") || text.contains("\"id_suffixes\":") {
        return None;
    }
    let documents = serde_json::Deserializer::from_str(text).into_iter();
    let documents: Vec<&RawValue> = documents.collect::<Result<_, _>>().ok()?;
    let (before, items, after) = match documents[..] {
        [whole] => {
            let is_list = whole.get().starts_with('[');
            let list = if is_list { whole } else { serde_json::from_str::<Holder>(text).ok()?.tools }.get();
            let start = list.as_ptr().addr() - text.as_ptr().addr();
            (&text[..start], serde_json::from_str(list).ok()?, &text[start + list.len()..])
        }
        _ => ("", documents, ""),
    };
    if items.len() <= TOOLS_A_PIECE || before.len() + after.len() > MAX_FRAME_BYTES {
        return None;
    }
    let read_piece = |items: &[&RawValue]| {
        read(&format!("{before}[{}]{after}", Vec::from_iter(items.iter().map(|item| item.get())).join(",")))
    };
    Some((read_piece(&[])?, items.par_chunks(TOOLS_A_PIECE).map(read_piece).collect::<Option<_>>()?))
}
