use toolcrib_catalog::{text, tokens};

use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "oversize-text",
    severity: Severity::Note,
    summary: "A description is very long",
    why: "A manual in a description is paid for on every request, and some clients cut descriptions at \
          about 2 KB. Reported above 500 tokens for a tool and 200 for a parameter. The saving is the \
          excess.",
    before: r#"{"name": "find_logs", "inputSchema": {"type": "object", "properties": {"status": {"description":
  "100 Continue, 101 Switching Protocols, 102 Processing, 103 Early Hints, 200 OK, 201 Created, 202 Accepted, 204 No Content, 205 Reset Content, 206 Partial Content, 300 Multiple Choices, 301 Moved Permanently, 302 Found, 303 See Other, 304 Not Modified, 307 Temporary Redirect, 308 Permanent Redirect, 400 Bad Request, 401 Unauthorized, 402 Payment Required, 403 Forbidden, 404 Not Found, 405 Method Not Allowed, 406 Not Acceptable, 408 Request Timeout, 409 Conflict, 410 Gone, 411 Length Required, 412 Precondition Failed, 413 Content Too Large, 414 URI Too Long, 415 Unsupported Media Type, 421 Misdirected Request, 423 Locked, 425 Too Early, 429 Too Many Requests, 500 Internal Server Error, 501 Not Implemented, 502 Bad Gateway, 503 Service Unavailable, 504 Gateway Timeout"}}}}"#,
    after: r#"{"name": "find_logs", "inputSchema": {"type": "object", "properties": {"status": {"description":
  "An HTTP status code, such as 404."}}}}"#,
    default: true,
    check: Check::Tool(check),
};

const MAX_TOOL_TOKENS: usize = 500;
const MAX_PARAMETER_TOKENS: usize = 200;

fn check(subject: &Subject) -> Vec<Fault> {
    let of_parameters = subject
        .described()
        .filter_map(|parameter| Some(excess(parameter.description, MAX_PARAMETER_TOKENS)?.at(parameter)));
    excess(subject.tool.description(), MAX_TOOL_TOKENS).into_iter().chain(of_parameters).collect()
}

fn excess(description: &str, max: usize) -> Option<Fault> {
    // A token is at least a byte, so most descriptions need no counting.
    let count = (description.len() > max).then(|| tokens::count(description)).filter(|&count| count > max)?;
    let fix = format!("cut it to {max} tokens; move reference material to a resource or to error messages");
    Some(
        Fault::new(format!("its description is {} tokens", text::thousands(count)))
            .within("/description")
            .fix(fix)
            .saving(count - max),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    #[test]
    fn the_saving_is_the_excess() {
        let found = |words| findings(&RULE, json!({"name": "t", "description": " word".repeat(words)}));
        assert_eq!(found(500), []);
        assert_eq!(found(530)[0].saving_o200k_tokens, Some(30));
    }

    #[test]
    fn a_shared_description_is_paid_for_once() {
        let mut tool = tool_with("t", json!({"a": {"$ref": "#/$defs/T"}, "b": {"$ref": "#/$defs/T"}}));
        tool["inputSchema"]["$defs"] = json!({"T": {"description": "word ".repeat(300)}});
        assert_eq!(findings(&RULE, tool).len(), 1);
    }
}
