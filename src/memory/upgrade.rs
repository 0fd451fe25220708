//! Applies today's rules of redaction, once, to what an earlier tenter stored, picks up its standing rules, and
//! lists its memories in today's ways. Every step may be repeated, so one that is cut short simply starts again.

use std::collections::HashSet;

use super::{
    backend::{Among, Filter, Lock, Records, Result, Shelf, Transaction},
    capture::line_id,
    file_notes,
    intake::{add, line_key, note_redacted_prompt, redact_memory},
    rules,
};
use crate::{
    base::{config::Home, crash, redact::redact},
    guard,
    protocol::{Memory, MemoryKind, ProjectNumber},
};

/// Raise this when redaction finds more than it did, or memories are listed in a new way.
const VERSION: u32 = 3;

pub fn run(records: &dyn Records, home: &Home) -> Result<()> {
    let reader = records.begin(Lock::None)?;
    if reader.read(Shelf::Redaction, &[])? >= Some(VERSION) {
        return Ok(());
    }
    let projects: Vec<_> = reader.registry()?.keys().copied().collect();
    drop(reader);
    for project in projects {
        upgrade_memories(records, project)?;
    }
    let has_secret = |text: &str| redact(text) != text;
    if let Err(error) =
        guard::log::erase(home, |entry| has_secret(&entry.subject) || has_secret(&entry.reason))
    {
        tracing::warn!(%error, "can't redact the guard's log");
    }

    let mut transaction = records.begin(Lock::Store)?;
    transaction.scrub_injections(Among::All, |logged| has_secret(&logged.injection.prompt))?;
    let sessions = transaction.sessions(Among::All, |_| true)?;
    transaction.clear(Shelf::Prompt, &[])?;
    for mut session in sessions {
        session.recorder.drop_leftovers();
        session.recorder.open_turn_mut().map(redact_memory);
        (session.shelved_prompt, session.is_at_work) = (None, false);
        transaction.put_session(session)?;
        transaction.ask_for_purge();
    }
    transaction.put(Shelf::Redaction, &[], &VERSION)?;
    transaction.commit()?;
    crash::step("upgrade: sessions redacted");
    records.purge().map(drop)
}

fn upgrade_memories(records: &dyn Records, project: ProjectNumber) -> Result<()> {
    let mut after = None;
    loop {
        let mut transaction = records.begin(Lock::Store)?;
        let filter =
            Filter { withdrawn: true, oldest_first: true, after: after.as_deref(), ..Filter::default() };
        let page = transaction.page(&[project], &filter, 2000)?;
        let mut redacted = HashSet::new();
        for (_, mut memory) in page.memories {
            if redact_memory(&mut memory) {
                replace(&mut *transaction, project, &memory)?;
                redacted.insert(memory.id);
            } else if memory.kind == MemoryKind::Turn || !memory.is_recallable() {
                file_notes::list(&mut *transaction, project, &memory, true)?;
                memory.rules = rules::pick_up(&mut *transaction, project, &memory)?;
                transaction.update(project, &memory)?;
            }
            note_redacted_prompt(&mut *transaction, &memory)?;
        }
        if !redacted.is_empty() {
            transaction.scrub_quotations(&redacted)?;
        }
        transaction.commit()?;
        records.sync()?;
        crash::step("upgrade: memories redacted");
        after = page.next;
        if after.is_none() {
            return Ok(());
        }
    }
}

/// The memory keeps its id. A line is also listed by the content that an import will now give it.
fn replace(transaction: &mut dyn Transaction, project: ProjectNumber, memory: &Memory) -> Result<()> {
    transaction.remove(project, memory.id)?;
    add(transaction, project, memory)?;
    for time in [None, Some(memory.time)].into_iter().filter(|_| memory.kind == MemoryKind::Imported) {
        let key = line_key(project, line_id(memory, time), &memory.text);
        transaction.set(Shelf::Line, &key, Some(&memory.id.0))?;
    }
    Ok(())
}
