//! What a session is given: its briefing and pins, memories for a prompt, notes on a file, and a lesson for an error.

use jiff::Timestamp;

use super::{
    Service,
    backend::{Among, Damage, Result, Shelf, Transaction},
    block::{self, Section},
    capture::error_of_run,
    excerpt::{Excerpt, certain},
    file_notes::FileNotes,
    injection_log::{Logged, prompt_digest},
    notice::notices_of,
    pins::Pins,
    recall::{Query, is_an_aside},
    rules,
    state::{Reply, Session},
    thread::{Threads, is_fit},
    view::View,
};
use crate::{
    base::{
        digest::digest,
        notices,
        text::{counted, head, one_line},
    },
    protocol::{
        CommandRun, Hit, InjectedMemory, Injection, MemoryId, ModelState, Observation, Outcome, Relation,
        Step, Trigger,
    },
};

/// The lessons that a session is remembered to have had.
const MAX_TAUGHT: usize = 64;

/// What a step calls for, whether or not the session has seen it.
#[derive(Default)]
pub struct Candidates {
    pins: Pins,
    excerpts: Vec<Excerpt>,
    rules_left_out: usize,
    /// Of the files that the step edits for the first time.
    marks: Vec<MemoryId>,
    /// Best first.
    hits: Vec<Hit>,
    /// Why there is no hit, if this is a prompt.
    why_not: &'static str,
}

impl Candidates {
    /// What [`inject`] will ask about.
    pub fn ids(&self) -> Vec<MemoryId> {
        let pins = self.pins.fitting.iter().map(|(pin, _)| pin.id);
        let excerpts = self.excerpts.iter().flat_map(|excerpt| [excerpt.hit.memory.id, excerpt.seen_as]);
        let hits =
            self.hits.iter().flat_map(|hit| hit.memory.quoted_ids().chain([as_an_aside(hit.memory.id)]));
        pins.chain(excerpts).chain(hits).collect()
    }
}

impl Service {
    pub(super) fn candidates(
        &self,
        view: &View<'_>,
        session: &Session,
        observation: &Observation,
    ) -> Result<Candidates> {
        let mut found = Candidates::default();
        let recalls = view.config.memory.inject > 0;
        match &observation.step {
            _ if observation.context_limit == 0 => {}
            Step::Start | Step::Prompt { .. } | Step::Compaction => {
                found.pins = Pins::of(
                    &*self.read()?,
                    view,
                    &view.with_global(&session.projects),
                    observation.context_limit,
                )?;
                let is_compaction = observation.step == Step::Compaction;
                if recalls && (is_compaction || !session.is_briefed) {
                    (found.excerpts, found.rules_left_out) =
                        self.briefing(view, session, is_compaction || session.was_compacted)?;
                }
                if let Step::Prompt { text } = &observation.step {
                    found.why_not = "`inject` is 0 in the config.";
                    if recalls {
                        found
                            .excerpts
                            .extend(FileNotes::new(self, &*self.read()?, view, session)?.for_prompt(text)?);
                        (found.hits, found.why_not) = self.hits_for(text, view, session, observation.time)?;
                    }
                }
            }
            Step::Tool { runs, files, edited, .. } => {
                let records = self.read()?;
                found.hits = lessons(&*records, session, runs)?;
                if *edited && recalls {
                    (found.excerpts, found.marks) =
                        FileNotes::new(self, &*records, view, session)?.for_edit(files)?;
                }
            }
            _ => {}
        }
        found.hits =
            found.hits.into_iter().map(|hit| Hit { memory: view.present(hit.memory), ..hit }).collect();
        Ok(found)
    }

    /// With the reason to give if there are none.
    fn hits_for(
        &self,
        text: &str,
        view: &View<'_>,
        session: &Session,
        time: Timestamp,
    ) -> Result<(Vec<Hit>, &'static str)> {
        let projects = view.with_global(&session.projects);
        let sight = view.sight(&*self.read()?, &projects)?;
        let query = Query {
            text,
            projects: &projects,
            sight: &sight,
            limit: view.config.memory.inject,
            for_injection: true,
            as_prompt: true,
            is_mid_session: session.last_turn.is_some(),
            branch: session.project.branch.as_deref(),
            area: session.project.area.as_deref(),
            time,
            deadline: view.deadline,
        };
        Ok(match self.search.find(&query) {
            Ok(found) => {
                let records = &*self.read()?;
                let mut hits = Threads { records, projects: &projects, sight: &sight }.weave(found.hits)?;
                self.search_above(records, view, &query, &mut hits)?;
                let hits = hits.into_iter().map(|hit| rules::without_withdrawn(records, &projects, hit));
                let hits = hits.filter_map(Result::transpose).collect::<Result<_>>()?;
                (hits, found.silence.unwrap_or("No memory adds something to it."))
            }
            // The prompt is still to be recorded.
            Err(error) => {
                tracing::warn!(%error, "a search failed");
                (Vec::new(), "The search failed; see `tenter doctor`.")
            }
        })
    }

    /// What is wrong with the store or the model, if the user has not heard of it yet.
    pub(super) fn warnings(&self, transaction: &mut dyn Transaction, step: &Step) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if let Some(damage @ Damage { told: false, .. }) = transaction.read(Shelf::Damage, &[])? {
            warnings.push(damage.report.clone());
            transaction.put(Shelf::Damage, &[], &Damage { told: true, ..damage })?;
        }
        if let (Step::Prompt { .. }, ModelState::Unavailable(why)) = (step, self.search.model_state())
            && notices::once(&self.home, "no model")
        {
            let why = one_line(&why, 400);
            warnings.push(format!("tenter: recall goes by keywords alone: {why}. See `tenter doctor`."));
        }
        Ok(warnings)
    }
}

/// Writes the reply, and notes what is in it. What the session has seen leaves its place empty.
pub fn inject(
    transaction: &mut dyn Transaction,
    session: &mut Session,
    found: Candidates,
    observation: &Observation,
) -> Result<Reply> {
    let is_tool = matches!(observation.step, Step::Tool { .. });
    // Since the search, a memory may have been forgotten, or given to a parallel hook of this session.
    let is_new = |id| Result::Ok(!transaction.has_seen(session.key, id)? && !transaction.is_buried(id)?);
    let (mut given, mut entries, mut seen) = (Vec::new(), Vec::new(), found.marks);
    let why_not =
        if found.hits.is_empty() { found.why_not } else { "The session already has what matches it." };
    for (pin, entry) in found.pins.fitting {
        if is_new(pin.id)? {
            seen.push(pin.id);
            entries.push((Section::Notes, entry));
            let text = pin.text.clone();
            given.push((Section::Notes, certain(pin, text, "It is pinned.")));
        }
    }
    // The count of the pins that were left out is given once too, as if it were a memory.
    let left_out = found.pins.left_out.len();
    let count = digest(&[b"pins left out", &left_out.to_le_bytes()]);
    let left_out = if left_out > 0 && is_new(count)? { left_out } else { 0 };
    if left_out > 0 {
        seen.push(count);
        let pins = counted(left_out, "pinned note is", "pinned notes are");
        entries.push((Section::Notes, format!("{pins} left out for lack of room.\n")));
    }
    let mut hits = Vec::new();
    for hit in found.hits {
        let id = hit.memory.id;
        // A turn that the session was given without its correction comes again with it.
        let correction = hit.memory.thread.iter().rfind(|turn| turn.relation == Relation::Correction);
        let is_new = if is_tool {
            !session.taught.contains(&id)
        } else if is_an_aside(&hit) {
            let is_told = found.excerpts.iter().any(|excerpt| excerpt.hit.memory.id == id);
            !is_told && is_new(id)? && is_new(as_an_aside(id))?
        } else {
            is_new(id)? || correction.map_or(Ok(false), |turn| is_new(turn.id))?
        };
        let is_new = is_new && !transaction.is_buried(id)?;
        let is_erased = hit.memory.thread.iter().any(|turn| transaction.is_buried(turn.id) != Ok(false));
        hits.extend((is_new && !is_erased && !seen.contains(&id)).then_some(hit));
    }
    if hits.iter().all(is_an_aside) {
        hits.clear();
    }
    for Excerpt { section, hit, entry, seen_as } in found.excerpts {
        let id = hit.memory.id;
        if section == Section::Rules {
            hits.retain(|other| other.memory.id != id);
        }
        // What the search picked from a turn serves a prompt better than the turn's gist.
        let is_a_hit = hits.iter().any(|other| {
            other.memory.id == id
                && (section != Section::FileNotes || other.passage.len() == other.memory.text.len())
        });
        if !is_a_hit && !seen.contains(&seen_as) && is_new(seen_as)? && !transaction.is_buried(id)? {
            seen.push(seen_as);
            entries.push((section, entry));
            given.push((section, hit));
        }
    }
    if found.rules_left_out > 0 && entries.iter().any(|(section, _)| *section == Section::Rules) {
        let rules = counted(found.rules_left_out, "more rule is", "more rules are");
        entries.push((Section::Rules, format!("{rules} left out for lack of room.\n")));
    }
    let opens = matches!(observation.step, Step::Start | Step::Prompt { .. } | Step::Compaction);
    session.is_briefed |= opens && observation.context_limit > 0;

    let branch = session.project.branch.as_deref();
    let block = block::render_after(&entries, &mut hits, branch, observation.context_limit);
    let Some(block) = block else {
        if entries.is_empty() {
            seen.iter().try_for_each(|&mark| transaction.set_seen(session.key, mark, true))?;
        }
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
    seen.extend(asides.iter().map(|hit| as_an_aside(hit.memory.id)));
    seen.iter().try_for_each(|&id| transaction.set_seen(session.key, id, true))?;
    if is_lesson {
        session.taught.splice(..0, hits.iter().map(|hit| hit.memory.id));
        session.taught.truncate(MAX_TAUGHT);
    }
    let notices = notices_of(&hits, &given, left_out, is_lesson);
    // The user hears first of what this very step called for.
    let given: Vec<_> = hits.into_iter().chain(given.into_iter().map(|(_, hit)| hit)).collect();
    let quoted = given.iter().flat_map(|hit| hit.memory.quoted_ids()).chain(seen).collect();
    let mut outcome = Outcome { notices, ..Outcome::default() };
    transaction.log_injection(session.logged_with(), &logged(session, given, observation), block.len())?;
    outcome.control.context = Some(block);
    Ok(Reply { outcome, quoted, told: Vec::new() })
}

/// Tells the user of new rules, if this is a step whose notices they see.
pub fn announce_rules(
    transaction: &mut dyn Transaction,
    session: &Session,
    reply: &mut Reply,
    observation: &Observation,
) -> Result<()> {
    let is_read = match observation.step {
        Step::Answer { .. } => true,
        Step::Start | Step::Prompt { .. } => observation.context_limit > 0,
        _ => false,
    };
    if is_read {
        let news = rules::take_news(transaction, session.logged_with(), session.holder.as_deref())?;
        reply.outcome.notices.extend(rules::notices(&news));
        reply.told = news.iter().map(|rule| rule.id).collect();
    }
    Ok(())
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

/// What a session has seen once it got a memory's line. A later prompt may still get the memory.
fn as_an_aside(id: MemoryId) -> MemoryId {
    digest(&[b"aside", &id.0])
}

fn lessons(records: &dyn Transaction, session: &Session, runs: &[CommandRun]) -> Result<Vec<Hit>> {
    let mut hits: Vec<Hit> = Vec::new();
    for error in runs.iter().filter_map(error_of_run) {
        let mut lessons = session.projects.iter().map(|&project| records.lesson(project, error));
        let lesson = lessons.find_map(Result::transpose).transpose()?.filter(is_fit);
        if let Some(lesson) = lesson.filter(|lesson| hits.iter().all(|hit| hit.memory.id != lesson.id)) {
            let text = lesson.text.clone();
            hits.push(certain(lesson, text, "A command failed with the same error."));
        }
    }
    Ok(hits)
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
