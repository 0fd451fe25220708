//! Getting the model, from a stand-in for Hugging Face on loopback.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use serde_json::Value;

use crate::support::{Sandbox, Worker, eventually, real_models, stdout_of};

const FOLDER: &str = "Xenova/all-MiniLM-L6-v2";
const NOTE: &str = "Thumbnails are made with libvips.";

#[derive(Clone, Copy)]
enum Serves {
    Files,
    Errors,
    OtherBytes,
}

struct Hub {
    address: String,
    /// What it serves now, and how many requests it has had.
    state: Arc<Mutex<(Serves, usize)>>,
}

impl Hub {
    fn start(serves: Serves) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new((serves, 0)));
        let shared = state.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path =
                    request.first().and_then(|line| line.split([' ', '?']).nth(1)?.splitn(6, '/').last());
                let mut state = shared.lock().unwrap();
                state.1 += 1;
                let (status, body) = match (state.0, path) {
                    (Serves::Files, Some(path)) => {
                        (200, fs::read(real_models().join(FOLDER).join(path)).unwrap())
                    }
                    (Serves::OtherBytes, _) => (200, b"<html>Please sign in</html>".to_vec()),
                    _ => (503, Vec::new()),
                };
                let head = format!(
                    "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        Self { address, state }
    }

    /// A user with an empty model folder, and the worker that owns their store.
    fn user(&self, models: &Path) -> (Sandbox, Worker) {
        let mut sandbox = Sandbox::new();
        sandbox.models = models.to_owned();
        let mut worker = Worker::spawn(&mut self.command(&sandbox, &["worker"]));
        worker.operation("remember", serde_json::json!({"text": NOTE, "cwd": sandbox.project}));
        (sandbox, worker)
    }

    fn command(&self, sandbox: &Sandbox, arguments: &[&str]) -> Command {
        let mut command = sandbox.command(arguments);
        command.env("HF_ENDPOINT", &self.address);
        command
    }

    fn store_status(&self, sandbox: &Sandbox) -> Value {
        let status = stdout_of(self.command(sandbox, &["status", "--json"]).output().unwrap());
        serde_json::from_str::<Value>(&status).unwrap()["store"].take()
    }

    fn await_failure(&self, sandbox: &Sandbox) -> String {
        let problem = || self.store_status(sandbox)["model_state"]["unavailable"].clone();
        eventually("the download fails", || problem().is_string());
        problem().to_string()
    }

    fn await_embedding(&self, sandbox: &Sandbox) {
        eventually("the backlog catches up", || {
            let status = self.store_status(sandbox);
            status["model_state"] == "ready" && status["backlog"] == 0
        });
    }
}

fn gets_the_note(sandbox: &Sandbox, worker: &mut Worker, session: &str, prompt: &str) -> bool {
    worker.event(&sandbox.session(session).prompt(prompt))["context"].to_string().contains(NOTE)
}

#[test]
fn offline_recall_goes_by_keywords_and_catches_up_once_the_model_comes() {
    let (hub, models) = (Hub::start(Serves::Errors), tempfile::tempdir().unwrap());
    let (sandbox, mut worker) = hub.user(models.path());
    assert!(hub.await_failure(&sandbox).contains("503"));
    assert_eq!(hub.store_status(&sandbox)["backlog"], 1);
    assert!(!hub.command(&sandbox, &["doctor"]).output().unwrap().status.success());
    assert!(gets_the_note(&sandbox, &mut worker, "a", "how are thumbnails made?"));

    hub.state.lock().unwrap().0 = Serves::Files;
    hub.await_embedding(&sandbox);
    assert!(gets_the_note(&sandbox, &mut worker, "b", "which library shrinks our pictures?"));
}

#[test]
fn a_file_with_another_hash_is_not_kept() {
    let (hub, models) = (Hub::start(Serves::OtherBytes), tempfile::tempdir().unwrap());
    let (sandbox, _worker) = hub.user(models.path());
    assert!(hub.await_failure(&sandbox).contains("SHA-256"));
    assert!(!models.path().join(FOLDER).join("onnx/model_quantized.onnx").exists());
}

#[test]
fn owners_that_race_download_each_file_once() {
    let (hub, models) = (Hub::start(Serves::Files), tempfile::tempdir().unwrap());
    // The hub answers nobody until all have started.
    let held = hub.state.lock().unwrap();
    let users = [(); 3].map(|()| hub.user(models.path()));
    drop(held);
    users.iter().for_each(|(sandbox, _)| hub.await_embedding(sandbox));
    assert_eq!(hub.state.lock().unwrap().1, 2);
}

#[test]
fn a_model_whose_runtime_is_missing_says_so_and_downloads_nothing() {
    let (hub, sandbox) = (Hub::start(Serves::Errors), Sandbox::new());
    sandbox.configure("model = \"BGESmallENV15\"\n");
    let mut worker =
        Worker::spawn(hub.command(&sandbox, &["worker"]).env("ORT_DYLIB_PATH", sandbox.root.join("none.so")));
    worker.operation("remember", serde_json::json!({"text": NOTE, "cwd": sandbox.project}));
    assert!(hub.await_failure(&sandbox).contains("ORT_DYLIB_PATH"));
    assert!(gets_the_note(&sandbox, &mut worker, "a", "how are thumbnails made?"));
    assert_eq!(hub.state.lock().unwrap().1, 0);
}
