//! Several services on one database.

use std::{collections::HashSet, sync::Barrier};

use tenter::internal::{Unembedded, Vector, VectorSpace, open_postgres};

use super::*;

const WRITERS: usize = 8;

/// Half of the writers use each of two services, and all start each round together.
fn together<T: Send>(
    host: &Sandbox,
    rounds: usize,
    work: impl Fn(&Open, usize, usize) -> T + Sync,
) -> Vec<T> {
    let (services, start) = ([Open::new(host), Open::new(host)], Barrier::new(WRITERS));
    let mut results = Vec::new();
    for round in 0..rounds {
        let write = |writer: usize| {
            start.wait();
            work(&services[writer % 2], writer, round)
        };
        thread::scope(|scope| {
            let writers: Vec<_> = (0..WRITERS).map(|writer| scope.spawn(move || write(writer))).collect();
            results.extend(writers.into_iter().map(|writer| writer.join().unwrap()));
        });
    }
    results
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn sessions_of_one_project_lose_no_count_and_double_no_rule() {
    let host = Sandbox::on_postgres();
    let open = Open::new(&host);
    let pin = Remember { text: "Deploys need a ticket.".into(), pinned: true, ..Remember::default() };
    open.ask::<Memory>(Operation::Remember(pin)).unwrap();
    together(&host, 5, |open, writer, round| {
        open.turn(
            &format!("{writer} {round}"),
            "From now on, always use pnpm to install packages.",
            "Understood.",
        );
    });
    let stats: Stats = open.ask(Operation::Stats {}).unwrap();
    let rules = open.memories().iter().filter(|memory| memory.kind == MemoryKind::Rule).count();
    assert_eq!((stats.injections, stats.memories, rules), (40, 42, 1));
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn imports_and_forgets_at_once_count_each_memory_once() {
    let (host, lines) = (Sandbox::on_postgres(), filler(300));
    let added = together(&host, 1, |open, _, _| open.import(&lines).added);
    assert_eq!(added.into_iter().sum::<usize>(), lines.len());

    let forgotten = together(&host, 3, |open, writer, round| {
        open.turn(&format!("{writer}"), &format!("Round {round} of writer {writer}?"), "Done.");
        let forget = Forget { session: Some(writer.to_string()), ..Forget::default() };
        open.ask::<Forgotten>(Operation::Forget(forget)).unwrap().count
    });
    assert_eq!(forgotten, [1; 3 * WRITERS]);
    assert_eq!(Open::new(&host).ask::<Stats>(Operation::Stats {}).unwrap().memories, 300);
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn each_passage_goes_to_one_gateway_and_comes_back_if_that_dies() {
    let mut host = Sandbox::on_postgres();
    host.models = host.root.join("no-models");
    std::fs::write(&host.models, "a file, so that no model can be fetched").unwrap();
    let (open, lines) = (Open::new(&host), filler(100));
    open.import(&lines);

    let space = VectorSpace {
        model: host.database().sql("SELECT model FROM tenter.store").remove(0),
        dimensions: 384,
    };
    let [one, other] = [(); 2].map(|()| open_postgres(&host.database().url, &space).unwrap().1);
    let [of_one, of_other] = thread::scope(|scope| {
        let takers = [&one, &other]
            .map(|it| scope.spawn(|| (0..5).flat_map(|_| it.backlog(10).unwrap()).collect::<Vec<_>>()));
        takers.map(|taker| taker.join().unwrap())
    });
    let texts = |passages: &[Unembedded]| passages.iter().map(|it| it.text.clone()).collect::<HashSet<_>>();
    assert_eq!((&texts(&of_one) | &texts(&of_other)).len(), lines.len());
    assert!(one.backlog(10).unwrap().is_empty());

    let forget = Forget {
        ids: vec![lines.iter().find(|line| line.text == of_one[0].text).unwrap().id.to_string()],
        ..Forget::default()
    };
    open.ask::<Forgotten>(Operation::Forget(forget)).unwrap();
    of_one.iter().for_each(|passage| one.keep_vector(passage, Some(&Vector::of(&[0.05; 384]))).unwrap());
    assert_eq!(host.database().sql("SELECT count(*) FROM tenter.vectors"), ["49"]);

    host.database().sql("UPDATE tenter.backlog SET taken_until = taken_until - interval '15 seconds'");
    assert_eq!(texts(&one.backlog(100).unwrap()), texts(&of_other));
}
