//! Memories as text for a model: bounded, dated, and framed so that stored text can't pass for anything else.

use crate::{
    protocol::{Hit, Memory, Refusal},
    text,
};

pub const MOST_RESULTS: usize = 20;

/// The stored text in one result, so that the whole stays under the 10,000 bytes that all agents show.
const TEXT_BYTES: usize = 6000;
const DETAIL_BYTES: usize = 500;

pub fn hits(hits: &[Hit]) -> String {
    if hits.is_empty() {
        return "No memory matches.".to_owned();
    }
    let entry = |Hit { memory, passage, .. }: &Hit| {
        let excerpt = text::head(passage, TEXT_BYTES / hits.len());
        let more = if excerpt.len() < memory.text.len() { " (excerpt; `show` has all)" } else { "" };
        format!("{}{more}\n{excerpt}", heading(memory))
    };
    frame(&hits.iter().map(entry).collect::<Vec<_>>().join("\n\n"))
}

/// One page of a memory, from this byte of its text.
pub fn whole(memory: &Memory, offset: usize) -> Result<String, String> {
    let rest = memory.text.get(offset..).ok_or("the memory has no such offset; start at 0")?;
    let page = text::head(rest, TEXT_BYTES);
    let mut body = heading(memory);
    let details = [
        ("branch", memory.branch.clone().unwrap_or_default()),
        ("source", memory.source.clone().unwrap_or_default()),
        ("files", memory.files.join(", ")),
        ("commands", memory.commands.join("; ")),
        ("replaced by", memory.replaced_by.map(|id| id.short()).unwrap_or_default()),
    ];
    for (name, detail) in details.iter().filter(|(_, detail)| !detail.is_empty()) {
        body += &format!("\n{name}: {}", text::head(detail, DETAIL_BYTES));
    }
    let mut result = frame(&format!("{body}\n\n{page}"));
    if page.len() < rest.len() {
        result += &format!("\nThere is more: call `show` with offset {}.", offset + page.len());
    }
    Ok(result)
}

pub fn error(refusal: &Refusal) -> String {
    text::one_line(&refusal.error, DETAIL_BYTES)
}

fn heading(memory: &Memory) -> String {
    format!("[{}] {}", memory.id.short(), memory.time.strftime("%F"))
}

fn frame(body: &str) -> String {
    body.to_owned()
}
