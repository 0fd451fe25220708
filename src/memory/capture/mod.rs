//! Events to turns and lessons. No I/O, so that live sessions and imports share it.

mod command;
mod failure;
mod identity;
mod lesson;
mod recorder;
mod remedy;
mod safeguard;
mod turn;

use std::path::Path;

use self::command::Command;
pub use self::{
    identity::{answer_id, earlier_redactions, earlier_turn_ids, is_same_turn, line_id},
    lesson::{error_of_lesson, error_of_run, is_sound_lesson},
    recorder::{Recorder, free_turn_id},
    turn::{add_sequel, includes, includes_answer},
};
use super::block;
use crate::{
    agents,
    base::{
        files::normalise,
        redact::{redact, redact_blocks},
        text::{head, tail},
    },
    protocol::{CommandRun, Event, EventKind, Project, Step, ToolKind, ToolResult, TurnFacts},
};

/// A longer prompt or answer loses its middle.
pub const MAX_PART_BYTES: usize = 256 << 10;

/// The most that all the user's messages of a turn hold.
const MAX_SAID_BYTES: usize = MAX_PART_BYTES * 3 / 2;
const MAX_COMMAND_BYTES: usize = 1000;
/// How far past a cut the text is still searched for secrets that begin before it.
const SECRET_REACH: usize = 32 << 10;
/// The most files, and the most commands, that a turn keeps.
pub const MAX_LISTED: usize = 64;

/// What memory needs of an event, redacted and bounded. `None` if it needs nothing.
pub fn step(event: &Event) -> Option<Step> {
    match &event.kind {
        EventKind::ToolResult(result) if event.subagent => tool_step(event, result),
        _ if event.subagent => None,
        EventKind::ToolResult(result) => (agents::choices(result)
            .map(|text| Step::Choice { text: prose(&text) }))
        .or_else(|| agents::approved_plan(result).map(|text| Step::Plan { text: prose(text) }))
        .or_else(|| tool_step(event, result)),
        EventKind::SessionStart => Some(Step::Start),
        EventKind::Prompt(text) => Some(Step::Prompt { text: prose(text) }),
        EventKind::Wake => Some(Step::Wake),
        EventKind::TurnEnd(text) => Some(Step::Answer { text: prose(text) }),
        EventKind::Compaction => Some(Step::Compaction),
        EventKind::SessionEnd => Some(Step::End),
        EventKind::ToolCall(_) | EventKind::Other => None,
    }
}

/// What the event tells of its turn, redacted and bounded.
pub fn turn_facts(event: &Event) -> TurnFacts {
    // A subagent's turns have names of their own.
    if event.subagent {
        return TurnFacts::default();
    }
    let TurnFacts { id, said, .. } = &event.turn;
    let mut room = MAX_SAID_BYTES;
    let fits = |text: &String| room.checked_sub(text.len()).inspect(|left| room = *left).is_some();
    let said = said.iter().take(MAX_LISTED).map(|text| prose(text)).take_while(fits).collect();
    TurnFacts { id: head(id, MAX_COMMAND_BYTES).to_owned(), said, ..event.turn }
}

/// A prompt or an answer as it is kept.
pub fn prose(text: &str) -> String {
    const GAP: &str = "\n[…]\n";
    const HALF: usize = (MAX_PART_BYTES - GAP.len()) / 2;
    let is_huge = |text: &str| text.len() > MAX_PART_BYTES + 2 * SECRET_REACH;
    // Of a huge text, only what may span any length is looked for in the middle.
    let text = if is_huge(text) { redact_blocks(text) } else { text.into() };
    let text = if is_huge(&text) { block::strip(&text) } else { text.as_ref().into() };
    if is_huge(&text) {
        let text = text.trim();
        let (start, end) = (redact(head(text, HALF + SECRET_REACH)), redact(tail(text, HALF + SECRET_REACH)));
        // Next to a cut may lie half of a secret, which nothing recognises.
        let safe = |part: &str| part.len().saturating_sub(SECRET_REACH / 4).min(HALF);
        return [head(&start, safe(&start)), GAP, tail(&end, safe(&end))].concat();
    }
    let text = block::strip(&redact(&text)).trim().to_owned();
    if text.len() <= MAX_PART_BYTES { text } else { [head(&text, HALF), GAP, tail(&text, HALF)].concat() }
}

/// A file as turns name it, from a path that is absolute or starts at the folder of a session.
pub fn path_in(project: &Project, path: &str) -> String {
    let path = Path::new(project.area.as_deref().unwrap_or_default()).join(path);
    path.strip_prefix(&project.root).unwrap_or(&path).to_string_lossy().into_owned()
}

fn tool_step(event: &Event, result: &ToolResult) -> Option<Step> {
    let call = &result.call;
    let worked = result.runs.iter().filter(|run| run.failed != Some(true));
    let written: Vec<_> = worked.flat_map(|run| Command::written_files(&run.command)).collect();
    let paths = call.paths.iter().map(String::as_str).chain(written.iter().copied());
    let files: Vec<_> = paths.take(MAX_LISTED).map(|path| short(&locate(event, path))).collect();
    let runs: Vec<_> = result.runs.iter().take(MAX_LISTED).map(run_gist).collect();
    let is_editor = matches!(call.kind, ToolKind::Write | ToolKind::Edit);
    let edited = (is_editor && result.error.is_none()) || !written.is_empty();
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
    let whole = normalise(&event.cwd.join(path));
    let inside = whole.strip_prefix(&event.workspace).ok().filter(|_| event.workspace != Path::new(""));
    inside.unwrap_or(&whole).to_string_lossy().into_owned()
}
