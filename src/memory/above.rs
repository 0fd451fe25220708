//! Work on a repository that was done from a folder above it. It stays in that folder's project, and is also
//! given inside the repository.

use std::path::{Path, PathBuf};

use super::{
    Service, Sight,
    backend::{Filter, Result, Transaction},
    recall::Query,
    thread::Threads,
    view::View,
};
use crate::{
    base::access::{self, Access},
    protocol::{Hit, Memory, ProjectNumber, Reach},
};

/// Most of what a search finds there is about other things.
pub const SURPLUS: usize = 4;
/// Starts the path of a file beside the repository.
pub const OUTSIDE: &str = "../";

pub struct Folder {
    pub project: ProjectNumber,
    /// The repository's path from the folder.
    below: PathBuf,
}

impl Service {
    /// Adds what the folders above have, by score, within the query's limit.
    pub(super) fn search_above(
        &self,
        records: &dyn Transaction,
        view: &View<'_>,
        query: &Query<'_>,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        // The files of a turn above have other paths.
        if query.sight.changed.is_some() {
            return Ok(());
        }
        for folder in self.folders_above(records, view)? {
            let projects = &[folder.project];
            let sight = &Sight { since: query.sight.since, ..view.sight(records, projects)? };
            let wider =
                Query { projects, sight, limit: SURPLUS * query.limit, branch: None, area: None, ..*query };
            let searched =
                self.search.find(&wider).inspect_err(|error| tracing::warn!(%error, "a search failed"));
            let mut found = searched.unwrap_or_default().hits;
            found.retain(|hit| folder.concerns_repository(&hit.memory));
            for hit in (Threads { records, projects, sight }).weave(found)? {
                hits.insert(hits.iter().position(|own| own.score < hit.score).unwrap_or(hits.len()), hit);
            }
            hits.truncate(query.limit);
        }
        Ok(())
    }

    /// The memory with this id, if a search above could have given it.
    pub(super) fn open_above(
        &self,
        records: &dyn Transaction,
        view: &View<'_>,
        digits: &str,
    ) -> Result<Option<(ProjectNumber, Memory)>> {
        Ok(self.folders_above(records, view)?.into_iter().find_map(|folder| {
            let there = View { actor: view.actor.clone(), project: None, own: vec![folder.project], ..*view };
            there.open(records, digits).ok().filter(|(_, memory)| folder.concerns_repository(memory))
        }))
    }

    pub(super) fn folders_above(&self, records: &dyn Transaction, view: &View<'_>) -> Result<Vec<Folder>> {
        let is_free = view.actor.reach != Reach::Project && view.actor.holder().is_none();
        let Some(here) = view.project.as_ref().filter(|here| is_free && here.checkout.is_some()) else {
            return Ok(Vec::new());
        };
        let mut folders = Vec::new();
        for (&project, known) in records.registry()?.iter().filter(|(number, _)| !view.own.contains(number)) {
            if let Ok(below) = here.root.strip_prefix(&known.project.root)
                && below.is_relative()
                && below != Path::new("")
                && known.project.host == here.host
                && access::decide_for_other_agent(&self.home, view.config, &known.project) != Access::Off
            {
                folders.push(Folder { project, below: below.to_owned() });
            }
        }
        Ok(folders)
    }
}

impl Folder {
    /// Of the latest `limit` memories that pass the filter, those about the repository, as seen from there.
    pub fn latest(
        &self,
        records: &dyn Transaction,
        filter: &Filter<'_>,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        let page = records.page(&[self.project], filter, limit)?;
        Ok(page.memories.into_iter().filter_map(|(_, memory)| self.seen_from_below(memory)).collect())
    }

    /// The memory with its files as the repository names them, if it is about the repository.
    pub fn seen_from_below(&self, mut memory: Memory) -> Option<Memory> {
        self.concerns_repository(&memory).then(|| {
            for file in memory.files.iter_mut().chain(&mut memory.changed) {
                let inside = Path::new(file).strip_prefix(&self.below);
                *file = inside
                    .map_or_else(|_| format!("{OUTSIDE}{file}"), |it| it.to_string_lossy().into_owned());
            }
            memory
        })
    }

    /// Whether it touched a file of the repository, or ran a command in it or on it.
    fn concerns_repository(&self, memory: &Memory) -> bool {
        let is_inside = |path: &str| {
            Path::new(path.trim_matches(['"', '\'', ';']).trim_start_matches("./")).starts_with(&self.below)
        };
        let names_it = |command: &String| {
            let words: Vec<_> = command.split_whitespace().collect();
            let is_path = |pair: &&[&str]| matches!(pair[0], "cd" | "-C") || pair[1].contains('/');
            let is_absolute =
                |path: &str| path.starts_with(['/', '~']) && Path::new(path).ends_with(&self.below);
            words.windows(2).filter(is_path).any(|pair| is_inside(pair[1]) || is_absolute(pair[1]))
        };
        memory.files.iter().any(|file| is_inside(file)) || memory.commands.iter().any(names_it)
    }
}
