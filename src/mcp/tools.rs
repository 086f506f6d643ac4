//! `tools/list` and `tools/call`.

use serde_json::{Map, Value, json};
use toolcrib_gateway::call::{APPROVAL_KEY, Asking};
use toolcrib_gateway::protocol::{RpcError, ToolResult};
use toolcrib_gateway::secrets::Place;
use toolcrib_gateway::{Call, Context, Gateway, Refusal};
use toolcrib_index::Style;

use super::exchange::Outcome;
use super::listed_tools::ListedTools;
use super::session::Session;
use super::{apps, find_tools};

pub(super) async fn list(
    gateway: &Gateway,
    session: &Session,
    context: &Context,
    style: Style,
) -> Result<Value, RpcError> {
    let capabilities = context.client.capabilities;
    let listed =
        ListedTools::settled(gateway, &context.caller, capabilities).await.map_err(RpcError::internal)?;
    session.state().listed = Some(listed.announced_part(capabilities));
    Ok(json!({"tools": listed.definitions(style, capabilities)}))
}

pub(super) async fn call(
    gateway: &Gateway,
    session: &Session,
    context: &Context,
    params: &Value,
    style: Style,
) -> Outcome {
    let name =
        params["name"].as_str().ok_or_else(|| RpcError::invalid_params("`name` is required, as a string"))?;
    // The one copy. The request has to stay whole, since a retry after a question is compared with it.
    let arguments = match &params["arguments"] {
        Value::Object(arguments) => arguments.clone(),
        Value::Null => Map::new(),
        _ => return Err(RpcError::invalid_params("`arguments` must be an object")),
    };
    if name == find_tools::NAME {
        return Ok(find(gateway, context, &arguments, style).await.into());
    }
    let listed = ListedTools::now(gateway, &context.caller).await.map_err(RpcError::internal)?;
    let of_app =
        context.client.capabilities.apps.then(|| apps::call(&listed.apps(), session, name)).flatten();
    let has_app = of_app.is_some() && !listed.wraps(name);
    let call = match (listed.aliased(name), of_app) {
        _ if listed.wraps(name) => listed.unwrapped(name, arguments),
        (Some(id), _) => Ok(Call::new(id, arguments.into())),
        (None, Some(call)) => Ok(Call { arguments: arguments.into(), ..call }),
        (None, None) => return Err(RpcError::invalid_params(listed.unlisted(name))),
    };
    let asking = if context.client.is_modern {
        let answer = params["inputResponses"].get(APPROVAL_KEY).cloned();
        Asking::BetweenTries(params["requestState"].as_str().map(str::to_owned).zip(answer))
    } else {
        Asking::WhileWaiting
    };
    let run = async {
        let call = Call { asking, ..call? };
        let is_from_app = call.is_from_app;
        let mut output = gateway.call(context, call).await?;
        if is_from_app {
            return Ok(output.result);
        }
        // An app draws the structured content, which is no use to it in pages.
        let for_app = output.result.structured.take_if(|_| has_app);
        if output.result.content.is_empty() && has_app {
            output.result.structured.clone_from(&for_app);
        }
        let page = gateway.first_page(context, output).await;
        Ok(ToolResult { structured: for_app.or(page.structured.clone()), ..page })
    };
    match run.await {
        Ok(result) => Ok(result.into()),
        Err(Refusal::Ask { elicitation, ticket }) => {
            let requests = json!({APPROVAL_KEY: {"method": "elicitation/create", "params": elicitation}});
            Ok(json!({"resultType": "input_required", "inputRequests": requests, "requestState": ticket})
                .into())
        }
        Err(Refusal::ForClient(error)) => Err(error),
        Err(refusal) => Ok(failure(&refusal.to_string()).into()),
    }
}

async fn find(
    gateway: &Gateway,
    context: &Context,
    arguments: &Map<String, Value>,
    style: Style,
) -> ToolResult {
    // Text alone: given structured content too, some hosts show the model only that.
    match async { gateway.find(context, &find_tools::request(arguments, style)?).await }.await {
        Ok(found) => ToolResult::text(found.answer.text),
        Err(error) => failure(&format!("Cannot search: {error:#}.")),
    }
}

/// An error as a result, which is the only kind that every host shows the model.
fn failure(message: &str) -> ToolResult {
    ToolResult::error(Place::Prose.redact(message))
}
