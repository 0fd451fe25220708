//! A live session's steps. Each is applied once, together with the turn that it ends and the reply it gets.

use jiff::Timestamp;

use super::{
    Service,
    backend::{Lock, Result, Shelf, Transaction},
    capture::{add_sequel, free_turn_id, includes},
    forget::{drop_open_turn, remove_turn},
    inject::{announce_rules, inject, withdraw},
    intake::{CLOCK_SKEW, Offer, check_size, offer, redact_in_place},
    registry,
    state::{Reply, Session},
    view::{View, needs_project},
};
use crate::protocol::{
    Digest, Memory, MemoryId, MemoryKind, Observation, Outcome, ProjectNumber, Reach, Step,
};

impl Service {
    pub(super) fn observe(
        &self,
        mut view: View<'_>,
        mut observation: Observation,
        is_spooled: bool,
    ) -> Result<Outcome> {
        check_size(size(&observation))?;
        // Its sender may be an older tenter, whose rules miss more.
        match &mut observation.step {
            Step::Prompt { text } | Step::Choice { text } | Step::Plan { text } | Step::Answer { text } => {
                _ = redact_in_place(text)
            }
            Step::Tool { runs, .. } => {
                for text in runs.iter_mut().flat_map(|run| [&mut run.command, &mut run.output]) {
                    redact_in_place(text);
                }
            }
            _ => {}
        }
        observation.turn.said.iter_mut().for_each(|text| _ = redact_in_place(text));
        let observation = &observation;
        let key = self.session_key(&mut view, observation)?;

        // The search is the slow part, so it runs before other writers are kept out.
        let reader = self.read()?;
        reader.expect_session(key, observation.id.0)?;
        let session = session_of(&*reader, key, &view, observation)?;
        let is_new = reader.reply(key, observation.id.0)?.is_none();
        drop(reader);
        let candidates = is_new.then(|| self.candidates(&view, &session, observation)).transpose()?;
        let opens_a_turn = matches!(observation.step, Step::Prompt { .. } | Step::Tool { .. });
        if observation.record && opens_a_turn && session.projects.is_empty() {
            self.register(&session.project)?;
        }

        let mut transaction = self.records.begin(Lock::Session(key))?;
        transaction.expect_session(key, observation.id.0)?;
        let mut session = session_of(&*transaction, key, &view, observation)?;
        if let Some(reply) = transaction.reply(key, observation.id.0)? {
            if !is_spooled || reply == Reply::default() {
                return Ok(reply.outcome);
            }
            transaction.lock_projects(session.locks())?;
            withdraw(&mut *transaction, session, &reply, observation)?;
            return transaction.commit().map(|()| Outcome::default());
        }
        let candidates = candidates.unwrap_or_default();
        let offered = candidates.ids();
        // Most steps are of a tool that calls for nothing, and those need not wait for their project's other sessions.
        if !(offered.is_empty() && matches!(observation.step, Step::Tool { .. })) {
            transaction.lock_projects(session.locks())?;
        }
        transaction.expect_reply(&session, &offered)?;
        record(&mut *transaction, &mut session, observation)?;
        let mut reply = inject(&mut *transaction, &mut session, candidates, observation)?;
        if observation.context_limit > 0 && view.actor.knows_the_host() {
            reply.outcome.notices.splice(..0, self.warnings(&mut *transaction, &observation.step)?);
        }
        if !is_spooled {
            announce_rules(&mut *transaction, &session, &mut reply, observation)?;
        }
        transaction.put_reply(&mut session, observation.id.0, &reply)?;
        (session.last_heard, session.ended) = (Timestamp::now(), observation.step == Step::End);
        transaction.put_session(session)?;
        transaction.commit().map(|()| reply.outcome)
    }

    /// Naming the session of another holder, or of a project out of reach, gets a sender nowhere. Sessions
    /// without a name are told apart by their project.
    fn session_key(&self, view: &mut View<'_>, observation: &Observation) -> Result<Digest> {
        let is_confined = view.actor.reach == Reach::Project || observation.session.is_empty();
        if is_confined && observation.record {
            self.destination(view)?;
        }
        let project = view.project.as_ref().ok_or_else(needs_project)?;
        let bounds = match view.own.first() {
            _ if !is_confined => String::new(),
            Some(number) => number.to_string(),
            None => format!("{}{:?}", project.root.display(), project.remote),
        };
        let host = project.host.as_deref().unwrap_or_default();
        let parts = [observation.agent.name(), &observation.session, host, &bounds];
        Ok(Digest::of(&parts.into_iter().chain(view.actor.holder()).map(str::as_bytes).collect::<Vec<_>>()))
    }
}

/// Stores what a session has finished, unless an import was quicker. A turn whose id another one took
/// meanwhile gets the next.
pub fn keep(transaction: &mut dyn Transaction, session: &Session, mut memory: Memory) -> Result<MemoryId> {
    let projects = &session.projects;
    transaction.lock_projects(session.locks())?;
    memory.holder.clone_from(&session.holder);
    if memory.kind != MemoryKind::Turn {
        return offer(transaction, projects, &memory).map(|_| memory.id);
    }
    let (agent, name) = (memory.agent.unwrap_or_default(), memory.session.clone().unwrap_or_default());
    let prompt = memory.prompt().to_owned();
    let imported = free_turn_id(agent, &name, &prompt, |id| {
        transaction.has(Shelf::Witnessed, &id.0) == Ok(true) || transaction.is_buried(id) == Ok(true)
    });
    let is_same = |(_, stored): (_, Memory)| {
        let overlaps = || includes(&stored, &memory) || includes(&memory, &stored);
        let is_simultaneous = stored.time.duration_since(memory.time).abs() < CLOCK_SKEW;
        stored.holder == memory.holder && (stored.text == memory.text || (is_simultaneous && overlaps()))
    };
    if transaction.find(projects, imported)?.is_some_and(is_same) {
        memory.id = imported;
        offer(transaction, projects, &memory)?;
    } else if offer(transaction, projects, &memory)? == Offer::Differs {
        memory.id = free_turn_id(agent, &name, &prompt, |id| is_taken(transaction, projects, id));
        offer(transaction, projects, &memory)?;
    }
    transaction.mark(Shelf::Witnessed, &memory.id.0)?;
    let rules = transaction.find(projects, memory.id)?.map(|(_, stored)| stored.rules).unwrap_or_default();
    rules.into_iter().chain([memory.id]).try_for_each(|id| transaction.set_seen(session.key, id, true))?;
    Ok(memory.id)
}

/// The session's state. Its project is that of its first event, wherever later ones come from.
fn session_of(
    records: &dyn Transaction,
    key: Digest,
    view: &View<'_>,
    observation: &Observation,
) -> Result<Session> {
    let here = view.project.clone().unwrap_or_default();
    let mut session = records.session(key)?.unwrap_or_else(|| Session {
        key,
        holder: view.actor.holder().map(str::to_owned),
        project: here.clone(),
        projects: view.own.clone(),
        ..Session::default()
    });
    session.name.clone_from(&observation.session);
    if session.projects.is_empty() {
        session.projects = registry::find(&*records.registry()?, &session.project);
    }
    if session.projects.first().is_some_and(|number| view.own.contains(number)) {
        (session.project, session.projects) = (here, view.own.clone());
    } else if view.own.is_empty() && session.project.root == here.root {
        session.project = here;
    }
    Ok(session)
}

fn record(transaction: &mut dyn Transaction, session: &mut Session, observation: &Observation) -> Result<()> {
    match &observation.step {
        Step::Answer { text } if observation.record => {
            if let Some(sequel) = session.recorder.take_sequel(text, &observation.turn) {
                let sequel = Memory { branch: session.project.branch.clone(), ..sequel };
                add_to_last_turn(transaction, session, &sequel, observation.turn.is_resumed)?;
            }
        }
        Step::Prompt { .. } | Step::Choice { .. } | Step::Plan { .. } if observation.record => {
            // The open turn's text may change, so what is on its shelf no longer counts as its own.
            (session.turn_is_kept, session.shelved_prompt) =
                (false, session.shelved_prompt.map(|_| MemoryId::default()));
        }
        Step::Tool { .. } if observation.record => session.turn_is_kept = false,
        Step::Withhold => {
            // A turn that was silent for long, or that a briefing told of, is stored already.
            if let Some(turn) = session.recorder.open_turn() {
                remove_turn(transaction, &session.projects, turn.id)?;
            }
            drop_open_turn(transaction, session)?;
        }
        Step::Compaction => {
            transaction.clear(Shelf::Seen, &session.key.0)?;
            session.taught.clear();
            (session.is_briefed, session.was_compacted) = (false, true);
        }
        _ => {}
    }
    let Session { recorder, project, projects, .. } = session;
    for memory in recorder.resume(observation, project, |id| is_taken(transaction, projects, id)) {
        let was_heeded = !memory.is_bare_prompt() || matches!(observation.step, Step::Answer { .. });
        let is_last = memory.kind == MemoryKind::Turn && was_heeded;
        let id = keep(transaction, session, memory)?;
        session.last_turn = is_last.then_some(id).or(session.last_turn);
    }
    // What follows a turn that is not recorded must not join an earlier one.
    if !observation.record || observation.step == Step::Withhold {
        session.last_turn = None;
    }
    Ok(())
}

/// What the model says after a hook sent it back, or a background task woke it, is often the turn's real
/// conclusion. Only the first shows that it ever saw a bare prompt.
fn add_to_last_turn(
    transaction: &mut dyn Transaction,
    session: &Session,
    sequel: &Memory,
    is_resumed: bool,
) -> Result<()> {
    let found = session.last_turn.map(|id| transaction.find(&session.projects, id)).transpose()?;
    let Some((_, mut turn)) = found.flatten().filter(|(_, turn)| is_resumed || !turn.is_bare_prompt()) else {
        return Ok(());
    };
    add_sequel(&mut turn, sequel);
    if check_size(turn.bytes()).is_ok() {
        offer(transaction, &session.projects, &turn)?;
    }
    Ok(())
}

/// An error need not be passed on: storing the turn under that id then meets it again.
fn is_taken(records: &dyn Transaction, projects: &[ProjectNumber], id: MemoryId) -> bool {
    records.is_buried(id) == Ok(true) || matches!(records.find(projects, id), Ok(Some(_)))
}

/// A step from `capture` is far below the limit, but a gateway's client may send anything. Two steps make
/// a turn, so each counts double.
fn size(observation: &Observation) -> usize {
    let step = match &observation.step {
        Step::Prompt { text } | Step::Choice { text } | Step::Plan { text } | Step::Answer { text } => {
            text.len()
        }
        Step::Tool { files, runs, .. } => {
            let runs = runs.iter().map(|run| run.command.len() + run.output.len());
            files.iter().map(String::len).chain(runs).max().unwrap_or(0) * 64
        }
        Step::Start | Step::Wake | Step::Withhold | Step::Compaction | Step::End => 0,
    };
    let said = observation.turn.said.iter().map(String::len).sum::<usize>();
    2 * (step + observation.session.len() + observation.turn.id.len()) + said
}
