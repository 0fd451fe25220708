//! The tokens that a gateway accepts.
//!
//! Each is a file named by its hash, which is looked up on every request. So parallel edits can't undo each
//! other, and a revocation counts at once.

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
    protocol::{Digest, Project},
    runtime::link::http::token::{Coverage, FOLDER, Label, TAG_DIGITS, file as file_of, hash},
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

/// Returns the token, which is kept nowhere, and its grant.
pub fn create(
    home: &Home,
    name: Option<String>,
    is_me: bool,
    read_only: bool,
    project: Option<Project>,
) -> io::Result<(String, Grant)> {
    let project = project.map(|project| Project { branch: None, area: None, ..project });
    let token = label(read_only, project.as_ref()).mint_token();
    let hash = hash(&token);
    let id = id_of(hash);
    let holder = (!is_me).then(|| name.clone().unwrap_or_else(|| format!("token-{id}")));
    let grant = Grant { id, name, holder, created: Timestamp::now(), read_only, project };
    // An older gateway knows no holders, and would let this one read everything. It refuses a file without `project`.
    let mut stored = serde_json::to_value(&grant)?;
    stored["covers"] = stored.as_object_mut().and_then(|fields| fields.remove("project")).into();
    home.folder(FOLDER)?;
    files::replace(&file_of(home, hash), stored.to_string().as_bytes(), Survives::PowerCut)?;
    Ok((token, grant))
}

/// `None` for a token that is wrong or revoked.
pub fn find(home: &Home, token: &str) -> io::Result<Option<Grant>> {
    read(home, hash(token))
}

/// Oldest first.
pub fn list(home: &Home) -> io::Result<Vec<Grant>> {
    let grants = hashes(home)?.into_iter().filter_map(|hash| read(home, hash).transpose());
    let mut grants = grants.collect::<io::Result<Vec<_>>>()?;
    grants.sort_by_key(|grant| grant.created);
    Ok(grants)
}

/// Revokes the one token that has this id or name, or is this text.
pub fn revoke(home: &Home, which: &str) -> io::Result<String> {
    let is_named = |hash| {
        read(home, hash).is_ok_and(|grant| grant.and_then(|grant| grant.name).as_deref() == Some(which))
    };
    let mut found = hashes(home)?;
    found.retain(|&candidate| id_of(candidate) == which || candidate == hash(which) || is_named(candidate));
    let [hash] = found[..] else {
        let how_many = if found.is_empty() { "no token has" } else { "several tokens have" };
        return Err(io::Error::other(format!("{how_many} that id or name; see `tenter token list`")));
    };
    fs::remove_file(file_of(home, hash))?;
    File::open(home.state.join(FOLDER))?.sync_all().map(|()| id_of(hash))
}

fn label(read_only: bool, project: Option<&Project>) -> Label {
    Label { read_only, coverage: project.map_or(Coverage::All, Coverage::of_project) }
}

fn id_of(hash: Digest) -> String {
    format!("{hash:.TAG_DIGITS$}")
}

fn hashes(home: &Home) -> io::Result<Vec<Digest>> {
    let files = fs::read_dir(home.folder(FOLDER)?)?.flatten();
    Ok(files.filter_map(|file| file.file_name().to_str()?.parse().ok()).collect())
}

fn read(home: &Home, hash: Digest) -> io::Result<Option<Grant>> {
    let file = file_of(home, hash);
    match files::read(&file, MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        content => serde_json::from_slice(&content?)
            .map(Some)
            .map_err(|error| io::Error::other(format!("{} is damaged; delete it: {error}", file.display()))),
    }
}
