//! The agents' own records of past sessions, read as the events that their hooks would have sent.

mod conversation;
mod find;
mod format;
mod lines;

use std::{
    io::{self, BufRead, Read},
    path::Path,
};

use serde_json::Value;

pub(super) use self::{
    conversation::{Conversation, Speech},
    find::tail,
};
pub use self::{
    conversation::{PastEvent, Setting},
    find::{files_in, open, past_sessions},
    format::Format,
    lines::{Lines, Skipped},
};
use super::{Channel, adapter};
use crate::protocol::{Agent, EventKind, check_width, json_text};

/// The events of one file, in order. A subagent's are left out, and so is a turn that is still going on.
pub struct Transcript<R> {
    lines: Lines<R>,
    /// `None` once all is read.
    dialect: Option<Box<dyn Reader>>,
    conversation: Conversation,
}

impl<R: BufRead> Transcript<R> {
    /// `file` tells what the content may not: the session's name and age, and the files beside it.
    pub fn new(format: Format, file: &Path, mut reader: R) -> io::Result<Self> {
        let mut conversation = Conversation::new(format.agent, file);
        let mut dialect = adapter(format.agent).transcript_reader(file, &mut conversation);
        if format.is_one_document {
            dialect.read(&json_text(&read_document(&mut reader)?), &mut conversation)?;
        }
        Ok(Self { lines: Lines::new(reader), dialect: Some(dialect), conversation })
    }

    pub fn next_event(&mut self) -> io::Result<Option<PastEvent>> {
        loop {
            let event = self.conversation.next_event();
            let (None, Some(dialect)) = (&event, &mut self.dialect) else { return Ok(event) };
            if let Some(line) = self.lines.next_line()? {
                if let Err(refusal) = check_width(line) {
                    self.lines.skip(refusal.error);
                } else if let Err(error) = dialect.read(&json_text(line), &mut self.conversation) {
                    self.lines
                        .skip(format!("it is not a row of a transcript: {error}").replace("line 1 ", ""));
                }
            } else {
                dialect.finish(&mut self.conversation);
                self.conversation.finish();
                self.dialect = None;
            }
        }
    }

    pub fn skipped(self) -> Skipped {
        self.lines.skipped
    }
}

/// Understands one agent's transcripts.
pub(super) trait Reader {
    /// Takes a line, or the whole file if that is one document.
    fn read(&mut self, json: &str, conversation: &mut Conversation) -> serde_json::Result<()>;

    fn finish(&mut self, _conversation: &mut Conversation) {}
}

const LONGEST_DOCUMENT: u64 = 128 * 1024 * 1024;

fn read_document(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut document = Vec::new();
    if reader.take(LONGEST_DOCUMENT + 1).read_to_end(&mut document)? as u64 > LONGEST_DOCUMENT {
        let limit = LONGEST_DOCUMENT >> 20;
        return Err(io::Error::other(format!("it is one JSON document of more than {limit} MiB")));
    }
    check_width(&document).map_err(|refusal| io::Error::other(refusal.error))?;
    Ok(document)
}

/// What the agent's adapter makes of a hook's payload, so that a tool's report is understood in one place.
pub(super) fn as_hook(agent: Agent, payload: Value) -> EventKind {
    super::decode(Channel::Hook(agent), payload).map_or(EventKind::Other, |(event, _)| event.kind)
}
