//! Opens a file as a stream, and tells what it holds.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder, StreamingDecoder};

use crate::agents::transcripts::{self, Format};

pub struct Source<'a> {
    /// `None` for JSONL that is no transcript.
    pub format: Option<Format>,
    pub reader: Box<dyn BufRead + 'a>,
}

/// Enough of a file to tell its format.
const START_BYTES: usize = 64 * 1024;

impl<'a> Source<'a> {
    /// `-` is stdin. Nothing is read twice, so a pipe will do.
    pub fn open(file: &Path, on_read: &'a mut dyn FnMut(usize)) -> io::Result<Self> {
        let raw: Box<dyn Read> = if file == "-" { Box::new(io::stdin()) } else { transcripts::open(file)? };
        let mut reader: Box<dyn Read + 'a> = Box::new(Watched { raw, on_read });
        if file.extension().is_some_and(|extension| extension == "zst") {
            reader = Box::new(Frames { packed: BufReader::new(reader), decoder: None });
        }
        Self::of(reader)
    }

    pub fn of(mut reader: impl Read + 'a) -> io::Result<Self> {
        let mut start = Vec::new();
        reader.by_ref().take(START_BYTES as u64).read_to_end(&mut start)?;
        let format = Format::of(&start);
        if let Some(problem) =
            wrong_form(&start).filter(|_| format.is_none_or(|format| !format.is_one_document))
        {
            return Err(io::Error::other(problem));
        }
        let reader = BufReader::with_capacity(START_BYTES, Cursor::new(start).chain(reader));
        Ok(Self { format, reader: Box::new(reader) })
    }
}

pub fn name_of(file: &Path) -> String {
    if file == "-" { "stdin".to_owned() } else { file.display().to_string() }
}

/// Names the cause for a file of which every line would be broken.
fn wrong_form(start: &[u8]) -> Option<&'static str> {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let after_bracket = text.get(1..).unwrap_or_default().trim_ascii_start();
    match (text, after_bracket) {
        ([0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..], _) => {
            Some("it is UTF-16; save it as UTF-8")
        }
        _ if !text.contains(&b'\n') && memchr::memmem::find(text, b"}\r{").is_some() => {
            Some("its lines end in a bare CR; save it with LF or CRLF")
        }
        ([0x1f, 0x8b, ..], _) => Some("it is packed with gzip; unpack it, or pipe it to `tenter import -`"),
        ([b'[', ..], [b'{', ..]) if !has_object_line(text) => {
            Some("it is one JSON array; write one object a line, as `jq -c '.[]'` does")
        }
        _ => None,
    }
}

fn has_object_line(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'\n')
        .any(|line| line.starts_with(b"{") && line.trim_ascii_end().ends_with(b"}"))
}

struct Watched<'a> {
    raw: Box<dyn Read>,
    on_read: &'a mut dyn FnMut(usize),
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.raw.read(buffer).inspect(|&length| (self.on_read)(length))
    }
}

/// Unpacks one zstd frame after another. `StreamingDecoder` alone stops at the end of the first.
struct Frames<R> {
    packed: R,
    decoder: Option<FrameDecoder>,
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let mut decoder = match self.decoder.take() {
                Some(decoder) => decoder,
                None if self.packed.fill_buf()?.is_empty() => return Ok(0),
                None => {
                    StreamingDecoder::new(&mut self.packed).map_err(io::Error::other)?.into_frame_decoder()
                }
            };
            while decoder.can_collect() == 0 && !decoder.is_finished() {
                decoder
                    .decode_blocks(&mut self.packed, BlockDecodingStrategy::UptoBlocks(1))
                    .map_err(io::Error::other)?;
            }
            if decoder.can_collect() > 0 {
                return self.decoder.insert(decoder).read(buffer);
            }
        }
    }
}
