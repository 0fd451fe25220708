//! A gateway on the database, and its clients.

use std::{fs, thread, time::Duration};

use serde_json::Value;
use tenter::protocol::ProjectNumber;

use super::load;
use crate::{
    measure, servers,
    support::{Sandbox, stdout_of},
};

/// Dropping it kills it.
pub struct Gateway {
    server: servers::Gateway,
    _host: Sandbox,
    _statistics: StatisticsWait,
}

/// A server's process reports its statistics when its connection ends, so this is dropped after the gateway.
struct StatisticsWait;

/// A machine with a clone of one project.
pub struct Client<'a> {
    pub sandbox: Sandbox,
    gateway: &'a Gateway,
}

impl Gateway {
    /// Returns when it has its model.
    pub fn start(database: &str) -> Self {
        let host = Sandbox::new();
        let command = |arguments: &[&str]| {
            let mut command = host.command(arguments);
            command.env("TENTER_DATABASE_URL", database);
            command
        };
        let server = servers::Gateway::start_with(command, &["token", "--me", "--all"]);
        let gateway = Self { server, _host: host, _statistics: StatisticsWait };
        gateway.search(load::LARGE, "warm").unwrap();
        gateway
    }

    pub fn pid(&self) -> u32 {
        self.server.pid()
    }

    /// Also of its threads that have ended.
    pub fn cpu_time(&self) -> Duration {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid())).unwrap();
        let user_and_system = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2);
        Duration::from_millis(user_and_system.map(|ticks| 10 * ticks.parse::<u64>().unwrap()).sum())
    }

    pub fn client(&self, project: ProjectNumber) -> Client<'_> {
        let sandbox = Sandbox::new();
        sandbox.git(&sandbox.project, "init -q");
        sandbox.git(&sandbox.project, &format!("remote add origin https://{}", load::remote(project)));
        Client { sandbox, gateway: self }
    }

    pub fn search(&self, project: ProjectNumber, query: &str) -> Result<String, ureq::Error> {
        self.server.get("/search", &[("q", query), ("project", &load::name(project))])
    }

    /// Returns the note's id.
    pub fn remember(&self, project: ProjectNumber, text: &str) -> Result<String, ureq::Error> {
        let note = serde_json::json!({"text": text, "project": load::name(project)});
        let note: Value = serde_json::from_str(&self.server.remember(&note)?).unwrap();
        Ok(note["id"].as_str().unwrap().to_owned())
    }
}

impl Drop for StatisticsWait {
    fn drop(&mut self) {
        thread::sleep(Duration::from_millis(300));
    }
}

impl Client<'_> {
    /// The whole `tenter hook` process.
    pub fn hook(&self, payload: &Value) -> (Duration, String) {
        measure::process(&mut self.gateway.server.command_of(&self.sandbox, &["hook"]), payload)
    }

    pub fn run(&self, arguments: &[&str]) -> String {
        stdout_of(self.gateway.server.command_of(&self.sandbox, arguments).output().unwrap())
    }
}
