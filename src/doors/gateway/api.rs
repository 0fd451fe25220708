//! The gateway's routes, and who may use them.

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::{Request, State},
    http::HeaderMap,
    middleware::{from_fn_with_state, map_request_with_state},
    response::Response,
    routing::{get, post},
};
use serde_json::json;
use tokio::task::spawn_blocking;

use super::{
    exchange::{Upload, bearer, header_text, json_line, respond, wrong_method},
    grant::Client,
    mcp,
    metrics::{self, Traffic},
    scripts, tokens,
};
use crate::{
    base::config::Home,
    protocol::{self, Code, Hello, Operation, Refusal, Scope, parse_json, read_answer},
    runtime::link::{
        Link,
        http::{PROTOCOL_HEADER, REQUEST_PATH},
    },
};

pub fn routes(home: Home, link: Link) -> Router {
    let no_route = || format!("there is no such route; use one of {}", metrics::ROUTES.join(", "));
    let traffic = Arc::new(Traffic::new());
    Router::new()
        .route(REQUEST_PATH, post(forward))
        .route("/search", get(scripts::search))
        .route("/list", get(scripts::list))
        .route("/graph", get(scripts::graph))
        .route("/stats", get(scripts::stats))
        .route("/memory", post(scripts::remember))
        .route("/import", post(scripts::import))
        .route("/mcp", post(mcp::serve))
        .route("/metrics", get(report).with_state(traffic.clone()))
        .method_not_allowed_fallback(wrong_method)
        .fallback(async move || Refusal::new(Code::UnknownOperation, no_route()))
        // This guards all that is above it, before any body is read.
        .layer(map_request_with_state(Arc::new((home, link)), authenticate))
        .route("/health", get(async || json_line(json!({ "ok": true }))).fallback(wrong_method))
        .layer(from_fn_with_state(traffic, metrics::count))
}

async fn authenticate(
    State(gateway): State<Arc<(Home, Link)>>,
    mut request: Request,
) -> Result<Request, Refusal> {
    let (home, link) = &*gateway;
    let unauthorized = |error| Refusal::new(Code::Unauthorized, error);
    let token =
        bearer(request.headers()).ok_or_else(|| unauthorized("send `Authorization: Bearer TOKEN`"))?;
    let grant = tokens::find(home, token).map_err(|error| {
        tracing::error!(%error, "can't read a token");
        Refusal::new(Code::Unavailable, "the gateway can't read its tokens; its tenter.log says why")
    })?;
    let grant = grant
        .ok_or_else(|| unauthorized("the gateway does not know this token: it is wrong or was revoked"))?;
    request.extensions_mut().insert(Client { grant, link: link.clone(), entered: None });
    Ok(request)
}

/// Takes a request of the owner's socket from one of tenter's own clients.
async fn forward(Extension(client): Extension<Client>, headers: HeaderMap, Upload(body): Upload) -> Response {
    let protocol = header_text(&headers, PROTOCOL_HEADER).and_then(|protocol| protocol.parse().ok());
    respond(move || {
        Hello { protocol, ..Hello::default() }.check_protocol()?;
        client.send(parse_json(&body)?)
    })
    .await
}

async fn report(State(traffic): State<Arc<Traffic>>, Extension(client): Extension<Client>) -> Response {
    let ask =
        move || read_answer(client.send(protocol::Request::new(Operation::Stats {}, Scope::everything())));
    traffic.report(spawn_blocking(ask).await.ok().and_then(Result::ok).as_ref())
}
