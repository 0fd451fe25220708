//! A gateway on the database, and its clients.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::Value;
use tenter::protocol::ProjectNumber;

use super::load;
use crate::{
    measure,
    support::{Sandbox, stdout_of},
};

/// Dropping it kills it.
pub struct Gateway {
    process: Child,
    url: String,
    token: String,
    agent: ureq::Agent,
    _host: Sandbox,
}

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
        let token = stdout_of(command(&["token", "--me", "--all"]).output().unwrap()).trim().to_owned();
        let mut process =
            command(&["serve", "--http", "127.0.0.1:0"]).stdout(Stdio::piped()).spawn().unwrap();
        let greeting = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let url = greeting.split_whitespace().find(|word| word.starts_with("http://")).unwrap().to_owned();
        let agent = ureq::Agent::new_with_config(ureq::Agent::config_builder().proxy(None).build());
        let gateway = Self { process, url, token, agent, _host: host };
        gateway.search(load::LARGE, "warm").unwrap();
        gateway
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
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
        let request = self.agent.get(format!("{}/search", self.url)).query("q", query);
        let request = request.query("project", load::name(project)).header("Authorization", self.bearer());
        request.call()?.body_mut().read_to_string()
    }

    /// Returns the note's id.
    pub fn remember(&self, project: ProjectNumber, text: &str) -> Result<String, ureq::Error> {
        let note = serde_json::json!({"text": text, "project": load::name(project)}).to_string();
        let request = self.agent.post(format!("{}/memory", self.url)).header("Authorization", self.bearer());
        let note: Value = serde_json::from_str(&request.send(note)?.body_mut().read_to_string()?).unwrap();
        Ok(note["id"].as_str().unwrap().to_owned())
    }

    fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
        // A server's process reports its statistics when its connection ends.
        thread::sleep(Duration::from_millis(300));
    }
}

impl Client<'_> {
    /// The whole `tenter hook` process.
    pub fn hook(&self, payload: &Value) -> (Duration, String) {
        measure::process(&mut self.command(&["hook"]), payload)
    }

    pub fn run(&self, arguments: &[&str]) -> String {
        stdout_of(self.command(arguments).output().unwrap())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(arguments);
        command.env("TENTER_URL", &self.gateway.url).env("TENTER_TOKEN", &self.gateway.token);
        command
    }
}
