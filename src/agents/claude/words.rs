//! The user's words in the rows of a transcript. No hook tells of those given with a rejection, or that a prompt
//! was scheduled or blocked, so the end of a live turn reads its rows too.

use std::path::Path;

use memchr::memmem;
use serde_json::Value;

use crate::{
    agents::{
        dialect::choices::{answered, choice},
        transcripts::tail,
        user_prompt,
        values::{blocks, string, text_of},
    },
    protocol::{TurnFacts, parse_json},
};

/// A row without any of these adds nothing to its turn, and is not parsed.
const SIGNS: [&str; 4] =
    ["\"queued_command\"", "The user doesn't want to", "\"holdsPersonsWords\"", " answered"];
const BEFORE_REASON: [&str; 2] = ["the user said:", "reason for the rejection:"];
const BEFORE_CHOICES: [&str; 2] =
    ["User has answered your questions: \"", "Your questions have been answered: \""];
/// How far back a turn's prompt is looked for, in growing steps.
const TAILS: [u64; 4] = [128 << 10, 512 << 10, 2 << 20, 8 << 20];

/// What the user said in mid-turn.
pub enum Added {
    Typed(String),
    /// With a rejection, or as a choice.
    Replied(String),
}

pub fn added(line: &[u8]) -> Vec<Added> {
    if !SIGNS.iter().any(|sign| memmem::find(line, sign.as_bytes()).is_some()) {
        return Vec::new();
    }
    let row: Value = parse_json(line).unwrap_or_default();
    let queued = &row["attachment"];
    if row["isSidechain"] == true {
        return Vec::new();
    } else if queued["type"] == "queued_command" {
        let is_typed = matches!(queued["commandMode"].as_str(), None | Some("prompt"))
            && queued["isMeta"] != true
            && !is_relayed(&queued["origin"]);
        return user_prompt(&text_of(&queued["prompt"], "\n"))
            .filter(|_| is_typed)
            .map(Added::Typed)
            .into_iter()
            .collect();
    }
    let replied = |result: &Value| {
        let text = text_of(&result["content"], "\n");
        if result["is_error"] == true { reason(&row, &text) } else { chosen(&row["toolUseResult"], &text) }
    };
    blocks(&row["message"]["content"], "tool_result").filter_map(replied).map(Added::Replied).collect()
}

/// Whether a message comes from a task or another session.
pub fn is_relayed(origin: &Value) -> bool {
    matches!(string(&origin["kind"]), "task-notification" | "peer" | "coordinator")
}

/// A slash command as it was typed, which is how a hook gets it.
pub fn command(text: &str) -> Option<String> {
    let part =
        |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0.trim());
    let name =
        part("command-name").filter(|_| text.trim_start().starts_with("<command-"))?.trim_start_matches('/');
    Some(format!("/{name} {}", part("command-args").unwrap_or_default()).trim_end().to_owned())
}

/// Adds what the transcript tells of the turn that has just been answered.
pub fn read_turn(transcript: &Path, facts: &mut TurnFacts) {
    for bytes in TAILS {
        let rows = tail(transcript, bytes).unwrap_or_default();
        if read_back(&rows, facts) || (rows.len() as u64) < bytes {
            break;
        }
    }
}

/// Tells whether the turn's first row is among these.
fn read_back(rows: &[u8], facts: &mut TurnFacts) -> bool {
    let (mut said, mut end) = (Vec::new(), rows.len());
    for start in memchr::memrchr_iter(b'\n', rows).chain([0]) {
        let line = rows[start..end].trim_ascii();
        end = start;
        said.extend(added(line).into_iter().rev().map(|(Added::Typed(words) | Added::Replied(words))| words));
        let has = |part: &str| memmem::find(line, part.as_bytes()).is_some();
        let row: Value = if has("\"user\"") && !has("\"tool_result\"") {
            parse_json(line).unwrap_or_default()
        } else {
            continue;
        };
        let is_scheduled = row["turnOrigin"] == "scheduled";
        let is_aside = ["isMeta", "isSidechain", "isCompactSummary"].iter().any(|flag| row[flag] == true);
        if row["type"] != "user" || (is_aside && !is_scheduled) {
            continue;
        } else if !facts.id.is_empty() && row["promptId"].as_str().is_some_and(|id| id != facts.id) {
            said.clear();
            continue;
        }
        // An older row has no id to show that it is this turn's.
        facts.is_unprompted = is_scheduled && row["promptId"] == facts.id;
        let text = text_of(&row["message"]["content"], "\n");
        said.push(
            command(&text).or_else(|| user_prompt(&text)).filter(|_| !is_scheduled).unwrap_or_default(),
        );
        said.reverse();
        facts.said = said;
        return true;
    }
    false
}

fn reason(row: &Value, text: &str) -> Option<String> {
    let words = if text.starts_with("The user doesn't want to") {
        BEFORE_REASON.iter().find_map(|lead| text.split_once(lead))?.1
    } else if row["holdsPersonsWords"] == true && row["permissionDecision"]["source"] == "user_reject" {
        text
    } else {
        return None;
    };
    // Both of these are Claude Code's own.
    let words = words.split("\n\nNote: The user").next()?;
    user_prompt(words).filter(|words| !words.starts_with("The user wants to clarify"))
}

fn chosen(report: &Value, text: &str) -> Option<String> {
    if !report.is_null() {
        return answered(report.get("questions")?, &report["answers"]);
    }
    let pairs = BEFORE_CHOICES.iter().find_map(|lead| text.strip_prefix(lead))?.rsplit_once('"')?.0;
    let lines = pairs.split("\", \"").filter_map(|pair| pair.split_once("\"=\""));
    Some(lines.map(|(question, answer)| choice(question, answer)).collect::<Vec<_>>().join("\n"))
}
