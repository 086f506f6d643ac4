//! Asking a person to approve a call, through the client, in either protocol era.

use futures::FutureExt;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitationSchema, InputRequest,
    InputRequiredResult, ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde_json::{Value, json};

use crate::call::approve::{Person, Question, Reply};

const FIELD: &str = "approve";
const ALWAYS: &str = "always";

/// How this request's client can reach a person.
pub fn person(request: &CallToolRequestParams, context: &RequestContext<RoleServer>) -> Person {
    let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    // A capability that names no mode means forms.
    if !elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none()) {
        return Person::Absent;
    }
    if context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) {
        let answer = request.input_responses.as_ref().and_then(|responses| responses.get(FIELD));
        return Person::Between(request.request_state.clone().zip(answer.map(reply)));
    }
    let peer = context.peer.clone();
    Person::Present(Box::new(move |question| {
        let peer = peer.clone();
        async move {
            peer.create_elicitation(form(question))
                .await
                .map_or(Reply::Nothing, |answer| reply(&json!(answer)))
        }
        .boxed()
    }))
}

/// The 2026-07-28 way to ask: a result that the client answers by repeating the call.
pub fn input_required(question: Question, ticket: String) -> InputRequiredResult {
    let request = InputRequest::Elicitation(ElicitRequest::new(form(question)));
    InputRequiredResult::new(Some([(FIELD.to_owned(), request)].into()), Some(ticket))
}

/// It has a box to tick, because some clients accept an empty form without showing it.
fn form(question: Question) -> ElicitRequestParams {
    let mut fields = ElicitationSchema::builder().required_bool(FIELD);
    if let Some(label) = question.always {
        fields = fields.optional_bool_with(ALWAYS, |field| field.title(label).with_default(false));
    }
    let requested_schema = fields.build_unchecked();
    ElicitRequestParams::FormElicitationParams { meta: None, message: question.text, requested_schema }
}

fn reply(answer: &Value) -> Reply {
    match (answer["action"].as_str(), answer["content"][FIELD].as_bool()) {
        (Some("accept"), Some(true)) if answer["content"][ALWAYS] == true => Reply::Always,
        (Some("accept"), Some(true)) => Reply::Yes,
        (Some("accept"), Some(false)) | (Some("decline"), _) => Reply::No,
        _ => Reply::Nothing,
    }
}
