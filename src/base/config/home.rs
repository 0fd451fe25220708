use std::{
    env,
    fs::{self, DirBuilder},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt},
    path::{self, Path, PathBuf},
};

use super::DatabaseUrl;
use crate::protocol::Digest;

/// The folders of one installation. All paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    /// All state. Each module names its own files in here.
    pub state: PathBuf,
    pub config_file: PathBuf,
    pub models: PathBuf,
    /// Where memory is kept, if not in the state folder.
    pub database: Option<DatabaseUrl>,
}

impl Home {
    /// Reads the environment, and falls back to the platform's folders. Creates nothing.
    pub fn from_env() -> io::Result<Self> {
        let usual = |base: Option<PathBuf>| {
            base.map(|base| base.join("tenter"))
                .ok_or_else(|| io::Error::other("there is no home folder; set HOME or TENTER_HOME"))
        };
        let (state, config) = match folder_from_env("TENTER_HOME")? {
            Some(home) => (home.clone(), home),
            None => (usual(dirs::data_local_dir())?, usual(dirs::config_dir())?),
        };
        let models = match folder_from_env("TENTER_MODEL_DIR")? {
            Some(models) => models,
            None => usual(dirs::cache_dir()).unwrap_or_else(|_| state.clone()).join("models"),
        };
        Ok(Self { state, config_file: config.join("config.toml"), models, database: DatabaseUrl::from_env() })
    }

    /// Creates the state folder if need be, and closes it to other users.
    pub fn create(&self) -> io::Result<()> {
        create_private_folder(&self.state)?;
        if fs::metadata(&self.state)?.mode() & 0o077 != 0 {
            fs::set_permissions(&self.state, fs::Permissions::from_mode(0o700))?;
        }
        Ok(())
    }

    /// A folder inside the state folder, created if need be.
    pub fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.state.join(name);
        if !folder.is_dir() {
            self.create()?;
            create_private_folder(&folder)?;
        }
        Ok(folder)
    }

    /// A file of the owner. Each database's URL has an owner of its own, so that a process never reaches another
    /// store than the one that its environment names.
    pub fn owner_file(&self, name: &str) -> PathBuf {
        self.state.join(self.owner_file_name(name))
    }

    pub fn owner_file_name(&self, name: &str) -> String {
        match &self.database {
            Some(url) => format!("database-{:.8}.{name}", Digest::of(&[url.0.as_bytes()])),
            None => name.to_owned(),
        }
    }

    /// A short, private path for what the state folder can't hold: a socket if its path is too long, a
    /// marker if its disk is full. It ignores `TMPDIR`, which differs between agents.
    pub fn short_path(&self, name: &str) -> io::Result<PathBuf> {
        let user = nix::unistd::geteuid().as_raw();
        let folder = PathBuf::from(format!("/tmp/tenter-{user}"));
        create_private_folder(&folder)?;
        let found = fs::symlink_metadata(&folder)?;
        if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
            return Err(io::Error::other(format!("{} is not this user's private folder", folder.display())));
        }
        let state = self.state.canonicalize().unwrap_or_else(|_| self.state.clone());
        Ok(folder.join(format!("{}-{name}", Digest::of(&[state.as_os_str().as_encoded_bytes()]))))
    }
}

/// Creates a folder and its parents, for this user alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

fn folder_from_env(name: &str) -> io::Result<Option<PathBuf>> {
    env::var_os(name).filter(|value| !value.is_empty()).map(path::absolute).transpose()
}
