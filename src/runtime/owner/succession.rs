//! Which of two installed binaries gets to be the owner. The order is total, so they never fight.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    sync::LazyLock,
    time::{Duration, UNIX_EPOCH},
};

use crate::{
    base::{config::Home, files::Marker},
    protocol::{Build, VERSION},
};

/// How long older binaries leave the lock to the newer one that asked for it.
const HEAD_START: Duration = Duration::from_secs(3);

/// Read once and early: after an upgrade the path names another file, and Linux reports it as deleted.
static THIS: LazyLock<(Option<PathBuf>, Build)> = LazyLock::new(|| {
    let program = env::current_exe().ok();
    let written = program.as_ref().and_then(|program| program.metadata().ok()?.modified().ok());
    let written = written.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    (program, Build { version: VERSION.to_owned(), written: written.as_nanos() as u64 })
});

pub fn this_build() -> &'static Build {
    &THIS.1
}

pub fn newer_build_is_taking_over(home: &Home) -> bool {
    claimant(home).is_some_and(|build| is_newer(&build))
}

/// Whether an older owner has just stepped down for this build.
pub(super) fn is_taking_over(home: &Home) -> bool {
    claimant(home).is_some_and(|build| build == *this_build())
}

pub(super) fn is_older_version(other: &Build) -> bool {
    other.version != VERSION && !is_newer(other)
}

pub(super) fn this_program() -> io::Result<&'static Path> {
    THIS.0.as_deref().ok_or_else(|| io::Error::other("can't tell where the tenter binary is"))
}

pub(super) fn is_newer(other: &Build) -> bool {
    let rank = |build: &Build| (semver::Version::parse(&build.version).ok(), build.written);
    other != this_build() && rank(other) > rank(this_build())
}

/// Gives a newer build its head start.
pub(super) fn make_way_for(home: &Home, build: &Build) {
    // Without the claim an older worker may slip in, and is then asked to step down as well.
    let _ = serde_json::to_vec(build).map(|build| fs::write(claim(home).0, build));
}

fn claimant(home: &Home) -> Option<Build> {
    let claim = Some(claim(home)).filter(|claim| claim.is_fresh(HEAD_START))?;
    serde_json::from_slice(&fs::read(claim.0).ok()?).ok()
}

fn claim(home: &Home) -> Marker {
    Marker(home.owner_file("owner.next"))
}
