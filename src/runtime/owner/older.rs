//! The workers that were running before an upgrade. They may be unable to open the upgraded store, so while one of
//! them lives, an owner of this version stays to answer it.

use std::{fs, os::unix::net::UnixStream, time::Duration};

use nix::{
    sys::{
        signal::kill,
        socket::{getsockopt, sockopt},
    },
    unistd::Pid,
};

use crate::base::{config::Home, files::Marker};

const FOLDER: &str = "older";

/// Bounds the stay if the pid has passed to another process.
const LONGEST_STAY: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub(super) fn note(home: &Home, pid: u32) {
    // If this fails, the owner may leave. That worker then spools its turns, and loses none.
    let _ = home.folder(FOLDER).and_then(|folder| Marker(folder.join(pid.to_string())).set());
}

pub(super) fn note_peer(home: &Home, stream: &UnixStream) {
    #[cfg(target_os = "linux")]
    let pid = getsockopt(stream, sockopt::PeerCredentials).map(|peer| peer.pid());
    #[cfg(target_os = "macos")]
    let pid = getsockopt(stream, sockopt::LocalPeerPid);
    if let Ok(pid) = pid {
        note(home, pid.cast_unsigned());
    }
}

/// Also forgets those that have ended.
pub(super) fn any_runs(home: &Home) -> bool {
    fs::read_dir(home.state.join(FOLDER)).into_iter().flatten().flatten().any(|file| {
        let marker = Marker(file.path());
        let pid = file.file_name().to_string_lossy().parse().ok().filter(|&pid| pid > 0);
        let runs =
            marker.is_fresh(LONGEST_STAY) && pid.is_some_and(|pid| kill(Pid::from_raw(pid), None).is_ok());
        if !runs {
            marker.clear();
        }
        runs
    })
}
