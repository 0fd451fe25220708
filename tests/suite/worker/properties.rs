use fastrand::Rng;
use serde_json::{Value, json};
use tenter::protocol::{Frame, Line, LineSplitter, parse_json};

use crate::support::{Sandbox, feed, stdout_of};

/// A valid frame with a few bytes changed, repeated or dropped.
fn damaged(rng: &mut Rng, frame: &Value) -> Vec<u8> {
    const PIECES: [&[u8]; 10] =
        [b"\"", b"\\", b"{", b"]", b"\\ud83d", b"null", b"\xff", b"\0", b",", b"1e999"];
    let mut bytes = frame.to_string().into_bytes();
    for _ in 0..rng.usize(..3) {
        let start = rng.usize(..bytes.len());
        let end = bytes.len().min(start + rng.usize(..6));
        bytes.splice(start..end, PIECES[rng.usize(..PIECES.len())].iter().copied());
    }
    bytes
}

#[test]
fn every_damaged_frame_gets_exactly_one_line() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let payloads =
        [session.prompt("héllo 👋"), session.shell_call("ls | wc"), session.shell_result("ls", "a", false)];
    let mut rng = Rng::with_seed(2);
    let mut input = Vec::new();
    for id in 0..1500 {
        input.extend(damaged(&mut rng, &json!({"id": id, "payload": payloads[id % payloads.len()]})));
        input.push(b'\n');
    }
    let output = stdout_of(feed(sandbox.command(&["worker"]).env("TENTER_MEMORY", "off"), &input));
    assert_eq!(output.lines().count(), 1500);
    for line in output.lines() {
        assert!(matches!(Frame::parse(&Line::Whole(line.into())), Ok(Frame::Reply(_))), "{line}");
        assert!(!line.contains("\"code\":\"internal\""), "{line}");
    }
}

#[test]
fn lines_do_not_depend_on_how_the_bytes_arrive() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..500 {
        let bytes: Vec<u8> = (0..rng.usize(..60)).map(|_| *rng.choice(b"ab \r\n\n").unwrap()).collect();
        let split = |size| {
            let mut splitter = LineSplitter::default();
            let mut lines: Vec<_> = bytes.chunks(size).flat_map(|chunk| splitter.push(chunk)).collect();
            lines.extend(splitter.finish());
            lines
        };
        assert_eq!(split(rng.usize(1..8)), split(100));
    }
}

#[test]
fn any_escaped_utf_16_reads_as_its_lossy_decoding() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..2000 {
        let units: Vec<u16> = (0..rng.usize(..8))
            .map(|_| rng.choice([0xd83d, 0xde00, 0x5c, 0x75, 0x64, 0x38, 0xe9]).unwrap())
            .collect();
        let escape = |&unit: &u16| match unit {
            0x5c => r"\\".to_owned(),
            ..0x80 => char::from(unit as u8).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        let json = format!("\"{}\"", units.iter().map(escape).collect::<String>());
        assert_eq!(
            parse_json::<String>(json.as_bytes()).unwrap(),
            String::from_utf16_lossy(&units),
            "{json}"
        );
    }
}
