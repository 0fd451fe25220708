//! The folders around a call, and where a path lies among them.

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
};

use glob::{MatchOptions, Pattern};

use crate::{
    config::{Effect, Home, Place},
    project,
    shell::{Host, UNSET, options::is_one_of, path},
};

/// The folder of grants and the log, in tenter's state folder.
pub const STATE_FOLDER: &str = "guard";

const TEMPORARY: [&str; 7] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/var/folders",
    "/private/tmp",
    "/private/var/tmp",
    "/private/var/folders",
];
/// Caches in the home folder.
const CACHES: &str = ".cache|.npm|.pnpm-store|.gradle/caches|.cargo/registry|.cargo/git|.m2/repository|.yarn/cache|\
    .bun/install/cache|.nuget/packages|.pub-cache|go/pkg/mod|Library/Caches|Library/Developer/Xcode/DerivedData";
const SYSTEM_CACHES: [&str; 2] = ["/var/cache", "/var/lib/apt/lists"];
/// Names that only tools give.
const TOOL_OUTPUT: &str = "node_modules|__pycache__|.pytest_cache|.mypy_cache|.ruff_cache|.tox|.next|.nuxt|.turbo|\
    .parcel-cache|.svelte-kit|.DS_Store|*.pyc";
/// Names that mean build output only within some project.
const BUILD_OUTPUT: &str = "build|dist|target|out|coverage|.venv|venv";
/// The parts of `.git` that can't be made again.
const HISTORY: [&str; 6] = ["objects", "refs", "logs", "HEAD", "packed-refs", "index"];
const SOURCE_EXTENSIONS: &str = "py|rs|go|ts|tsx|js|jsx|java|kt|rb|php|c|cc|cpp|h|cs|swift|vue";
/// Longer paths name no file.
const PATH_LIMIT: usize = 4096;

#[derive(Debug)]
pub struct Scene {
    pub folder: String,
    pub project: String,
    pub home: String,
    pub config_file: String,
    pub state: String,
    /// The same without symbolic links.
    real: OnceCell<Box<Scene>>,
}

/// A path that a call touches. It may hold globs and unknown parts.
#[derive(Debug)]
pub struct Target {
    pub effect: Effect,
    pub host: Host,
    pub path: String,
    /// It is everything in `path`, as in `path/*`.
    pub contents: bool,
    ends_in_slash: bool,
    place: OnceCell<Place>,
}

impl Scene {
    pub fn new(home: &Home, workspace: &Path, folder: &Path) -> Self {
        let user = dirs::home_dir().unwrap_or_else(|| PathBuf::from("/root"));
        // A home folder that is kept in git does not make one project of all that is in it.
        let top = Some(project::worktree_root(workspace)).filter(|top| !user.starts_with(top));
        Self::of([folder, top.as_deref().unwrap_or(workspace), &user, &home.config_file, &home.state])
    }

    /// From the call's folder, the project, the user's home, tenter's config file and its state folder.
    pub fn of(paths: [&Path; 5]) -> Self {
        let [folder, project, home, config_file, state] =
            paths.map(|one| path::resolve("/", &one.to_string_lossy()));
        Self { folder, project, home, config_file, state, real: OnceCell::new() }
    }

    pub fn untilde(&self, word: &str) -> String {
        match word.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{}{rest}", self.home),
            _ => word.to_owned(),
        }
    }

    pub fn place(&self, target: &Target) -> Place {
        *target.place.get_or_init(|| match self.place_as_written(target, &target.path) {
            place @ (Place::Generated | Place::Tenter | Place::Unset | Place::Unknown) => place,
            place if target.host != Host::Local => place,
            _ => {
                let real = self.real.get_or_init(|| {
                    let paths = [&self.folder, &self.project, &self.home, &self.config_file, &self.state];
                    Box::new(Self::of(paths.map(|one| real_path(one, true)).each_ref().map(Path::new)))
                });
                real.place_as_written(target, &target.real_path())
            }
        })
    }

    fn place_as_written(&self, target: &Target, file: &str) -> Place {
        if !file.starts_with('/') {
            let sweeps = file == UNSET && (target.contents || target.ends_in_slash);
            return if sweeps { Place::Unset } else { Place::Unknown };
        }
        let is_local = target.host == Host::Local;
        if is_local && let Some(place) = self.place_near_project(target, file) {
            return place;
        }
        // A home folder is not disposable, even under /tmp.
        let in_home = below(file, &self.home).filter(|_| self.home != "/");
        let is_within =
            |folder: &&str| below(file, folder).is_some_and(|rest| !rest.is_empty() || target.contents);
        if is_local && covers(file, &self.home) {
            Place::Outside
        } else if TEMPORARY.iter().any(is_within)
            && (in_home.is_none() || TEMPORARY.contains(&self.home.as_str()))
        {
            Place::Temporary
        } else if SYSTEM_CACHES.iter().any(is_within) || self.is_generated_elsewhere(file, in_home) {
            Place::Generated
        } else if target.host == Host::Container {
            Place::Container
        } else {
            Place::Outside
        }
    }

    fn place_near_project(&self, target: &Target, file: &str) -> Option<Place> {
        let in_state = below(file, &self.state).map(|rest| rest.split('/').next());
        if file == self.config_file || matches!(in_state, Some(Some("" | STATE_FOLDER))) {
            return Some(Place::Tenter);
        }
        if covers(file, &self.project) {
            let is_above = file.matches('/').count() < self.project.matches('/').count() || file == "/";
            return Some(if is_above { Place::Outside } else { Place::Project });
        }
        let rest = below(file, &self.project)?;
        // A session that was opened in the home folder or above it has no claim on all that is there.
        if below(&self.home, &self.project).is_some() {
            let rest = below(file, &self.home)?;
            let is_folder =
                !rest.contains('/') && (target.contents || !path::is_plain(rest) || Path::new(file).is_dir());
            if is_folder || rest.starts_with('.') {
                return None;
            }
        }
        let is_history = |part: &&str| covers(file, &format!("{}/.git/{part}", self.project));
        let in_objects =
            rest.starts_with(".git/objects/") && !rest.ends_with(".lock") && !rest.contains("tmp");
        Some(if in_objects || HISTORY.iter().any(is_history) {
            Place::Repository
        } else if rest.strip_prefix("**/*.").is_some_and(|extension| is_one_of(extension, SOURCE_EXTENSIONS))
        {
            Place::Project
        } else if is_one_of(path::name(rest), BUILD_OUTPUT)
            || has_tool_output(rest)
            || rest.split('/').next().is_some_and(|top| is_one_of(top, BUILD_OUTPUT))
        {
            Place::Generated
        } else {
            Place::Inside
        })
    }

    /// Caches, and the build output of the user's other projects.
    fn is_generated_elsewhere(&self, file: &str, in_home: Option<&str>) -> bool {
        let in_cache = |rest| CACHES.split('|').any(|cache| below(rest, cache).is_some());
        let beside_project =
            || below(file, &path::parent(&self.project)).filter(|_| self.project.matches('/').count() > 1);
        in_home.is_some_and(in_cache)
            || in_home.or_else(beside_project).filter(|rest| !rest.starts_with('.')).is_some_and(|rest| {
                let is_in_a_project = rest.contains('/') && !rest.contains("**");
                has_tool_output(rest) || (is_in_a_project && is_one_of(path::name(rest), BUILD_OUTPUT))
            })
    }
}

impl Target {
    pub fn new(effect: Effect, host: Host, folder: &str, word: &str) -> Self {
        let mut file = path::resolve(folder, word);
        let mut contents = false;
        while let Some((parent, last)) = file.rsplit_once('/')
            && (is_one_of(last, "*|**|*.*") || last.starts_with("!("))
        {
            file.truncate(parent.len().max(1));
            contents = true;
        }
        Self {
            effect,
            host,
            path: file,
            contents,
            ends_in_slash: word.ends_with('/'),
            place: OnceCell::new(),
        }
    }

    pub fn shown(&self) -> String {
        if self.contents { format!("{}/*", self.path.trim_end_matches('/')) } else { self.path.clone() }
    }

    /// Removing a link leaves what it points to, so the last part is followed only before a slash.
    pub fn real_path(&self) -> String {
        real_path(&self.path, self.contents || self.ends_in_slash)
    }
}

/// Whether the glob `file` names `inner` or a folder above it.
pub fn covers(file: &str, inner: &str) -> bool {
    if below(inner, file).is_some() {
        return true;
    }
    let Some(wild) = file.find(['*', '?', '[']).filter(|_| file.len() < PATH_LIMIT) else { return false };
    let options = MatchOptions {
        require_literal_separator: true,
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    inner.starts_with(&file[..wild])
        && file.matches("**").count() <= 2
        && Pattern::new(&file.replace("[^", "[!")).is_ok_and(|glob| {
            Path::new(inner).ancestors().any(|folder| glob.matches_path_with(folder, options))
        })
}

/// The rest of `file`, if it is `folder` or lies in it.
pub fn below<'a>(file: &'a str, folder: &str) -> Option<&'a str> {
    let rest = file.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

fn has_tool_output(rest: &str) -> bool {
    rest.split('/').any(|part| is_one_of(part, TOOL_OUTPUT))
}

/// `file` with the links resolved in as much of it as exists.
fn real_path(file: &str, follows_last: bool) -> String {
    let ends = file.match_indices('/').map(|(end, _)| end).skip(1).chain(follows_last.then_some(file.len()));
    let existing = ends.take_while(|&end| Path::new(&file[..end]).exists()).last();
    let real = existing.and_then(|end| Some((Path::new(&file[..end]).canonicalize().ok()?, &file[end..])));
    real.map_or_else(
        || file.to_owned(),
        |(start, rest)| path::resolve("/", &format!("{}{rest}", start.display())),
    )
}
