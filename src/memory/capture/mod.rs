//! Events to turns and lessons. No I/O, so that live sessions and imports share it.

mod command;
mod failure;
mod lesson;
mod recorder;

use std::path::{Component, Path, PathBuf};

pub use self::{
    lesson::{error_of_lesson, error_of_run},
    recorder::{Recorder, free_turn_id},
};
use super::block;
use crate::{
    protocol::{CommandRun, Event, EventKind, Step, ToolKind, ToolResult},
    redact::redact,
    text::{head, tail},
};

/// A longer prompt or answer loses its middle.
pub const MAX_PART_BYTES: usize = 256 << 10;

const MAX_COMMAND_BYTES: usize = 1000;
/// How far past a cut the text is still searched for secrets that begin before it.
const SECRET_REACH: usize = 32 << 10;
/// The most files, and the most commands, that a turn keeps.
const MAX_LISTED: usize = 64;

/// What memory needs of an event, redacted and bounded. `None` if it needs nothing.
pub fn step(event: &Event) -> Option<Step> {
    match &event.kind {
        EventKind::ToolResult(result) => tool_step(event, result),
        _ if event.subagent => None,
        EventKind::SessionStart => Some(Step::Start),
        EventKind::Prompt(text) => Some(Step::Prompt { text: prose(text) }),
        EventKind::Wake => Some(Step::Wake),
        EventKind::TurnEnd(text) => Some(Step::Answer { text: prose(text) }),
        EventKind::Compaction => Some(Step::Compaction),
        EventKind::SessionEnd => Some(Step::End),
        EventKind::ToolCall(_) | EventKind::Other => None,
    }
}

fn prose(text: &str) -> String {
    const GAP: &str = "\n[…]\n";
    let text = redact(text);
    let text = block::strip(&text);
    let text = text.trim();
    if text.len() <= MAX_PART_BYTES {
        return text.to_owned();
    }
    let half = (MAX_PART_BYTES - GAP.len()) / 2;
    [head(text, half), GAP, tail(text, half)].concat()
}

fn tool_step(event: &Event, result: &ToolResult) -> Option<Step> {
    let call = &result.call;
    let files: Vec<_> = call.paths.iter().take(MAX_LISTED).map(|path| short(&locate(event, path))).collect();
    let runs: Vec<_> = result.runs.iter().take(MAX_LISTED).map(run_gist).collect();
    let edited = matches!(call.kind, ToolKind::Write | ToolKind::Edit);
    let call_id = head(&call.id, MAX_COMMAND_BYTES).to_owned();
    (edited || !files.is_empty() || !runs.is_empty()).then_some(Step::Tool { call_id, files, edited, runs })
}

fn run_gist(run: &CommandRun) -> CommandRun {
    let command = short(run.command.trim());
    let gist = failure::gist(&command, &run.output, run.failed);
    CommandRun { command, failed: Some(gist.is_some()), output: gist.unwrap_or_default() }
}

fn short(text: &str) -> String {
    let text = redact(head(text, MAX_COMMAND_BYTES + SECRET_REACH));
    if text.len() > MAX_COMMAND_BYTES {
        format!("{}…", head(&text, MAX_COMMAND_BYTES))
    } else {
        text.into()
    }
}

/// The path from the session's folder if the file is inside it, and else from the root.
fn locate(event: &Event, path: &str) -> String {
    let mut whole = PathBuf::new();
    for component in event.cwd.join(path).components() {
        if component != Component::ParentDir {
            whole.push(component);
        } else {
            whole.pop();
        }
    }
    let inside = whole.strip_prefix(&event.workspace).ok().filter(|_| event.workspace != Path::new(""));
    inside.unwrap_or(&whole).to_string_lossy().into_owned()
}
