//! What a step calls for: the briefing and pins, memories for a prompt, notes on a file, and a lesson for an error.

use jiff::Timestamp;

use super::{
    Service,
    backend::{Result, Transaction},
    capture::error_of_run,
    excerpt::{Excerpt, certain},
    file_notes::FileNotes,
    pins::Pins,
    recall::Query,
    rules,
    state::Session,
    thread::{Threads, is_fit},
    view::View,
};
use crate::{
    base::digest::digest,
    protocol::{CommandRun, Hit, MemoryId, Observation, Step},
};

/// Found with no lock held, whether or not the session has seen them.
#[derive(Default)]
pub struct Candidates {
    pub pins: Pins,
    pub excerpts: Vec<Excerpt>,
    pub rules_left_out: usize,
    /// Of the files that the step edits for the first time.
    pub marks: Vec<MemoryId>,
    /// Best first.
    pub hits: Vec<Hit>,
    /// Why there is no hit, if this is a prompt.
    pub why_not: &'static str,
}

impl Candidates {
    /// Those of which the reply must know whether the session has seen them, or they are forgotten.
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
}

/// What a session has seen once it got a memory's line. A later prompt may still get the memory.
pub fn as_an_aside(id: MemoryId) -> MemoryId {
    digest(&[b"aside", &id.0])
}

/// What a session has seen once it got a memory with a part cut out.
pub fn in_part(id: MemoryId) -> MemoryId {
    digest(&[b"in part", &id.0])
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
