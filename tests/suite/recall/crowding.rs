//! What a reader may not have, and what is not embedded yet, must not get in the way of the rest.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};

use tenter::{
    internal::{
        Index, Label, Passages, Patience, Progress, Reading, Search, Sight, Unembedded, Vector, VectorSpace,
    },
    protocol::{Memory, ProjectNumber},
};

use super::shelf::*;

const QUESTION: &str = "which library makes the thumbnails?";
const LIVE: &str = "For thumbnails and other small previews of uploads, the team settled on libvips.";

/// Each matches the question better than the live note does.
fn rivals(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|at| format!("Library {at} makes the thumbnails."))
}

#[test]
fn withdrawn_memories_do_not_crowd_out_the_live_one() {
    // By keywords alone, with the scan, and by signs.
    for (count, model, large_rows) in [(5000, Some("none"), 1 << 15), (300, None, 1 << 15), (150, None, 700)]
    {
        let withdrawn = rivals(count).enumerate().map(|(at, text)| Memory {
            hidden: at % 2 == 0,
            replaced_by: (at % 2 == 1).then(Default::default),
            ..note(&text)
        });
        let others = filler(if large_rows == 700 { 549 } else { 0 });
        let mut shelf = Shelf::closed([note(LIVE)].into_iter().chain(withdrawn).chain(others));
        (shelf.model, shelf.large_rows) = (model, large_rows);
        shelf.open();
        shelf.settle();
        assert_eq!(shelf.recalled(QUESTION)[0], LIVE, "{count}");
        if model.is_none() {
            assert_eq!(shelf.nearest(QUESTION).unwrap(), [LIVE], "{count}");
        }
    }
}

#[test]
fn another_person_s_turns_do_not_crowd_out_one_s_own() {
    let of = |holder: &str, text: &str| Memory { holder: Some(holder.into()), ..turn(holder, "go", text) };
    let others = rivals(20_000).map(|text| of("other", &text));
    let mut shelf = Shelf::closed([of("reader", LIVE)].into_iter().chain(others));
    shelf.model = Some("none");
    shelf.open();
    shelf.settle();
    shelf.sight = Sight { turns_of: Some(Label::tag(Some("reader"))), ..Sight::default() };
    assert_eq!(shelf.recalled(QUESTION), [format!("go\n\n{LIVE}")]);
    shelf.sight.shared = vec![PROJECT];
    assert!(shelf.recalled(QUESTION)[0].contains("Library"));
}

#[test]
fn what_is_left_out_changes_no_score_and_lends_nothing_as_a_neighbour() {
    let scores = |between: Vec<Memory>| {
        let ends = [turn("a", "where is the logo?", "In assets."), turn("a", "and the library?", "Done.")];
        let mut shelf = Shelf::of([&ends[..1], &between[..], &ends[1..]].concat());
        shelf.sight.skips_bare_prompts = true;
        let hits = shelf.find(QUESTION, |query| query.for_injection = false);
        hits.into_iter().map(|hit| (hit.passage, hit.explanation)).collect::<Vec<_>>()
    };
    let hidden = Memory { hidden: true, ..turn("a", QUESTION, "Does libvips make the thumbnails?") };
    assert_eq!(scores(vec![hidden, turn("a", QUESTION, "")]), scores(Vec::new()));
}

/// An index whose backlog only searches can get at, and which counts what they embed.
struct Watched {
    index: Arc<Index>,
    embedded: AtomicUsize,
    /// Threads that are keeping a vector now, and the most that there were.
    keeping: [AtomicUsize; 2],
}

impl Passages for Watched {
    fn use_model(&self, space: &VectorSpace) -> io::Result<()> {
        self.index.use_model(space)
    }

    fn read(
        &self,
        project: ProjectNumber,
        sight: &Sight,
        patience: Patience,
    ) -> io::Result<Option<Box<dyn Reading + '_>>> {
        self.index.read(project, sight, patience)
    }

    fn backlog(&self, _: usize) -> io::Result<Vec<Unembedded>> {
        Ok(Vec::new())
    }

    fn wake_for_backlog(&self, _: Thread) {}

    fn keep_vector(&self, passage: &Unembedded, vector: Option<&Vector>) -> io::Result<()> {
        self.embedded.fetch_add(1, Relaxed);
        self.keeping[1].fetch_max(self.keeping[0].fetch_add(1, Relaxed) + 1, Relaxed);
        thread::sleep(Duration::from_millis(5));
        self.keeping[0].fetch_sub(1, Relaxed);
        self.index.keep_vector(passage, vector)
    }

    fn progress(&self) -> Progress {
        self.index.progress()
    }
}

fn watched() -> (Shelf, Arc<Watched>) {
    let mut shelf = Shelf::closed([]);
    let index = Index::open(shelf.folder.path(), shelf.large_rows, shelf.memories.clone());
    let watched = Arc::new(Watched { index: index.clone(), embedded: 0.into(), keeping: Default::default() });
    shelf.running = Some((Search::open(&shelf.models, None, watched.clone()), index));
    (shelf, watched)
}

#[test]
fn a_prompt_embeds_a_short_new_note_and_nothing_of_a_huge_one() {
    let (shelf, watched) = watched();
    let huge: String = filler(22_000).map(|memory| memory.text + " ").collect();
    shelf.add(note("Thumbnails are made with libvips."));
    shelf.add(note(&huge));
    for _ in 0..3 {
        assert_eq!(
            shelf.injected("which library shrinks our pictures?"),
            ["Thumbnails are made with libvips."]
        );
    }
    assert_eq!(watched.embedded.load(Relaxed), 1);
}

#[test]
fn small_talk_chores_and_follow_ups_need_no_model() {
    let (shelf, watched) = watched();
    shelf.add(note(LIVE));
    for prompt in ["ok go on", "commit and push", "no, the blue one"] {
        assert!(shelf.find(prompt, |query| query.is_mid_session = true).is_empty(), "{prompt}");
    }
    assert_eq!(watched.embedded.load(Relaxed), 0);
}

#[test]
fn searches_embed_little_of_a_backlog_and_one_at_a_time() {
    let (shelf, watched) = watched();
    filler(500).for_each(|memory| shelf.add(memory));
    thread::scope(|scope| (0..20).for_each(|_| drop(scope.spawn(|| shelf.injected(QUESTION)))));
    assert_eq!((watched.embedded.load(Relaxed), watched.keeping[1].load(Relaxed)), (16, 1));
}

#[test]
fn a_search_whose_caller_has_given_up_embeds_nothing() {
    let (shelf, watched) = watched();
    shelf.add(note(LIVE));
    assert_eq!(shelf.injected(QUESTION), [LIVE]);
    shelf.add(note("Answer briefly."));
    assert_eq!(passages(shelf.find(QUESTION, |query| query.deadline = Instant::now())), [LIVE]);
    assert_eq!(watched.embedded.load(Relaxed), 1);
}
