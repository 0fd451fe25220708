//! Finding memories by id, time, session, pin or error.

use std::{cmp::Ordering, fmt, iter, ops::Bound, str::FromStr};

use jiff::Timestamp;

use super::{
    Place, Result, Store,
    keys::{self, Key, Space, Table},
};
use crate::protocol::{Memory, MemoryId, MemoryKind, ProjectNumber};

#[derive(Debug, Clone, Copy, Default)]
pub struct Filter<'a> {
    pub session: Option<&'a str>,
    pub kind: Option<MemoryKind>,
    /// Also hidden and replaced memories.
    pub hidden: bool,
    pub oldest_first: bool,
    /// Only what comes after this, in the order asked for.
    pub beyond: Option<Position>,
}

/// A memory's rank by time. As text, it is the cursor of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    time: u64,
    pub place: Place,
}

impl Store {
    pub fn memory(&self, place: Place) -> Result<Option<Memory>> {
        Ok(self.read(&Table::Memory.at(place))?.map(|memory| self.named(place.project, memory)))
    }

    /// The memories whose id lies between these two.
    pub fn with_id_between(&self, first: MemoryId, last: MemoryId) -> Result<Vec<(MemoryId, Place)>> {
        let read = |(key, serial): fjall::KvPair| {
            let id = MemoryId(keys::ending(&key[..key.len() - size_of::<ProjectNumber>()]));
            let project = u32::from_be_bytes(keys::ending(&key));
            (id, Place { project, serial: u64::from_be_bytes(keys::ending(&serial)) })
        };
        let range = keys::id(first, 0)..=keys::id(last, ProjectNumber::MAX);
        self.engine.range(Space::Index, range).map(|pair| pair.map(read)).collect()
    }

    /// Memories of one time keep the order in which they were stored.
    pub fn by_time(
        &self,
        projects: &[ProjectNumber],
        filter: Filter<'_>,
        limit: usize,
    ) -> Result<Vec<Position>> {
        let kinds = [MemoryKind::Turn, MemoryKind::Note, MemoryKind::Lesson, MemoryKind::Imported];
        let mut found = Vec::new();
        for &project in projects {
            for kind in kinds.into_iter().filter(|&kind| filter.kind.is_none_or(|wanted| wanted == kind)) {
                let mut pairs = self.engine.range(Space::Index, filter.range(project, kind));
                let pairs =
                    iter::from_fn(|| if filter.oldest_first { pairs.next() } else { pairs.next_back() });
                let wanted =
                    pairs.filter(|pair| filter.hidden || !matches!(pair, Ok((_, flag)) if **flag == [0]));
                for pair in wanted.take(limit) {
                    let (key, _) = pair?;
                    let time = u64::from_be_bytes(keys::ending(&key[..key.len() - size_of::<u64>()]));
                    found.push(Position { time, place: keys::place(&key) });
                }
            }
        }
        found
            .sort_unstable_by(|one, other| if filter.oldest_first { one.cmp(other) } else { other.cmp(one) });
        found.truncate(limit);
        Ok(found)
    }

    /// A project's pinned memories, newest first.
    pub fn pinned(&self, project: ProjectNumber) -> Result<Vec<Memory>> {
        self.memories_under(&Table::Pinned.of(project))
    }

    /// A project's lessons about one error, newest first.
    pub fn lessons(&self, project: ProjectNumber, error: MemoryId) -> Result<Vec<Memory>> {
        self.memories_under(&Table::Lesson.key(&[&project.to_be_bytes(), &error.0]))
    }

    /// How many memories this forget request removed, if it came before.
    pub fn receipt(&self, request: MemoryId) -> Result<Option<usize>> {
        self.read(&Table::Receipt.key(&[&request.0]))
    }

    /// A project may have been renamed since the memory was stored.
    pub(super) fn named(&self, project: ProjectNumber, mut memory: Memory) -> Memory {
        self.project(project, |entry| memory.project.clone_from(&entry.project.name));
        memory
    }

    fn memories_under(&self, prefix: &[u8]) -> Result<Vec<Memory>> {
        self.places(prefix)?.into_iter().rev().filter_map(|place| self.memory(place).transpose()).collect()
    }
}

impl Filter<'_> {
    fn range(&self, project: ProjectNumber, kind: MemoryKind) -> (Bound<Key>, Bound<Key>) {
        let timeline = keys::timeline(project, kind, self.session);
        let at = |time, serial| Bound::Excluded(keys::on_timeline(&timeline, time, serial));
        let (start, end) = (at(0, 0), at(u64::MAX, u64::MAX));
        let Some(Position { time, place }) = self.beyond else { return (start, end) };
        let cursor = match project.cmp(&place.project) {
            Ordering::Less => at(time, u64::MAX),
            Ordering::Equal => at(time, place.serial),
            Ordering::Greater => at(time, 0),
        };
        if self.oldest_first { (cursor, end) } else { (start, cursor) }
    }
}

impl Position {
    /// After all that is older than `time`, and before all else.
    pub fn at(time: Timestamp) -> Self {
        Self { time: keys::sortable(time), place: Place { project: 0, serial: 0 } }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}-{}", self.time, self.place.project, self.place.serial)
    }
}

impl FromStr for Position {
    type Err = std::num::ParseIntError;

    fn from_str(cursor: &str) -> std::result::Result<Self, Self::Err> {
        let mut parts = cursor.splitn(3, '-');
        let mut next = || parts.next().unwrap_or_default();
        Ok(Self { time: next().parse()?, place: Place { project: next().parse()?, serial: next().parse()? } })
    }
}
