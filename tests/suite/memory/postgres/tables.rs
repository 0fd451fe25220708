//! What the tables, their indexes and the views make of memories.

use tenter::internal::{BenchDatabase, MAX_TEXT_BYTES};

use super::*;

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn any_text_is_kept_and_found_and_leaves_no_row_when_forgotten() {
    let (host, mut random) = (Sandbox::on_postgres(), fastrand::Rng::with_seed(1));
    let open = Open::new(&host);
    // It does not compress, and so would overflow an index row. In short words it is not taken for a secret.
    let long: String = (1..20_000).map(|at| if at % 7 == 0 { ' ' } else { random.lowercase() }).collect();
    let path = format!("src/\0{long}.rs");
    let odd = |time| Memory {
        time,
        branch: Some(format!("\0{long}")),
        ..turn_of(
            &format!("{long}\0"),
            "Why\0 do quokkas'; -- \\u0000 smile?",
            &format!("{long} 🎉"),
            &[&path],
        )
    };
    let memories = [odd(Timestamp::MIN), odd(Timestamp::MAX)];
    open.import(&memories);
    open.settle();
    assert_eq!(open.memories(), memories);
    assert!(open.best(Recall { file: Some(path), ..asking("quokkas\0") }).is_some());
    let shown = host.database().sql("SELECT left(text, 33) FROM tenter_views.memories ORDER BY time LIMIT 1");
    assert_eq!(shown, ["Why\u{fffd} do quokkas'; -- \\u0000 smile"]);

    let words = (0..).map(|number| format!("w{number} "));
    let largest = open.remember(&words.take(120_000).chain(["wombat".into()]).collect::<String>());
    assert!(largest.text.len() > MAX_TEXT_BYTES * 3 / 4);
    assert_eq!(open.best(asking("wombat")), Some(largest.id));

    let forget = Forget { everything: true, ..Forget::default() };
    let forgotten: Forgotten = open.ask(Operation::Forget(forget)).unwrap();
    assert!(forgotten.unerased.unwrap().contains("write-ahead log"));
    for table in
        ["memories", "changes", "postings", "vectors", "backlog", "audiences WHERE passages + terms <> 0"]
    {
        assert_eq!(host.database().sql(&format!("SELECT count(*) FROM tenter.{table}")), ["0"], "{table}");
    }
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn the_views_give_the_links() {
    let host = Sandbox::on_postgres();
    let open = Open::new(&host);
    let commands = vec!["make".to_owned(), "make clean all".to_owned()];
    let first = Memory {
        commands: commands.clone(),
        ..turn_of("one", "Round taxes", "Done.", &["tax.rs", "cart.rs"])
    };
    let second =
        turn_of("one", "From now on, always round taxes down.", "Done.", &["tax.rs", "cart.rs", "docs.md"]);
    let hidden = Memory { hidden: true, ..turn_of("one", "Round again", "Done.", &["tax.rs", "cart.rs"]) };
    let lesson =
        Memory { kind: MemoryKind::Lesson, commands, ..turn_of("one", "make failed", "Clean first.", &[]) };
    open.import(&[first.clone(), second.clone(), hidden, lesson]);
    let old = open.remember("Taxes are 19%.");
    let note =
        Remember { text: "Taxes are 21%.".into(), replaces: Some(old.id.short()), ..Remember::default() };
    let new: Memory = open.ask(Operation::Remember(note)).unwrap();

    let (first, second) = (first.id.to_string(), second.id.to_string());
    for (query, expected) in [
        (
            "turn FROM tenter_views.changed_files WHERE path = 'tax.rs' ORDER BY time",
            vec![first.clone(), second.clone()],
        ),
        (
            "other_path || turns FROM tenter_views.changed_together WHERE path = 'tax.rs' ORDER BY turns DESC",
            vec!["cart.rs2".into(), "docs.md1".into()],
        ),
        ("turn || fix FROM tenter_views.lessons", vec![format!("{first}make clean all")]),
        ("replaced || replaced_by FROM tenter_views.replacements", vec![format!("{}{}", old.id, new.id)]),
        ("turn FROM tenter_views.stated_rules", vec![second.clone()]),
        ("name FROM tenter_views.projects ORDER BY project", vec!["global".into(), "shop".into()]),
    ] {
        assert_eq!(host.database().sql(&format!("SELECT {query}")), expected, "{query}");
    }
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn a_project_that_grows_large_gets_an_index_and_is_searched_by_it() {
    let host = Sandbox::on_postgres();
    let open = Open::new(&host);
    let note = open.remember("Thumbnails are resized with libvips in the media worker.");
    open.settle();
    let mut random = fastrand::Rng::with_seed(1);
    let mut seeds: Vec<Vec<f32>> =
        (0..100).map(|_| (0..384).map(|_| (random.f32() - 0.5) / 6.0).collect()).collect();
    // As among real memories, some lie near the note, and lead a search to it.
    seeds[0] = BenchDatabase::embed(&host.models, &[&note.text]).unwrap().remove(0);
    let lines = filler(8500).into_iter().map(|line| Memory { hidden: false, ..line });
    BenchDatabase::open(&host.database().url).unwrap().fill(1, lines, &seeds).unwrap();

    open.settle();
    assert_eq!(open.best(asking("what shrinks pictures?")), Some(note.id));
    drop(open);
    crate::support::eventually("the search is counted", || {
        host.database()
            .sql("SELECT idx_scan > 0 FROM pg_stat_user_indexes WHERE indexrelname = 'nearest_in_1'")
            == ["t"]
    });
}
