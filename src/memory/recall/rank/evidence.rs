//! From the facts about a memory to what ranking weighs.

use std::ops::Range;

use super::Bm25;
use crate::{
    memory::{
        backend::{Facts, Handle, PassageFacts, SAMPLE, Statistics},
        recall::{
            Traits,
            vector::{Vector, dot, unit},
        },
    },
    protocol::ProjectNumber,
};

/// One memory in the light of one query.
#[derive(Debug, Clone)]
pub struct Evidence {
    pub project: ProjectNumber,
    pub handle: Handle,
    pub traits: Traits,
    /// The memory before this one in its session.
    pub follows: Option<Handle>,
    /// Each passage's bytes, and how well it fits.
    pub passages: Vec<(Range<usize>, f32)>,
    /// A bit for each of the query's terms that it has, and that its answer has.
    pub terms: u64,
    pub answer_terms: u64,
    /// Of its best passage, and of its answer's; about 1 if that has every term.
    pub bm25: f32,
    pub answer_bm25: f32,
    /// The share of the query's terms, by rarity, that are in it; and in it or the turns nearby.
    pub coverage: f32,
    pub nearby_coverage: f32,
    /// Of the memory before it, if that asked something.
    pub question_bm25: f32,
    /// `None` until both it and the query are embedded.
    pub meaning: Option<Meaning>,
}

impl Evidence {
    /// The cosine between two memories.
    pub fn similarity(&self, other: &Self) -> Option<f32> {
        Some(dot(&self.meaning.as_ref()?.vector, &other.meaning.as_ref()?.vector))
    }
}

/// Cosines with the query, scaled so that unrelated texts get 0 with any model.
#[derive(Debug, Clone, Default)]
pub struct Meaning {
    /// Plain: of the best passage, the first one, and all together.
    pub cosine: f32,
    pub opening_cosine: f32,
    pub whole_cosine: f32,
    /// The same three with the project's mean vector taken out, so that what all its texts share counts for
    /// nothing; then those of the best passage of its answer, and of the memory before it.
    pub passage: f32,
    pub opening: f32,
    pub whole: f32,
    pub answer: f32,
    pub earlier: f32,
    /// The unit vector of all its passages together.
    pub vector: Vec<f32>,
}

/// The mean is taken as if there were this many more vectors of zeros.
const MEAN_PADDING: usize = 20;

/// Measures the memories of one project against one query.
pub struct Measurer<'a> {
    project: ProjectNumber,
    bm25: &'a Bm25,
    /// What all of the project's texts have in common. A small project's is drawn towards zero.
    mean: Vec<f32>,
    /// As it is, and as seen from the mean.
    query: Option<(&'a Vector, Vec<f32>)>,
    /// What unrelated texts get, as they are and as seen from the mean.
    baseline: f32,
    centred_baseline: f32,
}

impl<'a> Measurer<'a> {
    pub fn new(
        project: ProjectNumber,
        statistics: &Statistics,
        bm25: &'a Bm25,
        query: Option<&'a Vector>,
        baseline: f32,
    ) -> Self {
        let padded_size = (statistics.sample_size + MEAN_PADDING) as f32;
        let mean: Vec<_> = statistics.sample_sum.iter().map(|part| part / padded_size).collect();
        let query = query.map(|query| (query, centred(joined([query], mean.len()), &mean)));
        let left_in = baseline * (MEAN_PADDING as f32 / padded_size).powi(2);
        Self { project, bm25, mean, query, baseline, centred_baseline: left_in / (left_in + 1.0 - baseline) }
    }

    pub fn measure(&self, facts: &Facts) -> Evidence {
        let terms_of = |passages: &[PassageFacts]| {
            passages.iter().flat_map(|passage| &passage.counts).fold(0, |terms, (term, _)| terms | 1 << term)
        };
        let terms = terms_of(&facts.passages);
        let best_bm25 = |passages: &[PassageFacts]| {
            passages.iter().map(|it| self.bm25.of_passage(it)).fold(0.0, f32::max)
        };
        let passages = facts.passages.iter().map(|passage| {
            let cosine =
                self.query.as_ref().zip(passage.vector.as_ref()).map(|(query, it)| query.0.cosine(it));
            (passage.bytes.clone(), cosine.unwrap_or(0.0) + self.bm25.of_passage(passage) / 2.0)
        });
        let previous = facts.previous.as_deref();
        Evidence {
            project: self.project,
            handle: facts.handle,
            traits: facts.traits,
            follows: previous.map(|previous| previous.handle),
            passages: passages.collect(),
            terms,
            answer_terms: terms_of(answer(facts)),
            bm25: best_bm25(&facts.passages),
            answer_bm25: best_bm25(answer(facts)),
            coverage: self.bm25.coverage(terms),
            nearby_coverage: self.bm25.coverage(terms | facts.terms_nearby),
            question_bm25: previous
                .filter(|previous| previous.traits.asks)
                .map_or(0.0, |it| best_bm25(&it.passages)),
            meaning: self.meaning(facts),
        }
    }

    fn meaning(&self, facts: &Facts) -> Option<Meaning> {
        let (query, centred_query) = self.query.as_ref()?;
        let dimensions = self.mean.len();
        let above = |baseline: f32, cosine: f32| (cosine - baseline) / (1.0 - baseline);
        let apart = |vector| above(self.centred_baseline, dot(centred_query, &centred(vector, &self.mean)));
        let alone = |vector: &Vector| apart(joined([vector], dimensions));
        let best = closest(&facts.passages, query)?;
        let opening = facts.passages.first()?.vector.as_ref().unwrap_or(best);
        let sample = facts.passages.iter().step_by(facts.passages.len() / SAMPLE + 1);
        let vector = joined(sample.filter_map(|passage| passage.vector.as_ref()), dimensions);
        let mut plain_query = vec![0.0; dimensions];
        query.add_to(&mut plain_query);
        let passage = alone(best);
        let is_one_passage = facts.passages.len() == 1;
        Some(Meaning {
            cosine: above(self.baseline, query.cosine(best)),
            opening_cosine: above(self.baseline, query.cosine(opening)),
            whole_cosine: above(self.baseline, dot(&plain_query, &vector)),
            passage,
            opening: if is_one_passage { passage } else { alone(opening) },
            whole: if is_one_passage { passage } else { apart(vector.clone()) },
            answer: if facts.traits.answer_at == 0 {
                passage
            } else {
                closest(answer(facts), query).map_or(0.0, alone)
            },
            earlier: facts
                .previous
                .as_ref()
                .and_then(|it| closest(&it.passages, query))
                .map_or(passage, alone),
            vector,
        })
    }
}

fn answer(facts: &Facts) -> &[PassageFacts] {
    &facts.passages[facts.passages.partition_point(|it| it.bytes.start < facts.traits.answer_at)..]
}

fn closest<'a>(passages: &'a [PassageFacts], query: &Vector) -> Option<&'a Vector> {
    let vectors = passages.iter().filter_map(|passage| passage.vector.as_ref());
    vectors.map(|it| (query.cosine(it), it)).max_by(|left, right| left.0.total_cmp(&right.0)).map(|it| it.1)
}

/// The direction of these vectors together.
fn joined<'a>(vectors: impl IntoIterator<Item = &'a Vector>, dimensions: usize) -> Vec<f32> {
    let mut sum = vec![0.0; dimensions];
    vectors.into_iter().for_each(|vector| vector.add_to(&mut sum));
    unit(sum)
}

/// The direction of a unit vector as seen from `mean`.
fn centred(mut vector: Vec<f32>, mean: &[f32]) -> Vec<f32> {
    vector.iter_mut().zip(mean).for_each(|(part, mean)| *part -= mean);
    unit(vector)
}
