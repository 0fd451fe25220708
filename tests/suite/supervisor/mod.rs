//! The supervisor library, against a scripted worker.

mod calls;
mod ending;
mod failures;
mod one_shot;
mod requests;

use std::{fs, process::Command, time::Duration};

use serde_json::{Value, json};
use tempfile::TempDir;
use tenter::supervisor::{Builder, Supervisor};

use crate::support::eventually;

/// For what must not time out, however loaded the machine is.
const LONG: Duration = Duration::from_secs(90);
/// For what never gets an answer.
const SHORT: Duration = Duration::from_millis(100);

/// The folder in which `worker.py` runs and leaves its logs.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn worker(&self) -> Builder {
        let mut command = Command::new("python3");
        command.args(["-c", include_str!("worker.py")]).current_dir(self.0.path());
        Supervisor::builder(command).timeout(LONG)
    }

    fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(self.0.path());
        command
    }

    fn log(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.0.path().join(name)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    async fn wait_to_see(&self, action: &str) {
        until(action, || self.log("seen.log").iter().any(|seen| seen == action)).await;
    }
}

fn order(action: &str) -> Value {
    json!({ "do": action })
}

async fn ask(supervisor: &Supervisor, order: Value) -> Value {
    supervisor.call_within("test", &order, LONG).await.unwrap()
}

async fn pid(supervisor: &Supervisor) -> u64 {
    ask(supervisor, order("pid")).await["pid"].as_u64().unwrap()
}

/// Like `eventually`, but lets the runtime go on.
async fn until(what: &str, holds: impl Fn() -> bool) {
    let waiting = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(LONG, waiting).await.unwrap_or_else(|_| panic!("never happened: {what}"));
}

/// The state that `ps` gives a process; empty once it is gone and reaped.
pub fn process_state(pid: u64) -> String {
    let output = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// For a process whose parent is gone, and which the system reaps when it likes.
#[track_caller]
pub fn wait_for_end(pid: u64) {
    eventually("the process ends", || matches!(process_state(pid).chars().next(), None | Some('Z')));
}
