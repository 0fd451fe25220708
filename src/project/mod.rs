//! Which project a folder belongs to.

use std::path::{Path, PathBuf};

use crate::protocol::Project;

/// Describes the project of an absolute folder, which need not exist any more. Starts no process.
pub fn identify(folder: &Path) -> Project {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Project { name, root: worktree_root(folder), ..Project::default() } // UNBUILT
}

/// The top of the git worktree that holds `folder`, or `folder` itself outside git.
pub fn worktree_root(folder: &Path) -> PathBuf {
    folder.ancestors().find(|top| top.join(".git").exists()).unwrap_or(folder).to_owned() // UNBUILT
}
