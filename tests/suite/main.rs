//! All tests that use real processes, in one binary so that it links once.
#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a test fails by panicking")]

mod agents;
mod gateway;
mod guard;
mod hooks;
mod import;
mod mcp;
mod memory;
mod owner;
mod recall;
mod replay;
mod supervisor;
mod support;
mod team;
mod worker;
