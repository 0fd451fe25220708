//! A path that a call touches, and how it compares with the paths of rules.

use std::{cell::OnceCell, path::Path};

use glob::{MatchOptions, Pattern};

use super::{loss::Loss, pattern::name_matches, scene::Scene};
use crate::{
    base::{
        config::{Effect, Place},
        project,
        text::is_one_of,
    },
    guard::shell::{Host, path},
};

/// Links are resolved, and globs matched, only in paths of a plausible size.
const PART_LIMIT: usize = 64;
const LENGTH_LIMIT: usize = 4096;
/// Matching backtracks at each `*`.
const STAR_LIMIT: usize = 5;
/// As a Mac's disk does by default, so that `.ENV` opens `.env`.
const DISK_IGNORES_CASE: bool = cfg!(target_os = "macos");

#[derive(Debug)]
pub struct Target {
    pub effect: Effect,
    pub host: Host,
    /// It may hold globs and unknown parts.
    pub path: String,
    /// It is everything in `path`, as in `path/*`.
    pub contents: bool,
    /// Its contents are those of `path/**`, hidden files included.
    pub is_deep: bool,
    pub ends_in_slash: bool,
    pub place: OnceCell<Place>,
    pub loss: OnceCell<Option<Loss>>,
    real: OnceCell<String>,
}

impl Target {
    pub fn new(effect: Effect, host: Host, folder: &str, word: &str) -> Self {
        let mut file = path::resolve(folder, word);
        let (mut contents, mut is_deep) = (false, false);
        while let Some((parent, last)) = file.rsplit_once('/')
            && (is_one_of(last, "*|**|*.*") || last.starts_with("!("))
        {
            is_deep |= last == "**";
            file.truncate(parent.len().max(1));
            contents = true;
        }
        let ends_in_slash = word.ends_with('/');
        Self {
            effect,
            host,
            path: file,
            contents,
            is_deep,
            ends_in_slash,
            loss: OnceCell::new(),
            place: OnceCell::new(),
            real: OnceCell::new(),
        }
    }

    pub fn shown(&self) -> String {
        if self.contents { format!("{}/*", self.path.trim_end_matches('/')) } else { self.path.clone() }
    }

    /// The path without symbolic links, and in the disk's own case where the disk ignores case. Removing a link
    /// leaves what it points to, unless a slash follows it.
    pub fn real_path(&self) -> &str {
        self.real.get_or_init(|| {
            let real = |file: &str| project::resolve(Path::new(file)).0.to_string_lossy().into_owned();
            let is_here = self.host == Host::Local && self.path.starts_with('/') && is_plausible(&self.path);
            match self.path.rsplit_once('/') {
                _ if !is_here => self.path.clone(),
                Some((folder, name))
                    if self.removes()
                        && !self.contents
                        && !self.ends_in_slash
                        && Path::new(&self.path).is_symlink() =>
                {
                    path::resolve(&real(&format!("{folder}/")), name)
                }
                _ => real(&self.path),
            }
        })
    }

    /// Whether a rule's `glob` names this path. With `overlaps`, it is enough that they have a file in common.
    pub fn fits(&self, glob: &str, scene: &Scene, overlaps: bool) -> bool {
        if !glob.starts_with(['/', '~']) && !glob.trim_end_matches('/').contains('/') {
            return name_fits(&self.path, glob, overlaps, DISK_IGNORES_CASE && self.host == Host::Local);
        }
        // Removing or moving a folder takes along what is in it.
        let takes_all = overlaps && (self.removes() || !path::is_plain(&self.path));
        // On macOS, `/etc` and `/var` lie in `/private`.
        let public = self.path.strip_prefix("/private").filter(|rest| rest.starts_with('/'));
        path_fits(&self.path, glob, scene, takes_all)
            || public.is_some_and(|file| path_fits(file, glob, scene, takes_all))
            || path_fits(self.real_path(), glob, scene.real(), takes_all)
    }

    fn removes(&self) -> bool {
        matches!(self.effect, Effect::Delete | Effect::Move)
    }
}

/// Whether the glob `file` names `inner` or a folder above it.
pub fn covers(file: &str, inner: &str) -> bool {
    if below(inner, file).is_some() {
        return true;
    }
    let Some(wild) = file.find(['*', '?', '[']) else { return false };
    let options = MatchOptions {
        require_literal_separator: true,
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    inner.starts_with(&file[..wild])
        && is_plausible(file)
        && file.matches('*').count() <= STAR_LIMIT
        && Pattern::new(&file.replace("[^", "[!")).is_ok_and(|glob| {
            Path::new(inner).ancestors().any(|folder| glob.matches_path_with(folder, options))
        })
}

/// The rest of `file`, if it is `folder` or lies in it.
pub fn below<'a>(file: &'a str, folder: &str) -> Option<&'a str> {
    let rest = file.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether a bare name is that of `file`, or with a slash after it, that of a folder on the way there.
fn name_fits(file: &str, glob: &str, overlaps: bool, ignores_case: bool) -> bool {
    if ignores_case {
        return name_fits(&file.to_lowercase(), &glob.to_lowercase(), overlaps, false);
    }
    let name = path::name(file);
    match glob.strip_suffix('/') {
        Some(folder) => file.split('/').any(|part| name_matches(folder, part)),
        None => name_matches(glob, name) || (overlaps && covers(name, glob)),
    }
}

fn path_fits(file: &str, glob: &str, scene: &Scene, takes_all: bool) -> bool {
    let (base, glob) = match (glob.strip_prefix('~'), glob.strip_prefix('/')) {
        (Some(rest), _) => (scene.home.as_str(), rest.trim_start_matches('/')),
        (_, Some(rest)) => ("/", rest),
        _ => (scene.project.as_str(), glob.trim_start_matches("./")),
    };
    // `a/**` and `a/` are a folder with all that is in it.
    let folder = if glob == "**" { Some("") } else { glob.strip_suffix("/**").or(glob.strip_suffix('/')) };
    let glob = folder.unwrap_or(glob);
    if takes_all && covers(file, &path::resolve(base, glob)) {
        return true;
    }
    let Some(rest) = below(file, base) else { return false };
    let mut candidates = Path::new(rest).ancestors().take(if folder.is_some() { usize::MAX } else { 1 });
    if path::is_plain(glob) {
        return candidates.any(|candidate| candidate.as_os_str() == glob);
    }
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let fixed = glob.find(['*', '?', '[']).unwrap_or_default();
    rest.starts_with(&glob[..fixed])
        && is_plausible(rest)
        && Pattern::new(glob)
            .is_ok_and(|glob| candidates.any(|candidate| glob.matches_path_with(candidate, options)))
}

fn is_plausible(file: &str) -> bool {
    file.len() <= LENGTH_LIMIT && file.matches('/').count() <= PART_LIMIT
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_name_fits_in_another_case_only_where_the_disk_ignores_case() {
        for (file, glob) in
            [("/a/.ENV", ".env"), ("/a/key.pem", "*.PEM"), ("/a/Secrets/b", "secrets/"), ("/a/.EN*", ".env")]
        {
            assert!(name_fits(file, glob, true, true) && !name_fits(file, glob, true, false), "{file}");
        }
        assert!(!name_fits("/a/.ENV.example", ".env", true, true));
    }
}
