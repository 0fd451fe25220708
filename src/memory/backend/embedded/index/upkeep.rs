//! The background thread: keywords first, then graphs. It has normal priority, since it takes locks that searches
//! need. A graph is built by threads of low priority, which take none.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, Weak, atomic::Ordering::Relaxed, mpsc},
    thread::{self, Thread},
};

use super::{Index, ProjectIndex, Serial, Source, embedding::Sealed, files};
use crate::{base::logging::unless_it_panics, memory::recall::LowPriority, protocol::ProjectNumber};

/// A graph that another thread is loading or building.
type Sealing = (Arc<ProjectIndex>, mpsc::Receiver<io::Result<Sealed>>);

/// Returns once the index is closed or dropped.
pub fn run(index: &Weak<Index>) {
    let mut sealing = None;
    while let Some(had_work) = index.upgrade().and_then(|index| index.step(&mut sealing)) {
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

    /// Notes on the agenda what the project has left to do, and wakes the threads that do it.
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
        if task.needs_sealing {
            self.wake();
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

    /// Does the most urgent piece of work, and tells whether there was any. `None` once the index is closed.
    fn step(&self, sealing: &mut Option<Sealing>) -> Option<bool> {
        let source = &*self.source().ok().filter(|_| !self.stopped.load(Relaxed))?;
        self.survey(source);
        if let Some(sealed) = sealing.as_ref().and_then(|(_, result)| result.try_recv().ok())
            && let Some((project, _)) = sealing.take()
        {
            self.work_on(project.number, source, |project| project.install(sealed?).map(|()| 0));
        } else if let Some(seen) = self.agenda.next(|task| task.changes > 0) {
            self.work_on(seen.project, source, |project| {
                project.index_some(source).map(|is_done| if is_done { seen.changes } else { 0 })
            });
        } else if let Some(task) = self.agenda.next(|task| task.needs_sealing && sealing.is_none()) {
            self.work_on(task.project, source, |project| {
                *sealing = self.start_sealing(project)?;
                Ok(0)
            });
        } else {
            return Some(false);
        }
        Some(true)
    }

    /// `work` returns how many of the project's changes it has dealt with.
    fn work_on(
        &self,
        number: ProjectNumber,
        source: &dyn Source,
        work: impl FnOnce(&Arc<ProjectIndex>) -> io::Result<u64>,
    ) {
        let outcome = unless_it_panics("it panicked", || {
            let project = self.project(number, source);
            work(&project).map(|done| self.report(&project, done))
        });
        if let Err(error) = outcome {
            self.agenda.abandon(number, &error);
        }
    }

    /// Nobody waits for the thread: it neither holds the source nor writes.
    fn start_sealing(&self, project: &Arc<ProjectIndex>) -> io::Result<Option<Sealing>> {
        let Some(unsealed) = project.unsealed() else { return Ok(None) };
        let (upkeep, stopped) = (thread::current(), self.stopped.clone());
        let (sender, result) = mpsc::channel();
        thread::Builder::new().name("seal".into()).spawn(move || {
            let sealed = unless_it_panics("it panicked", || {
                LowPriority::start()?.pool().install(|| unsealed.seal(&stopped))
            });
            // A cancelled build gives a useless graph.
            if !stopped.load(Relaxed) && sender.send(sealed).is_ok() {
                upkeep.unpark();
            }
        })?;
        Ok(Some((project.clone(), result)))
    }
}
