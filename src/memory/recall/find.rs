//! One search, from the query's text to its hits.

use std::{
    collections::HashSet,
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::tz::TimeZone;

use super::{
    Analyzer, Bm25, Embedder, Found, Query, Search, Vector,
    embed::{Extent, Worker},
    language::{Ask, Intent, correctable, respellings},
    rank::{Candidate, Judge, Measurer, Scorer, Shortlist, Verdict, anything_matches, arrange},
};
use crate::{
    base::text,
    memory::{
        Sight,
        backend::{Patience, Reading},
    },
    protocol::{Hit, Memory, ProjectNumber},
};

/// How many candidates past the limit are read, for repeats and updates to be seen.
const SPARE_CANDIDATES: usize = 20;
/// In a prompt of up to this many bytes, this many mistyped words are corrected. A longer one has words to spare.
const RESPELT_BYTES: usize = 160;
const RESPELT_WORDS: usize = 2;
/// How long `nearest` waits for the model and the indexes.
const NEAREST_PATIENCE: Duration = Duration::from_secs(4);

/// What a search has got ready.
struct Prepared<'a> {
    readings: Vec<(ProjectNumber, Box<dyn Reading + 'a>)>,
    embedder: Option<Arc<Embedder>>,
    notes_only: bool,
}

impl Search {
    /// Leaves out what is not recallable, or not in sight.
    pub fn find(&self, query: &Query<'_>) -> io::Result<Found> {
        let now = query.time.to_zoned_datetime(TimeZone::system());
        let (mut whole, question) = Ask::read(query.text, &now);
        let is_only = |intent| query.for_injection && whole.request.intent == intent && question.is_none();
        if whole.prose.is_empty() || is_only(Intent::SmallTalk) {
            return Ok(Found::of(Vec::new(), query, Verdict::SmallTalk));
        }
        // A third of the time is kept for the search itself, and for the reply.
        let until = query.deadline - query.deadline.saturating_duration_since(Instant::now()) / 3;
        let patience = Patience { until, for_bulk: !query.for_injection };
        let worker = self.worker.read();
        let mut prepared = self.open_projects(query.projects, query.sight, patience)?;
        let is_chore = is_only(Intent::Chore);
        // Even as a first prompt, "speed it up" means what is at hand.
        let is_vague = is_only(Intent::Task) && whole.request.subjects == 1 && !whole.is_a_question();
        if is_chore || (question.is_none() && (query.is_mid_session || is_vague) && whole.request.is_reply) {
            // Only a note with its very words can help, and that needs no model.
            prepared.notes_only = true;
            let why_none = if is_chore { Verdict::Chore } else { Verdict::FollowUp };
            return Ok(Found::of(prepared.answer(query, &whole, None)?, query, why_none));
        }
        let _pause = worker.pause();
        self.add_model(&mut prepared, &worker, patience)?;
        if let Some(respelt) = prepared.respelt(query.text)? {
            whole = Ask::read(&respelt, &now).0;
        }

        let vectors =
            prepared.embedder.as_ref().map(|it| it.asks(&whole, question.as_ref(), query.as_prompt));
        let [of_whole, of_question] = vectors.transpose()?.unwrap_or_default();
        let mut hits = prepared.answer(query, &whole, of_whole)?;
        if let Some(question) = &question {
            hits = merge(prepared.answer(query, question, of_question)?, hits);
            hits.truncate(query.limit);
        }
        let on_the_best = hits.first().map_or(Verdict::NoMemories, |(_, verdict)| *verdict);
        Ok(Found::of(hits, query, on_the_best))
    }

    /// The nearest memories by plain cosine, best first. Fails without a model.
    pub fn nearest(
        &self,
        text: &str,
        projects: &[ProjectNumber],
        sight: &Sight,
        limit: usize,
    ) -> io::Result<Vec<(Memory, f32)>> {
        let worker = self.worker.read();
        let _pause = worker.pause();
        let patience = Patience { until: Instant::now() + NEAREST_PATIENCE, for_bulk: true };
        let mut prepared = self.open_projects(projects, sight, patience)?;
        self.add_model(&mut prepared, &worker, patience)?;
        let Prepared { readings, embedder, .. } = prepared;
        if readings.is_empty() {
            return Ok(Vec::new());
        }
        let embedder =
            embedder.ok_or_else(|| io::Error::other("the model is not ready; `tenter status` says why"))?;
        let query = Vector::of(&embedder.query(text::head(text, 4000), Extent::PASSAGE)?);
        let mut found = Vec::new();
        for (_, reading) in &readings {
            // Several passages may be one memory's.
            let depth = limit.saturating_mul(8).max(64);
            let nearest = reading.candidates(&Bm25::default(), Some(&query), depth)?.by_vector;
            let mut seen = HashSet::new();
            let nearest = nearest.into_iter().filter(|(handle, _)| seen.insert(*handle)).take(limit);
            let (handles, cosines): (Vec<_>, Vec<_>) = nearest
                .filter_map(|(handle, vector)| Some((handle, query.cosine(&vector?).min(1.0))))
                .unzip();
            let memories = reading.memories(&handles)?.into_iter().zip(cosines);
            found.extend(memories.filter_map(|(memory, cosine)| Some((memory?, cosine))));
        }
        found.sort_by(|left, right| right.1.total_cmp(&left.1));
        found.truncate(limit);
        Ok(found)
    }

    /// Leaves out those that have no memories.
    fn open_projects(
        &self,
        projects: &[ProjectNumber],
        sight: &Sight,
        patience: Patience,
    ) -> io::Result<Prepared<'_>> {
        let mut readings = Vec::new();
        for &project in projects {
            readings.extend(self.passages.read(project, sight, patience)?.map(|reading| (project, reading)));
        }
        Ok(Prepared { readings, embedder: None, notes_only: false })
    }

    /// Waits for the model if there is anything to search, and makes the latest memories findable by meaning.
    fn add_model(&self, prepared: &mut Prepared<'_>, worker: &Worker, patience: Patience) -> io::Result<()> {
        let Prepared { readings, embedder, .. } = prepared;
        *embedder = (!readings.is_empty()).then(|| worker.model.ready_by(patience.until)).flatten();
        let Some(embedder) = embedder else { return Ok(()) };
        worker.embed_latest(
            embedder,
            &*self.passages,
            readings.iter().map(|(_, reading)| &**reading),
            patience,
        )
    }
}

impl Found {
    /// `why_none` explains an empty result.
    fn of(mut judged: Vec<(Hit, Verdict)>, query: &Query<'_>, why_none: Verdict) -> Self {
        judged.retain(|(_, verdict)| verdict.injects() || !query.for_injection);
        let mut hits: Vec<_> = judged.into_iter().map(|(hit, _)| hit).collect();
        if !query.for_injection {
            // A list is in the order of how well its memories match, and its scores never rise.
            (1..hits.len()).for_each(|at| hits[at].score = hits[at].score.min(hits[at - 1].score));
        }
        Self { silence: hits.is_empty().then(|| why_none.silence()), hits }
    }
}

impl Prepared<'_> {
    /// The text, if it has words that neither the model nor any memory knows, and that a known word is one slip from.
    fn respelt(&self, text: &str) -> io::Result<Option<String>> {
        let is_unusual = |word: &&str| self.embedder.as_ref().is_none_or(|model| !model.knows(word));
        let unusual: Vec<_> =
            correctable(if text.len() <= RESPELT_BYTES { text } else { "" }).filter(is_unusual).collect();
        let unknown = unusual.iter().zip(self.are_known(&unusual)?).filter(|(_, is_known)| !is_known);
        let mut respelt: Option<String> = None;
        for (word, _) in unknown.take(RESPELT_WORDS) {
            let respellings = respellings(word);
            if let Some(at) = self.are_known(&respellings)?.into_iter().position(|is_known| is_known) {
                respelt = Some(respelt.as_deref().unwrap_or(text).replace(word, &respellings[at]));
            }
        }
        Ok(respelt)
    }

    /// For each plain word, whether it is a stop word or a memory has it.
    fn are_known(&self, words: &[impl AsRef<str>]) -> io::Result<Vec<bool>> {
        let mut analyzer = Analyzer::default();
        let terms: Vec<_> = words.iter().map(|word| analyzer.terms(word.as_ref())).collect();
        let terms: Vec<_> = terms.iter().map(|term| term.trim_end()).collect();
        let mut known: Vec<_> = terms.iter().map(|term| term.is_empty()).collect();
        for (_, reading) in self.readings.iter().filter(|_| !words.is_empty()) {
            let frequencies = reading.statistics(&terms)?.frequencies;
            known.iter_mut().zip(frequencies).for_each(|(is_known, frequency)| *is_known |= frequency > 0);
        }
        Ok(known)
    }

    fn answer(
        &self,
        query: &Query<'_>,
        ask: &Ask,
        vector: Option<Vector>,
    ) -> io::Result<Vec<(Hit, Verdict)>> {
        let embedder = self.embedder.as_deref();
        let terms: Vec<_> = ask.terms.iter().map(|(term, _)| term.as_str()).collect();
        let (mut evidence, mut searched) = (Vec::new(), Vec::new());
        for (project, reading) in &self.readings {
            reading.expect_candidates(vector.as_ref(), Shortlist::depth(query.limit));
            let statistics = reading.statistics(&terms)?;
            let bm25 = Bm25::new(&ask.terms, &statistics);
            let candidates = reading.candidates(&bm25, vector.as_ref(), Shortlist::depth(query.limit))?;
            let shortlist = Shortlist::of(&candidates, query.limit);
            let facts = reading.facts(&bm25, &shortlist.memories, &shortlist.with_neighbours)?;
            let measurer = Measurer::new(
                *project,
                &statistics,
                &bm25,
                vector.as_ref(),
                embedder.map_or(0.0, |it| it.baseline),
            );
            evidence.extend(facts.iter().map(|facts| measurer.measure(facts)));
            searched.push(statistics);
        }
        if self.notes_only {
            evidence.retain(|it| it.traits.session == 0 && it.traits.answer_at == 0);
        }
        if !query.for_injection && !query.sight.is_narrowed() && !anything_matches(ask, &evidence, embedder) {
            return Ok(Vec::new());
        }
        let scorer = Scorer::new(ask, &evidence, &searched);
        let sorted = scorer.sorted(evidence);
        let judge = Judge::new(&scorer, &sorted, query.is_mid_session);
        let best = &sorted[..sorted.len().min(query.limit.saturating_add(SPARE_CANDIDATES))];
        // Most prompts get nothing, and the best match is then enough to say why.
        let is_in_vain = query.for_injection && !best.iter().any(|(score, it)| judge.may_help(it, *score));
        let best = best.iter().map(|(_, evidence)| evidence).take(if is_in_vain { 1 } else { usize::MAX });

        let mut candidates = Vec::new();
        for (project, reading) in &self.readings {
            let own = best.clone().filter(|evidence| evidence.project == *project);
            let handles: Vec<_> = own.clone().map(|evidence| evidence.handle).collect();
            let read = own.cloned().zip(reading.memories(&handles)?);
            candidates
                .extend(read.filter_map(|(evidence, memory)| Some(Candidate { evidence, memory: memory? })));
        }
        Ok(arrange(&judge, query, candidates))
    }
}

/// What answers the question goes first, and leaves room for what matches the prompt as a whole.
fn merge(for_question: Vec<(Hit, Verdict)>, mut for_whole: Vec<(Hit, Verdict)>) -> Vec<(Hit, Verdict)> {
    let is_injected = |(_, verdict): &(Hit, Verdict)| verdict.injects();
    let room = if for_whole.first().is_some_and(is_injected) { 1 } else { usize::MAX };
    let mut hits: Vec<_> = for_question.into_iter().filter(is_injected).take(room).collect();
    for_whole.retain(|(other, _)| hits.iter().all(|(hit, _)| hit.memory.id != other.memory.id));
    hits.extend(for_whole);
    hits
}
