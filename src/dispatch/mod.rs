//! Event to outcome.
