//! What only the PostgreSQL back end has to get right. `tests/postgres/run` runs these.

mod parity;
mod sharing;
mod tables;

use std::{
    thread,
    time::{Duration, Instant},
};

use super::*;

impl Open {
    /// Does the chores until every passage is embedded and indexed.
    fn settle(&self) {
        let start = Instant::now();
        loop {
            self.service.as_ref().unwrap().tick();
            let stats: Stats = self.ask(Operation::Stats {}).unwrap();
            if stats.model_state == ModelState::Ready && stats.backlog == 0 && !stats.indexing {
                return;
            }
            assert!(start.elapsed() < Duration::from_secs(600), "it never comes to rest: {stats:?}");
            thread::sleep(Duration::from_millis(200));
        }
    }

    fn best(&self, recall: Recall) -> Option<MemoryId> {
        let found: Recalled = self.ask(Operation::Recall(recall)).unwrap();
        found.memories.first().map(|hit| hit.memory.id)
    }
}

fn asking(query: &str) -> Recall {
    Recall { query: query.into(), ..Recall::default() }
}

fn turn_of(session: &str, question: &str, answer: &str, changed: &[&str]) -> Memory {
    let changed: Vec<_> = changed.iter().map(|&path| path.to_owned()).collect();
    let turn = Memory {
        id: random_id(),
        kind: MemoryKind::Turn,
        time: Timestamp::now(),
        project: "shop".into(),
        session: Some(session.into()),
        files: changed.clone(),
        changed,
        ..Memory::default()
    };
    turn.with_text(&[question], answer)
}
