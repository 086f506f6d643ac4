//! The headers of a POST, held to its body. A proxy may route or authorise by them without reading that.

use axum::http::HeaderMap;
use toolcrib_gateway::protocol::headers::{self, HeaderArgument};
use toolcrib_gateway::protocol::{RpcError, RpcRequest, revision};

use crate::mcp::Handler;

/// `arguments` are those of a listed tool that go in headers.
pub(super) fn check(
    headers: &HeaderMap,
    request: &RpcRequest,
    arguments: &[HeaderArgument],
) -> Result<(), RpcError> {
    let in_header = headers.get(headers::VERSION).map(|value| value.to_str().unwrap_or_default());
    let in_body = request.params["_meta"][revision::VERSION_KEY].as_str();
    match (in_header, in_body) {
        (_, Some(_)) if in_header != in_body => return Err(mismatch(headers::VERSION)),
        (_, None) if request.method == "initialize" => return Ok(()),
        (Some(version), _) if !revision::supported().contains(&version) => {
            return Err(Handler::unsupported(version));
        }
        _ if in_header != Some(revision::MODERN) && !Handler::is_modern(request) => return Ok(()),
        _ => Handler::check_meta(&request.params)?,
    }
    for (name, expected) in headers::mirrored(&request.method, &request.params, arguments) {
        let mut given = headers.get_all(&name).iter().map(|value| headers::decode(value.to_str().ok()?));
        if given.next() != Some(Some(expected)) || given.next().is_some() {
            return Err(mismatch(&name));
        }
    }
    Ok(())
}

fn mismatch(header: &str) -> RpcError {
    RpcError::new(
        RpcError::HEADER_MISMATCH,
        format!("the header {header} is missing, or differs from the body"),
    )
}
