//! tenter's MCP server and its gateway, with a client for each.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use serde_json::{Value, json};

use crate::support::{Sandbox, Worker};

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
    pub url: String,
    pub token: String,
    client: ureq::Agent,
    server: Child,
}

impl Gateway {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut server =
            sandbox.command(&["serve", "--http", "127.0.0.1:0"]).stdout(Stdio::piped()).spawn().unwrap();
        let greeting = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self {
            url: greeting.split_whitespace().find(|word| word.starts_with("http://")).unwrap().to_owned(),
            token: sandbox.run(&["token", "--me"]).trim().to_owned(),
            client: ureq::Agent::new_with_config(ureq::Agent::config_builder().proxy(None).build()),
            server,
        }
    }

    pub fn get(&self, route: &str, query: &[(&str, &str)]) -> Result<String, ureq::Error> {
        let request = self.client.get(format!("{}{route}", self.url)).query_pairs(query.iter().copied());
        request.header("Authorization", format!("Bearer {}", self.token)).call()?.body_mut().read_to_string()
    }

    pub fn remember(&self, text: &str) {
        let request = self.client.post(format!("{}/memory", self.url));
        let note = json!({ "text": text }).to_string();
        request.header("Authorization", format!("Bearer {}", self.token)).send(note).unwrap();
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
