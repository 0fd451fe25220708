use std::{
    io,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use tokio::{
    process::{Child, Command},
    time::timeout,
};

/// A killed process that is stuck in the kernel is left to tokio after this long.
const REAP_LIMIT: Duration = Duration::from_secs(1);

/// Waits for its stdin to close, which happens however this process dies, and then kills its own group.
const WATCHDOG: &str = "trap '' HUP INT TERM; read line; kill -s KILL 0";

/// A child and all that it starts. Dropping it kills them.
pub struct Group {
    pub leader: Child,
    id: Pid,
    /// As a member that is reaped last, it also keeps the group's id from being used again.
    watchdog: Option<Child>,
    killed: bool,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let leader = command.process_group(0).spawn()?;
        let id = leader.id().ok_or_else(|| io::Error::other("it has no process id"))?.cast_signed();
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .env_clear()
            .current_dir("/")
            .process_group(id)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .inspect_err(|error| tracing::debug!("process {id} runs without a watchdog: {error}"))
            .ok();
        Ok(Self { leader, id: Pid::from_raw(id), watchdog, killed: false })
    }

    pub fn terminate(&self) {
        self.signal(Signal::SIGTERM);
    }

    pub fn kill(&mut self) {
        self.signal(Signal::SIGKILL);
        self.killed = true;
        // The leader may have left its group. This fails only if it has ended.
        let _ = self.leader.start_kill();
    }

    /// Kills the group and reaps it, without blocking the thread as dropping does.
    pub async fn end(&mut self) {
        self.kill();
        for child in self.children() {
            let _ = timeout(REAP_LIMIT, child.wait()).await;
        }
    }

    fn signal(&self, signal: Signal) {
        if !self.killed {
            // This fails only if the group is empty.
            let _ = killpg(self.id, signal);
        }
    }

    fn children(&mut self) -> impl Iterator<Item = &mut Child> {
        [&mut self.leader].into_iter().chain(&mut self.watchdog)
    }
}

impl Drop for Group {
    /// Reaps here, because tokio does so only while a runtime goes on running.
    fn drop(&mut self) {
        self.kill();
        let limit = Instant::now() + REAP_LIMIT;
        for child in self.children() {
            while matches!(child.try_wait(), Ok(None)) && Instant::now() < limit {
                thread::sleep(Duration::from_micros(200));
            }
        }
    }
}
