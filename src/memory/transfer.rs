//! Copies a store into another back end. What is there already stays as it is, so a copy may be repeated.

use std::collections::BTreeMap;

use super::{
    backend::{Among, Filter, Lock, Records, Result, Shelf},
    intake::add,
    registry,
    state::Session,
    upgrade,
};
use crate::{
    base::config::Home,
    protocol::{GLOBAL, Imported, ProjectNumber},
};

/// A copy gives way to other writers after this many memories or keys.
const BATCH: usize = 256;

/// Each project's number in the target, by its number in the source.
type Numbers = BTreeMap<ProjectNumber, ProjectNumber>;

/// `on_progress` is told how many memories are done, and of how many.
pub fn transfer(
    home: &Home,
    from: &dyn Records,
    to: &dyn Records,
    mut on_progress: impl FnMut(u64, u64),
) -> Result<Imported> {
    upgrade::run(from, home)?;
    upgrade::run(to, home)?;
    let numbers = copy_projects(from, to)?;
    let total = from.begin(Lock::None)?.counts(&Vec::from_iter(numbers.keys().copied()))?.values().sum();
    let mut copied = Imported::default();
    for (&source, &target) in &numbers {
        let filter = Filter { withdrawn: true, oldest_first: true, ..Filter::default() };
        for page in filter.pages(|filter| from.begin(Lock::None)?.page(&[source], filter, BATCH)) {
            let page = page?;
            let mut transaction = to.begin(Lock::Projects(&[target]))?;
            let ids: Vec<_> = page.iter().map(|(_, memory)| memory.id).collect();
            transaction
                .expect(&ids, &Vec::from_iter(ids.iter().map(|id| (Shelf::Forgotten, id.0.to_vec()))))?;
            for (_, memory) in page {
                if transaction.memory(target, memory.id)?.is_some() {
                    copied.known += 1;
                } else if transaction.is_buried(memory.id)? {
                    copied.forgotten += 1;
                } else {
                    add(&mut *transaction, target, &memory)?;
                    copied.added += 1;
                }
            }
            transaction.commit()?;
            on_progress((copied.added + copied.known + copied.forgotten) as u64, total);
        }
    }
    // The other shelves follow from the memories, or matter only for a moment.
    copy_shelf(from, to, Shelf::Forgotten)?;
    copy_shelf(from, to, Shelf::Witnessed)?;
    copy_sessions(from, to, &numbers)?;
    to.sync().map(|()| copied)
}

/// A project joins the one that the target had for it before. Any other keeps its number if that is free.
fn copy_projects(from: &dyn Records, to: &dyn Records) -> Result<Numbers> {
    let mut transaction = to.begin(Lock::Store)?;
    let before = transaction.registry()?;
    let mut last = before.keys().next_back().copied().unwrap_or(GLOBAL);
    let mut numbers = Numbers::from([(GLOBAL, GLOBAL)]);
    for (&number, known) in
        from.begin(Lock::None)?.registry()?.iter().filter(|(number, _)| **number != GLOBAL)
    {
        let twin = before.iter().find(|(_, other)| other.project == known.project).map(|(&number, _)| number);
        let found = twin.or_else(|| registry::find(&before, &known.project).first().copied());
        if found.is_none() {
            last = number.max(last + 1);
            transaction.put_project(last, known.clone())?;
        }
        numbers.insert(number, found.unwrap_or(last));
    }
    transaction.commit().map(|()| numbers)
}

fn copy_shelf(from: &dyn Records, to: &dyn Records, shelf: Shelf) -> Result<()> {
    let mut start = Vec::new();
    loop {
        let entries = from.begin(Lock::None)?.scan(shelf, &[], &start, BATCH)?;
        let Some((last, _)) = entries.last() else { return Ok(()) };
        start = [&last[..], &[0]].concat();
        let mut transaction = to.begin(Lock::Store)?;
        transaction.expect(&[], &Vec::from_iter(entries.iter().map(|(key, _)| (shelf, key.clone()))))?;
        for (key, value) in entries {
            if !transaction.has(shelf, &key)? {
                transaction.set(shelf, &key, Some(&value))?;
            }
        }
        transaction.commit()?;
    }
}

/// A turn that is open can then get its answer in the target.
fn copy_sessions(from: &dyn Records, to: &dyn Records, numbers: &Numbers) -> Result<()> {
    for session in from.begin(Lock::None)?.sessions(Among::All, |_| true)? {
        let mut transaction = to.begin(Lock::Session(session.key))?;
        if transaction.session(session.key)?.is_none() {
            let projects =
                session.projects.iter().filter_map(|number| numbers.get(number).copied()).collect();
            transaction.put_session(Session {
                projects,
                shelved_prompt: None,
                is_at_work: false,
                ..session
            })?;
        }
        transaction.commit()?;
    }
    Ok(())
}
