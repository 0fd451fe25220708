use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs::File,
    io::Read,
    os::unix::fs::MetadataExt,
    path::{self, Path, PathBuf},
    process::Command,
    time::Duration,
};

use nix::unistd::{AccessFlags, access};
use serde::{Deserialize, Serialize};

use crate::base::{
    access::Access,
    config::{Hook, is_script},
};

/// A child's `PATH`, after its program's own folder. No session's `PATH` reaches a child.
const USER_PATH: [&str; 2] = ["~/.local/bin", "~/.cargo/bin"];
const SYSTEM_PATH: &str = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
/// One that every system of the kind has.
const LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

/// The folders that say whose installation this is, so that a hook that runs `tenter` finds the same one.
const FOLDER_VARIABLES: [&str; 3] = ["HOME", "TENTER_HOME", "TENTER_MODEL_DIR"];

/// How to start a hook, worked out by the process that got the event. Equal launches share their processes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub hook: Hook,
    /// A child serves one level of access, so what it learns with memory off can't be stored by another session.
    pub access: Access,
    folder: PathBuf,
    /// Absent if it was not found.
    program: Option<PathBuf>,
    /// What the program's `#!` line asks `env` for, which may be a version manager's.
    interpreter: Option<PathBuf>,
    folder_variables: BTreeMap<String, PathBuf>,
    /// When the program and its script were last written, so that an edit gets a new child.
    #[serde(default)]
    written: Vec<(i64, i64)>,
}

impl Launch {
    pub fn new(hook: &Hook, folder: &Path, access: Access) -> Self {
        let variable = |name: &str| Some((name.to_owned(), path::absolute(env::var_os(name)?).ok()?));
        let folder_variables = FOLDER_VARIABLES.into_iter().filter_map(variable).collect();
        let mut launch = Self {
            hook: hook.clone(),
            access,
            folder: folder.to_owned(),
            program: None,
            interpreter: None,
            folder_variables,
            written: Vec::new(),
        };
        launch.program = hook.words().first().and_then(|name| launch.find(name));
        launch.interpreter =
            launch.program.as_deref().and_then(interpreter_name).and_then(|name| launch.find(&name));
        let files = launch.program.iter().cloned().chain(launch.script());
        launch.written =
            files.flat_map(|file| file.metadata()).map(|file| (file.mtime(), file.mtime_nsec())).collect();
        launch
    }

    /// In tenter's dialect it is the same for every event.
    pub fn timeout(&self) -> Duration {
        self.hook.timeout("")
    }

    /// Whether `other` is this launch from before an edit.
    pub fn outdates(&self, other: &Self) -> bool {
        self.written != other.written && *other == Self { written: other.written.clone(), ..self.clone() }
    }

    pub fn command(&self) -> Result<Command, String> {
        if !self.folder.is_dir() {
            return Err(format!("its project's folder {} does not exist", self.folder.display()));
        }
        let program = self.program.as_ref().ok_or_else(|| {
            let name = self.hook.words().into_iter().next().unwrap_or_default();
            format!("{name} was not found or is not executable; give its full path in `command`")
        })?;

        let mut command = Command::new(program);
        command.args(self.hook.words().iter().skip(1).map(|word| self.expand_home(word)));
        command.current_dir(&self.folder).env_clear().envs(&self.folder_variables);
        command.env("PATH", self.child_path()).env("LANG", LOCALE).env("PYTHONUNBUFFERED", "1");
        if self.access == Access::Off {
            command.env("TENTER_MEMORY", "off");
        }
        command.envs(&self.hook.env);
        Ok(command)
    }

    fn script(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.expand_home(self.hook.words().iter().find(|word| is_script(word))?)))
    }

    /// The program's folders, and then the usual ones.
    fn child_path(&self) -> OsString {
        let own =
            self.program.iter().chain(&self.interpreter).filter_map(|file| Some(file.parent()?.to_owned()));
        let users = USER_PATH
            .map(|folder| self.expand_home(folder))
            .into_iter()
            .filter(|folder| folder.is_absolute());
        env::join_paths(own.chain(users).chain(env::split_paths(SYSTEM_PATH)))
            .unwrap_or_else(|_| SYSTEM_PATH.into())
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        let runs = |file: &PathBuf| access(file, AccessFlags::X_OK).is_ok() && file.is_file();
        if name.contains('/') {
            return Some(self.folder.join(self.expand_home(name))).filter(runs);
        }
        let path = self.hook.env.get("PATH").map(OsString::from).or_else(|| env::var_os("PATH"));
        // A relative entry would let a checkout supply the program.
        env::split_paths(&path.unwrap_or_default())
            .chain(env::split_paths(SYSTEM_PATH))
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join(name))
            .find(runs)
    }

    fn expand_home(&self, word: &str) -> PathBuf {
        match (word.strip_prefix("~/"), self.folder_variables.get("HOME")) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => word.into(),
        }
    }
}

/// `node`, for a script that starts with `#!/usr/bin/env node`.
fn interpreter_name(script: &Path) -> Option<String> {
    let mut start = [0; 128];
    let length = File::open(script).ok()?.read(&mut start).ok()?;
    let line = start[..length].strip_prefix(b"#!/usr/bin/env ")?.split(|&byte| byte == b'\n').next()?;
    str::from_utf8(line).ok()?.split_whitespace().find(|word| !word.starts_with('-')).map(str::to_owned)
}
