//! The tokens that a gateway accepts.
//!
//! Each is kept under its hash, in a file or in the database, and is looked up on every request. So parallel edits
//! can't undo each other, and a revocation counts at once on every gateway.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    base::{
        config::Home,
        files::{self, Survives},
    },
    memory::backend::{Among, Lock, Records, Result, Shelf, from_stored},
    protocol::{Code, Digest, Project, Refusal},
    runtime::link::http::token::{self, Coverage, FOLDER, Label, TAG_DIGITS},
};

const MAX_FILE_BYTES: u64 = 64 * 1024;

/// What a token may do.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Grant {
    /// The start of the token's hash.
    pub id: String,
    pub name: Option<String>,
    /// Whose writes are made with it. `None` for the store's own user.
    pub holder: Option<String>,
    pub created: Timestamp,
    pub read_only: bool,
    /// `None` for all projects and the global notes.
    #[serde(alias = "covers", deserialize_with = "Option::deserialize")]
    pub project: Option<Project>,
}

impl Grant {
    pub(super) fn label(&self) -> Label {
        label(self.read_only, self.project.as_ref())
    }
}

/// Where the tokens are kept.
#[derive(Clone, Copy)]
pub enum Tokens<'a> {
    Files(&'a Home),
    Database(&'a dyn Records),
}

impl Tokens<'_> {
    /// Returns the token, which is kept nowhere, and its grant.
    pub fn create(
        self,
        name: Option<String>,
        is_me: bool,
        read_only: bool,
        project: Option<Project>,
    ) -> Result<(String, Grant)> {
        let project = project.map(|project| Project { branch: None, area: None, ..project });
        let token = label(read_only, project.as_ref()).mint_token();
        let hash = token::hash(&token);
        let id = id_of(hash);
        let holder = (!is_me).then(|| name.clone().unwrap_or_else(|| format!("token-{id}")));
        let grant = Grant { id, name, holder, created: Timestamp::now(), read_only, project };
        self.add(hash, &grant).map(|_| (token, grant))
    }

    /// `None` for a token that is wrong or revoked.
    pub fn find(self, hash: Digest) -> Result<Option<Grant>> {
        match self {
            Self::Files(home) => read_file(home, hash).map_err(|error| unusable(home, &error)),
            Self::Database(records) => {
                let stored = records.begin(Lock::None)?.get(Shelf::Token, &hash.0)?;
                stored.filter(|json| !json.is_empty()).map(|json| from_stored(&json)).transpose()
            }
        }
    }

    /// Oldest first.
    pub fn list(self) -> Result<Vec<Grant>> {
        let grants = self.hashes()?.into_iter().filter_map(|hash| self.find(hash).transpose());
        let mut grants = grants.collect::<Result<Vec<_>>>()?;
        grants.sort_by_key(|grant| grant.created);
        Ok(grants)
    }

    /// Revokes the one token that has this id or name, or is this text.
    pub fn revoke(self, which: &str) -> Result<String> {
        let is_named = |hash| {
            self.find(hash).is_ok_and(|grant| grant.and_then(|grant| grant.name).as_deref() == Some(which))
        };
        let mut found = self.hashes()?;
        found.retain(|&hash| id_of(hash) == which || hash == token::hash(which) || is_named(hash));
        let [hash] = found[..] else {
            let how_many = if found.is_empty() { "no token has" } else { "several tokens have" };
            return Err(Refusal::new(
                Code::NotFound,
                format!("{how_many} that id or name; see `tenter token list`"),
            ));
        };
        match self {
            Self::Files(home) => fs::remove_file(token::file(home, hash))
                .and_then(|()| File::open(home.state.join(FOLDER))?.sync_all())
                .map_err(|error| unusable(home, &error))?,
            Self::Database(records) => {
                let mut transaction = records.begin(Lock::Store)?;
                // Its key stays, so that copying the files again does not revive it.
                transaction.mark(Shelf::Token, &hash.0)?;
                transaction.commit().and_then(|()| records.sync())?;
            }
        }
        Ok(id_of(hash))
    }

    /// Returns how many of them `other` did not know.
    pub fn copy_to(self, other: Tokens<'_>) -> Result<usize> {
        let copy =
            |hash| Ok(self.find(hash)?.map(|grant| other.add(hash, &grant)).transpose()? == Some(true));
        self.hashes()?.into_iter().map(|hash| copy(hash).map(usize::from)).sum()
    }

    /// False if the database has or had it.
    fn add(self, hash: Digest, grant: &Grant) -> Result<bool> {
        match self {
            Self::Files(home) => write_file(home, hash, grant).map_err(|error| unusable(home, &error))?,
            Self::Database(records) => {
                let mut transaction = records.begin(Lock::Store)?;
                if transaction.has(Shelf::Token, &hash.0)? {
                    return Ok(false);
                }
                transaction.put(Shelf::Token, &hash.0, grant)?;
                transaction.commit().and_then(|()| records.sync())?;
            }
        }
        Ok(true)
    }

    fn hashes(self) -> Result<Vec<Digest>> {
        match self {
            Self::Files(home) => {
                let files =
                    home.folder(FOLDER).and_then(fs::read_dir).map_err(|error| unusable(home, &error))?;
                Ok(files.flatten().filter_map(|file| file.file_name().to_str()?.parse().ok()).collect())
            }
            Self::Database(records) => {
                let grants =
                    records.begin(Lock::None)?.read_where::<Grant>(Shelf::Token, Among::All, |_| true)?;
                Ok(grants.into_iter().filter_map(|(hash, _)| hash.try_into().ok().map(Digest)).collect())
            }
        }
    }
}

fn label(read_only: bool, project: Option<&Project>) -> Label {
    Label { read_only, coverage: project.map_or(Coverage::All, Coverage::of_project) }
}

fn id_of(hash: Digest) -> String {
    format!("{hash:.TAG_DIGITS$}")
}

fn read_file(home: &Home, hash: Digest) -> io::Result<Option<Grant>> {
    let file = token::file(home, hash);
    match files::read(&file, MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        content => serde_json::from_slice(&content?)
            .map(Some)
            .map_err(|error| io::Error::other(format!("{} is damaged; delete it: {error}", file.display()))),
    }
}

fn write_file(home: &Home, hash: Digest, grant: &Grant) -> io::Result<()> {
    // An older gateway knows no holders, and would let this one read everything. It refuses a file without `project`.
    let mut stored = serde_json::to_value(grant)?;
    stored["covers"] = stored.as_object_mut().and_then(|fields| fields.remove("project")).into();
    home.folder(FOLDER)?;
    files::replace(&token::file(home, hash), stored.to_string().as_bytes(), Survives::PowerCut)
}

fn unusable(home: &Home, error: &io::Error) -> Refusal {
    Refusal::new(Code::Unavailable, format!("can't use the tokens in {}: {error}", home.state.display()))
}
