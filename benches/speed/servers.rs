//! tenter's MCP server and its gateway, with a client for each.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::{Sandbox, Worker, stdout_of};

pub struct Mcp(Worker);

impl Mcp {
    pub fn start(sandbox: &Sandbox) -> Self {
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}});
        let mut server = Worker::spawn(&mut sandbox.command(&["mcp"]));
        server.request(json!({"jsonrpc": "2.0", "method": "initialize", "params": client}));
        server.write(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
        Self(server)
    }

    pub fn recall(&mut self, arguments: Value) {
        let params = json!({"name": "recall", "arguments": arguments});
        let reply = self.0.request(json!({"jsonrpc": "2.0", "method": "tools/call", "params": params}));
        assert!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
    }
}

/// Ends when it is dropped.
pub struct Gateway {
    url: String,
    token: String,
    client: ureq::Agent,
    server: Child,
}

impl Gateway {
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::start_with(|arguments| sandbox.command(arguments), &["token", "--me"])
    }

    /// `tenter` makes the host's commands, and `token` are the arguments that print the client's token.
    pub fn start_with(tenter: impl Fn(&[&str]) -> Command, token: &[&str]) -> Self {
        let token = stdout_of(tenter(token).output().unwrap()).trim().to_owned();
        let mut server = tenter(&["serve", "--http", "127.0.0.1:0"]).stdout(Stdio::piped()).spawn().unwrap();
        let greeting = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self {
            url: greeting.split_whitespace().find(|word| word.starts_with("http://")).unwrap().to_owned(),
            token,
            client: ureq::Agent::new_with_config(ureq::Agent::config_builder().proxy(None).build()),
            server,
        }
    }

    pub fn get(&self, route: &str, query: &[(&str, &str)]) -> Result<String, ureq::Error> {
        let request = self.client.get(format!("{}{route}", self.url)).query_pairs(query.iter().copied());
        request.header("Authorization", format!("Bearer {}", self.token)).call()?.body_mut().read_to_string()
    }

    pub fn remember(&self, note: &Value) -> Result<String, ureq::Error> {
        let request = self.client.post(format!("{}/memory", self.url));
        let request = request.header("Authorization", format!("Bearer {}", self.token));
        request.send(note.to_string())?.body_mut().read_to_string()
    }

    /// A command of `client` that uses this gateway.
    pub fn command_of(&self, client: &Sandbox, arguments: &[&str]) -> Command {
        let mut command = client.command(arguments);
        command.env("TENTER_URL", &self.url).env("TENTER_TOKEN", &self.token);
        command
    }

    pub fn pid(&self) -> u32 {
        self.server.id()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
