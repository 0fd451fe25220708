//! Memories in order of time. There is one timeline for each project and kind, and one more for each holder,
//! session, branch and changed file.

use std::{cmp::Ordering, ops::Bound};

use clap::ValueEnum;

use super::{
    Batch,
    engine::Bytes,
    keys::{self, Address, Key, KeyRange, Space, Table},
};
use crate::{
    memory::{
        Label,
        backend::{
            Filter, Listing, PAGE_BYTES, Result,
            timeline::{Position, Strand, from_sortable, sortable},
        },
    },
    protocol::{Memory, MemoryKind, ProjectNumber},
};

/// A memory's entries on its timelines.
pub fn entries(address: Address, memory: &Memory) -> impl Iterator<Item = (Key, Vec<u8>)> {
    let Label { is_personal, is_bare_prompt, holder } = Label::of(memory);
    let value = [&[memory.is_recallable().into(), is_bare_prompt.into()], &holder.to_be_bytes()[..]].concat();
    let strands = [
        is_personal.then_some(Strand::Holder(holder)),
        memory.session.as_deref().map(Strand::Session),
        memory.branch.as_deref().map(Strand::Branch),
    ];
    let files = memory.changed_files().iter().flat_map(|path| Strand::of_change(path));
    strands.into_iter().flatten().chain(files).map(Some).chain([None]).map(move |strand| {
        let timeline = timeline(address.project, memory.kind, strand);
        (key_on(&timeline, memory.time.as_microsecond(), address.serial), value.clone())
    })
}

/// Of the turns that changed a file.
pub fn serials_changing(batch: &Batch<'_>, project: ProjectNumber, file: &str) -> Result<Vec<u64>> {
    let range = keys::starting_with(&timeline(project, MemoryKind::Turn, Some(Strand::of_asked_file(file))));
    batch.range(Space::Index, range, false).map(|pair| Ok(keys::address(&pair?.0).serial)).collect()
}

pub fn page(
    batch: &Batch<'_>,
    projects: &[ProjectNumber],
    filter: &Filter<'_>,
    limit: usize,
) -> Result<Listing> {
    let after = filter.after.map(Position::parse).transpose()?;
    let asked = [
        filter.sight.changed.as_deref().map(Strand::of_asked_file),
        filter.session.map(Strand::Session),
        filter.branch.map(Strand::Branch),
    ];
    let asked: Vec<_> = asked.into_iter().flatten().collect();
    // One timeline is walked, and each of its memories is looked up on the others.
    let others = asked.get(1..).unwrap_or_default();
    let mut found = Vec::new();
    for &project in projects {
        for &kind in filter.kind.as_ref().map_or(MemoryKind::value_variants(), std::slice::from_ref) {
            let walked =
                asked.first().copied().or(filter.sight.only_holder(project, kind).map(Strand::Holder));
            let Some(range) = range(&timeline(project, kind, walked), project, filter, after) else {
                continue;
            };
            let wanted = |(key, value): (Bytes, Bytes)| {
                // An entry of format 1 has only its first byte.
                let (is_bare_prompt, holder) =
                    (value.get(1) == Some(&1), u64::from_be_bytes(keys::ending(&value)));
                let label = Label { is_personal: Label::is_personal(kind), is_bare_prompt, holder };
                let mut is_wanted =
                    (filter.withdrawn || value.first() == Some(&1)) && filter.sight.admits(project, label);
                let time =
                    from_sortable(u64::from_be_bytes(keys::ending(&key[..key.len() - size_of::<u64>()])));
                let serial = keys::address(&key).serial;
                for &other in others {
                    is_wanted &=
                        batch.value(key_on(&timeline(project, kind, Some(other)), time, serial))?.is_some();
                }
                Result::Ok(is_wanted.then_some(Position { time, project, serial }))
            };
            let pairs = batch.range(Space::Index, range, !filter.oldest_first);
            for position in
                pairs.filter_map(|pair| pair.and_then(wanted).transpose()).take(limit.saturating_add(1))
            {
                found.push(position?);
            }
        }
    }
    found.sort_unstable_by(|one, other| if filter.oldest_first { one.cmp(other) } else { other.cmp(one) });

    let (mut listing, mut bytes) = (Listing::default(), 0);
    for (count, &Position { project, serial, .. }) in found.iter().enumerate() {
        if count == limit || bytes >= PAGE_BYTES {
            listing.next = found[..count].last().map(Position::cursor);
            break;
        }
        if let Some((memory, size)) = batch.memory_at(Address { project, serial })? {
            listing.memories.push((project, memory));
            bytes += size;
        }
    }
    Ok(listing)
}

/// `None` if it is empty.
fn range(
    timeline: &[u8],
    project: ProjectNumber,
    filter: &Filter<'_>,
    after: Option<Position>,
) -> Option<KeyRange> {
    let mut start = (filter.sight.since.map_or(i64::MIN, |time| time.as_microsecond()), 0);
    let mut end = (filter.before.map_or(i64::MAX, |time| time.as_microsecond()), 0);
    if let Some(Position { time, project: of_the_cursor, serial }) = after {
        let cursor = match project.cmp(&of_the_cursor) {
            Ordering::Less => (time, u64::MAX),
            Ordering::Equal => (time, serial),
            Ordering::Greater => (time, 0),
        };
        if filter.oldest_first { start = start.max(cursor) } else { end = end.min(cursor) }
    }

    let bound = |(time, serial)| Bound::Excluded(key_on(timeline, time, serial));
    (start < end).then(|| (bound(start), bound(end)))
}

/// Without a strand, it has all memories of that kind.
fn timeline(project: ProjectNumber, kind: MemoryKind, strand: Option<Strand<'_>>) -> Key {
    let kind = match kind {
        MemoryKind::Turn => b't',
        MemoryKind::Note => b'n',
        MemoryKind::Lesson => b'l',
        MemoryKind::Rule => b'r',
        MemoryKind::Imported => b'i',
    };
    let table = match strand {
        None => Table::ByTime,
        Some(Strand::Holder(_)) => Table::ByHolder,
        Some(Strand::Session(_)) => Table::BySession,
        Some(Strand::Branch(_)) => Table::ByBranch,
        Some(Strand::Path(_) | Strand::FileName(_)) => Table::ByFile,
    };
    table.key(&[&project.to_be_bytes(), &[kind], &strand.map(Strand::key).unwrap_or_default()])
}

fn key_on(timeline: &[u8], time: i64, serial: u64) -> Key {
    [timeline, &sortable(time).to_be_bytes(), &serial.to_be_bytes()].concat()
}
