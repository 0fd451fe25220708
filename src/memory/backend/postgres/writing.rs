//! Turns what a transaction did to one project's memories into a few statements, however many memories those are.

use std::collections::BTreeMap;

use super::{
    ledger::{Ledger, NOBODY},
    pool::Exchange,
    postings::{self, Additions, Move},
    rows::{self, Cut},
    statement::{Statement, sql},
};
use crate::{
    memory::{
        Label,
        backend::{Result, SHORT_MEMORY, term_hash, timeline::Strand, to_stored},
        capture::error_of_lesson,
        recall::{Analyzer, Traits, passages},
    },
    protocol::{Memory, MemoryId, ProjectNumber},
};

/// What is not sent yet. The changes come before the additions.
#[derive(Default)]
pub struct Writes {
    /// `None` removes.
    pub changed: BTreeMap<MemoryId, Option<Memory>>,
    pub added: Vec<Memory>,
}

/// A memory with all that is derived from it.
struct Arrival<'a> {
    memory: &'a Memory,
    serial: i64,
    audience: i32,
    traits: Traits,
    cuts: Vec<Cut>,
    terms: Vec<i64>,
}

impl Writes {
    pub fn adds(&self, id: MemoryId) -> bool {
        self.added.iter().any(|memory| memory.id == id)
    }

    /// The project must be locked.
    pub fn send(&self, exchange: &mut Exchange<'_>, project: ProjectNumber) -> Result<()> {
        let mut ledger = Ledger::read(&exchange.rows(Ledger::query(project))?)?;
        if !self.changed.is_empty() {
            self.change(exchange, project, &mut ledger)?;
        }
        if !self.added.is_empty() {
            let (arrivals, additions) = analyse(&self.added, &mut ledger);
            exchange.queue(insert_memories(project, &arrivals)?);
            exchange.queue(insert_changes(project, &arrivals));
            exchange.queue(insert_backlog(project, &arrivals));
            exchange.queue(additions.append(project));
        }
        exchange.queue(ledger.save(project));
        Ok(())
    }

    fn change(&self, exchange: &mut Exchange<'_>, project: ProjectNumber, ledger: &mut Ledger) -> Result<()> {
        let in_project = |text: &'static str| sql(text).with(project.cast_signed());
        let stored = exchange.rows(
            in_project(
                "SELECT id, serial, audience, passages, terms FROM tenter.memories WHERE project = $1 AND id = ANY($2)",
            )
            .with_all(self.changed.keys().map(|id| id.0.to_vec())),
        )?;
        let mut moves = Vec::new();
        for row in &stored {
            let id = MemoryId(row.try_get::<_, &[u8]>(0)?.try_into().unwrap_or_default());
            let (serial, before): (i64, i32) = (row.try_get(1)?, row.try_get(2)?);
            let memory = self.changed.get(&id).and_then(Option::as_ref);
            let audience = memory.map(|memory| audience_of(memory, ledger));
            if let Some((memory, audience)) = memory.zip(audience) {
                let update = in_project(
                    "UPDATE tenter.memories SET audience = $3, is_pinned = $4, record = $5
                     WHERE project = $1 AND serial = $2",
                );
                exchange
                    .queue(update.with(serial).with(audience).with(memory.pinned).with(to_stored(memory)?));
            }
            if audience != Some(before) {
                let cuts = rows::unpack_cuts(row.try_get(3)?);
                let (count, terms) = (cuts.len() as i64, rows::terms_in(&cuts));
                ledger.add(before, -count, -terms);
                ledger.add(audience.unwrap_or(NOBODY), count, terms);
                ledger.memories -= i64::from(audience.is_none());
                let terms = rows::unpack_terms(row.try_get(4)?);
                moves.push(Move { passages: serial..serial + count, terms, audience });
            }
        }
        if moves.is_empty() {
            return Ok(());
        }
        postings::rewrite(exchange, project, &moves)?;
        move_passages(exchange, project, &moves);
        Ok(())
    }
}

fn move_passages(exchange: &mut Exchange<'_>, project: ProjectNumber, moves: &[Move]) {
    let in_project = |text: String| sql(text).with(project.cast_signed());
    let erased = || moves.iter().filter(|it| it.audience.is_none());
    for table in ["memories", "changes"] {
        let delete =
            in_project(format!("DELETE FROM tenter.{table} WHERE project = $1 AND serial = ANY($2)"));
        exchange.queue(delete.with_all(erased().map(|it| it.passages.start)));
    }
    // The backlog goes first. That waits for a gateway which is storing a vector, and the next statement sees it.
    for table in ["backlog", "vectors"] {
        let delete =
            in_project(format!("DELETE FROM tenter.{table} WHERE project = $1 AND passage = ANY($2)"));
        exchange.queue(delete.with_all(erased().flat_map(|it| it.passages.clone())));
        for (passages, audience) in moves.iter().filter_map(|it| Some((it.passages.clone(), it.audience?))) {
            let update = in_project(format!(
                "UPDATE tenter.{table} SET audience = $3 WHERE project = $1 AND passage = ANY($2)"
            ));
            exchange.queue(update.with_all(passages).with(audience));
        }
    }
}

fn audience_of(memory: &Memory, ledger: &mut Ledger) -> i32 {
    if memory.is_recallable() { ledger.audience_of(Label::of(memory)) } else { NOBODY }
}

fn analyse<'a>(memories: &'a [Memory], ledger: &mut Ledger) -> (Vec<Arrival<'a>>, Additions) {
    let (mut analyzer, mut additions, mut arrivals) = (Analyzer::default(), Additions::default(), Vec::new());
    for memory in memories {
        let (serial, audience, passages) =
            (ledger.next_passage, audience_of(memory, ledger), passages(memory));
        let (mut cuts, mut all_terms) = (Vec::new(), Vec::new());
        for (number, bytes) in passages.iter().enumerate() {
            let terms = analyzer.of_passage(memory, bytes.clone(), number + 1 == passages.len());
            let mut terms: Vec<_> =
                terms.split_whitespace().map(|term| term_hash(term).cast_signed()).collect();
            terms.sort_unstable();
            additions.add(serial + number as i64, audience, &terms);
            cuts.push(Cut { bytes: bytes.clone(), length: postings::length_of(&terms).into() });
            all_terms.append(&mut terms);
        }
        all_terms.sort_unstable();
        all_terms.dedup();
        ledger.memories += 1;
        ledger.next_passage += cuts.len() as i64;
        ledger.add(audience, cuts.len() as i64, rows::terms_in(&cuts));
        arrivals.push(Arrival {
            memory,
            serial,
            audience,
            traits: Traits::of(memory),
            cuts,
            terms: all_terms,
        });
    }
    (arrivals, additions)
}

fn insert_memories(project: ProjectNumber, arrivals: &[Arrival<'_>]) -> Result<Statement> {
    let (all, memories) = (|| arrivals.iter(), || arrivals.iter().map(|it| it.memory));
    let statement = sql(
        "INSERT INTO tenter.memories (project, audience, serial, time, holder, conversation, text_bytes, answer_at,
             asks, is_bare_prompt, is_pinned, kind, id, session, branch, error, passages, terms, record)
         SELECT $1, * FROM unnest($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)",
    );
    Ok(statement
        .with(project.cast_signed())
        .with_all(all().map(|it| it.audience))
        .with_all(all().map(|it| it.serial))
        .with_all(memories().map(|it| it.time.as_microsecond()))
        .with_all(memories().map(|it| Label::tag(it.holder.as_deref()).cast_signed()))
        .with_all(all().map(|it| i64::from(it.traits.session)))
        .with_all(all().map(|it| it.traits.length as i32))
        .with_all(all().map(|it| it.traits.answer_at as i32))
        .with_all(all().map(|it| it.traits.asks))
        .with_all(memories().map(Memory::is_bare_prompt))
        .with_all(memories().map(|it| it.pinned))
        .with_all(memories().map(|it| rows::kind_name(it.kind)))
        .with_all(memories().map(|it| it.id.0.to_vec()))
        .with_all(memories().map(|it| it.session.as_deref().map(|name| Strand::Session(name).key())))
        .with_all(memories().map(|it| it.branch.as_deref().map(|name| Strand::Branch(name).key())))
        .with_all(memories().map(|it| error_of_lesson(it).map(|error| error.0.to_vec())))
        .with_all(all().map(|it| rows::pack_cuts(&it.cuts)))
        .with_all(all().map(|it| rows::pack_terms(&it.terms)))
        .with_all(memories().map(to_stored).collect::<Result<Vec<_>>>()?))
}

fn insert_changes(project: ProjectNumber, arrivals: &[Arrival<'_>]) -> Statement {
    let mut changes = Vec::new();
    for arrival in arrivals {
        for path in arrival.memory.changed_files() {
            let [by_path, by_name] = Strand::of_change(path).map(Strand::key);
            changes.push((arrival, by_path, Some(path.replace('\0', "\u{fffd}"))));
            changes.push((arrival, by_name, None));
        }
    }
    sql("INSERT INTO tenter.changes (project, serial, time, file, path)
         SELECT $1, * FROM unnest($2, $3, $4, $5) ON CONFLICT DO NOTHING")
    .with(project.cast_signed())
    .with_all(changes.iter().map(|(arrival, ..)| arrival.serial))
    .with_all(changes.iter().map(|(arrival, ..)| arrival.memory.time.as_microsecond()))
    .with_all(changes.iter().map(|(_, file, _)| file.clone()))
    .with_all(changes.into_iter().map(|(.., path)| path))
}

fn insert_backlog(project: ProjectNumber, arrivals: &[Arrival<'_>]) -> Statement {
    let all =
        || arrivals.iter().flat_map(|it| it.cuts.iter().zip(it.serial..).map(move |(cut, at)| (it, cut, at)));
    sql("INSERT INTO tenter.backlog (project, audience, passage, serial, time, is_short, text)
         SELECT $1, * FROM unnest($2, $3, $4, $5, $6, $7)")
    .with(project.cast_signed())
    .with_all(all().map(|(it, ..)| it.audience))
    .with_all(all().map(|(.., passage)| passage))
    .with_all(all().map(|(it, ..)| it.serial))
    .with_all(all().map(|(it, ..)| it.memory.time.as_microsecond()))
    .with_all(all().map(|(it, ..)| it.traits.length <= SHORT_MEMORY))
    .with_all(all().map(|(it, cut, _)| it.memory.text.as_bytes()[cut.bytes.clone()].to_vec()))
}
