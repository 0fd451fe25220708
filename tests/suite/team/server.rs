//! A server of a test's own, for those that stop it or change its settings.

use std::{path::Path, process::Command};

use tempfile::TempDir;

use crate::support::{Database, Sandbox, stdout_of};

pub const PASSWORD: &str = "only-for-tests";
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/postgres/server");

pub struct Server {
    folder: TempDir,
    pub url: String,
}

impl Server {
    pub fn new() -> Self {
        let mut server = Self { folder: TempDir::new().unwrap(), url: String::new() };
        server.url = server.order("start", &[]).trim_end().to_owned();
        server
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Runs `tests/postgres/server`.
    #[track_caller]
    pub fn order(&self, command: &str, settings: &[&str]) -> String {
        stdout_of(Command::new(SCRIPT).arg(command).arg(self.folder()).args(settings).output().unwrap())
    }

    /// A gateway's machine, with an empty database on this server.
    pub fn host(&self) -> Sandbox {
        let mut host = Sandbox::embedded();
        host.database = Some(Database::on(&self.url));
        host
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = Command::new(SCRIPT).arg("crash").arg(self.folder()).output();
    }
}
