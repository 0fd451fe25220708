//! From scores to the final list: variety, newer before older, and the line between injected and not.

use super::{
    Evidence, REPEAT_COSINE, Scorer, dot,
    excerpt::excerpt,
    signals::{Term, total},
};
use crate::{
    memory::search::{Query, language::marks_a_change},
    protocol::{Explanation, Hit, Memory, Signal},
};

pub struct Candidate {
    pub evidence: Evidence,
    pub memory: Memory,
}

/// The bonus for this branch, and for this part of the project. It decides only between near equals.
const SAME_PLACE: f32 = 0.5;
/// The penalties for each better hit from the same session, and for saying what a better hit says.
const SAME_SESSION: f32 = 1.0;
const REPEAT: f32 = 8.0;
/// The cosine between two memories at which the penalty for repeating starts.
const SIMILAR_COSINE: f32 = 0.75;
/// The cosine from which a memory that tells of a change is taken to be about another's subject.
const SAME_SUBJECT_COSINE: f32 = 0.35;
/// A memory this close in score to a relevant one is injected with it.
const COMPANION_MARGIN: f32 = 2.5;
/// How many hits are judged together: as many as a prompt gets by default.
const LEADERS: usize = 3;

/// The best `query.limit` candidates, best first, each with its explanation.
pub fn arrange(scorer: &Scorer<'_>, query: &Query<'_>, candidates: Vec<Candidate>) -> Vec<Hit> {
    let mut waiting: Vec<_> = candidates.into_iter().map(|candidate| Entry::new(scorer, query, candidate)).collect();
    let mut ranked: Vec<Entry> = Vec::new();
    while ranked.len() < query.limit.max(LEADERS)
        && let Some(best) = best_of(&waiting, |_| true)
    {
        let mut entry = waiting.swap_remove(best);
        if ranked.len() < LEADERS
            && let Some(newer) = best_of(&waiting, |other| other.updates(&entry))
        {
            let mut newer = waiting.swap_remove(newer);
            newer.take_precedence(&entry);
            entry.repeats |= newer.says_the_same(&entry);
            waiting.iter_mut().for_each(|other| other.give_way_to(&newer));
            ranked.push(newer);
            if entry.repeats {
                entry.repeat = 1.0;
                waiting.push(entry);
                continue;
            }
        }
        waiting.iter_mut().for_each(|other| other.give_way_to(&entry));
        ranked.push(entry);
    }
    let relevant = ranked.iter().take(LEADERS).filter(|entry| entry.odds >= 0.0);
    let bar = relevant.map(|entry| entry.merit - COMPANION_MARGIN).fold(f32::INFINITY, f32::min);
    let mut ceiling = 1.0;
    let hits = ranked.into_iter().take(query.limit).map(|entry| {
        let mut hit = entry.into_hit(scorer, bar);
        hit.score = hit.score.min(ceiling);
        ceiling = hit.score;
        hit
    });
    hits.collect()
}

fn best_of(entries: &[Entry], is_eligible: impl Fn(&Entry) -> bool) -> Option<usize> {
    let eligible = (0..entries.len()).filter(|&at| is_eligible(&entries[at]));
    eligible.max_by(|&left, &right| {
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
    /// The log of the odds that it is relevant.
    odds: f32,
    same_session: f32,
    /// From 0 to 1, how much it repeats a better hit.
    repeat: f32,
    repeats: bool,
    /// It stands ahead of an older hit that it updates.
    is_update: bool,
}

impl Entry {
    fn new(scorer: &Scorer<'_>, query: &Query<'_>, Candidate { evidence, memory }: Candidate) -> Self {
        let same_branch = query.branch.is_some() && memory.branch.as_deref() == query.branch;
        let place = [
            ("this branch", SAME_PLACE, f32::from(same_branch)),
            ("this part of the project", SAME_PLACE, query.area.map_or(0.0, |area| nearness(area, &memory))),
        ];
        let mut terms = [&scorer.ranking(&evidence)[..], &place].concat();
        let (merit, relevance) = (total(&terms), scorer.relevance(&evidence));
        terms.extend(&relevance);
        let (place, odds) = (total(&place), total(&relevance));
        Self { evidence, memory, terms, merit, place, odds, same_session: 0.0, repeat: 0.0, repeats: false, is_update: false }
    }

    fn score(&self) -> f32 {
        self.merit - SAME_SESSION * self.same_session - REPEAT * self.repeat
    }

    /// Greater is newer.
    fn age(&self) -> impl Ord {
        (self.evidence.time, self.evidence.serial)
    }

    fn similarity(&self, other: &Self) -> Option<f32> {
        Some(dot(&self.evidence.meaning.as_ref()?.vector, &other.evidence.meaning.as_ref()?.vector))
    }

    fn has_the_terms_of(&self, other: &Self) -> bool {
        other.evidence.terms & !self.evidence.terms == 0
    }

    fn says_the_same(&self, other: &Self) -> bool {
        self.memory.text == other.memory.text
            || (self.has_the_terms_of(other) && self.similarity(other) >= Some(REPEAT_COSINE))
    }

    fn give_way_to(&mut self, better: &Self) {
        let session = |entry: &Self| (entry.evidence.project, entry.evidence.session);
        self.same_session += f32::from(self.evidence.session != 0 && session(self) == session(better));
        if better.says_the_same(self) {
            (self.repeat, self.repeats) = (1.0, true);
        } else if better.has_the_terms_of(self) {
            let excess = self.similarity(better).unwrap_or(0.0) - SIMILAR_COSINE;
            self.repeat = self.repeat.max(excess / (1.0 - SIMILAR_COSINE));
        }
    }

    /// Whether this is a later word on the same matter: a correction in the next turn, news of a change, or
    /// much the same statement made again.
    fn updates(&self, older: &Self) -> bool {
        if self.age() <= older.age() || self.place < older.place || self.repeats {
            return false;
        }
        let gap = older.merit - self.merit;
        let similarity = self.similarity(older).unwrap_or(f32::from(self.evidence.terms & older.evidence.terms != 0) / 2.0);
        let is_next_turn = self.evidence.project == older.evidence.project
            && self.evidence.follows == Some(older.evidence.serial);
        let is_restated = similarity >= 0.6 && gap < 1.0 && self.has_the_terms_of(older);
        let is_close = gap < 2.0 * COMPANION_MARGIN && similarity >= SAME_SUBJECT_COSINE;
        is_restated || ((is_next_turn || is_close) && marks_a_change(crate::text::head(&self.memory.text, 2000)))
    }

    fn take_precedence(&mut self, older: &Self) {
        self.terms.push(("updates an older memory", 1.0, older.merit - self.merit));
        (self.merit, self.odds, self.is_update) = (older.merit, self.odds.max(older.odds), true);
    }

    fn into_hit(mut self, scorer: &Scorer<'_>, bar: f32) -> Hit {
        let chance = 1.0 / (1.0 + (-self.odds).exp());
        let percent = (100.0 * chance).floor();
        let (injected, reason) = if scorer.is_small_talk() {
            (false, "The prompt asks about nothing in particular.".to_owned())
        } else if self.repeats {
            (false, "It repeats a memory above.".to_owned())
        } else if self.odds >= 0.0 && self.is_update {
            (true, "It is a later word on a relevant memory.".to_owned())
        } else if self.odds >= 0.0 {
            (true, format!("Its relevance is {percent}%, and 50% is enough."))
        } else if self.merit >= bar {
            (true, "It ranks close to a relevant memory.".to_owned())
        } else {
            (false, format!("Its relevance is {percent}%, and 50% is needed."))
        };
        self.terms.push(("same session as a better hit", -SAME_SESSION, self.same_session));
        self.terms.push(("repeats a better hit", -REPEAT, self.repeat));
        let signals = self.terms.iter().filter(|(_, weight, value)| (weight * value).abs() >= 0.001);
        let signals = signals.map(|(name, weight, value)| Signal { name: (*name).to_owned(), value: weight * value });
        Hit {
            // Levels off towards 1, and is 0.5 for a fair match.
            score: 1.0 / (1.0 + ((6.0 - self.score()) / 3.0).exp()),
            passage: excerpt(&self.memory, &self.evidence.passages),
            explanation: Some(Explanation { signals: signals.collect(), injected, reason }),
            memory: self.memory,
        }
    }
}

/// From 0 to 1, how much of the path to `area` the memory's folder or one of its files shares.
fn nearness(area: &str, memory: &Memory) -> f32 {
    let shared = |path: &String| area.split('/').zip(path.split('/')).take_while(|(ours, theirs)| ours == theirs).count();
    memory.area.iter().chain(&memory.files).map(shared).max().unwrap_or(0) as f32 / area.split('/').count() as f32
}
