//! The agents' own records of past sessions, read as the events that their hooks would have sent.

mod lines;

pub use lines::{Lines, Skipped};
