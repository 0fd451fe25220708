//! What `uninstall` needs, beyond taking tenter's entries out, to give a file back as it was. A receipt is no
//! copy of the file, because settings hold keys and tokens.

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::DiffTag;

use super::{
    file,
    json::{self, Settings},
    servers,
    target::{Content, Target},
};
use crate::base::{config::Home, diff, digest::digest};

const FOLDER: &str = "installed";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    new_file: bool,
    /// Innermost first.
    pub new_folders: Vec<PathBuf>,
    /// The keys that were there, and empty, before tenter filled them.
    pub empty_keys: Vec<String>,
    /// Adding an entry can spread a line over several. These edits undo that, on the text with this digest.
    layout_digest: String,
    layout_edits: Vec<(Range<usize>, Vec<u8>)>,
}

impl Receipt {
    pub fn new(target: &Target, original: Option<&str>, wired: &str) -> Result<Self> {
        let Some(original) = original else {
            let new_folders = file::missing_folders(&target.path);
            return Ok(Self { new_file: true, new_folders, ..Self::default() });
        };
        let empty_keys = if matches!(target.content, Content::Json(..)) {
            empty_keys(&Settings::parse(original, &[])?.value())
        } else {
            Vec::new()
        };
        let unwired = target.rewire(wired, None, &empty_keys)?;
        let layout_edits = diff::steps(unwired.as_bytes(), original.as_bytes())
            .iter()
            .filter(|edit| edit.tag() != DiffTag::Equal)
            .map(|edit| (edit.old_range(), original.as_bytes()[edit.new_range()].to_vec()))
            .collect();
        let layout_digest = fingerprint(unwired.as_bytes());
        Ok(Self { empty_keys, layout_digest, layout_edits, ..Self::default() })
    }

    /// The file as it should be without tenter, from its text less tenter's entries. `None` if it should go.
    pub fn restore(&self, unwired: String, target: &Target) -> Option<String> {
        if (self.new_file || matches!(target.content, Content::Plugin(_))) && json::is_bare(&unwired) {
            return None;
        }
        if fingerprint(unwired.as_bytes()) != self.layout_digest {
            return Some(unwired);
        }
        let mut bytes = unwired.clone().into_bytes();
        for (range, original) in self.layout_edits.iter().rev() {
            bytes.splice(range.clone(), original.iter().copied());
        }
        Some(String::from_utf8(bytes).unwrap_or(unwired))
    }

    /// With no receipt, the file and its list of servers stay, since an agent may not read the one without the other.
    pub fn load(home: &Home, file: &Path) -> Self {
        let text = file::read(&receipt_file(home, file)).ok().flatten();
        let saved = text.and_then(|text| serde_json::from_str(&text).ok());
        saved.unwrap_or_else(|| Self { empty_keys: vec![servers::SECTION.to_owned()], ..Self::default() })
    }

    pub fn save(&self, home: &Home, file: &Path) -> Result<()> {
        home.folder(FOLDER)?;
        Ok(file::write(&receipt_file(home, file), &serde_json::to_string(self)?)?)
    }

    pub fn exists(home: &Home, file: &Path) -> bool {
        receipt_file(home, file).exists()
    }

    pub fn any_exists(home: &Home) -> bool {
        let mut files = fs::read_dir(home.state.join(FOLDER)).into_iter().flatten().flatten();
        files.any(|file| file.path().extension().is_some_and(|extension| extension == "json"))
    }

    pub fn discard(home: &Home, file: &Path) {
        let _ = fs::remove_file(receipt_file(home, file));
    }
}

fn receipt_file(home: &Home, file: &Path) -> PathBuf {
    home.state.join(FOLDER).join(fingerprint(file.as_os_str().as_encoded_bytes())).with_extension("json")
}

fn fingerprint(bytes: &[u8]) -> String {
    digest(&[bytes]).to_string()
}

fn empty_keys(settings: &Value) -> Vec<String> {
    let is_empty = |value: &Value| {
        value.as_object().is_some_and(|object| object.is_empty())
            || value.as_array().is_some_and(Vec::is_empty)
    };
    let keys = [settings, &settings["hooks"]].into_iter().filter_map(Value::as_object).flatten();
    keys.filter(|(_, value)| is_empty(value)).map(|(key, _)| key.clone()).collect()
}
