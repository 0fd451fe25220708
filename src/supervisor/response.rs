use serde_json::Value;

use super::Error;
use crate::protocol::Control;

/// The answer to an event.
#[derive(Debug)]
#[non_exhaustive]
pub struct Response {
    /// `result.parsedJson`, or the result itself if it has no such field.
    pub control: Control,
    /// The reply's whole `result`, or the object that a one-shot command printed.
    pub result: Value,
    pub route: Route,
}

/// Which way an answer came.
#[derive(Debug)]
pub enum Route {
    /// From the persistent worker.
    Worker,
    /// From a [`OneShot`](super::OneShot) that was asked directly.
    OneShot,
    /// From the fallback, after the worker failed with this error.
    Fallback(Box<Error>),
}

impl Response {
    pub(super) fn new(result: Value, route: Route) -> Result<Self, Error> {
        let control = match result.get("parsedJson").unwrap_or(&result) {
            Value::Null => Control::default(),
            Value::Object(fields) => {
                // Scripts write `None` and `null` for what they don't mean to set.
                let set = fields.clone().into_iter().filter(|(_, value)| !value.is_null()).collect();
                serde_json::from_value(set)
                    .map_err(|error| Error::BadReply(format!("a field of the control is wrong: {error}")))?
            }
            _ => return Err(Error::BadReply("a control must be a JSON object".to_owned())),
        };
        Ok(Self { control, result, route })
    }
}
