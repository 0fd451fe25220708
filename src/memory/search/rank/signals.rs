//! The two fitted models: how well a memory answers compared with the others, and how likely it is to be
//! relevant at all. Each is a weighted sum. `docs/recall.md` tells how the weights were fitted.

use super::{Background, Evidence};
use crate::memory::search::language::Ask;

/// A name, a weight and a value.
pub type Term = (&'static str, f32, f32);

pub fn total(terms: &[Term]) -> f32 {
    terms.iter().map(|(_, weight, value)| weight * value).sum()
}

/// Scores the candidates of one query.
pub struct Scorer<'a> {
    ask: &'a Ask,
    best_bm25: f32,
    /// The cosine of the tenth closest memory: what merely being in this project gets.
    usual_cosine: f32,
    /// The cosine that the model gives to unrelated texts.
    baseline: f32,
    size: f32,
    /// The share of the query's names that the project has heard of.
    known_names: f32,
    /// The share of passages that have the query's commonest term.
    commonest: f32,
}

impl<'a> Scorer<'a> {
    pub fn new(ask: &'a Ask, candidates: &[Evidence], background: &Background, baseline: f32) -> Self {
        let mut cosines: Vec<_> = candidates.iter().filter_map(|it| Some(it.meaning.as_ref()?.cosine)).collect();
        cosines.sort_by(|left, right| right.total_cmp(left));
        let is_known = |name: &&String| {
            ask.terms.iter().zip(&background.frequencies).any(|((term, _), &count)| term == *name && count > 0)
        };
        Self {
            ask,
            best_bm25: candidates.iter().map(|it| it.bm25).fold(f32::EPSILON, f32::max),
            usual_cosine: cosines.get(9).copied().unwrap_or(baseline),
            baseline,
            size: (background.passages.clamp(1, 2000) as f32).ln(),
            known_names: ask.names.iter().filter(is_known).count() as f32 / ask.names.len().max(1) as f32,
            commonest: background.frequencies.iter().max().map_or(0.0, |&most| most as f32) / (background.passages + 10) as f32,
        }
    }

    pub fn score(&self, evidence: &Evidence) -> f32 {
        total(&self.ranking(evidence))
    }

    pub fn is_small_talk(&self) -> bool {
        self.ask.is_small_talk
    }

    /// A difference of 1 in the total makes a memory e times as likely to be the right one.
    pub(super) fn ranking(&self, it: &Evidence) -> [Term; 15] {
        let (brief, long) = (self.ask.brevity(), 1.0 - self.ask.brevity());
        // Without a vector, shared words are the best guess at meaning.
        let guess = 0.6 * it.coverage;
        let [passage, opening, whole, earlier] =
            it.meaning.as_ref().map_or([guess; 4], |it| [it.passage, it.opening, it.whole, it.earlier]);
        let shortness = if it.session == 0 { 0.0 } else { -(it.length.clamp(20, 300) as f32 / 300.0).ln() };
        let lead = f32::from(it.leads_with_a_term) / (self.ask.terms.len().max(4) as f32).sqrt();
        [
            ("meaning of the best passage", 2.5, passage),
            ("meaning of the opening", 3.5, opening),
            ("meaning of the whole", 1.7, whole),
            ("meaning of the turn before", 3.1, earlier * brief),
            ("keywords", 0.9, it.bm25 * brief),
            ("keywords, against the best match", 6.4, it.bm25 / self.best_bm25 * long),
            ("keywords in nearby turns", 3.6, it.nearby_coverage * brief),
            ("keywords in the session", 3.0, it.session_coverage * brief),
            ("keywords in the question before", 1.2, it.question_bm25 / self.best_bm25),
            ("starts with a keyword", 4.8, lead),
            ("from the date named", 4.3, self.ask.period.map_or(0.0, |period| period.closeness(it.time))),
            ("a short remark", -1.9, shortness * brief),
            ("only asks", -0.9, f32::from(it.is_unanswered)),
            ("stands alone", 0.5, f32::from(it.session == 0) * brief),
            ("opens its session", 0.1, f32::from(it.session != 0 && it.follows.is_none())),
        ]
    }

    /// The total is the log of the odds that the memory is relevant. From 0 on, it is injected.
    pub(super) fn relevance(&self, it: &Evidence) -> Vec<Term> {
        let brief = self.ask.brevity();
        let shortness = -(it.length.clamp(50, 300) as f32 / 300.0).ln();
        let Some(meaning) = &it.meaning else {
            return vec![
                ("relevance: start without vectors", -3.0, 1.0),
                ("relevance: share of keywords", 7.0, it.coverage),
                ("relevance: number of keywords", 1.5, (it.terms.count_ones() as f32).ln_1p()),
                ("relevance: size without vectors", -0.5, self.size),
                ("relevance: brevity without vectors", 0.1, brief),
            ];
        };
        let scaled = |cosine: f32| (cosine - self.baseline) / (1.0 - self.baseline);
        vec![
            ("relevance: start", -6.4, 1.0),
            ("relevance: best cosine", 0.1, scaled(meaning.cosine)),
            ("relevance: cosine of the opening", 9.1, scaled(meaning.opening_cosine)),
            ("relevance: cosine of the whole", 13.5, scaled(meaning.whole_cosine)),
            ("relevance: usual cosine here", 0.1, scaled(self.usual_cosine)),
            ("relevance: keywords", 0.1, it.coverage),
            ("relevance: known names", 4.0, self.known_names),
            ("relevance: the project's own words", 4.3, self.commonest * brief),
            ("relevance: a short text", 2.0, shortness * brief),
            ("relevance: a short note", 0.1, shortness * f32::from(it.session == 0)),
            ("relevance: a short query", 0.1, brief),
            ("relevance: size of the project", -0.8, self.size),
        ]
    }
}
