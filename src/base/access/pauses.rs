//! `tenter pause`. Ended pauses are kept, so that an import can leave out what was said during one.

use std::{fs::File, io, path::Path};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::folders;
use crate::{
    base::{
        config::Home,
        files::{self, Survives},
    },
    protocol::{Digest, Project},
};

const FILE: &str = "pauses.json";
const MAX_FILE_BYTES: u64 = 16 * 1024 * 1024;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Pauses(Vec<Pause>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Pause {
    /// Hashes of the project's folder, remote and checkout. Absent for a pause of all projects.
    marks: Option<Vec<Digest>>,
    since: Timestamp,
    until: Option<Timestamp>,
}

impl Pauses {
    pub fn load(home: &Home) -> io::Result<Self> {
        let file = home.state.join(FILE);
        let read = files::if_present(files::read(&file, MAX_FILE_BYTES));
        let problem = match read.map(|bytes| bytes.map(|bytes| serde_json::from_slice(&bytes))) {
            Ok(None) => return Ok(Self::default()),
            Ok(Some(Ok(pauses))) => return Ok(pauses),
            Ok(Some(Err(error))) => format!("{} can't be read: {error}", file.display()),
            Err(error) => error.to_string(),
        };
        Err(io::Error::other(format!("{problem}; memory is off until it is mended or removed")))
    }

    /// Pauses a project and all folders below it, or all projects.
    pub fn start(home: &Home, project: Option<&Project>) -> io::Result<()> {
        let marks = project.map(own_marks);
        Self::change(home, |pauses| {
            if !pauses.iter().any(|pause| pause.until.is_none() && pause.marks == marks) {
                pauses.push(Pause { marks, since: Timestamp::now(), until: None });
            }
        })
    }

    /// Ends the project's own pause, or every pause. Returns whether there was one.
    pub fn end(home: &Home, project: Option<&Project>) -> io::Result<bool> {
        let marks = project.map(own_marks);
        Self::change(home, |pauses| {
            let mut ended = false;
            for pause in pauses.iter_mut().filter(|pause| pause.until.is_none()) {
                if marks.as_ref().is_none_or(|marks| pause.has_any(marks)) {
                    pause.until = Some(Timestamp::now());
                    ended = true;
                }
            }
            ended
        })
    }

    /// As a record of the past, in which a pause that still lasts ends now. `None` if there never was one.
    pub fn until_now(mut self) -> Option<Self> {
        self.0.iter_mut().for_each(|pause| _ = pause.until.get_or_insert_with(Timestamp::now));
        (!self.0.is_empty()).then_some(self)
    }

    /// Adds another home's ended pauses to this one's.
    pub fn adopt(mut self, home: &Home) -> io::Result<()> {
        Self::change(home, |pauses| {
            self.0.retain(|pause| pause.until.is_some() && !pauses.contains(pause));
            pauses.extend(self.0);
        })
    }

    pub fn is_paused(&self, project: &Project) -> bool {
        self.0.iter().any(|pause| pause.until.is_none())
            && self.of(project).0.iter().any(|pause| pause.until.is_none())
    }

    /// The pauses, past and present, that cover a project.
    pub fn of(&self, project: &Project) -> Self {
        let mut marks = own_marks(project);
        for folder in folders(project) {
            marks.extend(folder.ancestors().map(folder_mark));
        }
        Self(self.0.iter().filter(|pause| pause.marks.is_none() || pause.has_any(&marks)).cloned().collect())
    }

    pub fn include(&self, time: Timestamp) -> bool {
        self.0.iter().any(|pause| pause.since <= time && pause.until.is_none_or(|until| time < until))
    }

    fn change<T>(home: &Home, change: impl FnOnce(&mut Vec<Pause>) -> T) -> io::Result<T> {
        home.create()?;
        let lock = File::create(home.state.join("pauses.lock"))?;
        lock.lock()?;
        let mut pauses = Self::load(home)?;
        let result = change(&mut pauses.0);
        files::replace(&home.state.join(FILE), &serde_json::to_vec(&pauses)?, Survives::PowerCut)?;
        Ok(result)
    }
}

impl Pause {
    fn has_any(&self, marks: &[Digest]) -> bool {
        self.marks.iter().flatten().any(|mark| marks.contains(mark))
    }
}

fn own_marks(project: &Project) -> Vec<Digest> {
    let names = project.remote.iter().chain(&project.checkout).map(|name| Digest::of(&[name.as_bytes()]));
    names.chain([folder_mark(&project.root)]).collect()
}

fn folder_mark(folder: &Path) -> Digest {
    Digest::of(&[folder.as_os_str().as_encoded_bytes()])
}
