use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::{Config, OnFailure, salvage::salvage};
use crate::base::files;

const SIZE_LIMIT: u64 = 1 << 20;

impl Config {
    /// Reads a config file. A missing one means the defaults, and a broken one sets `problem`.
    pub fn load(file: &Path) -> Self {
        Self::load_at_most(file, SIZE_LIMIT)
    }

    /// Like [`load`](Self::load), with another limit in bytes.
    pub fn load_at_most(file: &Path, limit: u64) -> Self {
        match files::if_present(files::read(file, limit)) {
            Ok(Some(bytes)) => {
                // A stray byte is a mistake in its own table, and must not become part of a path.
                let text: String = bytes
                    .utf8_chunks()
                    .flat_map(|chunk| [chunk.valid(), if chunk.invalid().is_empty() { "" } else { "\0" }])
                    .collect();
                parse_toml(file, &text)
                    .unwrap_or_else(|problem| Self { problem: Some(problem), ..salvage(&text) })
            }
            Ok(None) => Self::default(),
            // It may hold anything.
            Err(error) => Self {
                problem: Some(error.to_string()),
                projects_unreadable: true,
                unreadable_hooks: OnFailure::Review,
                ..Self::default()
            },
        }
    }
}

/// Parses TOML. The error names the file and the line.
pub fn parse_toml<T: DeserializeOwned>(file: &Path, text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("{}, line {}: {}", file.display(), before.matches('\n').count() + 1, error.message())
    })
}

/// The config of a long-lived process, read again whenever its file changes.
#[derive(Debug)]
pub struct LiveConfig {
    file: PathBuf,
    loaded: Mutex<Option<Loaded>>,
}

/// The stamp is `None` for a missing file.
type Loaded = (Option<FileStamp>, Arc<Config>);

impl LiveConfig {
    pub fn new(file: PathBuf) -> Self {
        Self { file, loaded: Mutex::default() }
    }

    pub fn current(&self) -> Arc<Config> {
        let stamp = fs::metadata(&self.file).ok().as_ref().map(FileStamp::of);
        let mut loaded = self.loaded.lock();
        loaded.take_if(|(old, _)| *old != stamp);
        loaded.get_or_insert_with(|| (stamp, Arc::new(Config::load(&self.file)))).1.clone()
    }
}

/// Inode, size and change time, which tell that a file was edited or replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileStamp(u64, u64, i64, i64);

impl FileStamp {
    pub fn of(file: &fs::Metadata) -> Self {
        Self(file.ino(), file.len(), file.ctime(), file.ctime_nsec())
    }
}
