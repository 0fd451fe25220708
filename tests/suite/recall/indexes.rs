//! The caches: the signs of a large project, damage, upgrades, and changes of model.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tenter::{
    internal::{Index, Passages, model_problem},
    protocol::{Memory, ModelState},
};

use super::shelf::*;
use crate::support::eventually;

const BACKUPS: &str = "Backups go to the zanzibar bucket every hour.";
const BY_MEANING: &str = "where is a copy of our data saved?";
/// More rows than stay outside a chunk's file of terms.
const MANY: usize = 300;

#[track_caller]
fn assert_found(shelf: &Shelf) {
    assert_eq!(shelf.nearest(BY_MEANING).unwrap()[0], BACKUPS);
    let hit = shelf.find("zanzibar", |query| query.for_injection = false).remove(0);
    assert_eq!(hit.passage, BACKUPS);
    assert!(hit.explanation.unwrap().signals.iter().any(|signal| signal.name == "keywords"));
}

fn named(shelf: &Shelf, prefix: &str) -> Vec<PathBuf> {
    shelf
        .files()
        .into_iter()
        .filter(|file| file.file_name().unwrap().to_str().unwrap().starts_with(prefix))
        .collect()
}

#[test]
fn a_large_project_is_recalled_from_after_a_deletion_and_a_restart() {
    let rival = "Keep a copy of our data on tape.";
    // More than are measured exactly. The oldest is embedded last, when the signs are there already.
    let mut shelf = Shelf::closed([note(rival)].into_iter().chain(filler(1200)).chain([note(BACKUPS)]));
    shelf.large_rows = 64;
    shelf.open();
    shelf.settle();
    assert_eq!(shelf.recalled(BY_MEANING)[0], rival);

    shelf.erase(1);
    assert_found(&shelf);
    shelf.open();
    assert_found(&shelf);
    shelf.settle();
    assert_found(&shelf);
}

#[test]
fn damage_to_any_file_is_repaired_unasked() {
    let damages: [fn(&Path, Vec<u8>); 4] = [
        |file, _| fs::remove_file(file).unwrap(),
        |file, bytes| fs::write(file, &bytes[..bytes.len() * 9 / 10]).unwrap(),
        |file, mut bytes| {
            let start = bytes.len() * 9 / 10;
            bytes[start..].fill(0);
            fs::write(file, bytes).unwrap();
        },
        |file, bytes| fs::write(file, bytes.iter().map(|byte| byte ^ 0x5a).collect::<Vec<_>>()).unwrap(),
    ];
    let mut shelf = Shelf::closed(filler(MANY).chain([note(BACKUPS)]));
    shelf.open();
    shelf.settle();
    assert_eq!(shelf.files().len(), 4, "{:?}", shelf.files());
    for file in shelf.files() {
        for damage in damages {
            shelf.close();
            damage(&file, fs::read(&file).unwrap());
            shelf.open();
            shelf.injected("the first prompt opens the project");
            shelf.settle();
            assert_found(&shelf);
            assert_eq!(shelf.files().len(), 4, "{file:?}");
        }
    }
}

#[test]
fn an_index_of_other_memories_is_rebuilt() {
    let mut shelf = Shelf::of(filler(10));
    for others in [3, 3, 20] {
        shelf.close();
        *shelf.memories.0.lock().unwrap() =
            [note(BACKUPS)].into_iter().chain(filler(others)).map(Some).collect();
        shelf.open();
        assert_found(&shelf);
        shelf.settle();
    }
}

#[test]
fn the_vectors_of_format_1_are_kept_also_after_an_erased_memory() {
    let mut shelf = Shelf::of(filler(3).chain([note(BACKUPS)]));
    shelf.erase(2);
    shelf.close();
    let old_rows = (1..=4_u64).flat_map(|serial| {
        let mut row = [&serial.to_le_bytes()[..], &[0; 40]].concat();
        let mut check = crc32fast::Hasher::new_with_initial(1);
        check.update(&row);
        row[44..].copy_from_slice(&check.finalize().to_le_bytes());
        row
    });
    let rows = named(&shelf, "rows").remove(0);
    fs::write(rows.with_file_name("passages"), old_rows.collect::<Vec<_>>()).unwrap();
    fs::remove_file(rows).unwrap();
    let vectors = named(&shelf, "vectors").remove(0);
    let written = || fs::metadata(&vectors).unwrap().modified().unwrap();
    let before = written();
    shelf.open();
    assert_found(&shelf);
    shelf.settle();
    assert_eq!((written(), named(&shelf, "passages").len()), (before, 0));
}

#[test]
fn without_a_model_keywords_work_and_the_backlog_catches_up_later() {
    let mut shelf = Shelf::closed(filler(MANY).chain([note(BACKUPS)]));
    shelf.model = Some("no-such-model");
    shelf.open();
    shelf.settle();
    let status = shelf.search().status();
    assert!(
        matches!(&status.model_state, ModelState::Unavailable(why) if why.contains("AllMiniLML6V2Q")),
        "{status:?}"
    );
    assert_eq!(status.backlog, MANY as u64 + 1);
    assert_eq!(shelf.injected("which bucket do backups go to?"), [BACKUPS]);
    assert_eq!(shelf.injected("which bucket is best for a sandcastle on the beach?"), [""; 0]);
    assert!(shelf.nearest(BY_MEANING).is_err());

    shelf.search().use_model(None);
    eventually("the backlog is gone", || shelf.search().status().backlog == 0);
    assert_found(&shelf);
}

#[test]
fn a_backlog_is_embedded_newest_first() {
    let shelf = Shelf::closed([Memory { time: day(9), ..note(BACKUPS) }].into_iter().chain(filler(MANY)));
    // With no model at work, nothing leaves the backlog while it is looked at.
    let index = Index::open(shelf.folder.path(), shelf.large_rows, shelf.memories.clone());
    index.changed(PROJECT);
    eventually("all is indexed", || !index.progress().indexing);
    let backlog = index.backlog(MANY + 1).unwrap();
    assert_eq!((backlog.len(), backlog[0].text.as_str()), (MANY + 1, BACKUPS));
    index.close();
}

#[test]
fn files_placed_by_hand_are_used_and_checked() {
    let mut shelf = Shelf::closed([note(BACKUPS)]);
    let by_hand = tempfile::tempdir().unwrap();
    let problem = || model_problem(by_hand.path(), None).unwrap_or_default();
    assert!(problem().contains("model_quantized.onnx"), "{}", problem());
    for name in ["onnx/model_quantized.onnx", "tokenizer.json"] {
        let from = shelf.models.join("Xenova/all-MiniLM-L6-v2").join(name);
        fs::copy(&from, by_hand.path().join(from.file_name().unwrap())).unwrap();
    }
    assert_eq!(problem(), "");
    shelf.models = by_hand.path().to_owned();
    shelf.open();
    assert_found(&shelf);

    fs::write(by_hand.path().join("tokenizer.json"), "{}").unwrap();
    assert!(problem().contains("tokenizer.json is damaged"), "{}", problem());
}
