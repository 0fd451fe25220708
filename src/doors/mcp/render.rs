//! Memories as text for a model, in the same bounded frame that a prompt gets.

use crate::{
    base::text,
    memory::{block, thread, turn_in},
    protocol::{Hit, Memory, MemoryKind, Refusal},
};

/// A block that is nearly full may have been cut.
const UNCUT_BYTES: usize = block::MAX_BYTES - 100;
const PAGE_BYTES: usize = 6000;
const DETAIL_BYTES: usize = 800;

pub fn hits(mut hits: Vec<Hit>) -> String {
    block::render(&mut hits, None, usize::MAX).unwrap_or_else(|| "No memory matches.".to_owned())
}

pub fn latest(memories: Vec<Memory>) -> String {
    let hit = |memory: Memory| {
        let passage = if memory.kind == MemoryKind::Turn {
            turn_in(&memory, DETAIL_BYTES)
        } else {
            memory.text.clone()
        };
        Hit { memory, score: 1.0, passage, explanation: None }
    };
    hits(memories.into_iter().map(hit).collect())
}

/// One page of a memory, from this byte of its text.
pub fn whole(memory: &Memory, offset: usize) -> Result<String, String> {
    let rest = memory.text.get(offset..).ok_or("the memory has no such offset; start at 0")?;
    let details = details(memory);
    let mut page = text::head(rest, PAGE_BYTES);
    loop {
        let passage =
            if offset == 0 { details.clone() + &thread::quote(memory, page) } else { page.to_owned() };
        let block = hits(vec![Hit { memory: memory.clone(), score: 1.0, passage, explanation: None }]);
        // Quoting makes text longer, by how much depends on the text.
        if block.len() > UNCUT_BYTES && page.len() > DETAIL_BYTES {
            page = text::head(page, page.len() / 2);
        } else if page.len() < rest.len() {
            return Ok(format!("{block}\nThere is more: call `show` with offset {}.", offset + page.len()));
        } else {
            return Ok(block);
        }
    }
}

pub fn error(refusal: &Refusal) -> String {
    text::one_line(&refusal.error, DETAIL_BYTES)
}

fn details(memory: &Memory) -> String {
    let details = [
        ("Replaced by", memory.replaced_by.map(|id| id.short()).unwrap_or_default()),
        ("Source", memory.source.clone().unwrap_or_default()),
        ("Branch", memory.branch.clone().unwrap_or_default()),
        ("Files", memory.files.join(", ")),
        ("Changed", memory.changed.join(", ")),
        ("Commands", memory.commands.join("; ")),
    ];
    let known = details.iter().filter(|(_, detail)| !detail.is_empty());
    known.map(|(name, detail)| format!("{name}: {}\n", text::head(detail, DETAIL_BYTES))).collect()
}
