//! How a memory's parts are spelt in its row.

use std::ops::Range;

use crate::{
    memory::{
        backend::{Result, from_stored},
        registry::Registry,
    },
    protocol::{Memory, MemoryKind, ProjectNumber},
};

pub const CUT_BYTES: usize = 3 * size_of::<u32>();

/// One passage of a memory.
#[derive(Clone)]
pub struct Cut {
    pub bytes: Range<usize>,
    /// In terms.
    pub length: u32,
}

pub fn pack_cuts(cuts: &[Cut]) -> Vec<u8> {
    let numbers = cuts.iter().flat_map(|cut| [cut.bytes.start as u32, cut.bytes.end as u32, cut.length]);
    numbers.flat_map(u32::to_le_bytes).collect()
}

pub fn unpack_cuts(bytes: &[u8]) -> Vec<Cut> {
    let cut = |fields: &[[u8; 4]; 3]| {
        let [start, end, length] = fields.map(u32::from_le_bytes);
        Cut { bytes: start as usize..end as usize, length }
    };
    bytes.as_chunks().0.as_chunks().0.iter().map(cut).collect()
}

/// The lengths of the passages, added up.
pub fn terms_in(cuts: &[Cut]) -> i64 {
    cuts.iter().map(|cut| i64::from(cut.length)).sum()
}

pub fn pack_terms(terms: &[i64]) -> Vec<u8> {
    terms.iter().map(|term| term.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

pub fn unpack_terms(bytes: &[u8]) -> Vec<i64> {
    bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect()
}

/// A project may have been renamed since the memory was stored.
pub fn decode(registry: &Registry, project: ProjectNumber, record: &[u8]) -> Result<Memory> {
    let mut memory: Memory = from_stored(record)?;
    registry.get(&project).inspect(|known| memory.project.clone_from(&known.project.name));
    Ok(memory)
}

pub fn kind_name(kind: MemoryKind) -> String {
    let name = match kind {
        MemoryKind::Turn => "turn",
        MemoryKind::Note => "note",
        MemoryKind::Lesson => "lesson",
        MemoryKind::Rule => "rule",
        MemoryKind::Imported => "imported",
    };
    name.to_owned()
}
