//! Reads the JSON that agents write. What is absent, or of another type, is empty.

use std::slice;

use serde_json::Value;

pub fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The blocks of one type in a message's content.
pub fn blocks<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    elements(content).filter(move |block| block["type"] == kind)
}

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The words of a message's content, which is a string or a list of parts. Thoughts are left out.
pub fn text_of(content: &Value, between: &str) -> String {
    let parts = content.as_array().map_or(slice::from_ref(content), Vec::as_slice);
    let spoken = parts.iter().filter(|part| part["thought"] != true);
    spoken.filter_map(|part| part.as_str().or(part["text"].as_str())).collect::<Vec<_>>().join(between)
}
