//! The sentences of a Markdown text, without its code, tables and quotations.

use crate::base::text::head;

/// More of a text is not read.
const READ_BYTES: usize = 16 << 10;

#[derive(Debug, Clone, Copy)]
pub struct Sentence<'a> {
    /// Without the mark of a list's item or of a heading.
    pub text: &'a str,
    /// The whole line that it is in.
    pub line: &'a str,
    /// The heading, or the line that ends in a colon, that its line stands under.
    pub lead: &'a str,
}

pub fn sentences(text: &str) -> Vec<Sentence<'_>> {
    let (mut found, mut is_fenced, mut lead, mut has_followed) = (Vec::new(), false, "", false);
    for line in head(text, READ_BYTES).lines().map(str::trim) {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        is_fenced ^= is_fence;
        if line.is_empty() && has_followed {
            lead = "";
        }
        has_followed |= !line.is_empty();
        if is_fence || is_fenced || line.starts_with(['|', '>']) || !line.contains(char::is_alphanumeric) {
            continue;
        }
        found.extend(split(unmarked(line)).into_iter().map(|text| Sentence { text, line, lead }));
        if is_lead(line) {
            (lead, has_followed) = (line, false);
        }
    }
    found
}

/// Whether a line only announces what comes after it.
pub fn is_lead(line: &str) -> bool {
    line.starts_with('#') || line.trim_end_matches('*').ends_with([':', '：'])
}

pub fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches(['*', '!', ')', ' ']).ends_with(['?', '？'])
}

/// A line without the mark of a list's item or of a heading.
pub fn unmarked(line: &str) -> &str {
    let is_mark = |word: &str| {
        let is_number = word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
        is_number || word.chars().all(|character| "#-*•".contains(character))
    };
    line.split_once(' ').filter(|(first, _)| is_mark(first)).map_or(line, |(_, rest)| rest.trim_start())
}

fn split(line: &str) -> Vec<&str> {
    let (mut sentences, mut start, mut is_code) = (Vec::new(), 0, false);
    for (at, character) in line.char_indices() {
        is_code ^= character == '`';
        let before = &line[start..at];
        let ends = before.ends_with(['.', '!', '?']) && !before.ends_with("..");
        let is_abbreviation = || ["e.g.", "i.e.", " vs."].iter().any(|short| before.ends_with(short));
        if !is_code && ((character == ' ' && ends && !is_abbreviation()) || before.ends_with('。')) {
            sentences.push(before.trim());
            start = at;
        }
    }
    sentences.push(line[start..].trim());
    sentences
}
