use serde_json::Value;

use super::*;

const FACT: &str = "The billing database password rotates every Monday morning.";
const QUESTION: &str = "When does the billing database password rotate?";

#[test]
fn a_sender_held_to_one_project_reaches_no_other() {
    let sandbox = Sandbox::new();
    let mut open = Open::new(&sandbox);
    let theirs = open.remember(FACT);
    let global =
        Remember { text: format!("Everywhere: {FACT}"), global: true, pinned: true, ..Remember::default() };
    let everyones: Memory = open.ask(Operation::Remember(global.clone())).unwrap();
    open.observe(&prompt("theirs", "Think about it."));
    let before = open.memories();

    open.scope = Scope { reach: Reach::Project, ..Scope::of(project("guest"), Author::Person) };
    let code = |operation| open.ask::<Value>(operation).unwrap_err().code;
    for memory in [&theirs, &everyones] {
        let id = || memory.id.to_string();
        let replacing = Remember { text: "new".into(), replaces: Some(id()), ..Remember::default() };
        let by_ids = [
            Operation::Show { id: id() },
            Operation::Pin { id: id(), pinned: false },
            Operation::Restore { id: id() },
            Operation::Forget(by_id(memory)),
            Operation::Remember(replacing),
        ];
        by_ids.into_iter().for_each(|operation| assert_eq!(code(operation), Code::NotFound));
    }
    assert_eq!(code(Operation::Remember(global)), Code::Forbidden);
    assert_eq!(code(Operation::Import { memories: vec![everyones] }), Code::Forbidden);
    assert_eq!(open.observe(&prompt("theirs", QUESTION)), None);
    open.observe(&observation("theirs", Step::Answer { text: "No idea.".into() }));
    assert_eq!(open.texts(), [format!("{QUESTION}\n\nNo idea.")]);
    assert_eq!(open.ask::<Vec<ProjectSummary>>(Operation::Projects {}).unwrap().len(), 1);
    let log: Vec<Injection> = open.ask(Operation::Injections { limit: 9 }).unwrap();
    assert!(log.iter().all(|entry| entry.session == "theirs" && entry.memories.is_empty()));

    open.scope = Scope::of(project("shop"), Author::Person);
    assert_eq!(open.memories(), before);
}

#[test]
fn a_sessions_project_is_fixed_by_its_first_event_and_reads_create_none() {
    let sandbox = Sandbox::new();
    let mut open = Open::new(&sandbox);
    open.remember(FACT);
    open.scope = Scope::of(project("site"), Author::Person);
    open.observe(&observation("one", Step::Start));
    open.scope = Scope::of(project("shop"), Author::Person);
    assert_eq!(open.observe(&prompt("one", QUESTION)), None);
    open.observe(&observation("one", Step::End));

    open.scope = Scope::of(project("unknown"), Author::Person);
    assert!(open.texts().is_empty());
    open.scope = Scope::everything();
    let projects: Vec<ProjectSummary> = open.ask(Operation::Projects {}).unwrap();
    let counts: Vec<_> =
        projects.iter().map(|summary| (summary.project.name.as_str(), summary.memories)).collect();
    assert_eq!(counts, [("shop", 1), ("site", 1)]);
}

#[test]
fn a_session_that_leaves_a_read_only_project_records_nothing_there() {
    let sandbox = Sandbox::new();
    let mut open = Open::new(&sandbox);
    open.remember(FACT);
    open.observe(&Observation { record: false, ..observation("one", Step::Start) });
    open.scope = Scope::of(project("site"), Author::Person);
    open.turn("one", "Is this kept?", "Yes.");
    assert_eq!(open.texts(), ["Is this kept?\n\nYes."]);
    open.scope = Scope::of(project("shop"), Author::Person);
    assert_eq!(open.texts(), [FACT]);
}

#[test]
fn pages_of_equal_times_miss_and_repeat_nothing() {
    let sandbox = Sandbox::new();
    let mut open = Open::new(&sandbox);
    for name in ["a", "b", "c"] {
        open.scope = Scope::of(project(name), Author::Person);
        open.import(&filler(5));
    }
    open.scope = Scope::everything();
    let [newest_first, oldest_first] = [false, true].map(|oldest_first| {
        let page = |after| {
            let list = List { limit: Some(2), after, hidden: true, oldest_first, ..List::default() };
            open.ask::<Page>(Operation::List(list)).unwrap()
        };
        let pages =
            std::iter::successors(Some(page(None)), |last| last.next.clone().map(|next| page(Some(next))));
        pages.flat_map(|page| page.memories).map(|memory| memory.project + &memory.text).collect::<Vec<_>>()
    });
    assert!(oldest_first.len() == 15 && oldest_first.is_sorted_by(|one, other| one < other));
    assert!(newest_first.iter().eq(oldest_first.iter().rev()));
}

#[test]
fn a_shared_prefix_is_ambiguous() {
    let sandbox = Sandbox::new();
    let open = Open::new(&sandbox);
    let mut twins = filler(2);
    (twins[0].id, twins[1].id) = (MemoryId([7; 16]), "07070707ffffffffffffffffffffffff".parse().unwrap());
    open.import(&twins);
    let show = |id: &str| {
        open.ask::<Memory>(Operation::Show { id: id.into() })
            .map(|memory| memory.text)
            .map_err(|refusal| refusal.code)
    };
    assert_eq!(show("07070707"), Err(Code::AmbiguousId));
    assert_eq!(show("07070707F"), Ok("line 1".into()));
    assert_eq!(show("0707"), Err(Code::InvalidParams));
}

#[test]
fn a_turn_that_is_being_completed_is_never_missing() {
    let sandbox = Sandbox::new();
    let open = Open::new(&sandbox);
    let mut turn =
        Memory { id: random_id(), kind: MemoryKind::Turn, text: "Why?".into(), ..Memory::default() };
    let show = Operation::Show { id: turn.id.to_string() };
    open.import(&[turn.clone()]);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for _ in 0..300 {
                turn.text += " So.";
                open.import(&[turn.clone()]);
            }
        });
        while !writer.is_finished() {
            open.ask::<Memory>(show.clone()).unwrap();
            assert_eq!(open.memories().len(), 1);
        }
    });
}
