//! The log: a bounded file that all of tenter's processes share. It holds no prompt text.

use std::{
    env,
    io::{self, Write},
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use crate::{
    base::{config::Home, files::RotatingLog, redact::redact, text},
    protocol::{Code, Refusal},
};

/// Past this the log becomes `tenter.log.1`, in place of the one before.
const MAX_LOG_BYTES: u64 = 1024 * 1024;
const MAX_ENTRY_BYTES: usize = 4096;

pub fn log_file(home: &Home) -> PathBuf {
    home.state.join("tenter.log")
}

/// Sends tracing and panics to the log, filtered by `TENTER_LOG`.
pub fn start(home: &Home) {
    let usual = || Targets::new().with_default(Level::WARN).with_target("tenter", Level::INFO);
    let filter = env::var("TENTER_LOG").ok().and_then(|filter| filter.parse().ok()).unwrap_or_else(usual);
    let current = log_file(home);
    let log = RotatingLog { previous: current.with_extension("log.1"), current, limit: MAX_LOG_BYTES };
    let output = fmt::layer().log_internal_errors(false).with_writer(move || LogEntry(log.clone()));
    let _ = tracing_subscriber::registry().with(filter).with(output).try_init();
    // A panic's message may quote the text that caused it, so only its place is told.
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        tracing::error!(place, "panicked");
        let _ = writeln!(io::stderr(), "tenter: internal error at {place}");
    }));
}

/// Runs one request's work, so that a panic in it fails only that request.
pub fn contain_panic<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Refusal::new(Code::Internal, "tenter hit a bug in this request; tenter.log says where"))
    })
}

/// Like [`contain_panic`], for work in the background. A panic becomes this `error`.
pub fn unless_it_panics<T>(error: &str, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(io::Error::other(error)))
}

/// Redacts and bounds an entry.
struct LogEntry(RotatingLog);

impl Write for LogEntry {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let whole = String::from_utf8_lossy(entry);
        let line = text::printable(text::head(redact(&whole).trim_end(), MAX_ENTRY_BYTES));
        self.0.append(format!("{line}\n").as_bytes())?;
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_fails_only_its_own_request() {
        let failed: Result<(), _> = contain_panic(|| panic!("a bug"));
        assert_eq!(failed.unwrap_err().code, Code::Internal);
        assert_eq!(contain_panic(|| Ok(1)), Ok(1));
    }
}
