use std::mem;

/// The longest frame, in bytes.
pub const MAX_FRAME_BYTES: usize = 16 * 1024 * 1024;

/// How much of each end of an oversized line is kept, to look for its id.
const KEPT_END_BYTES: usize = 4096;

/// One line of input, without its line ending.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Line {
    Whole(Vec<u8>),
    /// The two ends of a line that was past the limit.
    TooLong {
        head: Vec<u8>,
        tail: Vec<u8>,
    },
}

/// Cuts a stream of bytes into lines, skipping blank ones and never holding more than one frame.
#[derive(Debug, Default)]
pub struct LineSplitter {
    partial: Vec<u8>,
    /// Set once the current line is past the limit; `partial` is then only its tail.
    head: Option<Vec<u8>>,
}

impl LineSplitter {
    /// Takes the next bytes, and returns the lines that they complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Line> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let ended = piece.strip_suffix(b"\n");
            self.extend(ended.unwrap_or(piece));
            if ended.is_some() {
                lines.extend(self.finish());
            }
        }
        lines
    }

    /// Ends the current line, as at the end of the stream.
    pub fn finish(&mut self) -> Option<Line> {
        let bytes = mem::take(&mut self.partial);
        match self.head.take() {
            Some(head) => Some(Line::TooLong { head, tail: bytes }),
            None => {
                let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
                (!text.trim_ascii().is_empty()).then_some(Line::Whole(bytes))
            }
        }
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.partial.extend_from_slice(bytes);
        if self.head.is_none() && self.partial.len() > MAX_FRAME_BYTES + usize::from(bytes.ends_with(b"\r")) {
            self.head = Some(self.partial[..KEPT_END_BYTES].to_vec());
        }
        if self.head.is_some() {
            self.partial = self.partial[self.partial.len() - KEPT_END_BYTES..].to_vec();
        }
    }
}
