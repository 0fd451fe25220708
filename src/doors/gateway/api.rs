//! The gateway's routes, and who may use them.

use std::{collections::HashMap, sync::Arc, thread, time::Duration};

use axum::{
    Extension, Router,
    extract::{Request, State},
    http::HeaderMap,
    middleware::{from_fn_with_state, map_request_with_state},
    response::Response,
    routing::{get, post},
};
use parking_lot::Mutex;
use serde_json::json;
use tokio::{sync::oneshot, time::timeout};

use super::{
    exchange::{Upload, bearer, blocking, header_text, json_line, respond, wrong_method},
    grant::Client,
    mcp,
    metrics::{self, Traffic},
    scripts,
    store::{NO_DATABASE, Store},
    tokens::Grant,
};
use crate::{
    protocol::{self, Code, Digest, Hello, Operation, Refusal, Scope, parse_json, read_answer},
    runtime::link::http::{PROTOCOL_HEADER, REQUEST_PATH, token},
};

/// A database that takes longer is of no use to a hook.
const HEALTH_WAIT: Duration = Duration::from_secs(2);

pub fn routes(store: Store) -> Router {
    let no_route = || format!("there is no such route; use one of {}", metrics::ROUTES.join(", "));
    let traffic = Arc::new(Traffic::new());
    let door = Arc::new(Door { store: store.clone(), scrapers: Mutex::default() });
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
        .layer(map_request_with_state(door, authenticate))
        .route("/health", get(health).fallback(wrong_method).with_state(store))
        .layer(from_fn_with_state(traffic, metrics::count))
}

/// Lets the holders of tokens in.
struct Door {
    store: Store,
    /// The tokens that were last good for `/metrics`, which is most needed when no token can be looked up.
    scrapers: Mutex<HashMap<Digest, Grant>>,
}

impl Door {
    fn grant(&self, hash: Digest, is_scrape: bool) -> Result<Option<Grant>, Refusal> {
        let found = self.store.grant(hash);
        let mut scrapers = self.scrapers.lock();
        match &found {
            Ok(None) => _ = scrapers.remove(&hash),
            Ok(Some(grant)) if is_scrape => _ = scrapers.insert(hash, grant.clone()),
            Err(_) if is_scrape && scrapers.contains_key(&hash) => return Ok(scrapers.get(&hash).cloned()),
            _ => {}
        }
        found
    }
}

async fn authenticate(State(door): State<Arc<Door>>, mut request: Request) -> Result<Request, Refusal> {
    let unauthorized = |error| Refusal::new(Code::Unauthorized, error);
    let token =
        bearer(request.headers()).ok_or_else(|| unauthorized("send `Authorization: Bearer TOKEN`"))?;
    let (hash, is_scrape, store) =
        (token::hash(token), request.uri().path() == "/metrics", door.store.clone());
    let grant = blocking(move || door.grant(hash, is_scrape))
        .await?
        .ok_or_else(|| unauthorized("the gateway does not know this token: it is wrong or was revoked"))?;
    request.extensions_mut().insert(Client { grant, store, entered: None });
    Ok(request)
}

/// It does not wait its turn, since a load balancer that dropped busy gateways would soon have none.
async fn health(State(store): State<Store>) -> Result<Response, Refusal> {
    let (tell, told) = oneshot::channel();
    let _ = thread::Builder::new().spawn(move || tell.send(store.check()));
    let checked = timeout(HEALTH_WAIT, told).await.ok().and_then(Result::ok);
    checked.unwrap_or_else(|| Err(Refusal::new(Code::Unavailable, NO_DATABASE)))?;
    Ok(json_line(json!({ "ok": true })))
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
    traffic.report(blocking(ask).await.ok().as_ref())
}
