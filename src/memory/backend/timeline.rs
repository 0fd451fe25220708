//! What the back ends share in listing memories by time.

use super::Result;
use crate::protocol::{Code, Digest, ProjectNumber, Refusal};

/// A memory's rank by time. As text, it is the cursor of a page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// In microseconds.
    pub time: i64,
    pub project: ProjectNumber,
    pub serial: u64,
}

/// Which of a project's memories a timeline has.
#[derive(Debug, Clone, Copy)]
pub enum Strand<'a> {
    /// The turns and rules of the holder with this tag.
    Holder(u64),
    Session(&'a str),
    Branch(&'a str),
    Path(&'a str),
    FileName(&'a str),
}

impl Position {
    pub fn cursor(&self) -> String {
        format!("{}-{}-{}", sortable(self.time), self.project, self.serial)
    }

    pub fn parse(cursor: &str) -> Result<Self> {
        let read = || {
            let [time, project, serial] = cursor.split('-').collect::<Vec<_>>()[..] else { return None };
            let time = from_sortable(time.parse().ok()?);
            Some(Self { time, project: project.parse().ok()?, serial: serial.parse().ok()? })
        };
        read()
            .ok_or_else(|| Refusal::new(Code::InvalidParams, "`after` is not the `next` of an earlier page"))
    }
}

impl<'a> Strand<'a> {
    /// A changed file is listed under its path, and under its name.
    pub fn of_change(path: &'a str) -> [Self; 2] {
        [Self::Path(path), Self::FileName(path.rsplit('/').next().unwrap_or(path))]
    }

    /// For [`Sight::changed`](crate::memory::Sight::changed).
    pub fn of_asked_file(file: &'a str) -> Self {
        if file.contains('/') { Self::Path(file.trim_start_matches("./")) } else { Self::FileName(file) }
    }

    /// It holds no text, and is short however long a name is.
    pub fn key(self) -> Vec<u8> {
        let digest = match self {
            Self::Holder(tag) => return tag.to_be_bytes().to_vec(),
            Self::Session(name) | Self::Branch(name) => Digest::of(&[name.as_bytes()]),
            Self::Path(path) => Digest::of(&[b"path", path.as_bytes()]),
            Self::FileName(name) => Digest::of(&[b"name", name.as_bytes()]),
        };
        digest.0.to_vec()
    }
}

/// A time as a number whose bytes sort in order, before 1970 too.
pub fn sortable(time: i64) -> u64 {
    (time ^ i64::MIN).cast_unsigned()
}

pub fn from_sortable(time: u64) -> i64 {
    time.cast_signed() ^ i64::MIN
}
