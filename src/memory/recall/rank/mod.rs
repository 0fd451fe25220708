//! Orders the candidates, and decides which are worth injecting. It sees plain facts, and does no I/O.

mod bm25;
mod evidence;
mod excerpt;
mod no_match;
mod order;
mod relevance;
mod shortlist;
mod signals;
mod verdict;
mod weights;

pub use bm25::Bm25;
pub use evidence::Measurer;
pub use no_match::anything_matches;
pub use order::{Candidate, arrange, is_an_aside};
pub use relevance::Judge;
pub use shortlist::Shortlist;
pub use signals::Scorer;
pub use verdict::Verdict;

/// From this cosine on, two texts say the same.
const REPEAT_COSINE: f32 = 0.92;

#[cfg(test)]
mod tests;
