//! The part of a memory to show.

use std::ops::Range;

use crate::{
    base::text,
    memory::recall::language::{marks_a_correction, past_filler, title},
    protocol::Memory,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Full,
    /// For a less certain match: enough to tell whether the rest is worth opening.
    Brief,
    /// Enough to tell what it is about.
    Line,
}

impl Size {
    /// In bytes: up to where a text is shown whole, and how much is shown of a turn's prompt and of a passage.
    fn limits(self) -> (usize, usize, usize) {
        match self {
            Self::Full => (700, 200, usize::MAX),
            Self::Brief => (400, 100, 300),
            Self::Line => (240, 110, 130),
        }
    }
}

/// The passage that fits best, given each one's bytes and fit. With it come what makes it safe to act on: the
/// answer to a prompt, the prompt of an answer, and a correction further down.
pub fn excerpt(memory: &Memory, passages: &[(Range<usize>, f32)], size: Size) -> String {
    let excerpt = with_its_lines(memory, passages, size);
    if size == Size::Line { text::one_line(&excerpt, usize::MAX) } else { excerpt }
}

fn with_its_lines(memory: &Memory, passages: &[(Range<usize>, f32)], size: Size) -> String {
    let (whole_limit, prompt_limit, passage_limit) = size.limits();
    let whole = memory.text.trim();
    if whole.len() <= whole_limit {
        return whole.to_owned();
    }
    let read = |bytes: &Range<usize>| memory.text.get(bytes.clone()).unwrap_or_default();
    let cut = |at: usize, limit| {
        let mut bytes = passages[at].0.clone();
        if memory.answer_at.is_some_and(|answer_at| bytes.start >= answer_at) {
            bytes.start = bytes.end - past_filler(read(&bytes)).len();
        }
        let head = text::head(read(&bytes), limit);
        let last_space = head.rfind(char::is_whitespace).filter(|_| head.len() < bytes.len());
        bytes.start..bytes.start + last_space.filter(|&end| end > limit / 2).unwrap_or(head.len())
    };
    let best = |among: Range<usize>| {
        among.rev().max_by(|&left, &right| passages[left].1.total_cmp(&passages[right].1))
    };
    let answer_at = passages.partition_point(|(bytes, _)| bytes.start < memory.answer_at.unwrap_or(0));
    let (prompt, answer) = (best(0..answer_at), best(answer_at..passages.len()));
    let correction = answer.and_then(|at| {
        (at + 1..passages.len()).rev().take(2).find(|&at| marks_a_correction(read(&passages[at].0)))
    });

    let mut shown = Vec::new();
    if let Some(at) = prompt {
        // Deep in a long prompt, the passage itself is what was found.
        let is_the_find =
            answer.is_none_or(|answer| size != Size::Line && at > 0 && passages[at].1 > passages[answer].1);
        let title = title(memory.prompt_and_answer().0).filter(|title| title.end <= passages[0].0.end);
        if is_the_find {
            shown.extend(title.filter(|_| at > 0).into_iter().chain([cut(at, passage_limit)]));
        } else {
            shown.push(title.unwrap_or_else(|| cut(0, prompt_limit)));
        }
    }
    shown.extend(answer.map(|at| cut(at, passage_limit)));
    shown.extend(correction.map(|at| cut(at, passage_limit.saturating_mul(2))));

    let mut excerpt = String::new();
    let mut end = 0;
    for bytes in shown {
        let between = read(&(end..bytes.start));
        excerpt.extend([if between.trim().is_empty() { between } else { " … " }, read(&bytes)]);
        end = bytes.end;
    }
    if !read(&(end..memory.text.len())).trim().is_empty() {
        excerpt.push_str(" …");
    }
    excerpt.trim().to_owned()
}
