//! What is kept about a session while it lasts.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Result, Store, Transaction,
    keys::{self, Table},
};
use crate::{
    memory::capture::Recorder,
    protocol::{MemoryId, Outcome, Project, ProjectNumber},
};

/// How many of a session's last observations are recognised when they come again.
const REPLY_SLOTS: u64 = 512;

pub type SessionKey = MemoryId;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    /// The agent's name for it.
    pub name: String,
    /// The project of its first event, on the branch of its last.
    pub project: Project,
    /// Empty until that project has something to keep.
    pub projects: Vec<ProjectNumber>,
    pub recorder: Recorder,
    /// The lessons that its errors were answered with.
    pub taught: Vec<MemoryId>,
    /// By the wall clock, since events may bear any time.
    pub last_heard: Timestamp,
    /// Whether the open turn, as it stands, is already stored as abandoned.
    pub turn_is_kept: bool,
    /// The latest finished turn, and whether the next answer adds to it.
    pub last_turn: Option<MemoryId>,
    pub is_woken: bool,
    pub ended: bool,
    pub replies: u64,
}

/// The answer to an observation.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub outcome: Outcome,
    /// The memories that it quotes.
    pub quoted: Vec<MemoryId>,
}

impl Store {
    pub fn session(&self, session: SessionKey) -> Result<Option<Session>> {
        self.read(&Table::Session.key(&[&session.0]))
    }

    pub fn sessions(&self) -> Result<Vec<(SessionKey, Session)>> {
        let sessions = self.read_all(&Table::Session.key(&[]))?;
        Ok(sessions.into_iter().map(|(key, session)| (MemoryId(keys::ending(&key)), session)).collect())
    }

    /// The memories that the session has before its eyes.
    pub fn seen(&self, session: SessionKey) -> Result<HashSet<MemoryId>> {
        let pairs = self.engine.prefix(&Table::Seen.key(&[&session.0]));
        pairs.map(|pair| Ok(MemoryId(keys::ending(&pair?.0)))).collect()
    }

    /// The answer that this observation got, if it came before.
    pub fn reply(&self, session: SessionKey, observation: MemoryId) -> Result<Option<Reply>> {
        let value = self.engine.get(&Table::Reply.key(&[&session.0, &observation.0]))?;
        value
            .map(|value| if value.is_empty() { Ok(Reply::default()) } else { self.decode(&value) })
            .transpose()
    }
}

impl Transaction<'_> {
    pub fn put_session(&mut self, key: SessionKey, session: &Session) -> Result<()> {
        self.put(Table::Session.key(&[&key.0]), session)
    }

    pub fn remove_session(&mut self, session: SessionKey) -> Result<()> {
        [Table::Session, Table::Seen, Table::Reply, Table::ReplySlot]
            .into_iter()
            .try_for_each(|table| self.delete_all(&table.key(&[&session.0])))
    }

    pub fn witness(&mut self, turn: MemoryId) {
        self.set(Table::Witnessed.key(&[&turn.0]), Some(Vec::new()));
    }

    /// Whether a live session has recorded this turn.
    pub fn is_witnessed(&self, turn: MemoryId) -> Result<bool> {
        Ok(self.get(Table::Witnessed.key(&[&turn.0]))?.is_some())
    }

    pub fn has_seen(&self, session: SessionKey, memory: MemoryId) -> Result<bool> {
        Ok(self.get(Table::Seen.key(&[&session.0, &memory.0]))?.is_some())
    }

    pub fn mark_seen(&mut self, session: SessionKey, memory: MemoryId) {
        self.set(Table::Seen.key(&[&session.0, &memory.0]), Some(Vec::new()));
    }

    pub fn clear_seen(&mut self, session: SessionKey) -> Result<()> {
        self.delete_all(&Table::Seen.key(&[&session.0]))
    }

    /// Keeps the session's reply of this `number`, in place of its oldest.
    pub fn put_reply(&mut self, session: SessionKey, number: u64, id: MemoryId, reply: &Reply) -> Result<()> {
        let slot = Table::ReplySlot.key(&[&session.0, &(number % REPLY_SLOTS).to_be_bytes()]);
        if let Some(oldest) = self.get(slot.clone())? {
            self.delete(Table::Reply.key(&[&session.0, &oldest]));
        }
        self.set(slot, Some(id.0.to_vec()));
        let key = Table::Reply.key(&[&session.0, &id.0]);
        if *reply == Reply::default() {
            self.set(key, Some(Vec::new()));
            return Ok(());
        }
        self.put(key, reply)
    }

    /// Blanks a reply that never reached its session, and counts its memories as unseen again.
    pub fn withdraw_reply(&mut self, session: SessionKey, id: MemoryId, reply: &Reply) {
        self.set(Table::Reply.key(&[&session.0, &id.0]), Some(Vec::new()));
        reply.quoted.iter().for_each(|memory| self.delete(Table::Seen.key(&[&session.0, &memory.0])));
    }

    /// Drops the session's turn in progress, so that neither its answer nor an import completes it.
    pub fn forget_open_turn(&mut self, key: SessionKey, mut session: Session) -> Result<()> {
        if let Some(turn) = session.recorder.discard() {
            self.bury(turn)?;
        }
        self.ask_for_live_purge();
        self.put_session(key, &session)
    }

    /// Blanks the replies that quote one of these memories.
    pub fn scrub_replies(&mut self, memories: &HashSet<MemoryId>) -> Result<()> {
        for pair in self.store.engine.prefix(&Table::Reply.key(&[])) {
            let (key, value) = pair?;
            if !value.is_empty()
                && self.store.decode::<Reply>(&value)?.quoted.iter().any(|id| memories.contains(id))
            {
                self.set(key.to_vec(), Some(Vec::new()));
            }
        }
        Ok(())
    }
}
