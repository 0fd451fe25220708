//! The layout of the keys. A key's first byte names its table, and so its keyspace. No key holds text.

use std::ops::Bound;

use serde::{Deserialize, Serialize};

use crate::{
    memory::backend::{Shelf, embedded::index::Serial},
    protocol::{MemoryId, ProjectNumber},
};

pub type Key = Vec<u8>;
pub type KeyRange = (Bound<Key>, Bound<Key>);

/// Erasing a memory rewrites its volume, so a volume holds only this many serials of each project.
const VOLUME_SERIALS: Serial = 1 << 14;
/// This many projects begin in the same volume.
const VOLUME_PROJECTS: ProjectNumber = 32;

/// Where a memory is stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub project: ProjectNumber,
    pub serial: Serial,
}

/// The volume in which a project's memories begin. In format 1 that is 0 for all.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct FirstVolume(u64);

/// A keyspace. Batches are applied in this order, so that an index never points at nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Volume(u64),
    /// Large, and free of remembered text. Its tables have small letters.
    Index,
    /// Small, and quotes remembered text. Its tables have capital letters.
    Live,
}

/// The back end's own tables. Each names the rest of its key, and its value.
#[derive(Debug, Clone, Copy)]
#[repr(u8)]
pub enum Table {
    /// Address, with the serial counted from the start of volume 0: the memory.
    Memory = b'm',
    /// The number of the last commit.
    Commit = b'c',
    /// Project: its description and counts.
    Project = b'p',
    /// Project: a second copy of that, without which recovered memories would have no home.
    ProjectCopy = b'P',
    /// Id, project: the serial.
    Id = b'i',
    /// Id that some project has, or had. Unlike a prefix of `Id`, a filter can rule it out.
    Held = b'h',
    /// Project, kind, time, serial: whether it is recallable, and its label.
    ByTime = b't',
    /// Project, kind, tag of the holder of a turn or a rule, time, serial: the same.
    ByHolder = b'd',
    /// Project, kind, digest of the session, time, serial: the same.
    BySession = b's',
    /// Project, kind, digest of the branch, time, serial: the same.
    ByBranch = b'b',
    /// Project, kind, digest of a changed file's path or of its name, time, serial: the same.
    ByFile = b'g',
    /// Address of a pinned memory.
    Pinned = b'n',
    /// Address of a hidden or replaced memory.
    Withdrawn = b'z',
    /// Project, digest of the error, serial of a lesson.
    Lesson = b'l',
    /// Address of a removed memory whose text may still be in some file.
    Unpurged = b'e',
}

/// A key on a shelf, behind the letter of that shelf's table.
pub fn on_shelf(shelf: Shelf, key: &[u8]) -> Key {
    [&[shelf as u8], key].concat()
}

impl Table {
    pub fn key(self, parts: &[&[u8]]) -> Key {
        [self as u8].into_iter().chain(parts.iter().copied().flatten().copied()).collect()
    }

    pub fn of(self, project: ProjectNumber) -> Key {
        self.key(&[&project.to_be_bytes()])
    }

    pub fn at(self, address: Address) -> Key {
        self.key(&[&address.project.to_be_bytes(), &address.serial.to_be_bytes()])
    }

    pub fn holds(self, key: &[u8]) -> bool {
        key.first() == Some(&(self as u8))
    }
}

impl FirstVolume {
    pub fn of_new(project: ProjectNumber) -> Self {
        Self((project / VOLUME_PROJECTS).into())
    }

    pub fn memory_key(self, Address { project, serial }: Address) -> Key {
        Table::Memory.at(Address { project, serial: self.0 * VOLUME_SERIALS + serial })
    }

    pub fn serial_of(self, memory_key: &[u8]) -> Serial {
        address(memory_key).serial - self.0 * VOLUME_SERIALS
    }

    pub fn volumes(self, first: Serial, last: Serial) -> impl Iterator<Item = Space> {
        (self.0 + first / VOLUME_SERIALS..=self.0 + last / VOLUME_SERIALS).map(Space::Volume)
    }
}

impl Space {
    pub fn of(key: &[u8]) -> Self {
        if Table::Memory.holds(key) {
            Self::Volume(address(key).serial / VOLUME_SERIALS)
        } else if key.first().is_some_and(u8::is_ascii_uppercase) {
            Self::Live
        } else {
            Self::Index
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Volume(number) => format!("memories-{number}"),
            Self::Index => "index".into(),
            Self::Live => "live".into(),
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let volume = || name.strip_prefix("memories-")?.parse().ok().map(Self::Volume);
        [Self::Index, Self::Live].into_iter().find(|space| space.name() == name).or_else(volume)
    }
}

pub fn id(id: MemoryId, project: ProjectNumber) -> Key {
    Table::Id.key(&[&id.0, &project.to_be_bytes()])
}

pub fn starting_with(prefix: &[u8]) -> KeyRange {
    // No key is this long.
    (Bound::Included(prefix.to_vec()), Bound::Excluded([prefix, &[u8::MAX; 64]].concat()))
}

/// The address of a key that starts with a project and ends with a serial.
pub fn address(key: &[u8]) -> Address {
    let project = key.get(1..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default();
    Address { project: u32::from_be_bytes(project), serial: u64::from_be_bytes(ending(key)) }
}

/// The last bytes of a key or value.
pub fn ending<const LENGTH: usize>(bytes: &[u8]) -> [u8; LENGTH] {
    bytes.last_chunk().copied().unwrap_or([0; LENGTH])
}
