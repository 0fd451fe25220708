//! Signals for processes that a test started, directly or through tenter.

use std::process::Command;

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use super::eventually;

pub fn signal(pid: u32, signal: Signal) {
    assert_ne!(pid, 0, "that would be the whole process group");
    kill(Pid::from_raw(pid as i32), signal).unwrap();
}

/// The letter that `ps` shows, such as `T` for stopped or `Z` for a zombie. `None` if there is no such process.
pub fn process_state(pid: u32) -> Option<char> {
    let output = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().chars().next()
}

/// Keeps a process stopped, and lets it go on when dropped, also if the test fails.
pub struct Frozen(u32);

impl Frozen {
    pub fn new(pid: u32) -> Self {
        signal(pid, Signal::SIGSTOP);
        eventually("it stops, unless it has ended", || matches!(process_state(pid), Some('T' | 'Z')));
        Self(pid)
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        let _ = kill(Pid::from_raw(self.0 as i32), Signal::SIGCONT);
    }
}
