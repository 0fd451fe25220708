//! Writes the reply to a step, and notes what its session was given.

use jiff::Timestamp;

use super::{
    backend::{Among, Damage, Result, Shelf, Transaction},
    block,
    candidates::{Candidates, as_an_aside, in_part},
    injection_log::{Logged, prompt_digest},
    notice::notices_of,
    recall::is_an_aside,
    rules,
    selection::Selection,
    state::{Reply, Session},
};
use crate::{
    base::text::{head, one_line},
    protocol::{Hit, InjectedMemory, Injection, Observation, Outcome, Step, Trigger},
};

/// The lessons that a session is remembered to have had.
const MAX_TAUGHT: usize = 64;

pub fn inject(
    transaction: &mut dyn Transaction,
    session: &mut Session,
    found: Candidates,
    observation: &Observation,
) -> Result<Reply> {
    let is_tool = matches!(observation.step, Step::Tool { .. });
    let why_not =
        if found.hits.is_empty() { found.why_not } else { "The session already has what matches it." };
    let Selection { entries, given, mut hits, mut seen, pins_left_out, .. } =
        Selection::of(transaction, session, found, observation)?;
    let opens = matches!(observation.step, Step::Start | Step::Prompt { .. } | Step::Compaction);
    session.is_briefed |= opens && observation.context_limit > 0;

    let branch = session.project.branch.as_deref();
    let block = block::render_after(&entries, &mut hits, branch, observation.context_limit);
    let Some(block) = block else {
        seen.iter().try_for_each(|&mark| transaction.set_seen(session.key, mark, true))?;
        if !why_not.is_empty() && !is_tool {
            let mut logged = logged(session, Vec::new(), observation);
            logged.injection.reason = Some(why_not.to_owned());
            transaction.log_injection(session.logged_with(), &logged, 0)?;
        }
        return Ok(Reply::default());
    };
    let is_lesson = is_tool && !hits.is_empty();
    let (asides, others): (Vec<_>, Vec<_>) = hits.iter().partition(|hit| is_an_aside(hit));
    seen.extend(others.iter().flat_map(|hit| hit.memory.quoted_ids()));
    let cut = others.iter().flat_map(|hit| hit.memory.quoted_ids().filter(|_| hit.passage.contains('…')));
    seen.extend(cut.map(in_part));
    seen.extend(asides.iter().map(|hit| as_an_aside(hit.memory.id)));
    seen.iter().try_for_each(|&id| transaction.set_seen(session.key, id, true))?;
    if is_lesson {
        session.taught.splice(..0, hits.iter().map(|hit| hit.memory.id));
        session.taught.truncate(MAX_TAUGHT);
    }
    let notices = notices_of(&hits, &given, pins_left_out, is_lesson);
    // The user hears first of what this very step called for.
    let given: Vec<_> = hits.into_iter().chain(given.into_iter().map(|(_, hit)| hit)).collect();
    let quoted = given.iter().flat_map(|hit| hit.memory.quoted_ids()).chain(seen).collect();
    let mut outcome = Outcome { notices, ..Outcome::default() };
    transaction.log_injection(session.logged_with(), &logged(session, given, observation), block.len())?;
    outcome.control.context = Some(block);
    Ok(Reply { outcome, quoted, told: Vec::new() })
}

/// Takes back a reply that its session never got, so that what was in it may be given again.
pub fn withdraw(
    transaction: &mut dyn Transaction,
    mut session: Session,
    reply: &Reply,
    observation: &Observation,
) -> Result<()> {
    transaction.mark(Shelf::Reply, &[session.key.0, observation.id.0].concat())?;
    reply.quoted.iter().try_for_each(|&id| transaction.set_seen(session.key, id, false))?;
    let damage: Option<Damage> = transaction.read(Shelf::Damage, &[])?;
    if let Some(damage) = damage.filter(|damage| reply.outcome.notices.contains(&damage.report)) {
        transaction.put(Shelf::Damage, &[], &Damage { told: false, ..damage })?;
    }
    transaction.scrub_injections(Among::Project(session.logged_with()), |logged| {
        logged.injection.time == observation.time && logged.injection.session == observation.session
    })?;
    for &rule in &reply.told {
        rules::mark_as_news(transaction, session.logged_with(), session.holder.as_deref(), rule)?;
    }
    session.is_briefed &= matches!(observation.step, Step::Tool { .. } | Step::Answer { .. });
    session.taught.retain(|lesson| !reply.quoted.contains(lesson));
    transaction.put_session(session)
}

fn logged(session: &Session, hits: Vec<Hit>, observation: &Observation) -> Logged {
    let prompt = match &observation.step {
        Step::Prompt { text } if observation.record => Some(text),
        _ => None,
    };
    let quoted = hits.iter().flat_map(|hit| &hit.memory.thread).map(|turn| turn.id).collect();
    let memories = hits.into_iter().map(|hit| InjectedMemory {
        id: hit.memory.id,
        score: hit.score,
        passage: head(&hit.passage, 2000).to_owned(),
        explanation: hit.explanation.unwrap_or_default(),
    });
    let injection = Injection {
        time: observation.time,
        project: session.project.name.clone(),
        agent: observation.agent,
        session: session.name.clone(),
        prompt: prompt.map(|text| one_line(text, 200)).unwrap_or_default(),
        memories: memories.collect(),
        reason: None,
        trigger: Trigger::of(&observation.step),
        forgotten: 0,
    };
    let prompt = prompt.map(|text| prompt_digest(&session.name, text));
    Logged { injection, holder: session.holder.clone(), logged_at: Timestamp::now(), prompt, quoted }
}
