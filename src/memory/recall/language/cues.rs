//! English phrases by which a text says that it overrides an earlier one.

use super::Phrases;
use crate::base::text;

const CHANGES: &str = "moved|switched|migrated|replaced|replaces|changed to|upgraded|downgraded|renamed|\
    no longer|anymore|from now on|now use|now uses|is now|are now|we now|turned out|turns out|was wrong|\
    correction|actual cause|real cause";
const CORRECTIONS: &str = "actually|instead|root cause|my mistake|not the cause|not it|didn t help|did not help|\
    didn t work|did not work|didn t fix|did not fix|still fails|still failing";

/// A cue further in is about some detail.
const READ: usize = 1000;

/// Whether the text says that something has changed.
pub fn marks_a_change(text: &str) -> bool {
    opening(text).has(CHANGES)
}

/// Whether a short answer gives a new value to a name, such as `MAX_RETRIES`, of which an older one spoke.
pub fn sets_anew(answer: &str, older: &str) -> bool {
    let is_a_name = |code: &&str| {
        let is_compound = code.contains('_') || code.chars().skip(1).any(char::is_uppercase);
        is_compound && code.chars().all(|character| character.is_alphanumeric() || character == '_')
    };
    let is_set = |name: &str| {
        let mut sentences = answer.split(['\n', ';']).flat_map(|line| line.split(". "));
        sentences.any(|it| {
            it.contains(name) && (marks_a_change(it) || it.contains(|it: char| it.is_ascii_digit()))
        })
    };
    let mut names = answer.split('`').skip(1).step_by(2).filter(is_a_name);
    answer.len().max(older.len()) <= READ && names.any(|name| older.contains(name) && is_set(name))
}

/// Whether the text may correct what came just before it. Weaker cues count here.
pub fn marks_a_correction(text: &str) -> bool {
    let words = opening(text);
    words.has(CHANGES) || words.has(CORRECTIONS)
}

/// Signs leave empty words between them, so that no phrase reaches across a comma or a full stop.
fn opening(text: &str) -> Vec<String> {
    let text = text::head(text, READ).to_lowercase();
    text.split(|character: char| !character.is_alphanumeric()).map(str::to_owned).collect()
}
