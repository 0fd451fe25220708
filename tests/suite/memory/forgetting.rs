use super::*;

const SECRET: &str = "The acquisition of Zanzibarware closes in the third quarter.";
const QUESTION: &str = "When does the acquisition close, in which quarter?";

fn forget(open: &Open, forget: Forget) -> Result<usize, Code> {
    open.ask(Operation::Forget(forget)).map(|done: Forgotten| done.count).map_err(|refusal| refusal.code)
}

#[track_caller]
fn assert_in_no_file(sandbox: &Sandbox) {
    // Without its first letter, since an index keeps words in lower case.
    assert_eq!(sandbox.files_holding("anzibarwar"), [""; 0].map(std::path::PathBuf::from));
}

#[test]
fn forgotten_text_is_in_no_file_and_does_not_come_back() {
    let sandbox = Sandbox::new();
    let open = Open::new(&sandbox);
    let spare = open.remember("Lunch is at noon.");
    open.remember("Lunch is at one on Fridays.");
    open.turn("one", "Is Zanzibarware for lunch on Fridays?", SECRET);
    let turn = open.memories().pop().unwrap();
    // This moves the turn to a table, and the next prompt quotes it in the journal.
    assert_eq!(forget(&open, by_id(&spare)), Ok(1));
    let asked = prompt("two", QUESTION);
    assert!(open.observe(&asked).unwrap().contains("Zanzibarware"));

    let request = Forget { request: Some(random_id()), ..by_id(&turn) };
    assert_eq!(forget(&open, request.clone()), Ok(1));
    assert_in_no_file(&sandbox);
    assert_eq!(open.observe(&asked), None);
    open.remember("Written after the journal was emptied.");
    drop(open);

    let open = Open::new(&sandbox);
    assert_eq!(forget(&open, request), Ok(1));
    assert_eq!(forget(&open, by_id(&turn)), Err(Code::NotFound));
    assert_eq!(open.import(&[turn]).forgotten, 1);
    let resent = Remember { text: spare.text, id: Some(spare.id), ..Remember::default() };
    open.ask::<Memory>(Operation::Remember(resent)).unwrap();
    assert_eq!(open.texts(), ["Lunch is at one on Fridays.", "Written after the journal was emptied."]);
    assert_in_no_file(&sandbox);
}

#[test]
fn a_session_an_age_or_a_project_is_forgotten_with_its_open_turns() {
    let ways = [
        Forget { session: Some("one".into()), ..Forget::default() },
        Forget { before: Some(Timestamp::MAX), ..Forget::default() },
        Forget { everything: true, ..Forget::default() },
    ];
    let sandbox = Sandbox::new();
    let mut open = Open::new(&sandbox);
    open.scope = Scope::of(project("other"), Author::Person);
    open.turn("two", "Is this kept?", "Yes.");
    open.scope = Scope::of(project("shop"), Author::Person);
    for way in ways {
        open.turn("one", QUESTION, SECRET);
        open.observe(&prompt("one", "And who advises Zanzibarware?"));
        assert_eq!(forget(&open, Forget { dry_run: true, ..way.clone() }), Ok(1));
        assert_eq!(forget(&open, way), Ok(1));
        assert_in_no_file(&sandbox);
        open.observe(&observation("one", Step::Answer { text: "A bank.".into() }));
        assert!(open.texts().is_empty());
    }
    assert_eq!(forget(&open, Forget::default()), Err(Code::InvalidParams));
    assert_eq!(
        forget(&open, Forget { session: Some("two".into()), ..Forget::default() }),
        Err(Code::NotFound)
    );
    open.scope = Scope::everything();
    assert_eq!(open.texts(), ["Is this kept?\n\nYes."]);
}

#[test]
fn each_of_many_projects_keeps_finds_and_erases_its_own() {
    let sandbox = Sandbox::new();
    let mut open = Open::new(&sandbox);
    let scope = |number| Scope::of(project(&format!("shop-{number}")), Author::Person);
    for number in 0..70 {
        open.scope = scope(number);
        open.remember(&format!("Lunch is in room {number}."));
    }
    let secret = open.remember(SECRET);
    drop(open);

    let mut open = Open::new(&sandbox);
    open.scope = scope(69);
    assert!(open.observe(&prompt("one", QUESTION)).unwrap().contains("Zanzibarware"));
    assert_eq!(forget(&open, by_id(&secret)), Ok(1));
    assert_in_no_file(&sandbox);
    for number in 0..70 {
        open.scope = scope(number);
        assert_eq!(open.texts(), [format!("Lunch is in room {number}.")]);
    }
}

#[test]
fn a_purge_that_was_left_undone_is_finished_by_the_next_owner() {
    let sandbox = Sandbox::new();
    let open = Open::new(&sandbox);
    // Completing a turn removes its unfinished self, and leaves the purge for later.
    let turn = Memory { id: random_id(), kind: MemoryKind::Turn, text: "Why?".into(), ..Memory::default() };
    let unfinished = Memory { commands: vec!["grep Zanzibarware".into()], ..turn.clone() };
    open.import(&[unfinished]);
    assert_eq!(open.import(&[Memory { text: "Why?\n\nBecause.".into(), ..turn }]).added, 1);
    drop(open);
    assert!(!sandbox.files_holding("Zanzibarware").is_empty());

    assert_eq!(sandbox.json(&["list", "--all"])[0]["text"], "Why?\n\nBecause.");
    crate::support::eventually("the purge ends", || sandbox.files_holding("anzibarwar").is_empty());
}

#[test]
fn a_project_of_several_volumes_is_listed_and_forgotten() {
    let sandbox = Sandbox::new();
    let open = Open::new(&sandbox);
    open.import(&filler(16_400));
    let note = open.remember(SECRET);
    drop(open);
    let open = Open::new(&sandbox);
    assert_eq!(open.texts(), [SECRET]);
    assert_eq!(forget(&open, by_id(&note)), Ok(1));
    assert_in_no_file(&sandbox);
    assert_eq!(forget(&open, Forget { everything: true, ..Forget::default() }), Ok(16_400));
    assert!(sandbox.files_holding("line 16").is_empty());
}

#[test]
fn an_agents_forget_only_hides() {
    let sandbox = Sandbox::new();
    let mut open = Open::new(&sandbox);
    open.scope.author = Author::Agent;
    let note = open.remember(SECRET);
    assert_eq!(note.author, Some(Author::Agent));
    assert!(open.ask::<Forgotten>(Operation::Forget(by_id(&note))).unwrap().hidden);
    assert!(open.texts().is_empty());
    assert_eq!(open.observe(&prompt("one", QUESTION)), None);
    let restore = Operation::Restore { id: note.id.short() };
    assert_eq!(open.ask::<Memory>(restore.clone()).unwrap_err().code, Code::Forbidden);
    open.scope.author = Author::Person;
    assert_eq!(open.ask(restore), Ok(note));
    assert!(open.observe(&prompt("two", QUESTION)).is_some());
}

#[test]
fn the_guards_log_and_the_names_of_a_session_and_a_branch_go_too() {
    for way in ["id", "--session", "--all"] {
        let sandbox = Sandbox::new();
        sandbox.git(&sandbox.project, "init -q -b takeover-of-quux");
        sandbox.run(&["remember", "--global", "--pin", "Answer briefly."]);
        let session = sandbox.session("session-about-quux");
        let call = session.shell_call("git push --force origin quux-release");
        for event in [session.prompt("Push it."), call, session.answer("It was refused.")] {
            sandbox.hook("cline", &event);
        }
        assert!(sandbox.files_holding("quux-release").iter().any(|file| file.ends_with("verdicts.jsonl")));
        let turn = sandbox.json(&["list", "--kind", "turn"])[0]["id"].take();
        sandbox.run(&match way {
            "id" => ["forget", "--yes", turn.as_str().unwrap()],
            "--session" => ["forget", "--session", "session-about-quux"],
            _ => ["forget", "--yes", way],
        });
        assert_eq!(sandbox.files_holding("quux"), [""; 0].map(std::path::PathBuf::from), "{way}");
    }
}
