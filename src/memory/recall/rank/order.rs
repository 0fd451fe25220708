//! From scores to the final list: variety, and newer before older.

use std::path::Path;

use super::{
    Judge, REPEAT_COSINE, Scorer, Verdict,
    evidence::Evidence,
    excerpt::{Size, excerpt},
    relevance::{ENOUGH_FOR_A_TURN, Relevance, chance},
    weights::{Term, total},
};
use crate::{
    memory::recall::{
        Query,
        language::{files_named, marks_a_change, marks_a_correction, sets_anew},
    },
    protocol::{Explanation, Hit, Memory, Signal},
};

pub struct Candidate {
    pub evidence: Evidence,
    pub memory: Memory,
}

/// The bonus for this branch, and for this part of the project. It decides only between near equals.
const SAME_PLACE: f32 = 0.5;
/// The penalties for each better hit from the same session, and for saying what a better hit says.
const SAME_SESSION: f32 = 6.0;
const REPEAT: f32 = 8.0;
/// The cosine between two memories at which the penalty for repeating starts.
const SIMILAR_COSINE: f32 = 0.75;
/// The cosine from which a memory that tells of a change is taken to be about another's subject.
const SAME_SUBJECT_COSINE: f32 = 0.4;
/// The same for a few words, which leave their subject unsaid: "we moved to Postgres".
const TERSE_SUBJECT_COSINE: f32 = 0.26;
/// The cosine from which two equally good answers are taken to be versions of one statement.
const RESTATED_COSINE: f32 = 0.5;
/// Updates are looked for from this brevity on. A long report matches too much that only resembles one.
const QUESTION_BREVITY: f32 = 0.6;
/// An update must be among this many best matches.
const LEADERS: usize = 3;
/// The closest matches are often twins with little in their answers, so this many more are judged for a prompt.
const RUNNERS_UP: usize = 3;
/// Below this log of the odds, which is a chance of a third, only a prompt's first hit gets more than a line.
const LINE_ODDS: f32 = -0.7;

/// The best `query.limit` candidates, best first, each with its explanation. For a prompt they are the best that are
/// worth injecting, or else the one best match.
pub fn arrange(judge: &Judge<'_>, query: &Query<'_>, candidates: Vec<Candidate>) -> Vec<(Hit, Verdict)> {
    let count = if query.for_injection { query.limit.saturating_add(RUNNERS_UP) } else { query.limit };
    let ranked = rank(judge, query, candidates, count).into_iter().take(count);
    let mut judged: Vec<_> = ranked.map(|entry| (entry.relevance(judge), entry)).collect();
    if !query.for_injection {
        return judged.into_iter().map(|(relevance, entry)| entry.into_hit(relevance, Size::Full)).collect();
    }
    judged.sort_by_key(|(relevance, _)| !relevance.verdict.injects());
    if judged.first().is_some_and(|(relevance, _)| relevance.verdict.injects()) {
        let near = judged.iter_mut().filter(|(relevance, _)| relevance.verdict == Verdict::NearMiss);
        near.for_each(|(relevance, _)| relevance.verdict = Verdict::Aside);
        judged.retain(|(relevance, _)| relevance.verdict.injects());
    } else {
        judged.truncate(1);
    }
    let sized = judged.into_iter().take(query.limit).enumerate().map(|(place, (relevance, entry))| {
        let size = match relevance.odds {
            0.0.. => Size::Full,
            ..LINE_ODDS if place > 0 => Size::Line,
            _ => Size::Brief,
        };
        entry.into_hit(relevance, size)
    });
    sized.collect()
}

/// Whether a prompt's hit is worth giving only beside a likelier one.
pub fn is_an_aside(hit: &Hit) -> bool {
    hit.score < chance(ENOUGH_FOR_A_TURN)
}

fn rank(judge: &Judge<'_>, query: &Query<'_>, candidates: Vec<Candidate>, count: usize) -> Vec<Entry> {
    let scorer = judge.scorer;
    let mut waiting: Vec<_> =
        candidates.into_iter().map(|candidate| Entry::new(scorer, query, candidate)).collect();
    let mut ranked: Vec<Entry> = Vec::new();
    while ranked.len() < count
        && let Some(best) = best_of(&waiting)
    {
        let mut entry = waiting.swap_remove(best);
        // Only the best hit is looked at for an update, so that at most one other is pushed out.
        if ranked.is_empty()
            && scorer.ask.brevity() >= QUESTION_BREVITY
            && let Some(newer) = update_of(&entry, &waiting)
        {
            let mut newer = waiting.swap_remove(newer);
            newer.take_precedence(&entry, judge);
            waiting.iter_mut().for_each(|other| other.give_way_to(&newer, scorer));
            let is_repeat = newer.says_the_same(&entry);
            if is_repeat {
                entry.give_way_to(&newer, scorer);
            }
            ranked.push(newer);
            if is_repeat {
                waiting.push(entry);
                continue;
            }
        }
        waiting.iter_mut().for_each(|other| other.give_way_to(&entry, scorer));
        ranked.push(entry);
    }
    ranked
}

fn update_of(older: &Entry, others: &[Entry]) -> Option<usize> {
    let is_near_the_top =
        |entry: &Entry| others.iter().filter(|other| other.merit > entry.merit).count() < LEADERS;
    let updates = (0..others.len()).filter(|&at| others[at].updates(older, is_near_the_top(&others[at])));
    updates.max_by_key(|&at| others[at].age())
}

fn best_of(entries: &[Entry]) -> Option<usize> {
    (0..entries.len()).max_by(|&left, &right| {
        let (left, right) = (&entries[left], &entries[right]);
        left.score().total_cmp(&right.score()).then(left.age().cmp(&right.age()))
    })
}

struct Entry {
    evidence: Evidence,
    memory: Memory,
    terms: Vec<Term>,
    /// The score before any penalty.
    merit: f32,
    place: f32,
    /// How well it matches, wherever it is from.
    matched: f32,
    /// The odds of an older memory that it updates, if that is worth injecting.
    inherited: Option<f32>,
    same_session: f32,
    /// From 0 to 1, how much it repeats a better hit.
    repeat: f32,
    is_repeat: bool,
}

impl Entry {
    fn new(scorer: &Scorer<'_>, query: &Query<'_>, Candidate { evidence, memory }: Candidate) -> Self {
        let same_branch = query.branch.is_some() && memory.branch.as_deref() == query.branch;
        let place = [
            ("this branch", SAME_PLACE * f32::from(same_branch)),
            ("this part of the project", SAME_PLACE * query.area.map_or(0.0, |area| nearness(area, &memory))),
        ];
        let mut terms = scorer.ranking(&evidence);
        let matched = total(&terms);
        terms.extend(place);
        Self {
            evidence,
            memory,
            merit: total(&terms),
            terms,
            place: total(&place),
            matched,
            inherited: None,
            same_session: 0.0,
            repeat: 0.0,
            is_repeat: false,
        }
    }

    fn score(&self) -> f32 {
        self.merit - SAME_SESSION * self.same_session - REPEAT * self.repeat
    }

    /// Greater is newer.
    fn age(&self) -> impl Ord + use<> {
        (self.evidence.traits.time, self.evidence.handle)
    }

    fn has_the_terms_of(&self, other: &Self) -> bool {
        other.evidence.terms & !self.evidence.terms == 0
    }

    fn says_the_same(&self, other: &Self) -> bool {
        self.memory.text == other.memory.text
            || (self.has_the_terms_of(other)
                && self.evidence.similarity(&other.evidence) >= Some(REPEAT_COSINE))
    }

    fn give_way_to(&mut self, better: &Self, scorer: &Scorer<'_>) {
        let session = |entry: &Self| (entry.evidence.project, entry.evidence.traits.session);
        if self.evidence.traits.session != 0 && session(self) == session(better) {
            // A question is often answered over several turns, but a report gains more from another session.
            self.same_session += (1.0 - scorer.ask.brevity()).powi(2);
        }
        if better.says_the_same(self) {
            (self.repeat, self.is_repeat) = (1.0, true);
        } else if better.has_the_terms_of(self) {
            let excess = self.evidence.similarity(&better.evidence).unwrap_or(0.0) - SIMILAR_COSINE;
            self.repeat = self.repeat.max(excess / (1.0 - SIMILAR_COSINE));
        }
    }

    /// Whether this is a later word on the same matter: a correction in the next turn, news of a change, a
    /// setting's new value, a change to the file that an answer described, or much the same statement made again.
    fn updates(&self, older: &Self, is_near_the_top: bool) -> bool {
        if self.age() <= older.age() || self.place < older.place {
            return false;
        }
        let gap = older.merit - self.merit;
        let similarity = self
            .evidence
            .similarity(&older.evidence)
            .unwrap_or(f32::from(self.evidence.terms & older.evidence.terms != 0) / 2.0);
        let is_next_turn = self.evidence.project == older.evidence.project
            && self.evidence.follows == Some(older.evidence.handle);
        let is_restated = similarity >= RESTATED_COSINE && gap < 1.0 && self.has_the_terms_of(older);
        let is_terse = self.memory.text.len() < 80;
        let is_on_subject = similarity >= if is_terse { TERSE_SUBJECT_COSINE } else { SAME_SUBJECT_COSINE };
        let answer = |entry| Memory::prompt_and_answer(entry).1;
        let changes_what_it_described = || {
            let is_named = |file: &String| {
                files_named(answer(&older.memory)).into_iter().any(|name| Path::new(file).ends_with(name))
            };
            older.memory.changed_files().is_empty()
                && similarity >= TERSE_SUBJECT_COSINE
                && self.memory.changed_files().iter().any(is_named)
        };
        is_restated
            || changes_what_it_described()
            || (!self.memory.changed_files().is_empty()
                && sets_anew(answer(&self.memory), answer(&older.memory)))
            || (is_next_turn && marks_a_correction(&self.memory.text))
            || (is_near_the_top && is_on_subject && marks_a_change(&self.memory.text))
    }

    fn take_precedence(&mut self, older: &Self, judge: &Judge<'_>) {
        self.terms.push(("updates an older memory", older.merit - self.merit));
        self.merit = older.merit;
        let older = older.relevance(judge);
        self.inherited = older.verdict.injects().then_some(older.odds);
    }

    fn relevance(&self, judge: &Judge<'_>) -> Relevance {
        let mut own = judge.relevance(&self.evidence, &self.memory, self.matched);
        if let Some(inherited) = self.inherited {
            let gain = (inherited - own.odds).max(0.0);
            own.terms.push(("relevance: updates an older memory", gain));
            (own.odds, own.verdict) = (own.odds + gain, Verdict::LaterWord);
        } else if self.is_repeat {
            own.verdict = Verdict::Repeat;
        }
        own
    }

    fn into_hit(self, relevance: Relevance, size: Size) -> (Hit, Verdict) {
        let Relevance { terms: relevance, odds, verdict } = relevance;
        let penalties = [
            ("same session as a better hit", -SAME_SESSION * self.same_session),
            ("repeats a better hit", -REPEAT * self.repeat),
        ];
        let terms = self.terms.into_iter().chain(penalties).chain(relevance);
        let signals = terms.filter(|(_, value)| value.abs() >= 0.001);
        let signals = signals.map(|(name, value)| Signal { name: name.to_owned(), value }).collect();
        let explanation =
            Explanation { signals, injected: verdict.injects(), reason: verdict.reason().to_owned() };
        let passage = excerpt(&self.memory, &self.evidence.passages, size);
        (Hit { score: chance(odds), passage, explanation: Some(explanation), memory: self.memory }, verdict)
    }
}

/// From 0 to 1, how much of the path to `area` the memory's folder or one of its files shares.
fn nearness(area: &str, memory: &Memory) -> f32 {
    let shared = |path: &String| {
        area.split('/').zip(path.split('/')).take_while(|(ours, theirs)| ours == theirs).count()
    };
    memory.area.iter().chain(&memory.files).map(shared).max().unwrap_or(0) as f32
        / area.split('/').count() as f32
}
