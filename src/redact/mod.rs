//! Takes secrets out of text.

use std::borrow::Cow;

/// `text` with each secret replaced by a marker. Redacting twice is the same as once.
pub fn redact(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text) // UNBUILT
}
