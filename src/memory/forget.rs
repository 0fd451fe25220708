//! Forgetting: for good if a person asks, and by hiding if an agent does.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap, HashSet},
    io,
    path::PathBuf,
};

use jiff::Timestamp;

use super::{
    Service,
    backend::{Among, Filter, Lock, Result, Shelf, Transaction},
    capture::answer_id,
    file_notes,
    injection_log::prompt_digest,
    registry,
    state::{Session, session_mark},
    view::{View, needs_project},
};
use crate::{
    base::{config::Home, project::identify, redact::MARKER, text::one_line},
    guard,
    protocol::{
        Code, Digest, Forget, Forgotten, GLOBAL, Memory, MemoryId, MemoryKind, Project, ProjectNumber,
        Refusal,
    },
};

/// A large deletion gives way to hooks after this many memories.
const BATCH: usize = 512;

/// What a request names, of all that its sender may change.
#[derive(Default)]
struct Doomed {
    memories: Vec<(ProjectNumber, MemoryId)>,
    /// The names of their sessions.
    sessions: BTreeSet<String>,
}

impl Service {
    pub(super) fn forget(&self, view: &View<'_>, forget: &Forget) -> Result<Forgotten> {
        let reader = self.read()?;
        let receipt = forget.request.map(|request| request.0);
        let earlier: Option<usize> =
            receipt.map(|key| reader.read(Shelf::Receipt, &key)).transpose()?.flatten();
        let Doomed { memories, sessions } = doomed(&*reader, view, forget, earlier.is_some())?;
        if let (Some(name), [], None) = (&forget.session, &memories[..], earlier)
            && !sessions_in_view(&*reader, view, forget)?.iter().any(|session| session.name == *name)
        {
            let name = one_line(name, 80);
            let error = format!("this project has no session {name:?}; `tenter show ID` names a memory's");
            return Err(Refusal::new(Code::NotFound, error));
        }
        drop(reader);
        let mut forgotten =
            Forgotten { count: memories.len(), hidden: view.actor.is_agent(), ..Forgotten::default() };
        if forget.dry_run {
            return Ok(forgotten);
        } else if forgotten.hidden {
            return self.hide(&memories).map(|()| forgotten);
        }

        let sessions: Vec<_> = sessions.iter().map(|name| Digest::of(&[name.as_bytes()])).collect();
        if view.actor.holder().is_none() {
            erase_verdicts(&self.home, forget, view.project.as_ref(), &sessions).map_err(|error| {
                Refusal::new(Code::Internal, format!("can't erase the guard's log: {error}"))
            })?;
        }
        if forget.ids.is_empty() {
            self.forget_live_text(view, forget)?;
        }
        forgotten.count = earlier.unwrap_or(0);
        for batch in memories.chunks(BATCH) {
            let mut transaction = self.records.begin(Lock::Store)?;
            forgotten.count += erase(&mut *transaction, view, batch)?;
            receipt.map(|key| transaction.put(Shelf::Receipt, &key, &forgotten.count)).transpose()?;
            transaction.commit()?;
        }
        let remains = self.records.purge()?;
        self.records.sync()?;
        forgotten.copies = if view.actor.knows_the_host() { remains.copies } else { Vec::new() };
        forgotten.sessions = if view.actor.has_token() { sessions } else { Vec::new() };
        Ok(Forgotten { unerased: remains.unerased, ..forgotten })
    }

    /// Sets or lifts tombstones. An id that a memory has gets none.
    pub(super) fn bury(&self, ids: &[MemoryId], is_buried: bool) -> Result<()> {
        let mut transaction = self.records.begin(Lock::Store)?;
        for &id in ids {
            if transaction.is_buried(id)? != is_buried && (!is_buried || !transaction.holds(id)?) {
                transaction.set_buried(id, is_buried)?;
            }
        }
        self.commit_to_disk(transaction)
    }

    fn hide(&self, memories: &[(ProjectNumber, MemoryId)]) -> Result<()> {
        for batch in memories.chunks(BATCH) {
            let mut transaction = self.records.begin(Lock::Store)?;
            for &(project, id) in batch {
                if let Some(mut memory) = transaction.memory(project, id)? {
                    memory.hidden = true;
                    transaction.update(project, &memory)?;
                }
            }
            transaction.commit()?;
        }
        self.records.sync()
    }

    /// A session, an age or a project also covers turns in progress, and the prompts in the injection log.
    fn forget_live_text(&self, view: &View<'_>, forget: &Forget) -> Result<()> {
        let mut transaction = self.records.begin(Lock::Store)?;
        let mut names = HashSet::new();
        for mut session in sessions_in_view(&*transaction, view, forget)? {
            let time = session.recorder.open_turn().map_or(session.last_heard, |turn| turn.time);
            if covers(forget, &session.name, time) {
                drop_open_turn(&mut *transaction, &mut session)?;
                names.insert(std::mem::take(&mut session.name));
                (session.project.branch, session.project.area) = (None, None);
                transaction.put_session(session)?;
            }
        }
        // A project that had no number yet was logged with the global notes.
        for project in view.own.iter().copied().chain([GLOBAL]) {
            transaction.scrub_injections(Among::Project(project), |logged| {
                view.actor.owns(logged.holder.as_deref())
                    && covers(forget, &logged.injection.session, logged.injection.time)
                    && (view.own.contains(&project) || names.contains(&logged.injection.session))
            })?;
        }
        transaction.commit()
    }
}

/// Drops the session's turn in progress, so that neither its answer nor an import completes it.
pub fn drop_open_turn(transaction: &mut dyn Transaction, session: &mut Session) -> Result<()> {
    transaction.ask_for_purge();
    let said = session.recorder.open_turn().map(Memory::user_messages).unwrap_or_default();
    let prompts: Vec<_> = said.iter().map(|message| Some(prompt_digest(&session.name, message))).collect();
    let Some(id) = session.recorder.discard() else { return Ok(()) };
    transaction
        .scrub_injections(Among::Project(session.logged_with()), |logged| prompts.contains(&logged.prompt))?;
    transaction.set_buried(id, true)
}

/// Removes what was stored of a turn that turns out to be private, and all that quotes it.
pub fn remove_turn(
    transaction: &mut dyn Transaction,
    projects: &[ProjectNumber],
    id: MemoryId,
) -> Result<()> {
    let Some((project, turn)) = transaction.find(projects, id)? else { return Ok(()) };
    let ids: HashSet<_> = rules_of(transaction, project, &turn)?.into_iter().chain([id]).collect();
    file_notes::list(transaction, project, &turn, false)?;
    ids.iter().try_for_each(|&id| transaction.remove(project, id))?;
    transaction.scrub_quotations(&ids)
}

/// Those that are stored. An imported turn may list any id.
fn rules_of(records: &dyn Transaction, project: ProjectNumber, turn: &Memory) -> Result<Vec<MemoryId>> {
    let mut ids = Vec::new();
    for &id in &turn.rules {
        let rule = records.memory(project, id)?;
        ids.extend(rule.filter(|it| it.kind == MemoryKind::Rule && it.holder == turn.holder).map(|_| id));
    }
    Ok(ids)
}

/// Erases the guard's entries for these sessions, and for whatever else of the project the request covers.
pub fn erase_verdicts(
    home: &Home,
    forget: &Forget,
    project: Option<&Project>,
    sessions: &[Digest],
) -> io::Result<()> {
    let roots = RefCell::new(HashMap::<PathBuf, PathBuf>::new());
    let is_in_project = |folder: &PathBuf| {
        let root = roots.borrow_mut().entry(folder.clone()).or_insert_with(|| identify(folder).root).clone();
        forget.ids.is_empty() && project.is_none_or(|project| project.root == root)
    };
    guard::log::erase(home, |entry| {
        covers(forget, &entry.session, entry.time)
            && (sessions.contains(&Digest::of(&[entry.session.as_bytes()]))
                || is_in_project(&entry.workspace))
    })
}

fn covers(forget: &Forget, session: &str, time: Timestamp) -> bool {
    forget.session.as_ref().is_none_or(|name| name == session) && forget.before.is_none_or(|end| time < end)
}

/// At least those that the request covers.
fn sessions_in_view(records: &dyn Transaction, view: &View<'_>, forget: &Forget) -> Result<Vec<Session>> {
    let registry = records.registry()?;
    let named = forget.session.as_deref().map(|name| [session_mark(name)]);
    records.sessions(named.as_ref().map_or(Among::All, |marks| Among::Quoting(marks)), |session| {
        let mut projects =
            session.projects.iter().copied().chain(registry::find(&registry, &session.project));
        let is_here = view.project.as_ref().is_some_and(|here| {
            session.projects.is_empty()
                && (&here.root, &here.host) == (&session.project.root, &session.project.host)
        });
        view.actor.owns(session.holder.as_deref())
            && (is_here || projects.any(|project| view.own.contains(&project)))
    })
}

fn doomed(records: &dyn Transaction, view: &View<'_>, forget: &Forget, is_resent: bool) -> Result<Doomed> {
    let ways = [!forget.ids.is_empty(), forget.session.is_some(), forget.before.is_some(), forget.everything];
    if ways.into_iter().filter(|&given| given).count() != 1 {
        let error = "name what to forget in exactly one way: ids, session, before or everything";
        return Err(Refusal::new(Code::InvalidParams, error));
    }
    let mut doomed = Doomed::default();
    for digits in &forget.ids {
        let (project, memory) = match view.locate(records, digits) {
            Err(refusal) if is_resent && refusal.code == Code::NotFound => continue,
            found => found?,
        };
        view.actor.permit_change(project, &memory)?;
        doomed.memories.push((project, memory.id));
        doomed.sessions.extend(memory.session.clone());
        // An agent that hides a turn leaves the user's rules alone.
        for rule in rules_of(records, project, &memory)?.into_iter().filter(|_| !view.actor.is_agent()) {
            doomed.memories.push((project, rule));
        }
    }
    doomed.memories.sort_unstable();
    doomed.memories.dedup();
    if !forget.ids.is_empty() {
        return Ok(doomed);
    } else if view.project.is_none() && forget.session.is_none() {
        return Err(needs_project());
    }
    let (sight, session) = (view.actor.sight(Vec::new()), forget.session.as_deref());
    let filter = Filter { sight, session, withdrawn: true, before: forget.before, ..Filter::default() };
    for page in filter.pages(|filter| records.page(&view.own, filter, 4 * BATCH)) {
        for (project, memory) in page? {
            if view.actor.permit_change(project, &memory).is_ok() {
                doomed.memories.push((project, memory.id));
                doomed.sessions.extend(memory.session);
            }
        }
    }
    Ok(doomed)
}

/// Removes memories and all that quotes or names them, and counts those that were still there.
fn erase(
    transaction: &mut dyn Transaction,
    view: &View<'_>,
    memories: &[(ProjectNumber, MemoryId)],
) -> Result<usize> {
    let (mut ids, mut prompts, mut sessions, mut count) =
        (HashSet::new(), HashSet::new(), BTreeSet::new(), 0);
    for &(project, id) in memories {
        let Some(memory) = transaction.memory(project, id)? else { continue };
        transaction.remove(project, id)?;
        file_notes::list(transaction, project, &memory, false)?;
        transaction.set_buried(id, true)?;
        ids.insert(id);
        count += 1;
        let (Some(session), prompt) = (&memory.session, memory.prompt_and_answer().0) else { continue };
        sessions.insert((project, session.clone()));
        if memory.kind == MemoryKind::Turn {
            prompts.extend(memory.user_messages().iter().map(|message| prompt_digest(session, message)));
            if prompt.contains(MARKER) {
                transaction.set_buried(answer_id(&memory), true)?;
            }
        }
    }
    let (mut touched, mut emptied) = (HashSet::new(), HashSet::new());
    for (project, name) in &sessions {
        let filter = Filter { session: Some(name), withdrawn: true, ..Filter::default() };
        touched.insert(name);
        emptied.extend(transaction.page(&[*project], &filter, 1)?.memories.is_empty().then_some(name));
    }
    transaction.scrub_quotations(&ids)?;
    let marks: Vec<_> = touched.iter().map(|name| session_mark(name)).collect();
    transaction.scrub_injections(Among::Quoting(&marks), |logged| {
        let is_of_a_turn = logged.prompt.is_some_and(|prompt| prompts.contains(&prompt));
        view.actor.owns(logged.holder.as_deref())
            && (is_of_a_turn || emptied.contains(&logged.injection.session))
    })?;
    let is_touched =
        |session: &Session| touched.contains(&session.name) && view.actor.owns(session.holder.as_deref());
    for mut session in transaction.sessions(Among::Quoting(&marks), is_touched)? {
        session.recorder.drop_leftovers();
        // An open turn may be stored already, or be the echo of one that is.
        let is_doomed = session.recorder.open_turn().is_some_and(|turn| {
            ids.contains(&turn.id)
                || (session.recorder.unanswered().is_none()
                    && prompts.contains(&prompt_digest(&session.name, turn.prompt())))
        });
        if is_doomed {
            drop_open_turn(transaction, &mut session)?;
        }
        if session.recorder.open_turn().is_none() {
            (session.project.branch, session.project.area) = (None, None);
            if emptied.contains(&session.name) {
                session.name.clear();
            }
        }
        transaction.put_session(session)?;
    }
    Ok(count)
}
