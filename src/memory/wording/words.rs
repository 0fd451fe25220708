//! The words that phrases are matched against, whatever their case and punctuation.

pub use crate::memory::recall::Phrases;

/// Lower-case words without apostrophes. A name such as `co-authored-by` or `src/app.rs` is one word.
pub fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    let pieces = text.split(|character: char| !character.is_alphanumeric() && !"-_./@".contains(character));
    let words = pieces.map(|word| word.trim_matches(['-', '_', '.', '/']));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
