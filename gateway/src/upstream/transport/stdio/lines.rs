//! Finding the messages in a line of a child's output.

use crate::protocol::{Malformed, Message, json_text};

/// The messages in `line`, whatever else the child printed before, between or after them. If there is none
/// but a broken response, that is the one item.
pub fn messages_in(line: &str) -> Vec<Result<Message, Malformed>> {
    let (mut messages, mut broken, mut rest) = (Vec::new(), None, line);
    // Keeps the cost linear for a line that is all opening braces.
    let mut allowance = 8 * line.len();
    while let Some(start) = rest.find('{') {
        let (json, length) = json_text::first_value_repaired(&rest[start..]);
        let skipped = match Message::parse(&json) {
            Ok(message) => {
                messages.push(Ok(message));
                length
            }
            Err(malformed) => {
                broken = broken.or(malformed.is_response.then_some(malformed));
                let Some(left) = allowance.checked_sub(length) else { break };
                allowance = left;
                // A log line in JSON may quote a message. Anything else may run into one.
                if serde_json::from_str::<serde::de::IgnoredAny>(&json).is_ok() { length } else { 1 }
            }
        };
        rest = &rest[start + skipped..];
    }
    if messages.is_empty() { broken.map(Err).into_iter().collect() } else { messages }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPLY: &str = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[]}}"#;

    #[test]
    fn garbage_around_a_reply_does_not_lose_it() {
        for garbage in ["", "Starting…", r#"{"level":"info"}"#, "{ port: 80 }", r#"{"cut":"of"#, "\u{feff}["]
        {
            let found = messages_in(&format!("{garbage}{REPLY}{garbage}"));
            let lines = Vec::from_iter(found.into_iter().map(|message| message.unwrap().to_line()));
            assert_eq!(lines, [format!("{REPLY}\n")], "{garbage}");
        }
    }
}
