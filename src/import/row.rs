//! One line of a JSONL file: a plain text, or a memory that `export` wrote.

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    digest::digest,
    protocol::{Memory, MemoryId, MemoryKind, Project, parse_json},
    redact::redact,
};

pub enum Row {
    Plain(Plain),
    Exported(Box<Exported>),
}

pub struct Plain {
    text: String,
    source: Option<String>,
    session: Option<String>,
    time: Option<Timestamp>,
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

/// The longest text of one memory.
pub const MAX_TEXT_BYTES: usize = 1024 * 1024;

impl Row {
    /// Reads and redacts a line. The error says what is wrong with it.
    pub fn parse(line: &[u8]) -> Result<Self, String> {
        str::from_utf8(line).map_err(|_| "it is not UTF-8; save the file as UTF-8")?;
        let value: Value =
            parse_json(line).map_err(|refusal| refusal.error.replace(" at line 1 column", " at column"))?;
        let text = match &value["text"] {
            _ if !value.is_object() => return Err(r#"it is not an object such as {"text":"…"}"#.to_owned()),
            Value::String(text) if text.trim().is_empty() => return Err("its \"text\" is empty".to_owned()),
            Value::String(text) if text.len() > MAX_TEXT_BYTES => {
                return Err(format!("its \"text\" is longer than {} MiB; split it", MAX_TEXT_BYTES >> 20));
            }
            Value::String(text) => text,
            Value::Null => return Err("it has no \"text\"".to_owned()),
            _ => return Err("its \"text\" is not a string".to_owned()),
        };
        if value.get("kind").is_some()
            && let Ok(mut exported) = Exported::deserialize(&value)
        {
            redact_memory(&mut exported.memory);
            return Ok(Self::Exported(Box::new(exported)));
        }
        Ok(Self::Plain(Plain {
            text: redact(text).into_owned(),
            source: label(&value, "source")?,
            session: label(&value, "session")?,
            time: time(&value["time"])?,
        }))
    }
}

impl Plain {
    pub fn into_memory(self, project: &Project, now: Timestamp) -> Memory {
        let time = self.time.map(|time| time.to_string());
        let [source, session, time] =
            [&self.source, &self.session, &time].map(|part| part.as_deref().unwrap_or_default().as_bytes());
        Memory {
            id: id_in(project, digest(&[b"line", self.text.as_bytes(), source, session, time])),
            kind: MemoryKind::Imported,
            text: self.text,
            time: self.time.unwrap_or(now),
            source: self.source,
            session: self.session,
            ..Memory::default()
        }
    }
}

/// The id of the same content in this project.
pub fn id_in(project: &Project, id: MemoryId) -> MemoryId {
    let name = project.remote.as_ref().or(project.checkout.as_ref()).map(String::as_bytes);
    digest(&[&id.0, name.unwrap_or(project.root.as_os_str().as_encoded_bytes())])
}

/// An export may have been edited, or written by a version that knew fewer secrets.
fn redact_memory(memory: &mut Memory) {
    if let Some((prompt, answer)) = memory.answer_at.and_then(|at| memory.text.split_at_checked(at)) {
        let (prompt, answer) = (redact(prompt), redact(answer));
        memory.answer_at = Some(prompt.len());
        memory.text = format!("{prompt}{answer}");
    }
    let labels = memory.source.iter_mut().chain(&mut memory.session);
    for text in labels.chain(&mut memory.commands).chain(&mut memory.files).chain([&mut memory.text]) {
        *text = redact(text).into_owned();
    }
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
        let shown = crate::text::one_line(&value.to_string(), 40);
        format!("its \"time\" {shown} is not a time such as \"2026-03-01T09:30:00Z\"")
    })
}
