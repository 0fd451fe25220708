//! What a prompt asks, without the logs and code pasted around it.

use std::collections::HashSet;

use jiff::ZonedDateTime;

use super::{Analyzer, Intent, Period, Request, intent::is_filler, tickets};
use crate::base::text;

/// One thing to search for.
#[derive(Debug)]
pub struct Ask {
    /// What the model reads.
    pub prose: String,
    /// Distinct terms, with how often each occurs. At most [`Ask::MOST_TERMS`].
    pub terms: Vec<(String, u32)>,
    /// The tickets and error codes that a short prompt names.
    pub tickets: Vec<String>,
    pub period: Option<Period>,
    pub request: Request,
}

/// Up to here, a prompt is taken as it is.
const SHORT: usize = 300;
/// Of a longer prompt, this much is read at each end.
const READ: usize = 12_000;
/// More than the model reads.
const MOST_PROSE: usize = 1500;

impl Ask {
    /// Each term has one bit in a `u64`.
    pub const MOST_TERMS: usize = 64;

    /// The prompt as a whole, and apart from it the question at one end of a long paste, which the paste would outweigh.
    pub fn read(prompt: &str, now: &ZonedDateTime) -> (Self, Option<Self>) {
        let prompt = prompt.trim();
        if prompt.len() <= SHORT {
            return (Self::new(prompt, prompt, now), None);
        }
        let head = text::head(prompt, READ);
        let tail = text::tail(&prompt[head.len()..], READ);
        let read = [head, tail].join(if head.len() + tail.len() < prompt.len() { "\n" } else { "" });
        let lines: Vec<_> = read.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let (distinct, prose) = sift(&lines);
        let mostly_pasted = prose.len() * 3 < read.len();
        let question = question(&lines, mostly_pasted).map(|question| Self::new(question, question, now));
        let whole = Self::new(text::head(&prose, MOST_PROSE), text::head(&distinct, 2 * MOST_PROSE), now);
        (whole, question.filter(|question| !question.request.is_routine()))
    }

    /// 1 for a question of a few words, and towards 0 for a long report. They are ranked differently.
    pub fn brevity(&self) -> f32 {
        (2.0 / (self.terms.len() as f32).sqrt()).min(1.0)
    }

    /// The prose without other scripts, if that leaves most of it. To the default model, all texts in one of
    /// those look alike.
    pub fn latin_prose(&self) -> Option<String> {
        let latin = self.prose.replace(is_other_script, "");
        (latin.len() * 2 > self.prose.len()).then_some(latin)
    }

    pub fn is_a_question(&self) -> bool {
        self.request.intent == Intent::Question || self.prose.contains(['?', '？'])
    }

    pub fn has_other_script(&self) -> bool {
        !self.prose.is_ascii() && self.prose.contains(is_other_script)
    }

    fn new(prose: &str, keywords: &str, now: &ZonedDateTime) -> Self {
        let mut terms: Vec<(String, u32)> = Vec::new();
        for term in Analyzer::default().terms(keywords).split_whitespace() {
            match terms.iter().position(|(known, _)| known == term) {
                Some(at) => terms[at].1 += 1,
                None if terms.len() < Self::MOST_TERMS => terms.push((term.to_owned(), 1)),
                None => {}
            }
        }
        let is_short = keywords.len() <= SHORT;
        if is_short && !terms.iter().all(|(term, _)| is_filler(term)) {
            terms.retain(|(term, _)| !is_filler(term));
        }
        Self {
            prose: prose.to_owned(),
            tickets: if is_short { tickets(prose).collect() } else { Vec::new() },
            period: is_short.then(|| Period::named_in(prose, now)).flatten(),
            request: Request::with_paste(prose, keywords),
            terms,
        }
    }
}

fn is_other_script(character: char) -> bool {
    character.is_alphabetic() && character >= '\u{250}'
}

/// The lines that differ in more than their numbers, and of these the first and those that a person wrote.
fn sift(lines: &[&str]) -> (String, String) {
    let (mut distinct, mut prose) = (String::new(), String::new());
    let mut shapes = HashSet::new();
    let mut fenced = false;
    for line in lines {
        if line.starts_with("```") {
            fenced = !fenced;
        } else if shapes.insert(line.replace(|character: char| character.is_ascii_digit(), "")) {
            if distinct.is_empty() || (!fenced && is_prose(line)) {
                prose.extend([line, "\n"]);
            }
            distinct.extend([line, "\n"]);
        }
    }
    (distinct, prose)
}

fn is_prose(line: &str) -> bool {
    let is_plain = |word: &&str| {
        let word = word.trim_matches(|character| ".,;:!?\"'()`*".contains(character));
        !word.is_empty()
            && word
                .chars()
                .all(|letter| letter.is_alphabetic() || !letter.is_ascii() || "'-".contains(letter))
    };
    line.split_whitespace().filter(is_plain).count() * 10 >= line.split_whitespace().count() * 6
}

/// A question among the last or first lines; or, around a paste, a sentence at either end.
fn question<'a>(lines: &[&'a str], mostly_pasted: bool) -> Option<&'a str> {
    let sentences = |count| {
        let ends = lines.iter().rev().take(count).chain(lines.iter().take(count));
        ends.map(|line| last_sentence(line)).filter(|line| is_prose(line))
    };
    let asked = sentences(2).find(|line| line.ends_with(['?', '？']));
    let told = || {
        let is_sentence = |line: &&str| line.starts_with(char::is_alphabetic) && line.split(' ').count() >= 4;
        sentences(1).find(is_sentence).filter(|_| mostly_pasted)
    };
    asked.or_else(told)
}

/// The line, or if that is long, what follows its last full stop or its last word that is not prose.
fn last_sentence(line: &str) -> &str {
    if line.len() <= SHORT {
        return line;
    }
    let end = text::tail(line, SHORT / 2);
    let stop = end.rfind(". ").or_else(|| end.rfind(|character: char| character.is_ascii_digit()));
    end[stop.map_or(0, |at| at + 1)..].trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(prompt: &str) -> (Ask, Option<Ask>) {
        Ask::read(prompt, &jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::UTC))
    }

    #[test]
    fn the_question_is_taken_from_either_end_of_a_paste() {
        let log: String =
            (0..2000).map(|line| format!("12:00:{line} worker could not reach the queue\n")).collect();
        for asked in ["where do the logs go?", "tell me where the logs go"] {
            for prompt in [format!("{log}{asked}"), format!("{asked}\n```\n{log}```")] {
                assert_eq!(read(&prompt).1.unwrap().prose, asked);
            }
        }
    }

    #[test]
    fn any_prompt_gives_a_bounded_ask() {
        let mut random = fastrand::Rng::with_seed(2);
        let pieces = ["```", "\n", " ", ". ", "?", "🎉", "用户", "May", "İ", "7", "aB_"];
        for _ in 0..200 {
            let length = 1 << random.usize(..14);
            let prompt: String = (0..length).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (whole, question) = read(&prompt);
            for ask in question.into_iter().chain([whole]) {
                assert!(ask.prose.len() <= MOST_PROSE && ask.terms.len() <= Ask::MOST_TERMS);
            }
        }
    }
}
