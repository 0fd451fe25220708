//! Which project a `project=` parameter means. A path is only compared, never opened.

use super::grant::{Client, out_of_reach};
use crate::{
    base::project,
    doors::import::UNNAMED,
    protocol::{Code, GLOBAL, Project, ProjectRef, ProjectSummary, Refusal},
};

/// Finds a project among those that the token may read, or the global notes.
pub fn find(name: &str, client: &Client) -> Result<ProjectRef, Refusal> {
    match &client.grant.project {
        Some(own) => own_project(own, Some(name)).map(ProjectRef::Described),
        None if name == "global" => Ok(ProjectRef::Numbered(GLOBAL)),
        None => Ok(ProjectRef::Numbered(stored(name, client)?.ok_or_else(|| unknown(name))?.number)),
    }
}

/// The one project that a client with no folder works in, and that client. A remote may name a new project.
pub fn enter(client: &Client, name: Option<&str>) -> Result<(Client, Project), Refusal> {
    if let Some(own) = &client.grant.project {
        return Ok((client.clone(), own_project(own, name)?));
    }
    let name = name.ok_or_else(|| Refusal::new(Code::InvalidParams, UNNAMED))?;
    match stored(name, client)? {
        Some(ProjectSummary { project, .. }) => {
            Ok((Client { entered: Some(project.clone()), ..client.clone() }, project))
        }
        None => Ok((client.clone(), project::of_remote(name).ok_or_else(|| unknown(name))?)),
    }
}

fn own_project(own: &Project, name: Option<&str>) -> Result<Project, Refusal> {
    if name.is_none_or(|name| goes_by(own, name)) { Ok(own.clone()) } else { Err(out_of_reach(own)) }
}

fn stored(name: &str, client: &Client) -> Result<Option<ProjectSummary>, Refusal> {
    let mut found = client.projects()?;
    found.retain(|summary| {
        summary.number != GLOBAL
            && (goes_by(&summary.project, name) || name == format!("@{}", summary.number))
    });
    if found.iter().any(|summary| summary.project.name == name) {
        found.retain(|summary| summary.project.name == name);
    }
    if found.len() <= 1 {
        return Ok(found.pop());
    }
    let choices = found.iter().map(|summary| {
        let Project { remote, root, .. } = &summary.project;
        format!("@{} for {}", summary.number, remote.as_deref().unwrap_or(&root.to_string_lossy()))
    });
    let choices = choices.collect::<Vec<_>>().join(", ");
    Err(Refusal::new(Code::InvalidParams, format!("several projects are called {name:?}; write {choices}")))
}

fn goes_by(project: &Project, name: &str) -> bool {
    let names = [
        Some(&*project.name),
        project.name.rsplit('/').next(),
        project.remote.as_deref(),
        project.root.to_str(),
    ];
    names.contains(&Some(name))
        || project::of_remote(name).is_some_and(|named| named.remote == project.remote)
}

fn unknown(name: &str) -> Refusal {
    Refusal::new(Code::NotFound, format!("no project is called {name:?}"))
}
