//! Writes that could not be delivered, kept in order until they can be.
//!
//! Each is one file, so no writer ever waits for a lock that a frozen process holds. Its name has its place in
//! the order and its size, so that the bound needs only a listing.

use std::{
    fs,
    io::{self, ErrorKind},
    path::PathBuf,
    time::{Duration, UNIX_EPOCH},
};

use serde::Serialize;

use crate::{
    base::{
        config::{Home, create_private_folder},
        files::{self, DRAFT_PREFIX, Survives},
        text::counted,
    },
    protocol::{Answer, Code, Digest, Operation, Refusal, Request, Sending},
};

pub const MAX_WRITES: usize = 10_000;
pub const MAX_BYTES: u64 = 64 * 1024 * 1024;

/// How often a write may meet an internal error before it is set aside, so that later ones can pass.
const ATTEMPTS: usize = 3;
/// The extension of such a write's file.
const SET_ASIDE: &str = "aside";
/// A draft of this age was left by a writer that was killed.
const STALE_DRAFT: Duration = Duration::from_secs(60);

/// How much waits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub writes: usize,
    /// Further writes, which met an internal error.
    pub set_aside: usize,
    pub bytes: u64,
    pub full: bool,
}

impl Usage {
    pub fn set_aside_problem(&self) -> Option<String> {
        let writes = counted(self.set_aside, "spooled write is", "spooled writes are");
        (self.set_aside > 0)
            .then(|| format!("{writes} set aside after an internal error; tenter.log names the files"))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PushError {
    #[error("the spool is full ({MAX_WRITES} writes or {} MiB)", MAX_BYTES >> 20)]
    Full,
    #[error("can't write in {}: {}", .0.display(), .1)]
    Unwritable(PathBuf, ErrorKind),
}

/// The waiting writes for one destination, in their folder.
#[derive(Debug)]
pub struct Spool(pub PathBuf);

impl Spool {
    /// What waits for a database must still be found after its password has changed.
    pub fn of_owner(home: &Home) -> Self {
        let Some(url) = &home.database else { return Self(home.state.join("spool")) };
        let database = Digest::of(&[url.address().unwrap_or(&url.0).as_bytes()]);
        Self(home.state.join(format!("database-{database:.8}.spool")))
    }

    pub fn usage(&self) -> Usage {
        measure(&self.entries())
    }

    /// Keeps a request, which must be redacted already.
    pub fn push(&self, request: &Request) -> Result<(), PushError> {
        let entries = self.entries();
        if measure(&entries).full {
            return Err(PushError::Full);
        }
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        // The clock may have been set back.
        let place = entries.last().map_or(now, |last| now.max(last.place + 1));
        let is_note = matches!(request.operation, Operation::Remember(_));
        let write = || -> io::Result<()> {
            let content = serde_json::to_vec(request)?;
            let file = self.0.join(format!("{place}-{}-{:.8}", content.len(), Digest::random()));
            create_private_folder(&self.0)?;
            files::replace(&file, &content, if is_note { Survives::PowerCut } else { Survives::Kill })
        };
        // Another process may just have tidied away the empty folder, or the draft.
        write().or_else(|_| write()).map_err(|error| PushError::Unwritable(self.0.clone(), error.kind()))
    }

    /// Delivers all that waits, oldest first, and stops at the first write that must go on waiting.
    pub fn drain(
        &self,
        with_set_aside: bool,
        mut deliver: impl FnMut(Request) -> Answer,
    ) -> Result<(), Refusal> {
        let due = || self.entries().into_iter().filter(|entry| with_set_aside || !entry.is_set_aside());
        // A listing is no snapshot: it may have a new answer, and miss its prompt. A second one has all that
        // came before the end of the first.
        let Some(newest) = due().next_back() else { return Ok(()) };
        due()
            .take_while(|entry| entry.place <= newest.place)
            .try_for_each(|entry| entry.deliver(&mut deliver))
    }

    /// Lists the writes in order, and removes stale drafts on the way.
    fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for file in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
            if file.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) && age() > Some(STALE_DRAFT) {
                let _ = fs::remove_file(file.path());
            }
            entries.extend(Entry::parse(file.path()));
        }
        entries.sort_unstable_by_key(|entry| entry.place);
        entries
    }
}

/// Whether the refusal is about the moment, and not about the request.
pub fn may_succeed_later(refusal: &Refusal) -> bool {
    use Code::*;
    matches!(refusal.code, Unavailable | StoreUnavailable | ShuttingDown | Unauthorized | WrongProtocol)
}

struct Entry {
    place: u64,
    bytes: u64,
    path: PathBuf,
}

impl Entry {
    fn parse(path: PathBuf) -> Option<Self> {
        let mut numbers = path.file_name()?.to_str()?.split('-').map(str::parse);
        Some(Self { place: numbers.next()?.ok()?, bytes: numbers.next()?.ok()?, path })
    }

    fn is_set_aside(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == SET_ASIDE)
    }

    fn deliver(&self, mut send: impl FnMut(Request) -> Answer) -> Result<(), Refusal> {
        let Ok(content) = fs::read(&self.path) else { return Ok(()) };
        let sending = Sending { wait_ms: None, is_spooled: true };
        for _ in 0..ATTEMPTS {
            match serde_json::from_slice(&content).map(|request| send(Request { sending, ..request })) {
                Ok(Ok(_)) => {}
                Ok(Err(refusal)) if may_succeed_later(&refusal) => return Err(refusal),
                Ok(Err(refusal)) if refusal.code == Code::Internal => continue,
                Ok(Err(refusal)) => tracing::warn!(code = ?refusal.code, "a spooled write was refused"),
                // A newer version wrote it, and will deliver it.
                Err(error) if error.is_data() => return Ok(()),
                Err(_) => tracing::warn!("a spooled write was cut short, as by a power cut"),
            }
            // Delivering it again does no harm.
            let _ = fs::remove_file(&self.path);
            return Ok(());
        }
        let aside = self.path.with_extension(SET_ASIDE);
        tracing::error!(file = %aside.display(), "a spooled write meets an internal error, and is set aside");
        let _ = fs::rename(&self.path, aside);
        Ok(())
    }
}

fn measure(entries: &[Entry]) -> Usage {
    let bytes = entries.iter().map(|entry| entry.bytes).sum();
    let set_aside = entries.iter().filter(|entry| entry.is_set_aside()).count();
    let full = entries.len() >= MAX_WRITES || bytes >= MAX_BYTES;
    Usage { writes: entries.len() - set_aside, set_aside, bytes, full }
}
