//! Ranking from plain facts, with no store, index or model.

use std::time::Instant;

use jiff::{Timestamp, tz::TimeZone};

use super::*;
use crate::{
    memory::{
        Sight,
        backend::{Facts, PassageFacts, Statistics},
        recall::{Analyzer, Query, Traits, Vector, language::Ask, unit},
    },
    protocol::Memory,
};

/// What a prompt gets, and whether each is injected. A text of two paragraphs is a turn, and any other a note. The
/// prompt's vector is the first axis.
fn rank(prompt: &str, notes: &[(&str, [f32; 3])]) -> Vec<(String, bool)> {
    let (ask, _) = Ask::read(prompt, &Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC));
    let frequencies = vec![2; ask.terms.len()];
    let statistics =
        Statistics { passages: 50, mean_length: 4.0, frequencies, sample_sum: vec![0.0; 3], sample_size: 50 };
    let (bm25, vector) = (Bm25::new(&ask.terms, &statistics), Vector::of(&[1.0, 0.0, 0.0]));
    let measurer = Measurer::new(1, &statistics, &bm25, Some(&vector), 0.0);
    let mut analyzer = Analyzer::default();
    let candidates = notes.iter().map(|&(text, vector)| {
        let answer_at = text.find("\n\n").map(|at| at + 2);
        let (memory, terms) =
            (Memory { text: text.into(), answer_at, ..Memory::default() }, analyzer.terms(text));
        let shared = (0..ask.terms.len()).filter(|&at| terms.split(' ').any(|term| term == ask.terms[at].0));
        let passage = PassageFacts {
            bytes: answer_at.unwrap_or(0)..text.len(),
            length: 4,
            counts: shared.map(|term| (term, 1)).collect(),
            vector: Some(Vector::of(&unit(vector.into()))),
        };
        let facts = Facts { traits: Traits::of(&memory), passages: vec![passage], ..Facts::default() };
        Candidate { evidence: measurer.measure(&facts), memory }
    });
    let candidates: Vec<_> = candidates.collect();
    let evidence: Vec<_> = candidates.iter().map(|candidate| candidate.evidence.clone()).collect();
    let query = Query {
        text: prompt,
        projects: &[1],
        sight: &Sight::default(),
        limit: 3,
        for_injection: true,
        as_prompt: true,
        is_mid_session: false,
        branch: None,
        area: None,
        time: Timestamp::UNIX_EPOCH,
        deadline: Instant::now(),
    };
    let scorer = Scorer::new(&ask, &evidence, &[statistics]);
    let hits = arrange(&Judge::new(&scorer, &scorer.sorted(evidence), false), &query, candidates);
    hits.into_iter().map(|(hit, verdict)| (hit.passage, verdict.injects())).collect()
}

#[test]
fn meaning_decides_what_is_injected_and_keywords_decide_between_equals() {
    let (far, near, worded) =
        ("Invoices round to cents.", "Releases go out on Monday.", "Deploys need a green build.");
    let notes = [(far, [0.0, 1.0, 0.0]), (near, [1.0, 1.0, 0.0]), (worded, [1.0, 0.0, 1.0])];
    let expected = [worded, near].map(|text| (text.to_owned(), true));
    assert_eq!(rank("what do deploys need?", &notes), expected);
}

#[test]
fn a_near_miss_gets_one_line_beside_a_likely_turn_and_nothing_alone() {
    let prompt = "why do thumbnails look blurry?";
    let likely = (
        "thumbnails look blurry on phones\n\nThumbnails were blurry, as they had half the pixels.",
        [1.0, 0.0, 0.2],
    );
    let other = "shrink the gallery pictures\n\nThey are scaled on upload.\nThe originals are kept.";
    let is_a_line = |(passage, is_injected): &(String, bool)| *is_injected && !passage.contains('\n');
    let others = || (0..100).map(|step| (other, [step as f32 / 50.0, 1.0, 0.0]));
    assert!(others().any(|other| rank(prompt, &[likely, other]).iter().any(is_a_line)));
    assert!(!others().any(|other| rank(prompt, &[other]).iter().any(is_a_line)));
    assert_eq!(rank(prompt, &[likely, (other, [0.0, 1.0, 0.0])]).len(), 1);
}
