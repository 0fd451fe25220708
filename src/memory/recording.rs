//! Feeds a live session's steps to its `Recorder`, and stores the turns and lessons that come out.

use super::{
    backend::{Result, Shelf, Transaction},
    capture::{add_sequel, free_turn_id, includes},
    forget::{drop_open_turn, remove_turn},
    intake::{CLOCK_SKEW, Offer, check_size, offer},
    state::Session,
};
use crate::protocol::{Memory, MemoryId, MemoryKind, Observation, ProjectNumber, Step};

pub fn record(
    transaction: &mut dyn Transaction,
    session: &mut Session,
    observation: &Observation,
) -> Result<()> {
    match &observation.step {
        Step::Answer { text } if observation.record => {
            if let Some(sequel) = session.recorder.take_sequel(text, &observation.turn) {
                let sequel = Memory { branch: session.project.branch.clone(), ..sequel };
                add_to_last_turn(transaction, session, &sequel, observation.turn.is_resumed)?;
            }
        }
        Step::Prompt { .. } | Step::Choice { .. } | Step::Plan { .. } if observation.record => {
            // The open turn's text may change. An id that no turn has makes `put_session` write it again.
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

/// What the model says after a hook sent it back, or a background task woke it, is often the turn's real
/// conclusion. A bare prompt may have been blocked, so it gets one only if a hook sent the model back.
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
