//! The copy of the binary that agents run when tenter came in an npm package.
//!
//! The package's own file is no place for a hook: it goes with its version of Node, or with npx's cache. npm may also
//! skip a package's scripts, so nothing depends on one. The copy notes where it came from, and follows that file.

use std::{
    env,
    fs::{self, File, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{
    agents::places,
    base::{
        config::create_private_folder,
        files::{self, Survives},
    },
    protocol::VERSION,
};

const PACKAGES: &str = "node_modules";
const PROGRAM: &str = "tenter";
const DRAFT: &str = "tenter.new";
const LOCK: &str = "tenter.lock";
const ORIGIN: &str = "tenter-origin.json";

pub struct OwnCopy {
    folder: PathBuf,
}

/// What was copied.
#[derive(Serialize, Deserialize)]
struct Origin {
    path: PathBuf,
    version: String,
    stamp: Stamp,
}

/// Tells a file from the one that replaces it. Some package managers give all files the same time.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    inode: u64,
    bytes: u64,
    written: SystemTime,
}

/// This binary's path, if it lies in a package.
pub fn packaged_binary() -> Option<PathBuf> {
    env::current_exe().ok().filter(|binary| packages_folder(binary).is_some())?.canonicalize().ok()
}

/// Runs a binary to ask for its version.
pub fn version_of(program: &Path) -> Result<Version> {
    let output = Command::new(program).arg("--version").stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "it does not run: {}", String::from_utf8_lossy(&output.stderr).trim());
    let said = String::from_utf8_lossy(&output.stdout);
    said.trim().strip_prefix("tenter ").and_then(|version| version.parse().ok()).context("it is not tenter")
}

/// Upgrades the copy when a command runs from a package, which may lie in a new place.
pub fn keep_up_with_this_binary() -> Result<()> {
    let Some(binary) = packaged_binary() else { return Ok(()) };
    let copy = OwnCopy::of_user()?;
    let Some(origin) = copy.origin() else { return Ok(()) };
    let (ours, theirs) = (Version::parse(VERSION)?, Version::parse(&origin.version)?);
    let has_moved = ours == theirs && !origin.path.exists();
    if binary == origin.path || ours > theirs || has_moved { copy.take_from(&binary) } else { Ok(()) }
}

/// If this binary is a copy, brings that up to date with its package. Returns what the user should hear.
pub fn follow_package() -> Option<String> {
    let copy = OwnCopy { folder: env::current_exe().ok()?.parent()?.to_owned() };
    let package = copy.origin()?.path;
    let program = copy.program();
    if let Ok(found) = fs::metadata(&package) {
        // Once a folder in a shared place is gone, anybody can make one of the same name.
        let is_ours = [0, nix::unistd::geteuid().as_raw()].contains(&found.uid());
        let error = is_ours.then(|| copy.take_from(&package))?.err()?;
        return Some(format!("{error:#}. The hooks stay on version {VERSION}."));
    }
    // If all packages went together, it was Node or a cache that the user meant to remove.
    packages_folder(&package)?.exists().then(|| {
        format!(
            "its npm package is gone, but its hooks still run. To remove them too, run: {} uninstall",
            shlex::try_quote(&program.to_string_lossy()).unwrap_or_default()
        )
    })
}

impl OwnCopy {
    /// It is not in the state folder, which on macOS has a space in its path, and which users may delete to start afresh.
    pub fn of_user() -> Result<Self> {
        let in_own_home = places::from_env("TENTER_HOME").map(|home| home.join("bin"));
        let folder = in_own_home.or_else(|| places::in_home(".local/lib/tenter"));
        Ok(Self { folder: folder.context("there is no home folder; set HOME")? })
    }

    pub fn program(&self) -> PathBuf {
        self.folder.join(PROGRAM)
    }

    /// The file that the copy follows; `None` if there is no copy.
    pub fn package(&self) -> Option<PathBuf> {
        self.origin().map(|origin| origin.path)
    }

    /// Makes the copy that of `binary`, in one step, unless it is already.
    pub fn take_from(&self, binary: &Path) -> Result<()> {
        let copy = || {
            let stamp = Stamp::of(binary)?;
            let is_current = || {
                self.program().exists()
                    && self.origin().is_some_and(|origin| origin.path == binary && origin.stamp == stamp)
            };
            if is_current() {
                return Ok(());
            }
            create_private_folder(&self.folder)?;
            let lock = File::create(self.folder.join(LOCK))?;
            lock.lock()?;
            if is_current() { Ok(()) } else { self.replace(binary, stamp) }
        };
        copy().with_context(|| format!("can't copy {} to {}", binary.display(), self.folder.display()))
    }

    /// Leaves any file that is not tenter's.
    pub fn remove(&self) -> io::Result<()> {
        for name in [PROGRAM, DRAFT, LOCK, ORIGIN] {
            match fs::remove_file(self.folder.join(name)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        let _ = fs::remove_dir(&self.folder);
        Ok(())
    }

    fn origin(&self) -> Option<Origin> {
        serde_json::from_slice(&fs::read(self.folder.join(ORIGIN)).ok()?).ok()
    }

    fn replace(&self, binary: &Path, stamp: Stamp) -> Result<()> {
        let draft = self.folder.join(DRAFT);
        let version =
            write_draft(binary, &draft, stamp.written).inspect_err(|_| drop(fs::remove_file(&draft)))?;
        fs::rename(&draft, self.program())?;
        let origin = Origin { path: binary.to_owned(), version: version.to_string(), stamp };
        Ok(files::replace(&self.folder.join(ORIGIN), &serde_json::to_vec(&origin)?, Survives::PowerCut)?)
    }
}

impl Stamp {
    fn of(file: &Path) -> io::Result<Self> {
        let found = fs::metadata(file)?;
        Ok(Self { inode: found.ino(), bytes: found.len(), written: found.modified()? })
    }
}

/// The draft is tried out, because npm may be half way through writing the file, or it may need a newer system.
fn write_draft(binary: &Path, draft: &Path, written: SystemTime) -> Result<Version> {
    let mut file = File::create(draft)?;
    io::copy(&mut File::open(binary)?, &mut file)?;
    file.set_permissions(Permissions::from_mode(0o755))?;
    // With the same time the two count as one build, and neither makes the other's owner step down.
    file.set_modified(written)?;
    file.sync_all()?;
    drop(file);
    version_of(draft)
}

/// The outermost folder of packages that holds this file.
fn packages_folder(file: &Path) -> Option<&Path> {
    file.ancestors().filter(|folder| folder.ends_with(PACKAGES)).last()
}
