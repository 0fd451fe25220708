//! What was injected lately, and how much in all.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    backend::{Among, Result, Shelf, Transaction, to_stored},
    state::session_mark,
};
use crate::protocol::{Digest, Injection, MemoryId, ProjectNumber};

/// How many injections a project's log holds. It holds as many prompts that got nothing, in the slots after theirs.
const LOG_SLOTS: u64 = 50;

#[derive(Debug, Serialize, Deserialize)]
pub struct Logged {
    pub injection: Injection,
    /// Of the session.
    pub holder: Option<String>,
    /// By the wall clock, which orders the log.
    pub logged_at: Timestamp,
    /// From [`prompt_digest`].
    pub prompt: Option<Digest>,
    /// The turns that its memories quote in their threads, each after its short id.
    #[serde(default)]
    pub quoted: Vec<MemoryId>,
}

impl Logged {
    /// Takes out these memories, and those whose passages quote one of them. Tells whether it had any.
    fn strike(&mut self, ids: &HashSet<MemoryId>) -> bool {
        let quoted: Vec<_> = self.quoted.extract_if(.., |id| ids.contains(id)).map(|id| id.short()).collect();
        let struck = self.injection.memories.extract_if(.., |memory| {
            ids.contains(&memory.id) || quoted.iter().any(|id| memory.passage.contains(id))
        });
        let count = struck.count();
        self.injection.forgotten += count;
        count + quoted.len() > 0
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Injected {
    pub count: u64,
    pub bytes: u64,
    /// The prompts that got nothing.
    #[serde(default)]
    pub silences: u64,
}

/// Ties an entry of the log to the turn of its prompt, so that forgetting the turn finds it.
pub fn prompt_digest(session: &str, prompt: &str) -> Digest {
    Digest::of(&[session.as_bytes(), prompt.trim_end().as_bytes()])
}

impl dyn Transaction + '_ {
    /// In no order.
    pub fn injections(&self, project: ProjectNumber) -> Result<Vec<Logged>> {
        let entries = self.read_where(Shelf::Injection, Among::Project(project), |_| true)?;
        Ok(entries.into_iter().map(|(_, logged)| logged).collect())
    }

    /// In these projects together.
    pub fn injected(&self, projects: &[ProjectNumber]) -> Result<Injected> {
        let keys: Vec<_> = projects.iter().map(|it| (Shelf::Injected, it.to_be_bytes().to_vec())).collect();
        self.expect(&[], &keys)?;
        let mut sum = Injected::default();
        for (shelf, key) in keys {
            let Injected { count, bytes, silences } = self.read(shelf, &key)?.unwrap_or_default();
            (sum.count, sum.bytes, sum.silences) =
                (sum.count + count, sum.bytes + bytes, sum.silences + silences);
        }
        Ok(sum)
    }

    pub fn log_injection(&mut self, project: ProjectNumber, logged: &Logged, bytes: usize) -> Result<()> {
        let (mut totals, project) = (self.injected(&[project])?, project.to_be_bytes());
        let (count, first_slot) =
            if bytes == 0 { (&mut totals.silences, LOG_SLOTS) } else { (&mut totals.count, 0) };
        let slot = first_slot + *count % LOG_SLOTS;
        *count += 1;
        totals.bytes += bytes as u64;
        self.put_logged(&[&project[..], &slot.to_be_bytes()].concat(), logged)?;
        self.put(Shelf::Injected, &project, &totals)
    }

    /// Takes these memories out of all logs. An entry stays if it still has a prompt or another memory.
    pub fn strike_from_injections(&mut self, ids: &HashSet<MemoryId>) -> Result<()> {
        let quoting = Among::Quoting(&Vec::from_iter(ids.iter().copied()));
        for (key, logged) in
            self.read_where(Shelf::Injection, quoting, |logged: &mut Logged| logged.strike(ids))?
        {
            self.ask_for_purge();
            if logged.injection.memories.is_empty() && logged.injection.prompt.is_empty() {
                self.set(Shelf::Injection, &key, None)?;
            } else {
                self.put_logged(&key, &logged)?;
            }
        }
        Ok(())
    }

    /// Drops the entries that `is_doomed` picks.
    pub fn scrub_injections(&mut self, among: Among<'_>, is_doomed: impl Fn(&Logged) -> bool) -> Result<()> {
        for (key, _) in self.read_where(Shelf::Injection, among, |logged| is_doomed(logged))? {
            self.set(Shelf::Injection, &key, None)?;
            self.ask_for_purge();
        }
        Ok(())
    }

    fn put_logged(&mut self, key: &[u8], logged: &Logged) -> Result<()> {
        let Logged { injection, quoted, .. } = logged;
        let memories = injection.memories.iter().map(|memory| memory.id).chain(quoted.iter().copied());
        let marks: Vec<_> = memories.chain([session_mark(&injection.session)]).collect();
        self.set_quoting(Shelf::Injection, key, &to_stored(logged)?, &marks)
    }
}
