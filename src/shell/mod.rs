//! Turns shell text into the commands that would run.
