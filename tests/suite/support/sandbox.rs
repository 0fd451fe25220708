use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::OnceLock,
};

use serde_json::Value;
use tempfile::TempDir;
use tenter::internal::{DatabaseUrl, Home, fetch_model};

use super::{Database, Worker, events::Session};

pub const TENTER: &str = env!("CARGO_BIN_EXE_tenter");

/// A scratch user with a tenter home and one project folder. Dropping it stops its owner.
pub struct Sandbox {
    pub root: PathBuf,
    /// `HOME`.
    pub user: PathBuf,
    /// `TENTER_HOME`.
    pub home: PathBuf,
    /// `TENTER_MODEL_DIR`.
    pub models: PathBuf,
    /// Where commands run.
    pub project: PathBuf,
    /// `TENTER_DATABASE_URL`.
    pub database: Option<Database>,
    _scratch: TempDir,
}

impl Sandbox {
    /// On the back end that is being tested.
    pub fn new() -> Self {
        let mut sandbox = Self::embedded();
        sandbox.database = Database::if_switched_on();
        sandbox
    }

    /// For a test that only `tests/postgres/run` runs.
    pub fn on_postgres() -> Self {
        let sandbox = Self::new();
        assert!(sandbox.database.is_some(), "run this test with tests/postgres/run");
        sandbox
    }

    pub fn embedded() -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let user = root.join("user");
        let project = user.join("shop");
        fs::create_dir_all(&project).unwrap();
        Self {
            home: root.join("home"),
            models: real_models().to_owned(),
            root,
            user,
            project,
            database: None,
            _scratch: scratch,
        }
    }

    pub fn database(&self) -> &Database {
        self.database.as_ref().unwrap()
    }

    /// Another folder of the scratch user.
    pub fn folder(&self, name: &str) -> PathBuf {
        let folder = self.user.join(name);
        fs::create_dir_all(&folder).unwrap();
        folder
    }

    pub fn configure(&self, toml: &str) {
        fs::create_dir_all(&self.home).unwrap();
        fs::write(self.home.join("config.toml"), toml).unwrap();
    }

    pub fn session(&self, id: &str) -> Session {
        Session::new(id, &self.project)
    }

    /// Any program, in the project folder, with only the sandbox's environment.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().current_dir(&self.project).stdin(Stdio::null());
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.user);
        command.env("TENTER_HOME", &self.home).env("TENTER_MODEL_DIR", &self.models);
        command.envs(self.database.iter().map(|database| (DatabaseUrl::VARIABLE, &database.url)));
        command
    }

    /// The binary that is being tested.
    pub fn tenter(&self) -> String {
        std::env::var("TENTER_TEST_PROGRAM").unwrap_or_else(|_| TENTER.to_owned())
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(self.tenter());
        command.args(arguments);
        command
    }

    /// Runs tenter, which must succeed, and returns its stdout.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        stdout_of(self.command(arguments).output().unwrap())
    }

    /// Runs tenter, which must succeed, and returns its stderr.
    #[track_caller]
    pub fn hints(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        let hints = String::from_utf8_lossy(&output.stderr).into_owned();
        stdout_of(output);
        hints
    }

    /// Runs tenter with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[&["--json"], arguments].concat())).unwrap()
    }

    /// Runs tenter, which must fail, and returns its stderr.
    #[track_caller]
    pub fn fail(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(!output.status.success(), "tenter {arguments:?} succeeded");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Sends one event to `tenter hook`, and returns its reply.
    #[track_caller]
    pub fn hook(&self, agent: &str, payload: &Value) -> Value {
        let output = feed(&mut self.command(&["hook", "--agent", agent]), payload.to_string().as_bytes());
        serde_json::from_str(&stdout_of(output)).unwrap()
    }

    pub fn worker(&self) -> Worker {
        Worker::spawn(&mut self.command(&["worker"]))
    }

    /// `None` if no owner runs, or it has not said its pid yet.
    pub fn owner_pid(&self) -> Option<u32> {
        self.json(&["status"])["owner_pid"].as_u64().map(|pid| pid as u32).filter(|&pid| pid != 0)
    }

    /// Every memory of the project.
    pub fn export(&self) -> Vec<Value> {
        self.run(&["export"]).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Runs git in `folder`, with the arguments split at spaces.
    #[track_caller]
    pub fn git(&self, folder: &Path, arguments: &str) -> String {
        let identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"];
        stdout_of(
            self.program("git")
                .current_dir(folder)
                .args(identity)
                .args(arguments.split(' '))
                .output()
                .unwrap(),
        )
    }

    /// The files of the tenter home, and the tables of its database, that hold these bytes.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let holds = |file: &PathBuf| {
            file.is_file()
                && fs::read(file).is_ok_and(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
        };
        walkdir::WalkDir::new(&self.home)
            .into_iter()
            .flatten()
            .map(|entry| entry.into_path())
            .filter(holds)
            .chain(self.database.iter().flat_map(|database| database.tables_holding(text)).map(PathBuf::from))
            .collect()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.command(&["stop"]).current_dir("/").output();
    }
}

/// Runs a command with this on its stdin.
pub fn feed(command: &mut Command, input: &[u8]) -> Output {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // A child may rightly stop reading early.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

#[track_caller]
pub fn stdout_of(output: Output) -> String {
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The user's model folder, with the default model fetched once.
pub fn real_models() -> &'static Path {
    static MODELS: OnceLock<PathBuf> = OnceLock::new();
    MODELS.get_or_init(|| {
        let models = Home::from_env().unwrap().models;
        fetch_model(&models, None).expect("the tests need the real model");
        models
    })
}
