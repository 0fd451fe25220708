//! Splits a memory so that all of it can be found.

use std::ops::Range;

use crate::{base::text, protocol::Memory};

/// About 150 tokens of prose. The model blurs anything much longer.
const LONGEST: usize = 600;

/// The byte ranges of a memory's passages, in order; always one at least. A turn's prompt is kept apart from
/// its answer, since a later question resembles the prompt alone more than both together.
pub fn passages(memory: &Memory) -> Vec<Range<usize>> {
    let (prompt, answer) = memory.prompt_and_answer();
    let mut passages = Vec::new();
    split(prompt, 0, &mut passages);
    split(answer, memory.text.len() - answer.len(), &mut passages);
    if passages.is_empty() {
        passages.push(0..0);
    }
    passages
}

/// The bytes of the title of a prompt that is a document, such as a plan.
pub fn title(prompt: &str) -> Option<Range<usize>> {
    let title = prompt.lines().take(3).find_map(|line| line.strip_prefix("# "))?;
    let start = prompt.find(title).filter(|_| prompt.contains("\n## "))?;
    Some(start..start + text::head(title, LONGEST / 4).len())
}

fn split(text: &str, offset: usize, passages: &mut Vec<Range<usize>>) {
    let end = offset + text.trim_end().len();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (passage, after) = rest.split_at(first_cut(rest));
        let start = end - rest.len();
        passages.push(start..start + passage.trim_end().len());
        rest = after.trim_start();
    }
}

/// Aims at passages of even length, and cuts at the strongest boundary near there.
fn first_cut(text: &str) -> usize {
    if text.len() <= LONGEST {
        return text.len();
    }
    let even = text.len() / text.len().div_ceil(LONGEST);
    let window = text::head(text, LONGEST.min(even + LONGEST / 5));
    let cut_at =
        |boundary: &str| Some(window.rfind(boundary).filter(|&at| at >= window.len() / 2)? + boundary.len());
    ["\n\n", "\n", ". ", "。", " "].into_iter().find_map(cut_at).unwrap_or(window.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_are_bounded_and_lose_only_white_space() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["word", " ", "\n", "\n\n", ". ", "🎉", "用户。", "\u{a0}", "aaaaaaaaaaaaaaaaaaaaaaaa"];
        for _ in 0..300 {
            let kinds = random.usize(1..=pieces.len());
            let text: String =
                (0..random.usize(..900)).map(|_| pieces[pieces.len() - 1 - random.usize(..kinds)]).collect();
            let memory =
                Memory { answer_at: Some(random.usize(..=text.len() + 1)), text, ..Memory::default() };
            let found: Vec<_> = passages(&memory).into_iter().map(|range| &memory.text[range]).collect();
            assert!(found.iter().all(|passage| passage.len() <= LONGEST));
            let solid = |text: &str| text.replace(char::is_whitespace, "");
            assert_eq!(solid(&found.concat()), solid(&memory.text));
        }
    }
}
