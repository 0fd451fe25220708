use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Agent, Author, MemoryId, is_false};

/// One thing that is remembered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    pub id: MemoryId,
    pub kind: MemoryKind,
    /// For a turn: what the user said, a blank line, and the answer.
    pub text: String,
    /// RFC 3339.
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// The project's name, or `global`.
    pub project: String,
    /// For a turn: the byte of `text` at which the answer starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer_at: Option<usize>,
    /// For a turn: the bytes of `text` at which the user's messages after the prompt start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub said_at: Vec<usize>,
    /// For a turn that went on after its first answer: about how many bytes at the end of `text` are the last.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub ending_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Agent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The subfolder of the project that the session worked in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub area: Option<String>,
    /// Where an imported text came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Who wrote a note, imported a line, or spelled out a lesson's fix. A turn is its session's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<Author>,
    /// The name on the token that it was written with. Absent for the store's own user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
    /// The files that a turn touched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The files that a turn changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// The turn changed none of its `files`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub only_read: bool,
    /// The commands that a turn ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    /// The standing rules that were picked up from a turn. Forgetting it erases them too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<MemoryId>,
    /// Injected at the start of every session.
    #[serde(default, skip_serializing_if = "is_false")]
    pub pinned: bool,
    /// Forgotten by an agent: never recalled, but the user can restore it.
    #[serde(default, skip_serializing_if = "is_false")]
    pub hidden: bool,
    /// The newer note that took this one's place. A replaced memory is never recalled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<MemoryId>,
    /// The turn that this one follows up on, and the turns that tell what became of it. Never stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub thread: Vec<Neighbour>,
    /// In an import: the ids under which an earlier tenter may have stored parts of this turn. Never stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub former_ids: Vec<MemoryId>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Another turn of the session, in brief, without which a turn would mislead or mean nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Neighbour {
    pub id: MemoryId,
    pub relation: Relation,
    pub prompt: String,
    pub answer: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// It came before, and the turn replies to it.
    Earlier,
    /// It came later, and accepts, chooses or confirms.
    Decision,
    /// It came later, and rejects or corrects.
    Correction,
}

impl Memory {
    /// A turn's prompt and answer. Anything else is all answer.
    pub fn prompt_and_answer(&self) -> (&str, &str) {
        let (prompt, answer) =
            self.text.split_at_checked(self.answer_at.unwrap_or(0)).unwrap_or(("", &self.text));
        (prompt.trim_end(), answer)
    }

    /// All that the user said in a turn: the prompt, then what they typed meanwhile, said with a rejection, or
    /// chose (as `QUESTION → CHOICE`). Anything but a turn has none.
    pub fn user_messages(&self) -> Vec<&str> {
        if self.kind != MemoryKind::Turn {
            return Vec::new();
        }
        let starts = [0].into_iter().chain(self.said_at.iter().copied());
        let ends = self.said_at.iter().copied().chain([self.answer_at.unwrap_or(self.text.len())]);
        starts
            .zip(ends)
            .filter_map(|(start, end)| self.text.get(start..end))
            .map(|said| said.trim_end_matches('\n'))
            .collect()
    }

    /// The message that opened a turn, from which its id comes.
    pub fn prompt(&self) -> &str {
        self.user_messages().first().copied().unwrap_or_default()
    }

    /// Sets a turn's text from the user's messages and the answer.
    pub fn with_text(&self, messages: &[impl AsRef<str>], answer: &str) -> Self {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for part in messages.iter().map(AsRef::as_ref).chain([answer]) {
            if !text.is_empty() && !part.is_empty() {
                text.push_str("\n\n");
            }
            starts.push(text.len());
            text.push_str(part);
        }
        let answer_at = starts.pop();
        Self { text, answer_at, said_at: starts.into_iter().skip(1).collect(), ..self.clone() }
    }

    /// Its id, and those of the turns that it quotes.
    pub fn quoted_ids(&self) -> impl Iterator<Item = MemoryId> {
        [self.id].into_iter().chain(self.thread.iter().map(|neighbour| neighbour.id))
    }

    /// The size of all its texts, which is what the store limits.
    pub fn bytes(&self) -> usize {
        let labels = [&self.session, &self.branch, &self.area, &self.source].into_iter().flatten();
        // Each entry of a list also costs its quotes and comma.
        let listed =
            self.files.iter().chain(&self.changed).chain(&self.commands).map(|entry| entry.len() + 3);
        labels.chain([&self.text, &self.project]).map(String::len).chain(listed).sum()
    }

    /// A prompt that got neither an answer nor a tool call, as when a hook blocked it.
    pub fn is_bare_prompt(&self) -> bool {
        self.kind == MemoryKind::Turn
            && self.prompt_and_answer().1.is_empty()
            && self.files.is_empty()
            && self.commands.is_empty()
    }

    /// The first release did not tell these from the files that a turn only read.
    pub fn changed_files(&self) -> &[String] {
        if self.changed.is_empty() && !self.only_read { &self.files } else { &self.changed }
    }

    pub fn is_recallable(&self) -> bool {
        !self.hidden && self.replaced_by.is_none()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "full", derive(clap::ValueEnum))]
pub enum MemoryKind {
    /// A prompt and its answer.
    Turn,
    /// Written on purpose, by `remember`.
    Note,
    /// A failed command, and what made it work.
    Lesson,
    /// A standing rule: how the user wants things done, which every session is told.
    Rule,
    /// A line of an imported JSONL file.
    #[default]
    Imported,
}
