//! One line of a JSONL file: a plain text, or a memory that `export` wrote.

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    base::{access::Pauses, digest::digest, redact::redact, text::one_line},
    memory::{
        MAX_TEXT_BYTES,
        capture::{earlier_redactions, line_id},
    },
    protocol::{Author, Digest, Memory, MemoryId, MemoryKind, Project, parse_json},
};

pub enum Row {
    /// With the ids that earlier rules of redaction may have given it.
    Plain(Memory, Vec<MemoryId>),
    Exported(Exported),
    KeptOut(KeptOut),
}

#[derive(Serialize, Deserialize)]
pub struct Exported {
    #[serde(flatten)]
    pub memory: Memory,
    /// Its project, in an export of all projects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Project>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub global: bool,
}

/// What an export of all projects tells later imports to pass by. It holds no text.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KeptOut {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forgotten: Vec<MemoryId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pauses: Option<Pauses>,
}

impl Row {
    /// Reads a line for this project. The error says what is wrong with it.
    pub fn parse(line: &[u8], project: &Project, now: Timestamp) -> Result<Self, String> {
        str::from_utf8(line).map_err(|_| "it is not UTF-8; save the file as UTF-8")?;
        let row: Value = parse_json(line).map_err(|refusal| refusal.error.replace("line 1 ", ""))?;
        if let (Some(kept_out), None) = (row.get("kept_out"), row.get("text")) {
            return KeptOut::deserialize(kept_out).map(Self::KeptOut).map_err(|error| error.to_string());
        }
        let text = match &row["text"] {
            _ if !row.is_object() => return Err(r#"it is not an object such as {"text":"…"}"#.to_owned()),
            Value::String(text) if text.trim().is_empty() => return Err("its \"text\" is empty".to_owned()),
            Value::String(text) => text,
            Value::Null => return Err("it has no \"text\"".to_owned()),
            _ => return Err("its \"text\" is not a string".to_owned()),
        };
        let row = match row.get("kind").and_then(|_| Exported::deserialize(&row).ok()) {
            Some(exported) => Self::Exported(exported),
            None => plain(text, &row, project, now)?,
        };
        if let Self::Plain(memory, _) | Self::Exported(Exported { memory, .. }) = &row
            && memory.bytes() > MAX_TEXT_BYTES
        {
            return Err(format!("it holds more than {} MiB of text; split it", MAX_TEXT_BYTES >> 20));
        }
        Ok(row)
    }
}

/// The id of the same content in this project. Its second half stays, so that the store knows the content
/// again when the project has since got a remote or a git folder.
pub fn id_in(project: &Project, id: MemoryId) -> MemoryId {
    let name = project.remote.as_ref().or(project.checkout.as_ref()).map(String::as_bytes);
    let mut own = digest(&[&id.0, name.unwrap_or(project.root.as_os_str().as_encoded_bytes())]);
    own.0[8..].copy_from_slice(&id.0[8..]);
    own
}

fn plain(raw: &str, row: &Value, project: &Project, now: Timestamp) -> Result<Row, String> {
    let (source, session, time) = (label(row, "source")?, label(row, "session")?, time(&row["time"])?);
    let line = Memory {
        kind: MemoryKind::Imported,
        text: redact(raw).into_owned(),
        time: time.unwrap_or(now),
        author: Some(Author::Person),
        source,
        session,
        ..Memory::default()
    };
    let id_of = |line: &Memory| id_in(project, line_id(line, time));
    let earlier = (line.text != raw).then(|| earlier_redactions(raw)).into_iter().flatten();
    let earlier_ids = earlier.map(|text| id_of(&Memory { text, ..line.clone() })).collect();
    Ok(Row::Plain(Memory { id: id_of(&line), ..line }, earlier_ids))
}

fn label(row: &Value, name: &str) -> Result<Option<String>, String> {
    const LONGEST: usize = 4096;
    match &row[name] {
        Value::Null => Ok(None),
        Value::Number(number) => Ok(Some(number.to_string())),
        Value::String(text) if text.len() <= LONGEST => {
            Ok((!text.is_empty()).then(|| redact(text).into_owned()))
        }
        _ => Err(format!("its \"{name}\" is not a string of at most {LONGEST} bytes")),
    }
}

fn time(value: &Value) -> Result<Option<Timestamp>, String> {
    let time = match value {
        Value::Null => return Ok(None),
        Value::String(text) if text.trim().is_empty() => return Ok(None),
        Value::String(text) => {
            let without_zone = || Offset::UTC.to_timestamp(text.trim().parse::<DateTime>().ok()?).ok();
            text.trim().parse().ok().or_else(without_zone)
        }
        // Between 1973 and 5138, a number can be only one of seconds and milliseconds.
        _ => match value.as_f64() {
            Some(seconds @ 1e8..1e11) => Timestamp::from_millisecond((seconds * 1e3) as i64).ok(),
            Some(milliseconds @ 1e11..1e14) => Timestamp::from_millisecond(milliseconds as i64).ok(),
            _ => None,
        },
    };
    time.map(Some).ok_or_else(|| {
        let shown = one_line(&value.to_string(), 40);
        format!("its \"time\" {shown} is not a time such as \"2026-03-01T09:30:00Z\"")
    })
}
