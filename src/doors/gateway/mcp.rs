//! `POST /mcp`: the tools of `tenter mcp`, over MCP's streamable HTTP. Nothing outlives a request, so any gateway can
//! serve the next one.

use std::sync::Arc;

use axum::{
    Extension,
    body::Body,
    http::{self, request::Parts},
    response::Response,
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde::Deserialize;

use super::{
    exchange::{MAX_BODY_BYTES, Params, Upload},
    grant::Client,
    naming,
};
use crate::{
    doors::mcp::Tools,
    protocol::{Author, Request, Scope, json_text},
};

#[derive(Deserialize)]
pub struct Query {
    project: Option<String>,
}

pub async fn serve(
    Extension(client): Extension<Client>,
    Params(Query { project }): Params<Query>,
    head: Parts,
    Upload(body): Upload,
) -> Response {
    let tools = Tools::Remote(Arc::new(move |operation| {
        let (client, project) = naming::enter(&client, project.as_deref())?;
        client.send(Request::new(operation, Scope::of(project, Author::Agent)))
    }));
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES)
        // A gateway goes by any name, and a page that points its own name here still has no token.
        .disable_allowed_hosts();
    let service = StreamableHttpService::new(
        move || Ok(tools.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let request = http::Request::from_parts(head, Body::from(json_text(&body).into_owned()));
    service.handle(request).await.map(Body::new)
}
