//! What the tests and the benchmark share: a scratch installation, a worker to talk to, and Cline's payloads.

mod database;
pub mod events;
mod process;
mod sandbox;
mod worker;

use std::{
    thread,
    time::{Duration, Instant},
};

pub use database::*;
pub use process::*;
pub use sandbox::*;
pub use worker::*;

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let limit = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < limit, "never happened: {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
