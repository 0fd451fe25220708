//! Learning why an owner died, and not starting one again and again that dies by itself.
//!
//! Each owner has a file for its stderr, which it removes when it ends in order. So the next holder of the lock,
//! in whatever process, finds the last words of one that did not.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::base::{
    config::Home,
    files::{self, Marker, Survives},
    redact::redact,
    text,
};

/// Crashes further apart than this are not in a row.
const FORGET_AFTER: Duration = Duration::from_secs(600);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const MAX_FILE_BYTES: u64 = 1024 * 1024;

/// The latest crashes in a row. An owner that was killed from outside did not crash.
#[derive(Debug, Serialize, Deserialize)]
pub struct Crashes {
    count: u32,
    cause: String,
}

impl Crashes {
    /// `None` until an owner has crashed twice.
    pub fn repeated(home: &Home) -> Option<Self> {
        Self::load(home).filter(|crashes| crashes.count > 1)
    }

    /// Whether it is too soon for another start. The pause doubles with each crash.
    pub fn forbid_start(&self, home: &Home) -> bool {
        record(home).is_fresh(Duration::from_secs(2_u64.saturating_pow(self.count)).min(LONGEST_PAUSE))
    }

    pub fn describe(&self) -> String {
        format!("the owner has crashed {} times in a row: {}", self.count, self.cause)
    }

    /// Logs and counts the death of the last owner, unless it ended in order. For the holder of the lock.
    pub fn look_into_last_owner(home: &Home) {
        let Ok(words) = files::read(&last_words(home), MAX_FILE_BYTES) else { return };
        let _ = fs::remove_file(last_words(home));
        let mut cause = text::one_line(&redact(text::tail(&String::from_utf8_lossy(&words), 300)), 300);
        if cause.is_empty() {
            return tracing::warn!("the last owner was killed, by a person or by the system");
        }
        if let Some(limit) = super::address_limit() {
            cause += &format!(" (`ulimit -v` allows {} MiB)", limit >> 20);
        }
        tracing::error!(cause, "the last owner crashed");
        let crashes = Self { count: Self::load(home).map_or(1, |before| before.count + 1), cause };
        let _ =
            serde_json::to_vec(&crashes).map(|json| files::replace(&record(home).0, &json, Survives::Kill));
    }

    /// Starts a new owner's file.
    pub(super) fn expect_last_words(home: &Home) -> io::Result<File> {
        File::options().create(true).append(true).open(last_words(home))
    }

    /// For a death that the owner itself could not put into words.
    pub(super) fn add_last_words(home: &Home, words: &str) {
        let file = File::options().append(true).open(last_words(home));
        let _ = file.and_then(|mut file| writeln!(file, "{words}"));
    }

    pub(super) fn note_orderly_end(home: &Home) {
        let _ = fs::remove_file(last_words(home));
        record(home).clear();
    }

    fn load(home: &Home) -> Option<Self> {
        let record = Some(record(home)).filter(|record| record.is_fresh(FORGET_AFTER))?;
        serde_json::from_slice(&files::read(&record.0, MAX_FILE_BYTES).ok()?).ok()
    }
}

fn record(home: &Home) -> Marker {
    Marker(home.owner_file("owner.crashes"))
}

fn last_words(home: &Home) -> PathBuf {
    home.owner_file("owner.stderr")
}
