//! The background thread that indexes keywords. It has normal priority, since it takes locks that searches need.

use std::{
    path::PathBuf,
    sync::{Weak, atomic::Ordering::Relaxed},
    thread::{self, Thread},
};

use super::{Index, ProjectIndex, Serial, Source, files};
use crate::{base::logging::unless_it_panics, protocol::ProjectNumber};

/// Returns once the index is closed or dropped.
pub fn run(index: &Weak<Index>) {
    while let Some(had_work) = index.upgrade().and_then(|index| index.step()) {
        if !had_work && index.strong_count() > 0 {
            thread::park();
        }
    }
}

impl Index {
    /// Puts on the agenda what earlier processes left undone.
    pub(super) fn survey(&self, source: &dyn Source) {
        let mut is_needed = self.needs_survey.lock();
        if std::mem::take(&mut *is_needed) {
            let projects =
                source.projects().inspect_err(|error| tracing::warn!(%error, "projects are unreadable"));
            for (project, serial) in projects.unwrap_or_default() {
                if self.settled_at(project) != serial {
                    self.changed(project);
                }
            }
        }
    }

    /// Notes on the agenda what the project has left to do, and wakes the embedder for it.
    pub(super) fn report(&self, project: &ProjectIndex, changes_done: u64) {
        self.sizes.lock().remove(&project.number);
        let task = self.agenda.update(project.number, |task| {
            task.changes = task.changes.saturating_sub(changes_done);
            project.describe(task);
        });
        let Some(task) = task else { return };
        if task.waiting > 0 {
            self.embedder.lock().as_ref().map(Thread::unpark);
        }
        if task.is_done() && self.settled_at(task.project) != task.serial {
            files::save(&self.settled_file(task.project), !task.project, &task.serial.to_le_bytes());
        }
    }

    /// The last serial at a time when nothing was left to do, which spares opening a project to find out.
    pub(super) fn settled_at(&self, project: ProjectNumber) -> Serial {
        let bytes = files::load(&self.settled_file(project), !project);
        bytes.and_then(|bytes| bytes.try_into().ok()).map_or(0, Serial::from_le_bytes)
    }

    fn settled_file(&self, project: ProjectNumber) -> PathBuf {
        self.folder.join(project.to_string()).join(&self.space.read().model).join("settled")
    }

    /// Does a piece of the latest work, and tells whether there was any. `None` once the index is closed.
    fn step(&self) -> Option<bool> {
        let source = &*self.source().ok().filter(|_| !self.stopped.load(Relaxed))?;
        self.survey(source);
        let Some(task) = self.agenda.next(|task| task.changes > 0) else { return Some(false) };
        let outcome = unless_it_panics("it panicked", || {
            let project = self.project(task.project, source);
            let is_done = project.index_some(source)?;
            self.report(&project, if is_done { task.changes } else { 0 });
            Ok(())
        });
        if let Err(error) = outcome {
            self.agenda.abandon(task.project, &error);
        }
        Some(true)
    }
}
