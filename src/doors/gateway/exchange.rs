//! What the gateway and the viewer both take from a request, and put into a response.

use std::time::Duration;

use axum::{
    body::{Bytes, HttpBody},
    extract::{FromRequest, FromRequestParts, Query, Request},
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header, request::Parts},
    response::{IntoResponse, Response},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::{task::spawn_blocking, time::timeout};

use crate::{
    base::logging::contain_panic,
    protocol::{Answer, Code, PROTOCOL, Refusal},
    runtime::link::http::PROTOCOL_HEADER,
};

/// Several times an import's largest batch, for what JSON has to escape.
pub const MAX_BODY_BYTES: usize = 8 * 1024 * 1024;
const BODY_WAIT: Duration = Duration::from_secs(15);

/// No browser keeps a response, runs stored text, or lets another site frame or embed one.
const BROWSER_RULES: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
];

/// A whole body that came in time. Parsing it is left to [`respond`]'s thread.
pub struct Upload(pub Bytes);

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = (StatusCode, Refusal);

    async fn from_request(request: Request, _: &S) -> Result<Self, Self::Rejection> {
        let too_large = || {
            let error = format!("the body is larger than {} MiB", MAX_BODY_BYTES >> 20);
            (StatusCode::PAYLOAD_TOO_LARGE, Refusal::new(Code::TooLarge, error))
        };
        if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 {
            return Err(too_large());
        }
        match timeout(BODY_WAIT, Limited::new(request.into_body(), MAX_BODY_BYTES).collect()).await {
            Ok(Ok(body)) => Ok(Self(body.to_bytes())),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            _ => {
                let error = format!("the whole body did not arrive within {} s", BODY_WAIT.as_secs());
                Err((StatusCode::REQUEST_TIMEOUT, Refusal::new(Code::Unavailable, error)))
            }
        }
    }
}

/// The query. An empty value, as a script's unset variable gives, counts as absent.
pub struct Params<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        let pairs = parts.uri.query().unwrap_or_default().split('&');
        let given: Vec<_> =
            pairs.filter(|pair| !matches!(pair.split_once('='), None | Some((_, "")))).collect();
        let query = Query::try_from_uri(&format!("/?{}", given.join("&")).parse().unwrap_or_default());
        query
            .map(|Query(params)| Self(params))
            .map_err(|wrong| Refusal::new(Code::InvalidParams, wrong.body_text()))
    }
}

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header_text(headers, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Answers on a thread that may block.
pub async fn respond(work: impl FnOnce() -> Answer + Send + 'static) -> Response {
    blocking(work).await.map(|result| json_line(result.get())).into_response()
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let ending = |_| Err(Refusal::new(Code::ShuttingDown, "the server is ending"));
    spawn_blocking(|| contain_panic(work)).await.unwrap_or_else(ending)
}

pub fn json_line(json: impl std::fmt::Display) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], format!("{json}\n")).into_response()
}

pub async fn wrong_method(method: Method, uri: Uri) -> (StatusCode, Refusal) {
    let error = format!("{} does not take {method}", uri.path());
    (StatusCode::METHOD_NOT_ALLOWED, Refusal::new(Code::InvalidFrame, error))
}

/// Adds the headers that every response has.
pub fn finish(response: Response) -> Response {
    (BROWSER_RULES, [(PROTOCOL_HEADER, HeaderValue::from(PROTOCOL))], response).into_response()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.code {
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden | Code::MemoryOff => StatusCode::FORBIDDEN,
            Code::NotFound | Code::UnknownOperation => StatusCode::NOT_FOUND,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Unavailable | Code::StoreUnavailable | Code::ShuttingDown => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        let challenge = (self.code == Code::Unauthorized).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, json_line(json!(self))).into_response()
    }
}
