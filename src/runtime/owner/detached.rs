//! Starting an owner that outlives its caller.
//!
//! The caller takes the lock and hands it over as the child's stdin, so any race starts exactly one process.

use std::{
    fs::File,
    io,
    os::{
        fd::AsFd,
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::{Command, Stdio},
    thread,
};

use signal_hook::consts::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGXCPU};

use super::{Crashes, OwnerLock, Tenure, succession::this_program};
use crate::base::config::{DatabaseUrl, Home};

pub fn start_detached(home: &Home, lock: OwnerLock, tenure: Tenure) -> io::Result<()> {
    let mut command = Command::new(this_program()?);
    command.args(["serve", "--as", if tenure == Tenure::Successor { "successor" } else { "detached" }]);
    command.current_dir("/").stdin(lock.file).stdout(Stdio::null());
    command.stderr(Crashes::expect_last_words(home).map_or(Stdio::null(), Stdio::from));
    // The owner serves all sessions, and a relative path would mean something else from `/`.
    command.env_remove("TENTER_MEMORY").env("TENTER_MODEL_DIR", &home.models);
    if home.database.is_none() {
        command.env_remove(DatabaseUrl::VARIABLE);
    }
    if home.config_file.parent() == Some(&home.state) {
        command.env("TENTER_HOME", &home.state);
    }
    #[expect(unsafe_code, reason = "both calls are safe between fork and exec")]
    unsafe {
        command.pre_exec(|| {
            // An agent waits for every pipe that it gave its hook, and may kill the hook's process group.
            close_fds::set_fds_cloexec(3, &[]);
            Ok(nix::unistd::setsid().map(drop)?)
        });
    }
    let mut child = command.spawn()?;
    let home = home.clone();
    // A long-lived caller would otherwise collect zombies.
    let reap = move || {
        if let Ok(status) = child.wait()
            && let Some(SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGSYS | SIGXCPU) = status.signal()
        {
            Crashes::add_last_words(&home, &status.to_string());
        }
    };
    thread::Builder::new().name("reaper".into()).spawn(reap).map(drop)
}

/// The lock that [`start_detached`] handed to this process.
pub fn adopt_lock(home: &Home) -> io::Result<OwnerLock> {
    let file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
    OwnerLock::from_file(home, file)?
        .filter(OwnerLock::is_valid)
        .ok_or_else(|| io::Error::other("stdin is not the owner's lock; run `tenter serve` without --as"))
}
