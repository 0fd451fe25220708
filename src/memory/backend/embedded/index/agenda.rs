//! The projects that have background work left.

use std::io;

use parking_lot::Mutex;

use super::Serial;
use crate::protocol::ProjectNumber;

/// The most recently changed comes last, and is served first.
#[derive(Default)]
pub struct Agenda(Mutex<Vec<Task>>);

#[derive(Debug, Clone, Copy, Default)]
pub struct Task {
    pub project: ProjectNumber,
    /// Changes that the keyword index has not caught up with.
    pub changes: u64,
    /// The last serial that `waiting` accounts for.
    pub serial: Serial,
    /// Memories that wait for a vector.
    pub waiting: u64,
}

impl Agenda {
    /// Notes a change. `serial` tells how far a project has come that is not on the agenda yet.
    pub fn add(&self, project: ProjectNumber, serial: impl FnOnce() -> Serial) {
        let mut tasks = self.0.lock();
        let mut task = match tasks.iter().rposition(|task| task.project == project) {
            Some(at) => tasks.remove(at),
            None => Task { project, serial: serial(), ..Task::default() },
        };
        task.changes += 1;
        tasks.push(task);
    }

    /// Changes the project's task if it has one, and returns it. One that is done leaves the agenda.
    pub fn update(&self, project: ProjectNumber, change: impl FnOnce(&mut Task)) -> Option<Task> {
        let mut tasks = self.0.lock();
        let at = tasks.iter().rposition(|task| task.project == project)?;
        change(&mut tasks[at]);
        Some(if tasks[at].is_done() { tasks.remove(at) } else { tasks[at] })
    }

    pub fn abandon(&self, project: ProjectNumber, error: &io::Error) {
        tracing::warn!(project, %error, "indexing failed, and is tried again at the next change");
        self.0.lock().retain(|task| task.project != project);
    }

    pub fn next(&self, is_wanted: impl Fn(&Task) -> bool) -> Option<Task> {
        self.0.lock().iter().copied().rfind(is_wanted)
    }

    pub fn tasks(&self) -> Vec<Task> {
        self.0.lock().clone()
    }
}

impl Task {
    pub fn is_done(&self) -> bool {
        self.changes == 0 && self.waiting == 0
    }
}
