use std::io::{self, ErrorKind};

use crate::protocol::{Code, Refusal};

pub type Result<T> = std::result::Result<T, Error>;

/// Why the store can't be used.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The files are sound, as far as anyone knows.
    #[error("the memory store can't be used: {0}; check the free space and permissions of its folder")]
    Unavailable(String),
    #[error("the memory store is in use by another process; end it with `tenter stop`")]
    Locked,
    #[error("the memory store is damaged ({0}); what can be read is recovered when it is next opened")]
    Damaged(String),
    #[error("the memory store has format {0}, which a newer tenter wrote; upgrade tenter to use it")]
    Newer(u32),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<fjall::Error> for Error {
    fn from(error: fjall::Error) -> Self {
        match error {
            fjall::Error::Io(error) | fjall::Error::Storage(fjall::LsmError::Io(error)) => match error.kind()
            {
                // What a missing or shortened file causes. A full disk or a refused access is none of these.
                ErrorKind::NotFound
                | ErrorKind::AlreadyExists
                | ErrorKind::UnexpectedEof
                | ErrorKind::InvalidData
                | ErrorKind::InvalidInput => Self::Damaged("a file is missing or cut short".into()),
                _ => error.into(),
            },
            fjall::Error::Locked => Self::Locked,
            fjall::Error::Poisoned => Self::Unavailable("an earlier write failed".into()),
            _ => Self::Damaged("a file does not match its checksum or layout".into()),
        }
    }
}

impl From<fjall::LsmError> for Error {
    fn from(error: fjall::LsmError) -> Self {
        fjall::Error::from(error).into()
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(Code::StoreUnavailable, error.to_string())
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
