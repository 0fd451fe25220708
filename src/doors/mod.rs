//! The ways in: each reads its own kind of input, and hands it to `runtime`.

pub mod cli;
pub mod gateway;
pub mod import;
pub mod mcp;
pub mod replay;
pub mod worker;

use std::path::Path;

use crate::{
    base::{files::normalise, project::worktree_root},
    protocol::Author,
};

/// Who runs this command.
fn shell_author() -> Author {
    if crate::agents::is_agents_shell() { Author::Agent } else { Author::Person }
}

/// A file that someone in `folder` names, as a request must: from the top of the worktree. A bare name that is
/// not in `folder` stays one, and matches in any folder.
fn file_for_request(folder: &Path, file: &Path) -> String {
    let top = worktree_root(folder);
    let is_only_at_the_top = !folder.join(file).exists() && top.join(file).exists();
    if file.components().count() <= 1 && !folder.join(file).exists() {
        return file.to_string_lossy().into_owned();
    }
    let whole = normalise(&if is_only_at_the_top { &top } else { folder }.join(file));
    whole
        .strip_prefix(&top)
        .map_or_else(|_| whole.display().to_string(), |inside| format!("./{}", inside.display()))
}
