use std::io::{self, BufRead, Read};

use crate::protocol::MAX_FRAME_BYTES;

/// The numbered lines of a JSONL file, one in memory at a time, with a tally of those that are unusable.
pub struct Lines<R> {
    reader: R,
    line: Vec<u8>,
    number: u64,
    pub skipped: Skipped,
}

/// The lines that could not be used.
#[derive(Debug, Default)]
pub struct Skipped {
    pub count: u64,
    /// The first few, with their numbers and causes.
    pub examples: Vec<(u64, String)>,
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, line: Vec::new(), number: 0, skipped: Skipped::default() }
    }

    /// The next line that is neither blank nor past the limit.
    pub fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        loop {
            self.line.clear();
            let limit = MAX_FRAME_BYTES as u64 + 1;
            if self.reader.by_ref().take(limit).read_until(b'\n', &mut self.line)? == 0 {
                return Ok(None);
            }
            self.number += 1;
            if self.line.len() > MAX_FRAME_BYTES && !self.line.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
                self.skip(format!("it is longer than {} MiB", MAX_FRAME_BYTES >> 20));
            } else if !self.content().is_empty() {
                return Ok(Some(self.content()));
            }
        }
    }

    /// Counts the current line as unusable.
    pub fn skip(&mut self, cause: String) {
        const MOST_EXAMPLES: usize = 3;
        self.skipped.count += 1;
        if self.skipped.examples.len() < MOST_EXAMPLES {
            self.skipped.examples.push((self.number, cause));
        }
    }

    fn content(&self) -> &[u8] {
        self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line).trim_ascii()
    }
}
