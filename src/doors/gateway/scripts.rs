//! The routes for shell scripts, each read into the request that it stands for.

use axum::{Extension, response::Response};
use serde::Deserialize;

use super::{
    exchange::{Params, Upload, respond},
    grant::Client,
    naming::{self, find},
};
use crate::{
    doors::import,
    protocol::{
        Answer, Around, Author, Code, GLOBAL, List, Operation, ProjectRef, Reach, Recall, Refusal, Remember,
        Request, Scope, answer, parse_json,
    },
};

#[derive(Deserialize)]
pub struct Query {
    project: Option<String>,
    q: Option<String>,
    limit: Option<usize>,
    after: Option<String>,
    session: Option<String>,
    file: Option<String>,
    since: Option<String>,
    #[serde(alias = "id")]
    memory: Option<String>,
}

#[derive(Deserialize)]
struct Note {
    #[serde(flatten)]
    note: Remember,
    project: Option<String>,
}

pub async fn search(Extension(client): Extension<Client>, Params(params): Params<Query>) -> Response {
    respond(move || {
        let query = params.q.ok_or_else(|| invalid("`q` must hold the text to search for"))?;
        let Query { project, limit, file, since, .. } = params;
        send(&client, project, Operation::Recall(Recall { query, limit, file, since, ..Recall::default() }))
    })
    .await
}

pub async fn list(Extension(client): Extension<Client>, Params(params): Params<Query>) -> Response {
    let Query { project, limit, after, session, file, since, .. } = params;
    respond(move || {
        send(
            &client,
            project,
            Operation::List(List { limit, after, session, file, since, ..List::default() }),
        )
    })
    .await
}

pub async fn graph(Extension(client): Extension<Client>, Params(params): Params<Query>) -> Response {
    let Query { project, memory, file, session, since, limit, .. } = params;
    respond(move || send(&client, project, Operation::Graph(Around { memory, file, session, since, limit })))
        .await
}

pub async fn stats(Extension(client): Extension<Client>, Params(params): Params<Query>) -> Response {
    respond(move || send(&client, params.project, Operation::Stats {})).await
}

pub async fn remember(
    Extension(client): Extension<Client>,
    Params(params): Params<Query>,
    Upload(body): Upload,
) -> Response {
    respond(move || {
        let Note { mut note, project } = parse_json(&body)?;
        let project = project.or(params.project);
        note.global |= project.as_deref() == Some("global");
        if client.grant.project.is_none() && project.is_none() && !note.global {
            return Err(invalid("this token covers all projects, so set `project` or `global`"));
        }
        send(&client, project, Operation::Remember(note))
    })
    .await
}

pub async fn import(
    Extension(client): Extension<Client>,
    Params(Query { project, session, .. }): Params<Query>,
    Upload(body): Upload,
) -> Response {
    respond(move || {
        client.grant.label().confine(&mut Operation::Import { memories: Vec::new() })?;
        let (client, project) = match project.as_deref() {
            None if client.grant.project.is_none() => (client, None),
            name => naming::enter(&client, name).map(|(client, project)| (client, Some(project)))?,
        };
        // The gateway may have been started from an agent's shell, which says nothing about this sender.
        let send =
            |request: Request| client.send(Request { scope: request.scope.by(Author::Person), ..request });
        answer(&import::upload(&send, &body, project.as_ref(), session.as_deref())?)
    })
    .await
}

fn send(client: &Client, project: Option<String>, operation: Operation) -> Answer {
    let project = project.map(|name| find(&name, client)).transpose()?;
    let reach = match project {
        None => Reach::Everything,
        Some(ProjectRef::Numbered(GLOBAL)) => Reach::ProjectAndGlobal,
        Some(_) => Reach::Project,
    };
    client.send(Request::new(operation, Scope { project, reach, author: Author::Person, bearer: None }))
}

fn invalid(error: &str) -> Refusal {
    Refusal::new(Code::InvalidParams, error)
}
