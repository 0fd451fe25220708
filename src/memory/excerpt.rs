//! A memory, or a part of one, that a session is given without a search.

use super::{
    block::{self, Section},
    recall::title,
    rules::taken_from,
    wording::{clip, gist},
};
use crate::{
    base::digest::digest,
    protocol::{Explanation, Hit, Memory, MemoryId},
};

pub struct Excerpt {
    pub section: Section,
    /// As the log of injections has it.
    pub hit: Hit,
    /// As the block has it.
    pub entry: String,
    /// What the session then counts as having seen. After a small part, a prompt may still get the memory.
    pub seen_as: MemoryId,
}

impl Excerpt {
    pub fn whole(section: Section, memory: Memory, reason: &str) -> Self {
        let text = memory.text.clone();
        Self::part(section, memory, text, None, reason)
    }

    /// `branch` is the session's.
    pub fn part(section: Section, memory: Memory, text: String, branch: Option<&str>, reason: &str) -> Self {
        let is_most = text.len() * 5 >= memory.text.len() * 4;
        let seen_as = if is_most { memory.id } else { digest(&[&memory.id.0, text.as_bytes()]) };
        let entry = block::entry(&memory, &text, branch);
        Self { section, entry, seen_as, hit: certain(memory, text, reason) }
    }
}

/// A hit that no search had to find.
pub fn certain(memory: Memory, passage: String, reason: &str) -> Hit {
    let explanation = Explanation { injected: true, reason: reason.to_owned(), ..Explanation::default() };
    Hit { passage, memory, score: 1.0, explanation: Some(explanation) }
}

/// What was asked and what came of it, in about `bytes`.
pub fn turn_in(turn: &Memory, bytes: usize) -> String {
    let answer = turn.prompt_and_answer().1;
    let said = asked_in(turn);
    let said = clip(&said, (bytes * 2 / 5).max(bytes.saturating_sub(answer.len() + bytes / 3)));
    let mut lines = Vec::from_iter((!said.is_empty()).then(|| format!("User: {said}")));
    let room = bytes.saturating_sub(said.len());
    if answer.is_empty() {
        let changed = turn.changed_files().join(", ");
        lines.push("(No answer yet: cut off, or still running.)".to_owned());
        lines.extend((!changed.is_empty()).then(|| format!("Changed: {}", clip(&changed, room / 3))));
        lines.extend(turn.commands.last().map(|command| format!("Last ran: {}", clip(command, room / 4))));
    } else {
        lines.push(format!("Agent: {}", gist(answer, room)));
    }
    lines.join("\n")
}

/// What the user asked for. Of a document, such as a plan, its title is enough.
pub fn asked_in(turn: &Memory) -> String {
    let said = turn.prompt_and_answer().0;
    without_rules(turn, title(said).map_or(said, |title| &said[title]))
}

/// A turn's rules are given as rules, or not at all: one may have been dropped or replaced since.
pub fn without_rules(turn: &Memory, words: &str) -> String {
    taken_from(turn).fold(words.to_owned(), |words, rule| words.replace(rule, ""))
}
