//! The few ways in which tenter keeps a small file. All that they create is for this user alone.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt, fchown},
    path::{Component, Path, PathBuf},
    time::{Duration, SystemTime},
};

use nix::{
    fcntl::OFlag,
    sys::resource::{Resource, getrlimit, setrlimit},
};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

/// How the name of a file starts while [`replace`] writes it. A killed process leaves such a file behind.
pub const DRAFT_PREFIX: &str = ".tmp";

/// Which crashes a write survives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Survives {
    Kill,
    /// Waits for the disk.
    PowerCut,
}

/// Creates or replaces a file in one step, so that nobody reads half of it. An old file's mode and owner stay.
pub fn replace(path: &Path, bytes: &[u8], survives: Survives) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut draft = NamedTempFile::with_prefix_in(DRAFT_PREFIX, folder)?;
    draft.write_all(bytes)?;
    if let Ok(old) = fs::metadata(path) {
        // Only root can give a file away, and only root needs to.
        let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        draft.as_file().set_permissions(old.permissions())?;
    }
    if survives == Survives::PowerCut {
        draft.as_file().sync_all()?;
    }
    draft.persist(path)?;
    if survives == Survives::PowerCut {
        // Some file systems can't sync a folder, and the file is in place by now.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    Ok(())
}

/// Reads a regular file of at most `limit` bytes. Every error names the file, and keeps its kind.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let read = || {
        // Without the flag, opening a named pipe waits for a writer.
        let file = File::options().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path)?;
        let found = file.metadata()?;
        if !found.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
        }
        let mut bytes = Vec::new();
        if found.len() <= limit {
            bytes.reserve(found.len() as usize);
            file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
        }
        if found.len().max(bytes.len() as u64) > limit {
            let error = format!("it is larger than the limit of {}", size(limit));
            return Err(io::Error::new(ErrorKind::FileTooLarge, error));
        }
        Ok(bytes)
    };
    read().map_err(|error| unreadable(path, error.kind(), error))
}

/// Like [`read`], for a file that must be UTF-8.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    String::from_utf8(read(path, limit)?).map_err(|error| unreadable(path, ErrorKind::InvalidData, error))
}

/// `None` in place of the error that a file, or its folder, is not there.
pub fn if_present<T>(found: io::Result<T>) -> io::Result<Option<T>> {
    match found {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    match if_present(fs::symlink_metadata(path))? {
        Some(found) if found.is_dir() => fs::remove_dir_all(path),
        Some(_) => fs::remove_file(path),
        None => Ok(()),
    }
}

/// Lets this process have `count` files open, or as many as the system allows.
pub fn allow_open(count: u64) -> io::Result<()> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    Ok(setrlimit(Resource::RLIMIT_NOFILE, soft.max(count.min(hard)), hard)?)
}

/// The space that a file or a folder takes.
pub fn disk_bytes(path: &Path) -> u64 {
    let files =
        WalkDir::new(path).into_iter().flatten().filter_map(|entry| entry.path().symlink_metadata().ok());
    files.map(|file| file.blocks() * 512).sum()
}

/// The path with each `..` worked out from its text, since the file need not exist.
pub fn normalise(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            whole.pop();
        } else {
            whole.push(part);
        }
    }
    whole
}

fn unreadable(path: &Path, kind: ErrorKind, cause: impl std::fmt::Display) -> io::Error {
    io::Error::new(kind, format!("{} can't be read: {cause}", path.display()))
}

fn size(bytes: u64) -> String {
    match bytes.trailing_zeros() {
        20.. => format!("{} MiB", bytes >> 20),
        10.. => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}

/// A bounded file that several processes append to.
#[derive(Debug, Clone)]
pub struct RotatingLog {
    pub current: PathBuf,
    /// Past `limit` bytes, the current file takes this one's place.
    pub previous: PathBuf,
    pub limit: u64,
}

impl RotatingLog {
    /// Appends in one write, which is not mixed with another process's. The folder must exist.
    pub fn append(&self, entry: &[u8]) -> io::Result<()> {
        let mut file = File::options().create(true).append(true).mode(0o600).open(&self.current)?;
        file.write_all(entry)?;
        let written = file.metadata()?;
        // Only one process may rotate this file, or a nearly empty one would replace it.
        if written.len() > self.limit
            && file.try_lock().is_ok()
            && fs::metadata(&self.current).is_ok_and(|current| current.ino() == written.ino())
        {
            fs::rename(&self.current, &self.previous)?;
        }
        Ok(())
    }
}

/// An empty file that tells other processes that something happened, and when. A full disk mostly still takes one.
#[derive(Debug, Clone)]
pub struct Marker(pub PathBuf);

impl Marker {
    /// Sets it, or renews its time. The folder must exist.
    pub fn set(&self) -> io::Result<()> {
        let file = File::options().create(true).write(true).truncate(true).mode(0o600).open(&self.0)?;
        file.set_modified(SystemTime::now())
    }

    pub fn clear(&self) {
        let _ = fs::remove_file(&self.0);
    }

    pub fn is_set(&self) -> bool {
        self.0.exists()
    }

    pub fn set_at(&self) -> Option<SystemTime> {
        fs::metadata(&self.0).and_then(|marker| marker.modified()).ok()
    }

    /// Whether it was set within `period`.
    pub fn is_fresh(&self, period: Duration) -> bool {
        self.set_at().is_some_and(|time| time.elapsed().is_ok_and(|age| age < period))
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_read_refuses_what_is_too_large_or_no_file_and_names_it() {
        let folder = tempfile::tempdir().unwrap();
        let (file, pipe) = (folder.path().join("large"), folder.path().join("pipe"));
        fs::write(&file, [0; 2048]).unwrap();
        nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
        assert_eq!(read(&file, 2048).unwrap().len(), 2048);
        let error = read(&file, 1024).unwrap_err().to_string();
        assert!(error.contains("large can't be read") && error.contains("1 KiB"), "{error}");
        assert_eq!(read(&pipe, 1024).unwrap_err().kind(), ErrorKind::InvalidInput);
        assert_eq!(read(&folder.path().join("absent"), 1).unwrap_err().kind(), ErrorKind::NotFound);
    }

    #[test]
    fn a_new_file_is_private_and_a_replaced_one_keeps_its_mode() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let mode = || fs::metadata(&file).unwrap().mode() & 0o777;
        replace(&file, b"one", Survives::Kill).unwrap();
        assert_eq!(mode(), 0o600);
        fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
        replace(&file, b"two", Survives::PowerCut).unwrap();
        assert_eq!((mode(), fs::read(&file).unwrap()), (0o644, b"two".to_vec()));
    }

    #[test]
    fn a_log_stays_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let [current, previous] = ["log", "log.1"].map(|name| folder.path().join(name));
        let log = RotatingLog { current, previous, limit: 1000 };
        (0..100).for_each(|_| log.append(&[b'x'; 300]).unwrap());
        log.append(b"last").unwrap();
        assert_eq!([log.current, log.previous].map(|file| fs::metadata(file).unwrap().len()), [4, 1200]);
    }
}
