//! Notes and imports, and the one way in which a memory enters a project.

use std::{borrow::Cow, collections::HashSet, mem};

use jiff::{SignedDuration, Timestamp};

use super::{
    GLOBAL_NAME, Service, Sight,
    backend::{Among, Filter, Lock, Result, Shelf, Transaction},
    capture::{answer_id, error_of_lesson, includes, includes_answer, is_same_turn},
    file_notes,
    injection_log::prompt_digest,
    replacement::latest_version,
    rules,
    state::session_mark,
    view::View,
};
use crate::{
    base::{
        digest::random_id,
        redact::{MARKER, redact},
    },
    protocol::{
        Author, Code, Digest, GLOBAL, Imported, Memory, MemoryId, MemoryKind, Noted, ProjectNumber, Refusal,
        Remember,
    },
};

/// The most that one memory may hold, its lists of files and commands included.
pub const MAX_TEXT_BYTES: usize = 1 << 20;
/// An import gives way to hooks after this many memories.
const IMPORT_BATCH: usize = 256;
/// A transcript and a hook date the same prompt less than this apart.
pub const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(2);

/// What became of a memory that was offered to a project.
#[derive(Debug, PartialEq, Eq)]
pub enum Offer {
    Added,
    Known,
    /// Its id belongs to a turn with another answer, or to someone else's.
    Differs,
    Forgotten,
}

impl Service {
    pub(super) fn remember(&self, mut view: View<'_>, note: Remember) -> Result<Noted> {
        let mut memory = admit(Memory {
            id: note.id.unwrap_or_else(random_id),
            kind: if note.rule { MemoryKind::Rule } else { MemoryKind::Note },
            text: note.text.trim().to_owned(),
            time: note.time.unwrap_or_else(Timestamp::now),
            author: Some(Author::Person),
            pinned: note.pinned,
            ..Memory::default()
        })?;
        let reader = self.read()?;
        let is_resent = reader.holds(memory.id)?;
        // Its writer may not know that the memory was replaced already. The note then replaces what stands there now.
        let in_its_place = |digits: String| latest_version(&*reader, &view, view.open(&*reader, &digits)?);
        let outdated = note.replaces.filter(|_| !is_resent).map(in_its_place).transpose()?;
        drop(reader);
        // A person's note takes the place of the old one in full. An agent gets only what it asks for.
        let inherited = outdated.as_ref().filter(|_| !view.actor.is_agent());
        memory.pinned |= inherited.is_some_and(|(_, outdated)| outdated.pinned);
        let is_global = note.global || inherited.is_some_and(|(project, _)| *project == GLOBAL);
        if note.rule && (is_global || memory.pinned) {
            let error = "a rule belongs to one project and needs no pin; for all projects, pin a global note";
            return Err(Refusal::new(Code::InvalidParams, error));
        }
        let project = if is_global { view.global()? } else { self.destination(&mut view)? };
        view.actor.sign(project, &mut memory);
        if let Some(here) = view.project.as_ref().filter(|_| !is_global && !note.rule) {
            (memory.branch, memory.area) = (here.branch.clone(), here.area.clone());
        }

        // A chain of replacements may lead to any project.
        let lock = if outdated.is_some() { Lock::Store } else { Lock::Projects(&[project]) };
        let mut transaction = self.records.begin(lock)?;
        memory.project =
            transaction.registry()?.get(&project).map(|it| it.project.name.clone()).unwrap_or_default();
        if transaction.holds(memory.id)? {
            let taken = |_| Refusal::new(Code::Forbidden, "another memory has this `id`");
            memory = view.open(&*transaction, &memory.id.to_string()).map_err(taken)?.1;
        } else if !transaction.is_buried(memory.id)? {
            // It is read again, since it may have changed while the store was not locked.
            if let Some(found) =
                outdated.map(|(project, old)| transaction.find(&[project], old.id)).transpose()?.flatten()
            {
                let (project, mut outdated) = latest_version(&*transaction, &view, found)?;
                view.actor.permit_change(project, &outdated)?;
                outdated.replaced_by = Some(memory.id);
                transaction.update(project, &outdated)?;
            }
            if note.rule {
                memory = rules::save(&mut *transaction, project, memory)?;
            } else {
                transaction.add(project, &memory)?;
            }
        }
        self.commit_to_disk(transaction)?;
        let mut noted = self.noted(&view, memory)?;
        if note.pinned && !view.actor.may_pin(project) {
            let id = noted.memory.id.short();
            noted.notice = Some(format!(
                "It is not pinned: only the user can pin a global note, with `tenter pin {id}` in their own terminal."
            ));
        }
        Ok(noted)
    }

    pub(super) fn import(&self, mut view: View<'_>, memories: Vec<Memory>) -> Result<Imported> {
        let is_global = |memory: &Memory| memory.kind == MemoryKind::Note && memory.project == GLOBAL_NAME;
        let mut memories = memories.into_iter().map(admit).collect::<Result<Vec<_>>>()?;
        let global = if memories.iter().any(is_global) { vec![view.global()?] } else { Vec::new() };
        let is_all_global = !memories.is_empty() && memories.iter().all(is_global);
        if !is_all_global {
            self.destination(&mut view)?;
        }
        let locked = if is_all_global { global.clone() } else { [&global[..], &view.own].concat() };

        let mut imported = Imported::default();
        for batch in memories.chunks_mut(IMPORT_BATCH) {
            let mut transaction = self.records.begin(Lock::Projects(&locked))?;
            let earlier_news = rules::count_news(&*transaction, &locked)?;
            expect_offers(&*transaction, &locked, batch)?;
            for memory in batch {
                let projects = if is_global(memory) { &global } else { &view.own };
                view.actor.sign(projects[0], memory);
                let former_ids = mem::take(&mut memory.former_ids);
                let known = known_otherwise(&*transaction, projects, memory, &former_ids)?;
                if known.is_none() {
                    absorb(&mut *transaction, projects, memory, &former_ids)?;
                }
                match known.map_or_else(|| offer(&mut *transaction, projects, memory), Ok)? {
                    Offer::Added => imported.added += 1,
                    Offer::Known | Offer::Differs => imported.known += 1,
                    Offer::Forgotten => imported.forgotten += 1,
                }
            }
            imported.rules += rules::count_news(&*transaction, &locked)?.saturating_sub(earlier_news);
            transaction.commit()?;
        }
        self.records.sync().map(|()| imported)
    }
}

/// Announces what an import reads about each of these memories.
fn expect_offers(records: &dyn Transaction, projects: &[ProjectNumber], memories: &[Memory]) -> Result<()> {
    let (mut ids, mut keys) = (Vec::new(), Vec::new());
    for memory in memories {
        ids.extend(memory.former_ids.iter().chain([&memory.id]));
        if memory.kind == MemoryKind::Imported {
            let line = |&project| (Shelf::Line, line_key(project, memory.id, &memory.text).to_vec());
            keys.extend(projects.iter().map(line));
        } else if let Some(session) = memory.session.as_ref().filter(|_| memory.kind == MemoryKind::Turn) {
            keys.push((Shelf::Forgotten, answer_id(memory).0.to_vec()));
            keys.push((Shelf::Redacted, Digest::of(&[session.as_bytes()]).0.to_vec()));
        }
    }
    keys.extend(ids.iter().map(|id: &MemoryId| (Shelf::Forgotten, id.0.to_vec())));
    records.expect(&ids, &keys)
}

/// Adds a memory to the first of `projects`, unless one of them has it or it was forgotten. A turn that was
/// stored unfinished gives way to its finished self.
pub fn offer(
    transaction: &mut dyn Transaction,
    projects: &[ProjectNumber],
    memory: &Memory,
) -> Result<Offer> {
    if take_edit(transaction, projects, memory)? {
        return Ok(Offer::Added);
    }
    let Some(&project) = projects.first() else { return Ok(Offer::Known) };
    if let Some((holding, stored)) = transaction.find(projects, memory.id)? {
        if memory.kind != MemoryKind::Turn {
            return Ok(Offer::Known);
        } else if stored.kind != MemoryKind::Turn || stored.holder != memory.holder {
            return Ok(Offer::Differs);
        }
        let Memory { pinned, hidden, replaced_by, .. } = stored;
        let tells_changes = memory.changed.len() > stored.changed.len()
            || (memory.only_read && !stored.only_read && stored.changed.is_empty());
        // While it was open, a turn may have held a message that a hook had blocked.
        let was_open = (stored.time, stored.prompt(), stored.prompt_and_answer().1)
            == (memory.time, memory.prompt(), "");
        let (completed, offer) = if includes(&stored, memory) {
            if !tells_changes {
                return Ok(Offer::Known);
            }
            let Memory { files, changed, only_read, .. } = memory.clone();
            (Memory { files, changed, only_read, ..stored.clone() }, Offer::Known)
        } else if was_open || includes(memory, &stored) {
            (Memory { pinned, hidden, replaced_by, ..memory.clone() }, Offer::Added)
        } else {
            return Ok(Offer::Differs);
        };
        file_notes::list(transaction, holding, &stored, false)?;
        transaction.remove(holding, memory.id)?;
        return add(transaction, project, &completed).map(|_| offer);
    }
    let last_lesson = error_of_lesson(memory).map(|error| transaction.lesson(project, error)).transpose()?;
    if last_lesson.flatten().is_some_and(|last| last.commands == memory.commands) {
        // This lesson repeats one that is stored. Its tombstone keeps it out if that one is forgotten later.
        return transaction.set_buried(memory.id, true).map(|()| Offer::Known);
    }
    if transaction.is_buried(memory.id)? {
        return Ok(Offer::Forgotten);
    }
    // A line's id depends on how its project was described, which may have changed since it was first imported.
    for &project in projects.iter().filter(|_| memory.kind == MemoryKind::Imported) {
        let earlier = transaction.get(Shelf::Line, &line_key(project, memory.id, &memory.text))?;
        let Some(earlier) = earlier.and_then(|id| id.try_into().ok()).map(MemoryId) else { continue };
        if transaction.is_buried(earlier)? {
            return Ok(Offer::Forgotten);
        } else if transaction.memory(project, earlier)?.is_some() {
            return Ok(Offer::Known);
        }
    }
    add(transaction, project, memory)
}

/// Removes the pieces in which an earlier tenter stored this turn: it took a message in mid-turn or the
/// harness's words for a prompt, or left a preamble on. The turn inherits their flags and rules.
fn absorb(
    transaction: &mut dyn Transaction,
    projects: &[ProjectNumber],
    turn: &mut Memory,
    former_ids: &[MemoryId],
) -> Result<()> {
    if former_ids.is_empty() || turn.kind != MemoryKind::Turn || transaction.is_buried(turn.id)? {
        return Ok(());
    }
    let (mut ids, mut prompts) = (HashSet::new(), HashSet::new());
    // The last piece has the answer. Those before it may have ended on a passing remark.
    for id in former_ids.iter().rev().copied().chain([turn.id]) {
        let Some((project, piece)) = transaction.find(projects, id)? else { continue };
        let is_piece = (piece.kind, &piece.session, &piece.holder)
            == (turn.kind, &turn.session, &turn.holder)
            && turn.time.duration_since(piece.time) < CLOCK_SKEW
            && (!ids.is_empty() || (id != turn.id && includes_answer(turn, &piece)));
        if is_piece {
            transaction.remove(project, id)?;
            file_notes::list(transaction, project, &piece, false)?;
            turn.rules.extend(&piece.rules);
            (turn.pinned, turn.hidden) = (turn.pinned || piece.pinned, turn.hidden || piece.hidden);
            turn.replaced_by = turn.replaced_by.or(piece.replaced_by);
            ids.insert(id);
            prompts.insert(Some(prompt_digest(piece.session.as_deref().unwrap_or_default(), piece.prompt())));
        }
    }
    if ids.is_empty() {
        return Ok(());
    }
    // Forgetting the turn would not find what quotes them.
    transaction.scrub_quotations(&ids)?;
    let session = [session_mark(turn.session.as_deref().unwrap_or_default())];
    transaction.scrub_injections(Among::Quoting(&session), |logged| prompts.contains(&logged.prompt))
}

/// An agent's note that came from a file has one id for all versions of that file. Tells whether this one is
/// a later version, which has then taken the earlier one's place.
fn take_edit(transaction: &mut dyn Transaction, projects: &[ProjectNumber], note: &Memory) -> Result<bool> {
    let is_from_file = |note: &Memory| {
        note.kind == MemoryKind::Note && note.author == Some(Author::Agent) && note.source.is_some()
    };
    let is_earlier = |(_, stored): &(_, Memory)| {
        is_from_file(stored)
            && stored.holder == note.holder
            && stored.text != note.text
            && stored.time <= note.time
    };
    let found = if is_from_file(note) { transaction.find(projects, note.id)? } else { None };
    let Some((project, Memory { pinned, hidden, replaced_by, .. })) = found.filter(is_earlier) else {
        return Ok(false);
    };
    transaction.remove(project, note.id)?;
    transaction.add(project, &Memory { pinned, hidden, replaced_by, ..note.clone() }).map(|()| true)
}

/// Adds a memory, and what later imports know it by.
pub fn add(transaction: &mut dyn Transaction, project: ProjectNumber, memory: &Memory) -> Result<Offer> {
    if memory.kind == MemoryKind::Imported {
        transaction.set(Shelf::Line, &line_key(project, memory.id, &memory.text), Some(&memory.id.0))?;
    }
    note_redacted_prompt(transaction, memory)?;
    file_notes::list(transaction, project, memory, true)?;
    let rules = rules::pick_up(transaction, project, memory)?;
    transaction.add(project, &Memory { rules, ..memory.clone() }).map(|()| Offer::Added)
}

/// Has imports of this turn's session look for twins, if its id depends on the rules of redaction.
pub fn note_redacted_prompt(transaction: &mut dyn Transaction, memory: &Memory) -> Result<()> {
    match &memory.session {
        Some(session) if memory.kind == MemoryKind::Turn && memory.prompt().contains(MARKER) => {
            transaction.mark(Shelf::Redacted, &Digest::of(&[session.as_bytes()]).0)
        }
        _ => Ok(()),
    }
}

/// The second half of a line's id comes from its content alone.
pub fn line_key(project: ProjectNumber, id: MemoryId, text: &str) -> [u8; 16] {
    Digest::of(&[&project.to_be_bytes(), &id.0[8..], text.as_bytes()]).0
}

/// What its id alone does not tell of a memory: that another project has it, as when a session's folder has gone
/// since it was recorded, or that it was stored under the id that other rules of redaction gave it. A turn
/// of which a piece was forgotten stays as it is.
fn known_otherwise(
    records: &dyn Transaction,
    projects: &[ProjectNumber],
    memory: &Memory,
    former_ids: &[MemoryId],
) -> Result<Option<Offer>> {
    let holders = records.ids(memory.id..=memory.id)?;
    for &id in former_ids {
        if records.is_buried(id)? {
            return Ok(Some(if holders.is_empty() { Offer::Forgotten } else { Offer::Known }));
        }
    }
    if !holders.is_empty() {
        return Ok(holders.iter().all(|(project, _)| !projects.contains(project)).then_some(Offer::Known));
    }
    let Some(session) = memory.session.as_deref().filter(|_| memory.kind == MemoryKind::Turn) else {
        return Ok(None);
    };
    if records.is_buried(answer_id(memory))? && !records.has(Shelf::Forgotten, &memory.id.0)? {
        return Ok(Some(Offer::Forgotten));
    }
    if !records.has(Shelf::Redacted, &Digest::of(&[session.as_bytes()]).0)? {
        return Ok(None);
    }
    let (since, before) =
        (memory.time.checked_sub(CLOCK_SKEW).ok(), memory.time.checked_add(CLOCK_SKEW).ok());
    let filter = Filter {
        session: Some(session),
        kind: Some(memory.kind),
        withdrawn: true,
        sight: Sight { since, ..Sight::default() },
        before,
        ..Filter::default()
    };
    let is_twin = |(_, stored): &(_, Memory)| {
        stored.holder == memory.holder
            && stored.prompt_and_answer().0.contains(MARKER)
            && is_same_turn(stored, memory)
    };
    Ok(records.page(projects, &filter, 32)?.memories.iter().any(is_twin).then_some(Offer::Known))
}

pub fn check_size(bytes: usize) -> Result<()> {
    if bytes <= MAX_TEXT_BYTES {
        return Ok(());
    }
    let error = format!("a memory holds at most {MAX_TEXT_BYTES} bytes, and this one has {bytes}; split it");
    Err(Refusal::new(Code::TooLarge, error))
}

/// Checks a memory from outside, and takes its secrets out, since a script may send it raw.
fn admit(mut memory: Memory) -> Result<Memory> {
    check_size(memory.bytes())?;
    if memory.text.trim().is_empty() {
        return Err(Refusal::new(Code::InvalidParams, "the text to remember is empty"));
    }
    memory.answer_at = memory.answer_at.filter(|&at| memory.text.is_char_boundary(at));
    memory.thread.clear();
    redact_memory(&mut memory);
    Ok(memory)
}

/// Tells whether it had a secret. A prompt and its answer are read apart, as capture reads them.
pub fn redact_memory(
    Memory { text, answer_at, said_at, source, files, changed, commands, .. }: &mut Memory,
) -> bool {
    let (mut clean, mut start) = (String::new(), 0);
    let mut end = text.len();
    for at in said_at.iter_mut().chain(answer_at).chain([&mut end]) {
        let part = text.get(start..*at).unwrap_or_default();
        let (words, gap) = part.split_at(part.trim_end().len());
        clean.extend([&*redact(words), gap]);
        (start, *at) = (start + part.len(), clean.len());
    }
    let had_secret = mem::replace(text, clean) != *text;
    let fields = files.iter_mut().chain(changed).chain(commands).chain(source);
    fields.fold(had_secret, |any, field| redact_in_place(field) | any)
}

/// Tells whether it had a secret.
pub fn redact_in_place(text: &mut String) -> bool {
    let Cow::Owned(clean) = redact(text) else { return false };
    *text = clean;
    true
}
