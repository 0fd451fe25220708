//! Runs any worker that speaks the frames of [`crate::protocol`].
