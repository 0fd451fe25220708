use serde::{Serialize, Serializer, de::DeserializeOwned, ser::SerializeMap};
use serde_json::value::{RawValue, to_raw_value};

use super::{BadFrame, Code, Refusal, RequestId};

/// A result as JSON text, or why there is none. Forwarders pass it on without parsing it.
pub type Answer = Result<Box<RawValue>, Refusal>;

/// The one answer to a request.
#[derive(Debug, Clone)]
pub struct Reply {
    /// Absent only if a bad line's id could not be recovered.
    pub id: Option<RequestId>,
    pub outcome: Answer,
}

impl Reply {
    pub fn new(id: RequestId, outcome: Answer) -> Self {
        Self { id: Some(id), outcome }
    }

    pub fn refused(id: Option<RequestId>, refusal: Refusal) -> Self {
        Self { id, outcome: Err(refusal) }
    }
}

impl From<BadFrame> for Reply {
    fn from(bad: BadFrame) -> Self {
        Self::refused(bad.id, bad.refusal)
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut frame = serializer.serialize_map(None)?;
        frame.serialize_entry("id", &self.id)?;
        frame.serialize_entry("ok", &self.outcome.is_ok())?;
        match &self.outcome {
            Ok(result) => frame.serialize_entry("result", result)?,
            Err(refusal) => {
                frame.serialize_entry("code", &refusal.code)?;
                frame.serialize_entry("error", &refusal.error)?;
            }
        }
        frame.end()
    }
}

/// Turns a typed result into an [`Answer`].
pub fn answer(result: &impl Serialize) -> Answer {
    to_raw_value(result)
        .map_err(|error| Refusal::new(Code::Internal, format!("can't write the result: {error}")))
}

/// Reads a typed result out of an [`Answer`].
pub fn read_answer<T: DeserializeOwned>(answer: Answer) -> Result<T, Refusal> {
    serde_json::from_str(answer?.get())
        .map_err(|error| Refusal::new(Code::Internal, format!("can't read the result: {error}")))
}

/// A frame as one line of JSON, newline included.
pub fn to_line(frame: &impl Serialize) -> Result<Vec<u8>, Refusal> {
    let mut line = serde_json::to_vec(frame)
        .map_err(|error| Refusal::new(Code::InvalidParams, format!("can't write the frame: {error}")))?;
    line.push(b'\n');
    Ok(line)
}
