use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio},
};

use serde_json::{Value, json};

/// A running process that speaks the worker frames. Dropping it kills it.
pub struct Worker {
    child: Child,
    stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
    sent: u64,
}

impl Worker {
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdin, stdout) = (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()));
        Self { child, stdin, stdout, sent: 0 }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    /// The next line of stdout, or `None` at its end.
    pub fn read(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        (!line.is_empty()).then(|| serde_json::from_str(&line).unwrap())
    }

    /// Gives the frame an id, sends it, and returns the whole reply.
    #[track_caller]
    pub fn request(&mut self, mut frame: Value) -> Value {
        self.sent += 1;
        frame["id"] = json!(self.sent);
        self.write(format!("{frame}\n").as_bytes());
        let reply = self.read().expect("the worker ended");
        assert_eq!(reply["id"], frame["id"]);
        reply
    }

    /// Sends an event, and returns its control.
    #[track_caller]
    pub fn event(&mut self, payload: &Value) -> Value {
        self.result(json!({"payload": payload}))["parsedJson"].take()
    }

    /// Sends an operation, which must succeed, and returns its result.
    #[track_caller]
    pub fn operation(&mut self, op: &str, params: Value) -> Value {
        self.result(json!({"op": op, "params": params}))
    }

    /// Closes stdin, and returns the replies that were still to come, and how it exited.
    pub fn finish(mut self) -> (Vec<Value>, ExitStatus) {
        self.stdin = None;
        (std::iter::from_fn(|| self.read()).collect(), self.child.wait().unwrap())
    }

    #[track_caller]
    fn result(&mut self, frame: Value) -> Value {
        let mut reply = self.request(frame);
        assert_eq!(reply["ok"], true, "{reply}");
        reply["result"].take()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
