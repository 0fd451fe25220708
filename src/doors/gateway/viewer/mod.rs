//! The page that shows the user what is remembered, and the requests that it makes.
//!
//! Any local user can connect to a loopback port, and any website can make a browser do so. So all that tells
//! or changes something needs this run's key, and a request from another site is refused whatever it holds.

mod verdicts;

use std::{collections::BTreeMap, net::SocketAddr, sync::Arc};

use axum::{
    Router,
    extract::{self, State},
    http::{header::CONTENT_TYPE, uri::Authority},
    middleware::{map_request, map_request_with_state},
    response::{Html, Response},
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::json;

use super::exchange::{Params, Upload, bearer, header_text, respond, wrong_method};
use crate::{
    agents,
    base::config::Home,
    protocol::{
        Agent, Answer, Author, Code, Digest, Operation, Project, ProjectSummary, Refusal, Request, Scope,
        answer, parse_json,
    },
    runtime::link::Link,
};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";

/// These are the same for everyone, and need no key.
const ASSETS: [(&str, &str, &str); 19] = [
    ("/actions.js", SCRIPT, include_str!("page/actions.js")),
    ("/api.js", SCRIPT, include_str!("page/api.js")),
    ("/app.js", SCRIPT, include_str!("page/app.js")),
    ("/card.js", SCRIPT, include_str!("page/card.js")),
    ("/dom.js", SCRIPT, include_str!("page/dom.js")),
    ("/injections.js", SCRIPT, include_str!("page/injections.js")),
    ("/keys.js", SCRIPT, include_str!("page/keys.js")),
    ("/links.js", SCRIPT, include_str!("page/links.js")),
    ("/list.js", SCRIPT, include_str!("page/list.js")),
    ("/markdown.js", SCRIPT, include_str!("page/markdown.js")),
    ("/memories.js", SCRIPT, include_str!("page/memories.js")),
    ("/names.js", SCRIPT, include_str!("page/names.js")),
    ("/rows.js", SCRIPT, include_str!("page/rows.js")),
    ("/state.js", SCRIPT, include_str!("page/state.js")),
    ("/verdicts.js", SCRIPT, include_str!("page/verdicts.js")),
    ("/entries.css", STYLE, include_str!("page/entries.css")),
    ("/layout.css", STYLE, include_str!("page/layout.css")),
    ("/markdown.css", STYLE, include_str!("page/markdown.css")),
    ("/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
];

pub struct Viewer {
    home: Home,
    link: Link,
    /// The project that the page shows first.
    here: Project,
    key: String,
}

impl Viewer {
    pub fn new(home: Home, link: Link, here: Project) -> Self {
        Self { home, link, here, key: Digest::random().to_string() }
    }

    /// Whoever has this may read and change all memories.
    pub fn url(&self, address: SocketAddr) -> String {
        format!("http://{address}/?key={}", self.key)
    }

    pub fn routes(self) -> Router {
        let viewer = Arc::new(self);
        let with_key = Router::new()
            .route("/request", post(forward))
            .route("/here", get(|State(viewer): Shared| respond(move || viewer.start())))
            .route("/verdicts", get(|State(viewer): Shared| respond(move || viewer.verdicts())))
            .fallback(async || Refusal::new(Code::UnknownOperation, "there is no such page"))
            .layer(map_request_with_state(viewer.clone(), check_bearer));
        let add_asset =
            |routes: Router<_>, (path, content_type, content): (&str, &'static str, &'static str)| {
                routes.route(path, get(async move || ([(CONTENT_TYPE, content_type)], content)))
            };
        let routes = ASSETS.into_iter().fold(with_key, add_asset).route("/", get(page));
        routes.method_not_allowed_fallback(wrong_method).layer(map_request(check_site)).with_state(viewer)
    }

    fn check_key(&self, key: Option<&str>) -> Result<(), Refusal> {
        // The time that comparing digests takes tells nothing about the key.
        if key.is_some_and(|key| Digest::of(&[key.as_bytes()]) == Digest::of(&[self.key.as_bytes()])) {
            return Ok(());
        }
        Err(Refusal::new(Code::Unauthorized, "open the whole address that `tenter ui` printed"))
    }

    /// What the page needs before it shows anything.
    fn start(&self) -> Answer {
        let titles: BTreeMap<_, _> =
            Agent::ALL.map(|agent| (agent.name(), agents::facts(agent).title)).into();
        let project = self.projects_here()?.first().map(|summary| summary.number);
        answer(&json!({ "project": project, "agents": titles }))
    }

    fn projects_here(&self) -> Result<Vec<ProjectSummary>, Refusal> {
        self.link.ask(Request::new(Operation::Projects {}, Scope::of(self.here.clone(), Author::Person)))
    }

    /// The guard needs no store, so its log is shown even if no project can be named.
    fn verdicts(&self) -> Answer {
        // A gateway knows this project by another machine's folder.
        let mut projects = self.projects_here().unwrap_or_default();
        projects.iter_mut().for_each(|summary| summary.project.root.clone_from(&self.here.root));
        let all: Result<Vec<_>, _> = self.link.ask(Request::new(Operation::Projects {}, Scope::everything()));
        projects.extend(all.unwrap_or_default());
        answer(&verdicts::recent(&self.home, &projects))
    }
}

type Shared = State<Arc<Viewer>>;

#[derive(Deserialize)]
struct Key {
    key: Option<String>,
}

async fn page(
    State(viewer): Shared,
    Params(Key { key }): Params<Key>,
) -> Result<Html<&'static str>, Refusal> {
    viewer.check_key(key.as_deref()).map(|()| Html(include_str!("page/index.html")))
}

async fn forward(State(viewer): Shared, Upload(body): Upload) -> Response {
    respond(move || viewer.link.send(parse_json(&body)?)).await
}

async fn check_bearer(State(viewer): Shared, request: extract::Request) -> Result<extract::Request, Refusal> {
    viewer.check_key(bearer(request.headers())).map(|()| request)
}

/// Another `Host` means that a site has pointed its own name at loopback. The port is free, for SSH tunnels.
async fn check_site(request: extract::Request) -> Result<extract::Request, Refusal> {
    let host = header_text(request.headers(), "host").unwrap_or_default();
    let is_local =
        host.parse::<Authority>().is_ok_and(|host| matches!(host.host(), "127.0.0.1" | "localhost"));
    if is_local
        && header_text(request.headers(), "origin")
            .is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
    {
        return Ok(request);
    }
    Err(Refusal::new(Code::Forbidden, "the viewer answers only its own page"))
}
