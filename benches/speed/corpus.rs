//! Generated text: the model's own English words, drawn with the frequencies of natural language.

use std::{fs, sync::LazyLock};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::real_models;

/// Whole words of the tokenizer, which lists them roughly from common to rare. Each is one token.
static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut files = walkdir::WalkDir::new(real_models()).into_iter().flatten();
    let file = files.find(|file| file.file_name() == "tokenizer.json").unwrap();
    let tokenizer: Value = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
    let words = tokenizer["model"]["vocab"].as_object().unwrap().keys();
    words
        .filter(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
        .cloned()
        .collect()
});

/// The same seed gives the same words.
pub fn words(seed: usize, count: usize) -> String {
    let mut rng = Rng::with_seed(seed as u64);
    // Zipf's law: the logarithm of a word's rank is uniform.
    let mut word = || WORDS[(WORDS.len() as f64).powf(rng.f64()) as usize - 1].as_str();
    (0..count).map(|_| word()).collect::<Vec<_>>().join(" ")
}

/// Memory number `index`: 20 to 59 words.
pub fn memory(index: usize) -> String {
    words(index, 20 + index % 40)
}

/// 14 words, so 16 tokens. Every other one is the start of a stored memory, and gets an injection.
pub fn prompt(run: usize) -> String {
    words(if run.is_multiple_of(2) { run } else { usize::MAX - run }, 14)
}

/// Memories in sessions of twenty, a minute apart, as `tenter import` reads them.
pub fn jsonl(indexes: std::ops::Range<usize>) -> String {
    let line = |index: usize| json!({"text": memory(index), "session": (index / 20).to_string(), "time": minute(index)});
    indexes.map(|index| format!("{}\n", line(index))).collect()
}

/// A Claude Code transcript of at least that size. As in real ones, most of it is tool output.
pub fn transcript(session: usize, bytes: usize) -> String {
    let mut rows = String::new();
    for turn in (session * 10_000..).take(10_000) {
        let call = json!([{"type": "tool_use", "id": format!("t{turn}"), "name": "Bash", "input": {"command": "make test"}}]);
        let result = json!([{"type": "tool_result", "tool_use_id": format!("t{turn}"), "content": words(turn + 1, 2500)}]);
        let answer = json!([{"type": "text", "text": words(turn + 2, 200)}]);
        let messages =
            [("user", json!(words(turn, 30))), ("assistant", call), ("user", result), ("assistant", answer)];
        for (place, (role, content)) in messages.into_iter().enumerate() {
            let row = json!({
                "type": role, "uuid": format!("{turn}-{place}"), "sessionId": format!("session-{session}"), "cwd": "/shop",
                "timestamp": minute(turn), "message": {"role": role, "content": content},
            });
            rows += &format!("{row}\n");
        }
        if rows.len() >= bytes {
            break;
        }
    }
    rows
}

pub fn minute(index: usize) -> jiff::Timestamp {
    jiff::Timestamp::from_second(1_700_000_000 + index as i64 * 60).unwrap()
}
