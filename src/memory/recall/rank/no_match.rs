//! Some memory is always the nearest. This tells when that means nothing.

use super::evidence::Evidence;
use crate::memory::recall::{Embedder, language::Ask};

/// The cosine that a text on another subject seldom reaches.
const UNRELATED_COSINE: f32 = 0.2;
/// The same for words that the model has to spell out in pieces, which resemble any rare name.
const GIBBERISH_COSINE: f32 = 0.4;

/// Whether any candidate shares a word with the query, or is near it in meaning. A date asks for whatever happened.
pub fn anything_matches(ask: &Ask, candidates: &[Evidence], embedder: Option<&Embedder>) -> bool {
    let is_gibberish = embedder.is_some_and(|model| model.is_baffled_by(&ask.prose));
    let floor = if is_gibberish { GIBBERISH_COSINE } else { UNRELATED_COSINE };
    let matches = |it: &Evidence| it.terms != 0 || it.meaning.as_ref().is_some_and(|it| it.cosine >= floor);
    ask.period.is_some() || candidates.iter().any(matches)
}
