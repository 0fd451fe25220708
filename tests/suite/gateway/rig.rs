use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Output, Stdio},
};

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::support::{Sandbox, eventually, feed, signal, stdout_of};

/// A process that has printed the URL that it listens on. Dropping it kills it.
pub struct Listening {
    child: Child,
    pub url: String,
}

impl Listening {
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().expect("it ended").unwrap();
        Self { child, url: line.rsplit(' ').next().unwrap().to_owned() }
    }

    pub fn gateway(host: &Sandbox) -> Self {
        Self::spawn(&mut host.command(&["serve", "--http", ":0"]))
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// `127.0.0.1:PORT`.
    pub fn address(&self) -> &str {
        self.url.split('/').nth(2).unwrap()
    }

    pub fn end(&mut self) -> ExitStatus {
        signal(self.pid(), Signal::SIGTERM);
        self.wait()
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("it ends", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    /// Starts an ended gateway again on its port, which another test's client may hold for a moment.
    pub fn restart(&mut self, host: &Sandbox) {
        eventually("the port is free", || std::net::TcpListener::bind(self.address()).is_ok());
        *self = Self::spawn(&mut host.command(&["serve", "--http", self.address()]));
    }

    /// Sends these bytes, and returns all that comes back.
    pub fn raw(&self, request: &[u8]) -> String {
        let mut stream = TcpStream::connect(self.address()).unwrap();
        stream.write_all(request).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// Sends `METHOD PATH` with a token, and returns the status and the JSON.
    pub fn http(&self, route: &str, token: &str, body: &str) -> (u16, Value) {
        let headers = format!("Host: {}\r\nAuthorization: Bearer {token}\r\n", self.address());
        let response = self.raw(request(route, &headers, body).as_bytes());
        (status(&response), serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap())
    }

    pub fn metrics(&self, token: &str) -> String {
        self.raw(request("GET /metrics", &format!("Authorization: Bearer {token}\r\n"), "").as_bytes())
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn request(route: &str, headers: &str, body: &str) -> String {
    format!("{route} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

pub fn status(response: &str) -> u16 {
    response.split(' ').nth(1).unwrap().parse().unwrap()
}

/// Another machine, which has no model.
pub struct Client {
    pub sandbox: Sandbox,
    pub url: String,
    pub token: String,
}

impl Client {
    pub fn new(url: &str, token: &str) -> Self {
        let mut sandbox = Sandbox::embedded();
        sandbox.models = sandbox.root.join("no-models");
        Self { sandbox, url: url.to_owned(), token: token.to_owned() }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(arguments);
        command.env("TENTER_URL", &self.url).env("TENTER_TOKEN", &self.token);
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        stdout_of(self.command(arguments).output().unwrap())
    }

    #[track_caller]
    pub fn fail(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(!output.status.success(), "tenter {arguments:?} succeeded");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.run(&["status", "--json"])).unwrap()
    }

    pub fn hook(&self, payload: &Value) -> Output {
        feed(&mut self.command(&["hook"]), payload.to_string().as_bytes())
    }

    /// One whole turn, which the hooks must pass in silence.
    #[track_caller]
    pub fn quiet_turn(&self, session: &str, prompt: &str, answer: &str) {
        let session = self.sandbox.session(session);
        for payload in [session.prompt(prompt), session.answer(answer)] {
            let output = self.hook(&payload);
            assert_eq!(String::from_utf8_lossy(&output.stderr), "");
            assert_eq!(stdout_of(output).trim(), "{}");
        }
    }

    /// Waits until a new session's prompt is given `expected`.
    #[track_caller]
    pub fn recalls(&self, prompt: &str, expected: &str) {
        eventually("the hook recalls", || {
            let session = self.sandbox.session(&fastrand::u64(..).to_string());
            stdout_of(self.hook(&session.prompt(prompt))).contains(expected)
        });
    }
}

/// A token for another machine of the host's own user.
pub fn token(host: &Sandbox, options: &[&str]) -> String {
    token_for_another(host, &[&["--me"], options].concat())
}

pub fn token_for_another(host: &Sandbox, options: &[&str]) -> String {
    host.run(&[&["token"], options].concat()).trim_end().to_owned()
}

/// A second project of the host, with this note.
pub fn other_project(host: &Sandbox, note: &str) -> (PathBuf, Value) {
    let folder = host.folder("payroll");
    let note = host.json(&["remember", note, "--project", folder.to_str().unwrap()]);
    (folder, note)
}

pub fn set_remote(sandbox: &Sandbox, folder: &Path, repository: &str) {
    sandbox.git(folder, "init -q");
    sandbox.git(folder, &format!("remote add origin https://example.com/{repository}.git"));
}

/// The texts of a list of memories, or of a result that holds one.
pub fn texts(result: &Value) -> Vec<&str> {
    let memories = result.get("memories").unwrap_or(result).as_array().unwrap();
    memories.iter().map(|memory| memory["text"].as_str().unwrap()).collect()
}

/// The texts of the host's own project, oldest first.
pub fn stored(host: &Sandbox) -> Vec<String> {
    host.export().iter().map(|memory| memory["text"].as_str().unwrap().to_owned()).collect()
}
