//! The turns that prompts are timed on: real ones from the folder in `TENTER_BENCH_HISTORIES`, or else generated.

use std::{env, fs, path::Path};

use serde::Deserialize;
use serde_json::json;

use crate::corpus;

#[derive(Deserialize)]
pub struct Turn {
    pub session: String,
    pub time: jiff::Timestamp,
    pub prompt: String,
    pub answer: String,
    #[serde(default)]
    pub files: Vec<String>,
}

/// Every third session is asked, and the others are stored, so that no prompt meets itself.
pub struct History {
    pub name: &'static str,
    pub stored: Vec<Turn>,
    pub asked: Vec<Turn>,
}

impl History {
    pub fn load() -> Self {
        let (name, turns) = match env::var_os("TENTER_BENCH_HISTORIES") {
            Some(folder) => ("real", real(Path::new(&folder))),
            None => ("generated", (0..1500).map(generated).collect()),
        };
        let mut history = Self { name, stored: Vec::new(), asked: Vec::new() };
        let (mut sessions, mut latest) = (0, String::new());
        for turn in turns {
            sessions += usize::from(turn.session != latest);
            latest.clone_from(&turn.session);
            if sessions % 3 == 0 { &mut history.asked } else { &mut history.stored }.push(turn);
        }
        history
    }

    /// The stored turns, as `tenter export` would write them.
    pub fn jsonl(&self) -> String {
        let line = |(number, turn): (usize, &Turn)| {
            let prompt = format!("{}\n\n", turn.prompt);
            json!({
                "id": format!("{:08x}{number:024x}", fastrand::u32(..)), "kind": "turn", "project": "acme/shop",
                "session": turn.session, "time": turn.time, "files": turn.files,
                "text": format!("{prompt}{}", turn.answer), "answer_at": prompt.len(),
            })
        };
        self.stored.iter().enumerate().map(|turn| format!("{}\n", line(turn))).collect()
    }
}

/// Lines that are no turns, such as labels, are passed over.
fn real(folder: &Path) -> Vec<Turn> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut turns = Vec::new();
    for (number, file) in files.iter().enumerate() {
        let text = fs::read_to_string(file).unwrap();
        let read = text.lines().filter_map(|line| serde_json::from_str::<Turn>(line).ok());
        turns.extend(read.map(|turn| Turn { session: format!("{number} {}", turn.session), ..turn }));
    }
    assert!(!turns.is_empty(), "{} has no turns; docs/benchmarks.md gives their format", folder.display());
    turns
}

/// About as many prompts of each length as people write.
fn generated(number: usize) -> Turn {
    const WORDS: [usize; 13] = [3, 4, 6, 7, 8, 10, 14, 18, 22, 28, 45, 80, 400];
    Turn {
        session: (number / 12).to_string(),
        time: corpus::minute(number),
        prompt: corpus::words(1_000_000 + number, WORDS[number % WORDS.len()]),
        answer: corpus::words(2_000_000 + number, 60),
        files: vec![format!("src/part{}.rs", number % 50)],
    }
}
