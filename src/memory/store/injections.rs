//! What was injected lately, and how much in all.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Result, Store, Transaction, keys::Table};
use crate::protocol::{Injection, MemoryId, ProjectNumber};

/// How many injections a project's log holds.
const LOG_SLOTS: u64 = 50;

#[derive(Debug, Serialize, Deserialize)]
pub struct Logged {
    pub injection: Injection,
    /// By the wall clock, which orders the log.
    pub logged_at: Timestamp,
    /// A digest of the whole prompt, by which forgetting its turn finds this entry.
    pub prompt: Option<MemoryId>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Injected {
    pub count: u64,
    pub bytes: u64,
}

impl Store {
    /// In no order.
    pub fn injections(&self, project: ProjectNumber) -> Result<Vec<Logged>> {
        Ok(self.read_all(&Table::Injection.of(project))?.into_iter().map(|(_, logged)| logged).collect())
    }

    pub fn injected(&self, project: ProjectNumber) -> Result<Injected> {
        Ok(self.read(&Table::Injected.of(project))?.unwrap_or_default())
    }
}

impl Transaction<'_> {
    pub fn log_injection(&mut self, project: ProjectNumber, logged: &Logged, bytes: usize) -> Result<()> {
        let Injected { count, bytes: before } = self.store.injected(project)?;
        self.put(
            Table::Injection.key(&[&project.to_be_bytes(), &(count % LOG_SLOTS).to_be_bytes()]),
            logged,
        )?;
        self.put(Table::Injected.of(project), &Injected { count: count + 1, bytes: before + bytes as u64 })
    }

    /// Drops the entries that `is_doomed` picks from a project's log, or from all logs.
    pub fn scrub_injections(
        &mut self,
        project: Option<ProjectNumber>,
        is_doomed: impl Fn(&Logged) -> bool,
    ) -> Result<()> {
        let prefix =
            project.map_or_else(|| Table::Injection.key(&[]), |project| Table::Injection.of(project));
        for (key, logged) in self.store.read_all(&prefix)? {
            if is_doomed(&logged) {
                self.delete(key);
                self.ask_for_live_purge();
            }
        }
        Ok(())
    }
}
