//! What a back end must do to keep the truth: memories, projects, and the shelves of small values.

use std::{collections::BTreeMap, ops::RangeInclusive, path::PathBuf, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    memory::{
        Sight,
        registry::{KnownProject, Registry},
    },
    protocol::{Code, Digest, Memory, MemoryId, MemoryKind, ProjectNumber, Refusal},
};

pub type Result<T> = std::result::Result<T, Refusal>;

/// A key on a shelf, and its value.
pub type Entry = (Vec<u8>, Vec<u8>);

/// A page ends with the memory whose JSON takes it past this size, so that it fits a frame.
pub const PAGE_BYTES: usize = 2 << 20;
const ENTRIES_AT_A_TIME: usize = 1000;

/// After `Code::StoreUnavailable`, only a newly opened back end is of use. `Code::Unavailable` passes by itself.
pub trait Records: Send + Sync {
    /// Learns what other processes did to the registry, and fails if the back end can't serve now. Each request
    /// starts with this.
    fn refresh(&self) -> Result<()> {
        Ok(())
    }

    fn begin(&self, lock: Lock<'_>) -> Result<Box<dyn Transaction + '_>>;

    /// Returns when all commits would outlive a power cut. Without this they outlive the process.
    fn sync(&self) -> Result<()>;

    /// Takes what was removed out of every file that the back end can reach.
    fn purge(&self) -> Result<Remains>;

    fn health(&self) -> Result<Health>;

    /// The back end's own chores. Called twice a second, and returns soon.
    fn tick(&self);

    /// Whether chores remain that could go on now.
    fn has_work(&self) -> bool;

    /// Ends the chores, and lets go of all threads.
    fn close(&self);
}

/// Which other transactions must wait, in any process. A back end may lock more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lock<'a> {
    /// It only reads, and keeps nobody waiting.
    None,
    /// For what is kept by session. All else needs [`Transaction::lock_projects`] too.
    Session(Digest),
    /// For their memories, and what is kept by project.
    Projects(&'a [ProjectNumber]),
    /// All others that write.
    Store,
}

/// Changes that are kept all together or not at all. Its own reads see them.
pub trait Transaction {
    /// Adds `Lock::Projects` to a session's lock. Name all projects at once, or two transactions may deadlock.
    fn lock_projects(&mut self, _projects: &[ProjectNumber]) -> Result<()> {
        Ok(())
    }

    /// Announces reads by id and by key, so that a distant back end can fetch them together.
    fn expect(&self, _memories: &[MemoryId], _values: &[(Shelf, Vec<u8>)]) -> Result<()> {
        Ok(())
    }

    /// Without a lock, it is as of the last [`Records::refresh`] or later.
    fn registry(&self) -> Result<Arc<Registry>>;

    /// Needs `Lock::Store`.
    fn put_project(&mut self, number: ProjectNumber, project: KnownProject) -> Result<()>;

    /// How many memories each of these projects has.
    fn counts(&self, projects: &[ProjectNumber]) -> Result<BTreeMap<ProjectNumber, u64>>;

    /// Like every memory that is read, it bears the project's present name.
    fn memory(&self, project: ProjectNumber, id: MemoryId) -> Result<Option<Memory>>;

    /// The memories of all projects whose ids lie in this range.
    fn ids(&self, range: RangeInclusive<MemoryId>) -> Result<Vec<(ProjectNumber, MemoryId)>>;

    /// By time. Memories of one time keep the order in which they were stored.
    fn page(&self, projects: &[ProjectNumber], filter: &Filter<'_>, limit: usize) -> Result<Listing>;

    /// The pinned memories that are recallable.
    fn pinned(&self, project: ProjectNumber) -> Result<Vec<Memory>>;

    /// The latest recallable lesson about an error.
    fn lesson(&self, project: ProjectNumber, error: Digest) -> Result<Option<Memory>>;

    /// Adds a memory whose id the project does not have.
    fn add(&mut self, project: ProjectNumber, memory: &Memory) -> Result<()>;

    /// Stores new flags or `rules` of a memory, and lists it in today's ways. Nothing else about it may differ.
    fn update(&mut self, project: ProjectNumber, memory: &Memory) -> Result<()>;

    /// Removes a memory, and asks for a purge.
    fn remove(&mut self, project: ProjectNumber, id: MemoryId) -> Result<()>;

    fn get(&self, shelf: Shelf, key: &[u8]) -> Result<Option<Vec<u8>>>;

    /// The keys that start with `prefix` and are not before `from`, in order, each with its value.
    fn scan(&self, shelf: Shelf, prefix: &[u8], from: &[u8], limit: usize) -> Result<Vec<Entry>>;

    /// `None` deletes.
    fn set(&mut self, shelf: Shelf, key: &[u8], value: Option<&[u8]>) -> Result<()>;

    /// Like `set`, for a value that `quoting` must find. A session's mark may stand among the memories.
    fn set_quoting(&mut self, shelf: Shelf, key: &[u8], value: &[u8], _memories: &[MemoryId]) -> Result<()> {
        self.set(shelf, key, Some(value))
    }

    /// The entries that quote one of these memories, and perhaps others.
    fn quoting(&self, shelf: Shelf, _memories: &[MemoryId]) -> Result<Vec<Entry>> {
        self.scan(shelf, &[], &[], usize::MAX)
    }

    /// Has the next purge also erase the values that this transaction deletes or overwrites on shelves.
    fn ask_for_purge(&mut self);

    fn commit(self: Box<Self>) -> Result<()>;
}

/// Small values that a back end keeps by key, and need not understand. Each names its key and its value.
/// Its letter is stored, and is a capital if the values may quote remembered text or last only a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Shelf {
    /// Session: its state.
    Session = b'S',
    /// Session: the prompt of its open turn. It is apart, because the state is written at every step.
    Prompt = b'T',
    /// Holder and a session of theirs whose open turn has used a tool. A briefing reads only these.
    AtWork = b'W',
    /// Session and the id of a memory that is in its context.
    Seen = b'V',
    /// Session and the id of an observation: the reply.
    Reply = b'R',
    /// Session and slot: the id of the observation whose reply fills the slot.
    ReplySlot = b'Q',
    /// Project and slot: an injection, or a prompt that got none.
    Injection = b'J',
    /// Project: how much was injected.
    Injected = b'u',
    /// Id: a tombstone.
    Forgotten = b'x',
    /// Id of a forget request: how many memories it removed.
    Receipt = b'f',
    /// Id of a turn that a live session has recorded, which tells it from one that was only imported.
    Witnessed = b'w',
    /// Digest of a project and of an imported line: the id under which the project has or had it.
    Line = b'a',
    /// Digest of the name of a session that has a redacted prompt.
    Redacted = b'r',
    /// Project, holder and the id of a rule that the holder has not been told of.
    NewRule = b'y',
    /// Project, digest of a file's name, age, and the id of a turn that left a reason or a warning about it.
    Remark = b'k',
    /// Hash of a gateway's token: what it may do, or nothing once it is revoked.
    Token = b'o',
    /// The back end's report on its last recovery.
    Damage = b'D',
    /// The version of the last upgrade, which redacts the stored text.
    Redaction = b'v',
}

/// Which of a shelf's entries are read.
#[derive(Debug, Clone, Copy)]
pub enum Among<'a> {
    All,
    /// On a shelf whose keys start with a project.
    Project(ProjectNumber),
    /// As [`Transaction::quoting`] finds them.
    Quoting(&'a [MemoryId]),
}

#[derive(Debug, Clone, Default)]
pub struct Filter<'a> {
    pub sight: Sight,
    pub session: Option<&'a str>,
    pub branch: Option<&'a str>,
    pub kind: Option<MemoryKind>,
    /// Also hidden and replaced memories.
    pub withdrawn: bool,
    pub before: Option<Timestamp>,
    pub oldest_first: bool,
    /// The `next` of the page before.
    pub after: Option<&'a str>,
}

#[derive(Debug, Default)]
pub struct Listing {
    pub memories: Vec<(ProjectNumber, Memory)>,
    /// Absent on the last page. Only the back end can read it.
    pub next: Option<String>,
}

/// Where removed text may still be after a purge.
#[derive(Debug, Default)]
pub struct Remains {
    /// Set-aside copies of a damaged store.
    pub copies: Vec<PathBuf>,
    /// What still has it, and until when.
    pub unerased: Option<String>,
}

#[derive(Debug, Default)]
pub struct Health {
    pub disk_bytes: u64,
    /// Each with its remedy.
    pub problems: Vec<String>,
}

impl Filter<'_> {
    /// The memories of each page that `read` gives, from the first on.
    pub fn pages(
        self,
        mut read: impl FnMut(&Filter<'_>) -> Result<Listing>,
    ) -> impl Iterator<Item = Result<Vec<(ProjectNumber, Memory)>>> {
        let mut next: Option<Option<String>> = Some(None);
        std::iter::from_fn(move || {
            let after = next.take()?;
            Some(read(&Filter { after: after.as_deref(), ..self.clone() }).map(|page| {
                next = page.next.map(Some);
                page.memories
            }))
        })
    }
}

/// What the user is told after a recovery.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Damage {
    pub report: String,
    pub time: Timestamp,
    pub copy: Option<PathBuf>,
    pub told: bool,
}

/// Reads JSON that a back end has found intact. So what can't be understood is no damage.
pub fn from_stored<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|_| {
        let error = "the memory store has a record that a newer tenter wrote; upgrade tenter to use it";
        Refusal::new(Code::StoreUnavailable, error)
    })
}

pub fn to_stored(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value)
        .map_err(|error| Refusal::new(Code::InvalidParams, format!("this can't be stored: {error}")))
}

/// The shelves' values as JSON.
impl dyn Transaction + '_ {
    pub fn read<T: DeserializeOwned>(&self, shelf: Shelf, key: &[u8]) -> Result<Option<T>> {
        self.get(shelf, key)?.map(|json| from_stored(&json)).transpose()
    }

    /// Passes over empty values. A team's shelf may be large, so it holds only a part at a time, and what is wanted.
    pub fn read_where<T: DeserializeOwned>(
        &self,
        shelf: Shelf,
        among: Among<'_>,
        mut is_wanted: impl FnMut(&mut T) -> bool,
    ) -> Result<Vec<(Vec<u8>, T)>> {
        let mut wanted = Vec::new();
        let mut sift = |part: Vec<Entry>| {
            for (key, json) in part.into_iter().filter(|(_, json)| !json.is_empty()) {
                let mut value = from_stored(&json)?;
                wanted.extend(is_wanted(&mut value).then_some((key, value)));
            }
            Result::Ok(())
        };
        let prefix = match among {
            Among::All => Vec::new(),
            Among::Project(project) => project.to_be_bytes().to_vec(),
            Among::Quoting(ids) => return sift(self.quoting(shelf, ids)?).map(|()| wanted),
        };
        let mut next = Some(prefix.clone());
        while let Some(from) = next {
            let part = self.scan(shelf, &prefix, &from, ENTRIES_AT_A_TIME)?;
            next = part.get(ENTRIES_AT_A_TIME - 1).map(|(last, _)| [last, &[0][..]].concat());
            sift(part)?;
        }
        Ok(wanted)
    }

    pub fn put(&mut self, shelf: Shelf, key: &[u8], value: &impl Serialize) -> Result<()> {
        self.set(shelf, key, Some(&to_stored(value)?))
    }

    pub fn has(&self, shelf: Shelf, key: &[u8]) -> Result<bool> {
        Ok(self.get(shelf, key)?.is_some())
    }

    /// Keeps a key with an empty value.
    pub fn mark(&mut self, shelf: Shelf, key: &[u8]) -> Result<()> {
        self.set(shelf, key, Some(&[]))
    }

    pub fn clear(&mut self, shelf: Shelf, prefix: &[u8]) -> Result<()> {
        let found = self.scan(shelf, prefix, prefix, usize::MAX)?;
        found.iter().try_for_each(|(key, _)| self.set(shelf, key, None))
    }

    /// Whether any project has a memory with this id.
    pub fn holds(&self, id: MemoryId) -> Result<bool> {
        Ok(!self.ids(id..=id)?.is_empty())
    }

    /// The memory with this id in the first of the projects that has it.
    pub fn find(&self, projects: &[ProjectNumber], id: MemoryId) -> Result<Option<(ProjectNumber, Memory)>> {
        let in_project = |&project| Ok(self.memory(project, id)?.map(|memory| (project, memory)));
        projects.iter().map(in_project).find_map(Result::transpose).transpose()
    }
}
