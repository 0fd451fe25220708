//! A project's passages, one row each, in order of arrival. The other indexes name passages by row.

use std::{
    collections::HashMap,
    fs, iter,
    ops::{Deref, Range},
    path::{Path, PathBuf},
};

use bytemuck::{Pod, Zeroable};
use jiff::Timestamp;

use super::{Serial, files, row_set::RowSet};
use crate::{
    memory::{
        Label,
        backend::SHORT_MEMORY,
        recall::{Traits, passages},
    },
    protocol::Memory,
};

/// One passage, with its memory's [`Traits`] and [`Label`]. It holds none of the text.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    pub millisecond: i64,
    holder: u64,
    serial: u32,
    session: u32,
    answer_at: u32,
    memory_length: u32,
    start: u32,
    /// A hash of the memory's id and the passage's place.
    pub identity: u32,
    length: u16,
    flags: u16,
    check: u32,
}

impl Row {
    pub const ERASED: u16 = 1;
    /// The memory's first and last passage.
    pub const FIRST: u16 = 2;
    pub const LAST: u16 = 4;
    const ASKS: u16 = 8;
    const PERSONAL: u16 = 16;
    const BARE_PROMPT: u16 = 32;

    pub fn all_of(serial: Serial, memory: &Memory) -> Vec<Self> {
        let (traits, label, passages) = (Traits::of(memory), Label::of(memory), passages(memory));
        let flag = |flag, is_set| if is_set { flag } else { 0 };
        let rows = passages.iter().map(|passage| Self {
            millisecond: traits.time.as_millisecond(),
            holder: label.holder,
            serial: serial as u32,
            session: traits.session,
            answer_at: traits.answer_at as u32,
            memory_length: traits.length as u32,
            start: passage.start as u32,
            identity: files::checksum(passage.start as u32, &memory.id.0),
            length: passage.len() as u16,
            flags: flag(Self::FIRST, passages.first() == Some(passage))
                | flag(Self::LAST, passages.last() == Some(passage))
                | flag(Self::ASKS, traits.asks)
                | flag(Self::PERSONAL, label.is_personal)
                | flag(Self::BARE_PROMPT, label.is_bare_prompt),
            check: 0,
        });
        rows.map(Self::sealed).collect()
    }

    pub fn serial(&self) -> Serial {
        self.serial.into()
    }

    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    pub fn is_of_a_short_memory(&self) -> bool {
        self.memory_length as usize <= SHORT_MEMORY
    }

    pub fn bytes(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.length)
    }

    pub fn traits(&self) -> Traits {
        Traits {
            time: Timestamp::from_millisecond(self.millisecond).unwrap_or_default(),
            session: self.session,
            answer_at: self.answer_at as usize,
            length: self.memory_length as usize,
            asks: self.is(Self::ASKS),
        }
    }

    pub fn belongs_to(&self, memory: &Memory) -> bool {
        self.identity == files::checksum(self.start, &memory.id.0)
            && self.memory_length as usize == memory.text.len()
    }

    fn label(&self) -> Label {
        Label {
            is_personal: self.is(Self::PERSONAL),
            is_bare_prompt: self.is(Self::BARE_PROMPT),
            holder: self.holder,
        }
    }

    /// Keeps only what ties the row to the other files, and lets the erasure be repeated.
    fn erased(self) -> Self {
        let Self { serial, identity, .. } = self;
        Self { serial, identity, flags: Self::ERASED | Self::LAST, ..Self::default() }.sealed()
    }

    fn sealed(mut self) -> Self {
        self.check = 0;
        self.check = files::checksum(0, bytemuck::bytes_of(&self));
        self
    }
}

#[derive(Default)]
pub struct Table {
    pub path: PathBuf,
    rows: Vec<Row>,
    /// For a memory's first row, how far off the memories before and after it in its session start, or 0.
    links: Vec<[u32; 2]>,
    latest_of_session: HashMap<u32, u32>,
    /// The rows that are not erased.
    by_label: Vec<(Label, RowSet)>,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Earlier,
    Later,
}

impl Table {
    pub fn empty(folder: &Path) -> Self {
        Self { path: folder.join("rows"), ..Self::default() }
    }

    /// Keeps the whole memories before the first damaged row.
    pub fn load(folder: &Path) -> Self {
        let mut table = Self::empty(folder);
        let bytes = fs::read(&table.path).unwrap_or_default();
        let rows = bytes.chunks_exact(size_of::<Row>()).map(bytemuck::pod_read_unaligned::<Row>);
        table.rows = rows.take_while(|row| row.sealed().check == row.check).collect();
        table.rows.truncate(table.iter().rposition(|row| row.is(Row::LAST)).map_or(0, |last| last + 1));
        files::log_failure(files::shorten(&table.path, size_of_val(&table[..])));
        table.note_new_rows();
        table
    }

    /// Replaces the `passages` file of store format 1, which had no labels. Every row keeps its number, and so its
    /// vector.
    pub fn upgrade(&mut self, memory: impl Fn(Serial) -> Option<Option<Memory>>) {
        let old_file = self.path.with_file_name("passages");
        let Ok(bytes) = fs::read(&old_file) else { return };
        let is_sound =
            |row: &&[u8; 48]| row[44..] == files::checksum(0, &[&row[..44], &[0; 4]].concat()).to_le_bytes();
        let old_rows = bytes.as_chunks::<48>().0.iter().take_while(is_sound).skip(self.len());
        let serials: Vec<u32> = old_rows.map(|row| bytemuck::pod_read_unaligned(&row[..4])).collect();
        let memories = serials.chunk_by(PartialEq::eq).map_while(|same| {
            Some(match memory(same[0].into())? {
                Some(memory) => Row::all_of(same[0].into(), &memory),
                None => vec![Row { serial: same[0], ..Row::default() }.erased(); same.len()],
            })
        });
        self.append(&memories.flatten().collect::<Vec<_>>());
        files::log_failure(files::remove(&old_file));
    }

    pub fn append(&mut self, rows: &[Row]) {
        files::log_failure(files::write_at(&self.path, size_of_val(&self[..]), bytemuck::cast_slice(rows)));
        self.rows.extend(rows);
        self.note_new_rows();
    }

    /// Only in memory. The row stays, so that the others keep their numbers.
    pub fn erase(&mut self, row: usize) {
        self.rows[row] = self.rows[row].erased();
        self.by_label.iter_mut().for_each(|(_, rows)| rows.remove(row));
    }

    /// The rows that are not erased, and whose label passes.
    pub fn labelled(&self, passes: impl Fn(Label) -> bool) -> RowSet {
        let mut all = RowSet::default();
        self.by_label.iter().filter(|(label, _)| passes(*label)).for_each(|(_, rows)| all.add_all(rows));
        all
    }

    pub fn last_serial(&self) -> Serial {
        self.last().map_or(0, Row::serial)
    }

    pub fn rows_of(&self, serial: Serial) -> Range<usize> {
        self.partition_point(|row| row.serial() < serial)..self.partition_point(|row| row.serial() <= serial)
    }

    /// The rows of the other memories in the session of the one that starts at `first`, nearest first.
    pub fn neighbours(&self, first: usize, direction: Direction) -> impl Iterator<Item = Range<usize>> {
        let step = move |&row: &usize| match (self.links[row][direction as usize] as usize, direction) {
            (0, _) => None,
            (distance, Direction::Earlier) => Some(row - distance),
            (distance, Direction::Later) => Some(row + distance),
        };
        iter::successors(step(&first), step)
            .map(|row| row..row + 1 + self[row..].iter().take_while(|row| !row.is(Row::LAST)).count())
    }

    fn note_new_rows(&mut self) {
        for (at, row) in self.rows.iter().enumerate().skip(self.links.len()) {
            self.links.push([0; 2]);
            if row.is(Row::FIRST)
                && row.session != 0
                && let Some(earlier) = self.latest_of_session.insert(row.session, at as u32)
            {
                self.links[at][Direction::Earlier as usize] = at as u32 - earlier;
                self.links[earlier as usize][Direction::Later as usize] = at as u32 - earlier;
            }
            if !row.is(Row::ERASED) {
                let known = self.by_label.iter().position(|(label, _)| *label == row.label());
                let place = known.unwrap_or_else(|| {
                    self.by_label.push((row.label(), RowSet::default()));
                    self.by_label.len() - 1
                });
                self.by_label[place].1.insert(at);
            }
        }
    }
}

impl Deref for Table {
    type Target = [Row];

    fn deref(&self) -> &[Row] {
        &self.rows
    }
}
