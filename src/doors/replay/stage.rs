//! The scratch user, project and store that a fixture plays in.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsStr,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Component, Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use super::{
    fixture::{Setup, Text},
    stable::{FolderNames, HOME, PROJECT, edit_strings},
};
use crate::base::config::Home;

/// All that a scratch process gets of this one's environment: where programs and ONNX Runtime are.
const PASSED_VARIABLES: [&str; 2] = ["PATH", "ORT_DYLIB_PATH"];

/// What people and models say stays as written, since ids and vectors are made of it.
const SPOKEN_FIELDS: [&str; 4] = ["prompt", "text", "outputText", "query"];

/// Dropping it deletes it.
pub struct Stage {
    pub home: Home,
    pub names: FolderNames,
    program: PathBuf,
    user: PathBuf,
    project: PathBuf,
    _scratch: TempDir,
}

impl Stage {
    pub fn new(models: &Path) -> Result<Self> {
        let scratch = TempDir::with_prefix("tenter-replay-").context("can't make a scratch folder")?;
        let root = scratch.path().canonicalize()?;
        let (state, user) = (root.join("state"), root.join("user"));
        let project = user.join("project");
        fs::create_dir_all(&project)?;
        let mut names = FolderNames::default();
        names.add(&user, HOME);
        names.add(&project, PROJECT);
        names.add(&state, "{{tenter}}");
        let home =
            Home { config_file: state.join("config.toml"), state, models: models.to_owned(), database: None };
        home.create()?;
        Ok(Self { home, names, program: env::current_exe()?, user, project, _scratch: scratch })
    }

    /// Texts that are read from files are relative to `fixture`.
    pub fn set_up(&self, setup: &Setup, fixture: &Path) -> Result<()> {
        if let Some(config) = &setup.config {
            fs::write(&self.home.config_file, self.names.to_real(&config.read(fixture)?))?;
        }
        if let Some(files) = &setup.committed {
            self.git(&["-c", "init.defaultBranch=main", "init", "--quiet"])?;
            if !files.is_empty() {
                self.write_files(files, fixture)?;
                self.git(&["add", "--all"])?;
                self.git(&["commit", "--quiet", "--allow-empty", "--message", "Set up"])?;
            }
        }
        self.write_files(&setup.files, fixture)
    }

    /// The request with real paths. The scratch folders that it works in are created.
    pub fn with_real_paths(&self, mut request: Value) -> Result<Value> {
        edit_strings(&mut request, &|field, text| {
            if SPOKEN_FIELDS.contains(&field) { text.to_owned() } else { self.names.to_real(text) }
        });
        for pointer in ["/payload/workspaceRoots/0", "/payload/cwd", "/params/cwd"] {
            if let Some(folder) = request.pointer(pointer).and_then(Value::as_str)
                && Path::new(folder).strip_prefix(&self.user).is_ok_and(stays_inside)
            {
                fs::create_dir_all(folder)?;
            }
        }
        Ok(request)
    }

    /// This binary, in a world that holds neither the user's store nor their gateway.
    pub fn tenter(&self, arguments: &[&str]) -> Command {
        self.command(self.program.as_os_str(), arguments)
    }

    fn command(&self, program: &OsStr, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.project).stdin(Stdio::null()).env_clear();
        command.envs(PASSED_VARIABLES.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.env("HOME", &self.user).env("TZ", "UTC");
        command.env("TENTER_HOME", &self.home.state).env("TENTER_MODEL_DIR", &self.home.models);
        command
    }

    fn git(&self, arguments: &[&str]) -> Result<()> {
        let mut git =
            self.command("git".as_ref(), &["-c", "user.name=dev", "-c", "user.email=dev@example.com"]);
        let output = git.args(arguments).env("GIT_CONFIG_NOSYSTEM", "1").output().context("can't run git")?;
        ensure!(output.status.success(), "git failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    fn write_files(&self, files: &BTreeMap<String, Text>, fixture: &Path) -> Result<()> {
        for (name, text) in files {
            let (folder, relative) =
                name.strip_prefix("~/").map_or((&self.project, &name[..]), |rest| (&self.user, rest));
            ensure!(stays_inside(relative.as_ref()), "the file {name} is outside the project and `~/`");
            let (file, text) = (folder.join(relative), self.names.to_real(&text.read(fixture)?));
            fs::create_dir_all(file.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&file, &text))
                .with_context(|| format!("can't write {name}"))?;
            if text.starts_with("#!") {
                fs::set_permissions(&file, fs::Permissions::from_mode(0o755))?;
            }
        }
        Ok(())
    }
}

pub fn stays_inside(relative: &Path) -> bool {
    relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
