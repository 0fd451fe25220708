//! Reads and replaces a settings file, behind whatever symlink leads to it.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt, fchown},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// `None` if there is no such file.
pub fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

/// Replaces the file in one step, so that an agent never reads half of it. Its mode and owner stay.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let path = behind_links(path);
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = fs::metadata(&path) {
        take_over(draft.as_file(), &old)?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

/// Removes the file, and those of `folders` that are then empty.
pub fn remove(path: &Path, folders: &[PathBuf]) -> io::Result<()> {
    fs::remove_file(behind_links(path))?;
    let _ = folders.iter().try_for_each(fs::remove_dir);
    Ok(())
}

/// The folders that writing this file would create, innermost first.
pub fn missing_folders(path: &Path) -> Vec<PathBuf> {
    behind_links(path).ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned).collect()
}

fn take_over(draft: &File, old: &fs::Metadata) -> io::Result<()> {
    // Only root can give a file away, and only root needs to.
    let _ = fchown(draft, Some(old.uid()), Some(old.gid()));
    draft.set_permissions(old.permissions())
}

/// Unlike `canonicalize`, this follows a link to a file that does not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}
