//! The guard's log as the page shows it. The log names folders, and the page lists projects.

use std::collections::HashMap;

use serde::Serialize;

use crate::{
    base::{config::Home, project::identify},
    guard::log::{self, Entry},
    protocol::{Project, ProjectNumber, ProjectSummary},
};

#[derive(Serialize)]
pub struct Verdict {
    /// Absent if the store does not know the project.
    project_number: Option<ProjectNumber>,
    /// Absent if the call was private, and its project is unknown.
    project: Option<String>,
    #[serde(flatten)]
    entry: Entry,
}

/// The whole log, which is bounded, newest first. Projects may share a name, so they are told by folder and remote.
pub fn recent(home: &Home, projects: &[ProjectSummary]) -> Vec<Verdict> {
    let mut places = HashMap::new();
    let verdict = |entry: Entry| {
        let (project_number, project) =
            places.entry(entry.workspace.clone()).or_insert_with(|| place_of(&entry, projects)).clone();
        Verdict { project_number, project, entry }
    };
    log::recent(home, usize::MAX).into_iter().map(verdict).collect()
}

fn place_of(entry: &Entry, projects: &[ProjectSummary]) -> (Option<ProjectNumber>, Option<String>) {
    // The folder of a private call is only a hash.
    let here = entry.workspace.is_absolute().then(|| identify(&entry.workspace));
    let is_it = |known: &Project| match &here {
        Some(here) => {
            here.root == known.root || here.remotes().any(|own| known.remotes().any(|its| its == own))
        }
        None => known.root.is_absolute() && entry.is_in(&known.root),
    };
    match projects.iter().find(|summary| is_it(&summary.project)) {
        Some(summary) => (Some(summary.number), Some(summary.project.name.clone())),
        None => (None, here.map(|here| here.name)),
    }
}
