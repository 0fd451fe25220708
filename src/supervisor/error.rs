use std::{io, path::PathBuf, process::ExitStatus, time::Duration};

use crate::protocol::{Code, Refusal};

/// Why a request got no result. Each `stderr` is the last 4 KiB that the worker wrote there.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The command could not be started, so the request was not sent. Check its path and its folder.
    #[error("can't start {}: {cause}", program.display())]
    Spawn { program: PathBuf, cause: io::Error },
    /// No reply came in time. The worker may have acted on the request, or may still.
    #[error("no answer within {} ms{}", after.as_millis(), quote(stderr))]
    Timeout { after: Duration, stderr: String },
    /// The worker ended first, perhaps after acting on the request. The next request starts another.
    #[error("the process ended with {status}{}", quote(stderr))]
    Exited { status: ExitStatus, stderr: String },
    /// The worker hung on an earlier request and was killed. The next request starts another.
    #[error("the process hung on an earlier request and was killed{}", quote(stderr))]
    Hung { stderr: String },
    /// The worker keeps failing, so the request was not sent. Try again after `retry_in`.
    #[error("the next start is in {} ms, because the last one failed: {cause}", retry_in.as_millis())]
    BackingOff { retry_in: Duration, cause: String },
    /// The worker is well, and said no.
    #[error("the request was refused: {0}")]
    Refused(Refusal),
    /// The answer is too large, or is not what was asked for. Fix the worker.
    #[error("the answer can't be used: {0}")]
    BadReply(String),
    /// The request can't be written as JSON, so it was not sent.
    #[error("{0}")]
    BadRequest(Refusal),
    /// The worker failed, and then so did the fallback.
    #[error("{worker}; the fallback failed too: {fallback}")]
    Fallback { worker: Box<Error>, fallback: Box<Error> },
    /// The supervisor was shut down, or its runtime was. Build a new one.
    #[error("the supervisor was shut down")]
    ShutDown,
}

impl Error {
    /// Whether the process is at fault and not the request, so that another process might answer.
    pub(super) fn blames_the_process(&self) -> bool {
        match self {
            Self::Refused(refusal) => refusal.code == Code::ShuttingDown,
            Self::BadRequest(_) | Self::ShutDown => false,
            _ => true,
        }
    }
}

fn quote(stderr: &str) -> String {
    if stderr.is_empty() { String::new() } else { format!("; stderr: {stderr}") }
}
