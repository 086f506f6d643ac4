//! A handler as a route: reading its input, wrapping its output, and describing both.

use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request, State};
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Extension, Json, Router};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toolcrib_catalog::text;

use super::parameters;
use super::reply::{self, ApiError, Envelope, ErrorCode};
use toolcrib_gateway::Gateway;
use toolcrib_gateway::access::Caller;

/// The most of a parser's complaint that is passed on, since it can quote the input.
const MAX_CAUSE_CHARS: usize = 400;

/// What every handler is given.
pub(super) struct ApiRequest {
    pub gateway: Gateway,
    pub caller: Caller,
}

pub(super) struct Route {
    pub method: &'static str,
    pub path: &'static str,
    /// What a generated client calls it.
    pub name: &'static str,
    pub summary: &'static str,
    /// Those beside the ones that any route can give.
    pub errors: Vec<ErrorCode>,
    /// Its `parameters` or `requestBody`.
    pub input: fn(&mut SchemaGenerator) -> Value,
    pub output: fn(&mut SchemaGenerator) -> Schema,
    service: MethodRouter<Gateway>,
}

/// What a handler takes from a request.
pub(super) trait Input: Sized + Send + 'static {
    const METHOD: (&'static str, MethodFilter) = ("get", MethodFilter::GET);
    const ERRORS: &'static [ErrorCode] = &[];

    fn read(request: Request) -> impl Future<Output = Result<Self, ApiError>> + Send;
    fn describe(generator: &mut SchemaGenerator) -> Value;
}

impl Route {
    /// A route that takes a JSON body is a POST, and any other a GET.
    pub fn new<
        I: Input,
        O: Serialize + JsonSchema,
        F: Future<Output = Result<O, ApiError>> + Send + 'static,
    >(
        path: &'static str,
        name: &'static str,
        summary: &'static str,
        handler: impl Fn(ApiRequest, I) -> F + Copy + Send + Sync + 'static,
        errors: &[ErrorCode],
    ) -> Self {
        let serve = move |State(gateway), Extension(caller), request: Request| async move {
            handler(ApiRequest { gateway, caller }, I::read(request).await?).await.map(reply::success)
        };
        let (method, filter) = I::METHOD;
        let (errors, output) =
            ([I::ERRORS, errors].concat(), SchemaGenerator::subschema_for::<Envelope<O, ()>>);
        Self { method, path, name, summary, errors, input: I::describe, output, service: on(filter, serve) }
    }

    pub fn add_to(self, router: Router<Gateway>) -> Router<Gateway> {
        // An id may hold a slash, which a proxy may have decoded.
        router.route(&self.path.replace("{id}", "{*id}"), self.service)
    }
}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Json<T> {
    const METHOD: (&'static str, MethodFilter) = ("post", MethodFilter::POST);
    const ERRORS: &'static [ErrorCode] = &[ErrorCode::UnsupportedMediaType];

    async fn read(request: Request) -> Result<Self, ApiError> {
        Self::from_request(request, &()).await.map_err(|rejection| match &rejection {
            JsonRejection::MissingJsonContentType(_) => ApiError::new(
                ErrorCode::UnsupportedMediaType,
                "Send JSON, with `Content-Type: application/json`.",
            ),
            _ => unreadable::<T>("body as a JSON object", &rejection),
        })
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({"requestBody": {"required": true, "content": parameters::json_content(generator.subschema_for::<T>())}})
    }
}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Query<T> {
    async fn read(request: Request) -> Result<Self, ApiError> {
        Self::try_from_uri(request.uri()).map_err(|rejection| unreadable::<T>("query string", &rejection))
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({"parameters": parameters::of_object("query", &T::json_schema(generator))})
    }
}

impl<P, Q> Input for (Path<P>, Query<Q>)
where
    P: DeserializeOwned + JsonSchema + Send + 'static,
    Q: DeserializeOwned + JsonSchema + Send + 'static,
{
    async fn read(request: Request) -> Result<Self, ApiError> {
        let (mut parts, body) = request.into_parts();
        let path = Path::from_request_parts(&mut parts, &()).await;
        let path = path.map_err(|rejection| unreadable::<P>("path", &rejection))?;
        Ok((path, Query::read(Request::from_parts(parts, body)).await?))
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        let (path, query) = (P::json_schema(generator), Q::json_schema(generator));
        json!({"parameters": ([parameters::of_object("path", &path), parameters::of_object("query", &query)].concat())})
    }
}

impl Input for () {
    async fn read(request: Request) -> Result<Self, ApiError> {
        // Ignored, a filter that someone guessed at would seem to have been applied.
        match request.uri().query() {
            None | Some("") => Ok(()),
            Some(_) => {
                Err(ApiError::new(ErrorCode::BadRequest, "This route takes no query string. Leave it out."))
            }
        }
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({})
    }
}

fn unreadable<T: JsonSchema>(part: &str, rejection: &dyn std::error::Error) -> ApiError {
    let cause = rejection.source().map_or_else(|| rejection.to_string(), ToString::to_string);
    let cause = text::escaped(&text::clip(&cause, MAX_CAUSE_CHARS));
    let message = format!("Cannot read the {part}: {cause}.");
    if cause.contains("expected one of") {
        return ApiError::new(ErrorCode::BadRequest, message);
    }
    let schema = T::json_schema(&mut SchemaGenerator::default()).to_value();
    let required: Vec<_> = toolcrib_catalog::schema::required(&schema).collect();
    let field =
        |(name, _)| if required.contains(&name) { format!("{name} (required)") } else { name.to_owned() };
    let fields: Vec<_> = toolcrib_catalog::schema::properties(&schema).map(field).collect();
    ApiError::new(ErrorCode::BadRequest, format!("{message} It takes {}.", fields.join(", ")))
}
