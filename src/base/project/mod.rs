//! Which project a folder belongs to. This runs in every hook, so it reads `.git` itself and starts no process.

mod alias;
mod git;
mod gone;
mod plain;
mod remote;

use std::path::{Path, PathBuf};

use self::git::Worktree;
pub use self::remote::normalise_remote;
use crate::protocol::Project;

/// Describes the project of an absolute folder, which need not exist any more.
pub fn identify(folder: &Path) -> Project {
    let (folder, exists) = resolve(folder);
    let area = |top: &Path| {
        let below = folder.strip_prefix(top).ok()?.to_string_lossy();
        (!below.is_empty()).then(|| below.into_owned())
    };
    if let Some(worktree) = Worktree::holding(&folder) {
        let branch = exists.then(|| worktree.branch()).flatten();
        let project = describe(&worktree, MOST_CLONE_STEPS);
        let own_top = (worktree.top != project.root).then(|| worktree.top.clone());
        // A worktree that Claude Code has removed was no subfolder.
        let area = area(&worktree.top).filter(|area| exists || !area.starts_with(".claude/worktrees/"));
        Project { branch, area, worktree: own_top, ..project }
    } else if !exists && let Some(worktree) = gone::repository_of(&folder) {
        Project { worktree: Some(folder), ..describe(&worktree, MOST_CLONE_STEPS) }
    } else {
        let top = plain::top_of(&folder);
        Project { area: area(top), ..named(top.to_owned(), None, None) }
    }
}

/// Like [`identify`], for a folder that may be gone and whose remote was noted while it was there.
pub fn identify_past(folder: &Path, remote_url: Option<&str>) -> Project {
    let project = identify(folder);
    match remote_url.and_then(normalise_remote) {
        Some(remote) if !folder.exists() && !project.remotes().any(|own| *own == remote) => {
            named(resolve(folder).0, Some(remote), None)
        }
        _ => project,
    }
}

/// A project of which there is no folder here, from its remote's URL or from `host/owner/repo`.
pub fn of_remote(text: &str) -> Option<Project> {
    let starts_with_host =
        || text.split_once('/').is_some_and(|(host, _)| host.trim_matches('.').contains('.'));
    let remote = normalise_remote(text)
        .or_else(|| starts_with_host().then(|| normalise_remote(&format!("https://{text}")))?)?;
    let is_plain = remote.len() <= 200 && remote.bytes().all(|byte| byte.is_ascii_graphic());
    (is_plain && !remote.starts_with('/') && !remote.ends_with('/'))
        .then(|| named(Path::new("/").join(&remote), Some(remote), None))
}

/// The top of the git worktree that holds `folder`. Outside git it is the nearest folder with a manifest, or
/// else `folder`. It is spelled as `folder` is, where symbolic links allow.
pub fn worktree_root(folder: &Path) -> PathBuf {
    let (real, _) = resolve(folder);
    let top =
        Worktree::holding(&real).map_or_else(|| plain::top_of(&real).to_owned(), |worktree| worktree.top);
    if real == folder {
        return top;
    }
    folder.ancestors().find(|above| resolve(above).0 == top).map_or(top.clone(), Path::to_owned)
}

/// The path without symbolic links, as far as it exists, and whether all of it does.
pub fn resolve(path: &Path) -> (PathBuf, bool) {
    let resolved = path.ancestors().find_map(|above| {
        let (real, rest) = (above.canonicalize().ok()?, path.strip_prefix(above).ok()?);
        Some(if above == path { (real, true) } else { (real.join(rest), false) })
    });
    resolved.unwrap_or_else(|| (path.to_owned(), false))
}

/// Two local repositories may name each other as their origin.
const MOST_CLONE_STEPS: usize = 4;

fn describe(worktree: &Worktree, steps: usize) -> Project {
    let config = worktree.config();
    let root = worktree.main_folder(&config);
    let own = |remote| named(root.clone(), remote, worktree.mark());
    let Some(url) = &config.remote_url else {
        // Clones know a bare repository by its path, so its own worktrees go by that too.
        return own(config.bare.then(|| worktree.common.display().to_string()));
    };
    let Some(path) = remote::local_path(url) else {
        let remote = normalise_remote(url);
        let real_remote =
            normalise_remote(&alias::real_url(url, &config)).filter(|real| Some(real) != remote.as_ref());
        return Project { real_remote, ..own(remote) };
    };
    let (path, _) = resolve(&root.join(path));
    match Worktree::at_or_bare(&path) {
        Some(_) if steps == 0 => own(None),
        Some(source) => {
            let project = describe(&source, steps - 1);
            // A bare repository is a remote like any other, and may have been added to an older project.
            let is_remote = source.top == source.common && project.remote.is_some();
            if is_remote { own(project.remote) } else { project }
        }
        None if path.extension().is_some_and(|extension| extension == "git") => {
            own(Some(path.display().to_string()))
        }
        None => named(path, None, None),
    }
}

fn named(root: PathBuf, remote: Option<String>, checkout: Option<String>) -> Project {
    let name = match remote.as_deref().and_then(|remote| remote.split_once('/')) {
        Some((host, path)) if !host.is_empty() => path.to_owned(),
        _ => {
            let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy();
            name.strip_suffix(".git").unwrap_or(&name).to_owned()
        }
    };
    Project { name, root, remote, checkout, ..Project::default() }
}
