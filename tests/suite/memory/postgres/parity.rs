//! Both back ends get the same memories, and must give the same answers.

use std::fs;

use fastrand::Rng;

use super::*;

const PAGES: [&str; 8] =
    ["agents", "architecture", "gateway", "hooks", "memory", "privacy", "recall", "storage"];
const TURNS: usize = 240;
const HOLDERS: [Option<&str>; 3] = [None, Some("ann"), Some("ci")];

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn the_best_hit_is_that_of_the_embedded_store() {
    let sandboxes = [Sandbox::embedded(), Sandbox::on_postgres()];
    let (mut both, turns) = (sandboxes.each_ref().map(Open::new), history());
    both.iter().for_each(|open| _ = open.import(&turns));
    both.iter().for_each(Open::settle);
    both.iter().for_each(|open| change_some(open, &turns));

    let mut random = Rng::with_seed(1);
    let (mut same, mut found) = (0, 0);
    for (number, turn) in turns.iter().enumerate() {
        let words = turn.text.split_whitespace().skip(number % 4).filter(|_| random.bool());
        let query = words.take(3 + number % 8).chain(["memory"]).collect::<Vec<_>>().join(" ");
        let recall = Recall { file: (number % 7 == 0).then(|| turn.changed[0].clone()), ..asking(&query) };
        let [embedded, postgres] = both.each_mut().map(|open| {
            open.scope.bearer = bearer(number);
            open.best(recall.clone())
        });
        same += usize::from(embedded == postgres);
        found += usize::from(embedded.is_some());
    }
    println!("the same best hit for {same} of {TURNS} queries, of which {found} have one");
    assert!(found * 10 >= TURNS * 9 && same * 100 >= TURNS * 95);
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn every_list_is_that_of_the_embedded_store() {
    let sandboxes = [Sandbox::embedded(), Sandbox::on_postgres()];
    let (mut both, turns) = (sandboxes.each_ref().map(Open::new), history());
    for open in &both {
        open.import(&turns);
        change_some(open, &turns);
    }
    let (mut random, mut listed) = (Rng::with_seed(2), 0);
    for number in 0..100 {
        let turn = &turns[random.usize(..TURNS)];
        let file = &turn.changed[0];
        let mut list = List {
            limit: Some(random.usize(1..60)),
            session: turn.session.clone().filter(|_| random.u8(..3) == 0),
            file: [None, Some(&**file), file.rsplit('/').next()][random.usize(..3)].map(str::to_owned),
            kind: random.bool().then_some(MemoryKind::Turn),
            hidden: random.bool(),
            oldest_first: random.bool(),
            ..List::default()
        };
        let [embedded, postgres] = both.each_mut().map(|open| {
            open.scope.bearer = bearer(number);
            let mut pages = Vec::new();
            while pages.is_empty() || list.after.is_some() {
                let page: Page = open.ask(Operation::List(list.clone())).unwrap();
                list.after = page.next;
                pages.push(page.memories);
            }
            pages
        });
        assert_eq!(embedded, postgres, "{list:?}");
        listed += embedded.concat().len();
    }
    assert!(listed > 1000, "{listed}");
}

/// Every other request comes with a holder's token.
fn bearer(number: usize) -> Option<Bearer> {
    let holder = HOLDERS[number / 2 % HOLDERS.len()].map(str::to_owned);
    (number % 2 == 1).then_some(Bearer { holder, read_only: false })
}

/// Turns made of the paragraphs of the manual, which are alike enough to compete. Three at a time bear one time.
fn history() -> Vec<Memory> {
    let mut turns = Vec::new();
    for page in PAGES {
        let text = fs::read_to_string(format!("{}/docs/{page}.md", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut heading = page;
        for paragraph in text.split("\n\n") {
            match paragraph.strip_prefix('#') {
                Some(title) => heading = title.trim_matches(['#', ' ']),
                None => turns.push(turn_of(
                    heading,
                    &format!("Explain {heading}"),
                    paragraph,
                    &[&format!("docs/{page}.md")],
                )),
            }
        }
    }
    let place = |(number, turn): (usize, &Memory)| Memory {
        id: random_id(),
        time: Timestamp::from_second(1_700_000_000 + number as i64 / 3 * 3600).unwrap(),
        holder: HOLDERS[number / 10 % HOLDERS.len()].map(str::to_owned),
        hidden: number % 17 == 0,
        ..turn.clone()
    };
    turns.iter().cycle().take(TURNS).enumerate().map(place).collect()
}

/// Forgets some turns, and restores some of the hidden ones.
fn change_some(open: &Open, turns: &[Memory]) {
    for turn in turns.iter().step_by(34) {
        open.ask::<Memory>(Operation::Restore { id: turn.id.to_string() }).unwrap();
    }
    let ids = turns.iter().skip(5).step_by(19).map(|turn| turn.id.to_string()).collect();
    open.ask::<Forgotten>(Operation::Forget(Forget { ids, ..Forget::default() })).unwrap();
}
