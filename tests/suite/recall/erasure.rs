//! Nothing of an erased memory stays in the caches.

use std::{collections::BTreeMap, fs, os::unix::fs::symlink, path::PathBuf};

use tenter::{
    internal::{Index, Traits},
    protocol::Memory,
};

use super::shelf::*;

const WORD: &str = "qxjzvkw";
const SESSION: &str = "a private session";
const KEPT: &str = "Backups go to the zanzibar bucket every hour.";

/// The first memory is the one to erase. With it come the bytes that would give it away.
fn shelf_and_traces() -> (Shelf, [Vec<u8>; 3]) {
    let doomed = Memory { answer_at: None, ..turn(SESSION, WORD, "") };
    let shelf = Shelf::of([doomed, note(KEPT)].into_iter().chain(filler(300)));
    let vectors = shelf.folder.path().join("1/all-MiniLM-L6-v2/vectors");
    let another_model = shelf.folder.path().join("1/another-model");
    fs::create_dir(&another_model).unwrap();
    fs::copy(&vectors, another_model.join("vectors")).unwrap();
    let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let traces = [
        WORD.bytes().fold(0xcbf2_9ce4_8422_2325, fnv).to_le_bytes().into(),
        Traits::hash(SESSION).to_le_bytes().into(),
        fs::read(vectors).unwrap()[8..40].into(),
    ];
    assert_eq!(left(&shelf, &traces), [true; 3]);
    (shelf, traces)
}

fn contents(shelf: &Shelf) -> BTreeMap<PathBuf, Vec<u8>> {
    shelf.files().into_iter().filter_map(|file| Some((file.clone(), fs::read(file).ok()?))).collect()
}

fn left(shelf: &Shelf, traces: &[Vec<u8>; 3]) -> [bool; 3] {
    let files = contents(shelf);
    traces.each_ref().map(|trace| files.values().any(|bytes| memchr::memmem::find(bytes, trace).is_some()))
}

#[test]
fn no_term_session_or_vector_is_left_and_the_rest_can_be_found() {
    let (mut shelf, traces) = shelf_and_traces();
    assert_eq!(shelf.injected(WORD).len(), 1);
    shelf.erase(1);
    for _ in 0..2 {
        assert_eq!(left(&shelf, &traces), [false; 3]);
        assert_eq!(shelf.injected(WORD), [""; 0]);
        assert_eq!(shelf.injected("zanzibar"), [KEPT]);
        shelf.settle();
        shelf.open();
    }
}

/// A kill or a power cut leaves any of the files as it was before, or a row half written.
#[test]
fn a_repeat_finishes_an_erasure_that_was_cut_short_anywhere() {
    let (mut shelf, traces) = shelf_and_traces();
    let mut before = contents(&shelf);
    before.retain(|file, _| !file.ends_with("settled"));
    shelf.erase(1);
    shelf.close();
    let after = contents(&shelf);
    for state in 0..2 << before.len() {
        let kept =
            before.iter().enumerate().filter(|(at, _)| state >> (at + 1) & 1 == 1).map(|(_, file)| file);
        fs::remove_dir_all(shelf.folder.path().join("1")).unwrap();
        for (file, bytes) in after.iter().chain(kept) {
            let mut bytes = bytes.clone();
            if state & 1 == 1 && file.ends_with("rows") {
                bytes[..8].fill(0xff);
            }
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, bytes).unwrap();
        }
        let index = Index::open(shelf.folder.path(), shelf.large_rows, shelf.memories.clone());
        index.erase(PROJECT, &[1]).unwrap();
        index.close();
        assert_eq!(left(&shelf, &traces), [false; 3], "{state:b}");
        fs::create_dir_all(shelf.folder.path().join("1")).unwrap();
    }
}

#[test]
fn files_that_can_t_be_changed_are_deleted_and_else_it_fails() {
    let (shelf, traces) = shelf_and_traces();
    // Unlike a file's permissions, a link to itself stops root too.
    let block = |path: PathBuf| {
        fs::rename(&path, path.with_extension("aside")).unwrap();
        symlink(&path, &path).unwrap();
    };
    block(shelf.folder.path().join("1/all-MiniLM-L6-v2/vectors"));
    shelf.erase(1);
    assert_eq!(left(&shelf, &traces), [false; 3]);
    assert_eq!(shelf.injected("zanzibar"), [KEPT]);

    let folder = shelf.folder.path().join("search");
    fs::create_dir(&folder).unwrap();
    block(folder.clone());
    let index = Index::open(&folder, shelf.large_rows, shelf.memories.clone());
    assert!(index.erase(PROJECT, &[1]).is_err());
    index.close();
}
