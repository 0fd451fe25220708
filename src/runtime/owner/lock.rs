use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt},
    path::PathBuf,
    process,
};

use crate::base::config::Home;

/// The right to be the owner. It ends when the last process that has the file open closes it, or dies.
#[derive(Debug)]
pub struct OwnerLock {
    pub(super) file: File,
    path: PathBuf,
}

impl OwnerLock {
    /// `None` if another process holds it.
    pub fn try_take(home: &Home) -> io::Result<Option<Self>> {
        let path = lock_path(home);
        let create = || File::options().create(true).truncate(false).write(true).mode(0o600).open(&path);
        // On a read-only disk an owner can still say what is wrong.
        let file =
            home.create().and_then(|()| create()).or_else(|error| File::open(&path).map_err(|_| error))?;
        Self::from_file(home, file)
    }

    /// The pid of the process that holds the lock, if one does; 0 while that is still starting.
    pub fn holder(home: &Home) -> Option<u32> {
        let file = File::open(lock_path(home)).ok()?;
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
            .then(|| io::read_to_string(file).ok().and_then(|pid| pid.trim().parse().ok()).unwrap_or(0))
    }

    pub(super) fn from_file(home: &Home, file: File) -> io::Result<Option<Self>> {
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { file, path: lock_path(home) })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Writes this pid, so that an owner that no longer answers can be named.
    pub(super) fn sign(&self) {
        let _ = self.file.write_all_at(format!("{:<10}\n", process::id()).as_bytes(), 0);
    }

    /// The pid of the owner before this one, until this one signs.
    pub(super) fn last_signer(&self) -> Option<u32> {
        fs::read_to_string(&self.path).ok()?.trim().parse().ok()
    }

    /// False once the file was deleted: others then lock a new one, and this one protects nothing.
    pub(super) fn is_valid(&self) -> bool {
        let identity = |file: fs::Metadata| (file.dev(), file.ino());
        fs::metadata(&self.path).map(identity).ok() == self.file.metadata().map(identity).ok()
    }
}

fn lock_path(home: &Home) -> PathBuf {
    home.owner_file("owner.lock")
}
