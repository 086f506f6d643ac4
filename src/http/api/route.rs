//! A handler as a route: reading its input, wrapping its output, and describing both.

use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request, State};
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Extension, Json, Router};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toolcrib_catalog::text;

use super::reply::{self, Envelope};
use super::{Code, Context, Error, openapi};
use crate::call::Pipeline;

/// The most of a parser's complaint that is passed on, since it can quote the input.
const MAX_CAUSE_CHARS: usize = 400;

pub(super) struct Route {
    pub method: &'static str,
    pub path: &'static str,
    /// What a generated client calls it.
    pub name: &'static str,
    pub summary: &'static str,
    /// Those beside the ones that any route can give.
    pub errors: Vec<Code>,
    /// Its `parameters` or `requestBody`.
    pub input: fn(&mut SchemaGenerator) -> Value,
    pub output: fn(&mut SchemaGenerator) -> Schema,
    service: MethodRouter<Arc<Pipeline>>,
}

/// What a handler takes from a request.
pub(super) trait Input: Sized + Send + 'static {
    const METHOD: (&'static str, MethodFilter) = ("get", MethodFilter::GET);
    const ERRORS: &'static [Code] = &[];

    fn read(request: Request) -> impl Future<Output = Result<Self, Error>> + Send;
    fn describe(generator: &mut SchemaGenerator) -> Value;
}

impl Route {
    /// A route that takes a JSON body is a POST, and any other a GET.
    pub fn new<I: Input, O: Serialize + JsonSchema, F: Future<Output = Result<O, Error>> + Send + 'static>(
        path: &'static str,
        name: &'static str,
        summary: &'static str,
        handler: impl Fn(Context, I) -> F + Copy + Send + Sync + 'static,
        errors: &[Code],
    ) -> Self {
        let serve = move |State(pipeline), Extension(caller), request: Request| async move {
            handler(Context { pipeline, caller }, I::read(request).await?).await.map(reply::success)
        };
        let (method, filter) = I::METHOD;
        let (errors, output) =
            ([I::ERRORS, errors].concat(), SchemaGenerator::subschema_for::<Envelope<O, ()>>);
        Self { method, path, name, summary, errors, input: I::describe, output, service: on(filter, serve) }
    }

    pub fn add_to(self, router: Router<Arc<Pipeline>>) -> Router<Arc<Pipeline>> {
        // An id may hold a slash, which a proxy may have decoded.
        router.route(&self.path.replace("{id}", "{*id}"), self.service)
    }
}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Json<T> {
    const METHOD: (&'static str, MethodFilter) = ("post", MethodFilter::POST);
    const ERRORS: &'static [Code] = &[Code::UnsupportedMediaType];

    async fn read(request: Request) -> Result<Self, Error> {
        Self::from_request(request, &()).await.map_err(|rejection| match &rejection {
            JsonRejection::MissingJsonContentType(_) => {
                Error::new(Code::UnsupportedMediaType, "Send JSON, with `Content-Type: application/json`.")
            }
            _ => unreadable::<T>("body as a JSON object", &rejection),
        })
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({"requestBody": {"required": true, "content": openapi::content(generator.subschema_for::<T>())}})
    }
}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Query<T> {
    async fn read(request: Request) -> Result<Self, Error> {
        Self::try_from_uri(request.uri()).map_err(|rejection| unreadable::<T>("query string", &rejection))
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({"parameters": openapi::parameters("query", &T::json_schema(generator))})
    }
}

impl<P, Q> Input for (Path<P>, Query<Q>)
where
    P: DeserializeOwned + JsonSchema + Send + 'static,
    Q: DeserializeOwned + JsonSchema + Send + 'static,
{
    async fn read(request: Request) -> Result<Self, Error> {
        let (mut parts, body) = request.into_parts();
        let path = Path::from_request_parts(&mut parts, &()).await;
        let path = path.map_err(|rejection| unreadable::<P>("path", &rejection))?;
        Ok((path, Query::read(Request::from_parts(parts, body)).await?))
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        let (path, query) = (P::json_schema(generator), Q::json_schema(generator));
        json!({"parameters": ([openapi::parameters("path", &path), openapi::parameters("query", &query)].concat())})
    }
}

impl Input for () {
    async fn read(request: Request) -> Result<Self, Error> {
        // Ignored, a filter that someone guessed at would seem to have been applied.
        match request.uri().query() {
            None | Some("") => Ok(()),
            Some(_) => Err(Error::new(Code::BadRequest, "This route takes no query string. Leave it out.")),
        }
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({})
    }
}

fn unreadable<T: JsonSchema>(part: &str, rejection: &dyn std::error::Error) -> Error {
    let cause = rejection.source().map_or_else(|| rejection.to_string(), ToString::to_string);
    let cause = text::escaped(&text::clip(&cause, MAX_CAUSE_CHARS));
    let message = format!("Cannot read the {part}: {cause}.");
    if cause.contains("expected one of") {
        return Error::new(Code::BadRequest, message);
    }
    let schema = T::json_schema(&mut SchemaGenerator::default()).to_value();
    let required: Vec<_> = toolcrib_catalog::schema::required(&schema).collect();
    let field =
        |(name, _)| if required.contains(&name) { format!("{name} (required)") } else { name.to_owned() };
    let fields: Vec<_> = toolcrib_catalog::schema::properties(&schema).map(field).collect();
    Error::new(Code::BadRequest, format!("{message} It takes {}.", fields.join(", ")))
}
