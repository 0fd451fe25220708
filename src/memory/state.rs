//! What is kept on a back end's shelves about a session while it lasts, and about what was forgotten.

use std::{collections::HashSet, mem};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Label,
    backend::{Among, Result, Shelf, Transaction, from_stored, to_stored},
    capture::Recorder,
};
use crate::{
    base::digest::digest,
    protocol::{Digest, GLOBAL, MemoryId, Outcome, Project, ProjectNumber},
};

/// How many of a session's last observations are recognised when they come again.
const REPLY_SLOTS: u64 = 512;
const TOMBSTONES_A_PAGE: usize = 10_000;
/// A tombstone that was lifted is overwritten and not deleted, so that a recovery can't bring it back.
const BURIED: &[u8] = b"null";
const UNBURIED: &[u8] = b"false";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    #[serde(skip)]
    pub key: Digest,
    /// The agent's name for it. Like the branch, it is erased with the session's memories.
    pub name: String,
    pub holder: Option<String>,
    /// The project of its first event, on the branch of its last.
    pub project: Project,
    /// Empty until that project has something to keep.
    pub projects: Vec<ProjectNumber>,
    /// Whether no step could be recorded so far, as in a read-only project.
    pub only_reads: bool,
    pub recorder: Recorder,
    /// The lessons that its errors were answered with.
    pub taught: Vec<MemoryId>,
    /// By the wall clock, since events may bear any time.
    pub last_heard: Timestamp,
    /// Whether the open turn, as it stands, is already stored as abandoned.
    pub turn_is_kept: bool,
    /// The latest finished turn, to which a later answer may add.
    pub last_turn: Option<MemoryId>,
    pub ended: bool,
    /// Whether it has had its briefing since it started, or was last compacted.
    pub is_briefed: bool,
    pub was_compacted: bool,
    pub replies: u64,
    /// The turn whose prompt is on its own shelf.
    pub shelved_prompt: Option<MemoryId>,
    /// Whether it is listed on `Shelf::AtWork`.
    pub is_at_work: bool,
}

impl Session {
    /// Whose log has its injections. A project that has no number yet is logged with the global notes.
    pub fn logged_with(&self) -> ProjectNumber {
        self.projects.first().copied().unwrap_or(GLOBAL)
    }

    /// The projects whose memories, rules and log it may change.
    pub fn locks(&self) -> &[ProjectNumber] {
        if self.projects.is_empty() { &[GLOBAL] } else { &self.projects }
    }

    fn at_work_key(&self) -> Vec<u8> {
        [&Label::tag(self.holder.as_deref()).to_be_bytes()[..], &self.key.0].concat()
    }

    /// The slot that its next reply fills.
    fn reply_slot(&self) -> Vec<u8> {
        [&self.key.0[..], &(self.replies % REPLY_SLOTS).to_be_bytes()].concat()
    }
}

/// The answer to an observation.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub outcome: Outcome,
    /// The memories that it quotes, and the marks of what else it makes the session have seen.
    pub quoted: Vec<MemoryId>,
    /// The new rules that its notices tell of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub told: Vec<MemoryId>,
}

impl dyn Transaction + '_ {
    pub fn session(&self, key: Digest) -> Result<Option<Session>> {
        self.read(Shelf::Session, &key.0)?.map(|session| self.with_prompt(key, session)).transpose()
    }

    /// `is_wanted` sees a session without the text of its open turn.
    pub fn sessions(&self, among: Among<'_>, is_wanted: impl Fn(&Session) -> bool) -> Result<Vec<Session>> {
        let wanted = self.read_where(Shelf::Session, among, |session| is_wanted(session))?;
        self.expect(&[], &wanted.iter().map(|(key, _)| (Shelf::Prompt, key.clone())).collect::<Vec<_>>())?;
        wanted
            .into_iter()
            .map(|(key, session)| self.with_prompt(Digest(key.try_into().unwrap_or_default()), session))
            .collect()
    }

    /// One holder's sessions whose open turn has used a tool.
    pub fn sessions_at_work(&self, holder: Option<&str>) -> Result<Vec<Digest>> {
        let prefix = Label::tag(holder).to_be_bytes();
        let listed = self.scan(Shelf::AtWork, &prefix, &prefix, usize::MAX)?;
        let keys: Vec<_> =
            listed.iter().filter_map(|(key, _)| key.last_chunk().copied().map(Digest)).collect();
        self.expect(&[], &keys.iter().copied().flat_map(state_keys).collect::<Vec<_>>())?;
        Ok(keys)
    }

    /// Announces the reads that an observation starts with.
    pub fn expect_session(&self, session: Digest, observation: Digest) -> Result<()> {
        let [state, prompt] = state_keys(session);
        self.expect(&[], &[state, prompt, (Shelf::Reply, [session.0, observation.0].concat())])
    }

    /// Announces the reads of writing a reply that may quote these memories.
    pub fn expect_reply(&self, session: &Session, offered: &[MemoryId]) -> Result<()> {
        let mut keys = vec![
            (Shelf::ReplySlot, session.reply_slot()),
            (Shelf::Injected, session.logged_with().to_be_bytes().to_vec()),
            (Shelf::Damage, Vec::new()),
        ];
        for id in offered {
            keys.extend([(Shelf::Seen, [session.key.0, id.0].concat()), (Shelf::Forgotten, id.0.to_vec())]);
        }
        self.expect(&[], &keys)
    }

    pub fn put_session(&mut self, mut session: Session) -> Result<()> {
        let is_at_work = session
            .recorder
            .open_turn()
            .is_some_and(|turn| !(turn.files.is_empty() && turn.commands.is_empty()));
        if mem::replace(&mut session.is_at_work, is_at_work) != is_at_work {
            self.set(Shelf::AtWork, &session.at_work_key(), is_at_work.then_some(&[]))?;
        }
        let open = session.recorder.open_turn_mut().map(|turn| (turn.id, mem::take(&mut turn.text)));
        match open {
            Some((id, prompt)) if session.shelved_prompt.replace(id) != Some(id) => {
                self.put(Shelf::Prompt, &session.key.0, &prompt)?;
            }
            None if session.shelved_prompt.take().is_some() => {
                self.set(Shelf::Prompt, &session.key.0, None)?
            }
            _ => {}
        }
        self.set_quoting(
            Shelf::Session,
            &session.key.0,
            &to_stored(&session)?,
            &[session_mark(&session.name)],
        )
    }

    pub fn remove_session(&mut self, session: &Session) -> Result<()> {
        self.set(Shelf::AtWork, &session.at_work_key(), None)?;
        let shelves = [Shelf::Session, Shelf::Prompt, Shelf::Seen, Shelf::Reply, Shelf::ReplySlot];
        shelves.into_iter().try_for_each(|shelf| self.clear(shelf, &session.key.0))
    }

    /// Whether the memory is in the session's context.
    pub fn has_seen(&self, session: Digest, memory: MemoryId) -> Result<bool> {
        self.has(Shelf::Seen, &[session.0, memory.0].concat())
    }

    pub fn set_seen(&mut self, session: Digest, memory: MemoryId, is_seen: bool) -> Result<()> {
        self.set(Shelf::Seen, &[session.0, memory.0].concat(), is_seen.then_some(&[]))
    }

    /// The answer that this observation got, if it came before.
    pub fn reply(&self, session: Digest, observation: Digest) -> Result<Option<Reply>> {
        let json = self.get(Shelf::Reply, &[session.0, observation.0].concat())?;
        json.map(|json| if json.is_empty() { Ok(Reply::default()) } else { from_stored(&json) }).transpose()
    }

    /// Keeps a reply in place of the session's oldest.
    pub fn put_reply(&mut self, session: &mut Session, observation: Digest, reply: &Reply) -> Result<()> {
        let slot = session.reply_slot();
        session.replies += 1;
        if let Some(oldest) = self.get(Shelf::ReplySlot, &slot)? {
            self.set(Shelf::Reply, &[&session.key.0[..], &oldest].concat(), None)?;
        }
        self.set(Shelf::ReplySlot, &slot, Some(&observation.0))?;
        let key = [session.key.0, observation.0].concat();
        if *reply == Reply::default() {
            self.mark(Shelf::Reply, &key)
        } else {
            self.set_quoting(
                Shelf::Reply,
                &key,
                &to_stored(reply)?,
                &[&reply.quoted[..], &reply.told].concat(),
            )
        }
    }

    /// Blanks the replies that quote one of these memories, and takes them out of the logged injections.
    pub fn scrub_quotations(&mut self, memories: &HashSet<MemoryId>) -> Result<()> {
        let quotes =
            |reply: &mut Reply| reply.quoted.iter().chain(&reply.told).any(|id| memories.contains(id));
        let quoting = Among::Quoting(&Vec::from_iter(memories.iter().copied()));
        for (key, _) in self.read_where(Shelf::Reply, quoting, quotes)? {
            self.mark(Shelf::Reply, &key)?;
        }
        self.strike_from_injections(memories)
    }

    /// Whether this id may never be stored again.
    pub fn is_buried(&self, id: MemoryId) -> Result<bool> {
        Ok(self.get(Shelf::Forgotten, &id.0)?.is_some_and(|tombstone| tombstone == BURIED))
    }

    pub fn set_buried(&mut self, id: MemoryId, is_buried: bool) -> Result<()> {
        self.set(Shelf::Forgotten, &id.0, Some(if is_buried { BURIED } else { UNBURIED }))
    }

    /// The next forgotten ids. Empty after the last.
    pub fn tombstones(&self, after: Option<MemoryId>) -> Result<Vec<MemoryId>> {
        let (mut from, mut ids) = (after.map_or_else(Vec::new, |id| id.0.to_vec()), Vec::new());
        while ids.is_empty() {
            from.push(0);
            let page = self.scan(Shelf::Forgotten, &[], &from, TOMBSTONES_A_PAGE)?;
            let Some((last, _)) = page.last() else { break };
            from.clone_from(last);
            let buried = page.into_iter().filter(|(_, tombstone)| tombstone == BURIED);
            ids.extend(buried.filter_map(|(id, _)| id.try_into().ok().map(MemoryId)));
        }
        Ok(ids)
    }

    fn with_prompt(&self, key: Digest, mut session: Session) -> Result<Session> {
        if let (Some(turn), Some(_)) = (session.recorder.open_turn_mut(), session.shelved_prompt) {
            turn.text = self.read(Shelf::Prompt, &key.0)?.unwrap_or_default();
        }
        Ok(Session { key, ..session })
    }
}

/// A session's state and its logged injections count as quoting this. Forgetting keeps all other writers waiting,
/// and finds them by it without reading those of a whole team.
pub fn session_mark(name: &str) -> MemoryId {
    digest(&[b"session", name.as_bytes()])
}

fn state_keys(session: Digest) -> [(Shelf, Vec<u8>); 2] {
    [Shelf::Session, Shelf::Prompt].map(|shelf| (shelf, session.0.to_vec()))
}
