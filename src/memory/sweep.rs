//! Stores abandoned turns, and drops the state of old sessions.

use jiff::{SignedDuration, Timestamp};

use super::{
    backend::{Among, Lock, Records, Result},
    recording::keep,
    state::Session,
};
use crate::protocol::Digest;

/// Leaves the owner time to apply the spool, which may hold an open turn's answer.
pub const FIRST_AFTER: SignedDuration = SignedDuration::from_secs(5);
pub const EVERY: SignedDuration = SignedDuration::from_mins(10);
/// A turn that is silent for this long is stored as it is. Its answer may still complete it.
const TURN_ABANDONED_AFTER: SignedDuration = SignedDuration::from_mins(30);
const ENDED_SESSION_KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
const SILENT_SESSION_KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

pub fn run(records: &dyn Records, now: Timestamp) -> Result<()> {
    let is_silent = |session: &Session, span| now.duration_since(session.last_heard) > span;
    let is_expired = |session: &Session| {
        is_silent(session, if session.ended { ENDED_SESSION_KEPT_FOR } else { SILENT_SESSION_KEPT_FOR })
    };
    let is_due = |session: &Session| {
        let has_a_turn = !session.turn_is_kept && session.recorder.open_turn().is_some();
        is_expired(session) || (has_a_turn && is_silent(session, TURN_ABANDONED_AFTER))
    };
    let sessions = records.begin(Lock::None)?.sessions(Among::All, is_due)?;
    for session in &sessions {
        if !session.turn_is_kept && session.recorder.unanswered().is_some() {
            keep_open_turn(records, session.key)?;
        } else if is_expired(session) {
            let mut transaction = records.begin(Lock::Session(session.key))?;
            if let Some(session) = transaction.session(session.key)?.filter(is_expired) {
                transaction.remove_session(&session)?;
            }
            transaction.commit()?;
        }
    }
    Ok(())
}

/// Stores a session's open turn as it stands. Its answer may still complete it.
pub fn keep_open_turn(records: &dyn Records, key: Digest) -> Result<()> {
    let mut transaction = records.begin(Lock::Session(key))?;
    if let Some(session) = transaction.session(key)?
        && let Some(turn) = session.recorder.unanswered()
    {
        keep(&mut *transaction, &session, turn)?;
        transaction.put_session(Session { turn_is_kept: true, ..session })?;
    }
    transaction.commit()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::config::{Config, Home},
        memory::Service,
        protocol::{
            Agent, Author, List, Observation, Operation, Page, Project, Request, Scope, Step, read_answer,
        },
    };

    #[test]
    fn an_abandoned_turn_is_kept_and_an_expired_session_goes_on_counting() {
        let scratch = tempfile::tempdir().unwrap();
        let (home, config) = (
            Home { state: scratch.path().into(), database: None, ..Home::from_env().unwrap() },
            Config::default(),
        );
        let service = Service::open(&home, &config).unwrap();
        let ask = |operation| {
            service.handle(&config, Request::new(operation, Scope::of(Project::default(), Author::Person)))
        };
        let observe = |step| {
            let (id, time, session) = (Digest::random(), Timestamp::now(), "one".to_owned());
            let observation = Observation {
                id,
                agent: Agent::Claude,
                session,
                time,
                record: true,
                context_limit: 0,
                step,
                turn: Default::default(),
            };
            ask(Operation::Observe(observation)).unwrap();
        };
        let texts = || {
            let page: Page =
                read_answer(ask(Operation::List(List { oldest_first: true, ..List::default() }))).unwrap();
            page.memories.into_iter().map(|memory| memory.text).collect::<Vec<_>>()
        };
        let sweep_in =
            |hours| run(&*service.records, Timestamp::now() + SignedDuration::from_hours(hours)).unwrap();

        observe(Step::Prompt { text: "go on".into() });
        sweep_in(0);
        assert!(texts().is_empty());
        sweep_in(1);
        assert_eq!(texts(), ["go on"]);
        observe(Step::Answer { text: "Done.".into() });
        assert_eq!(texts(), ["go on\n\nDone."]);

        observe(Step::Prompt { text: "go on".into() });
        sweep_in(1000);
        sweep_in(1000);
        assert!(service.read().unwrap().sessions(Among::All, |_| true).unwrap().is_empty());
        observe(Step::Prompt { text: "go on".into() });
        observe(Step::Answer { text: "Done.".into() });
        assert_eq!(texts(), ["go on\n\nDone.", "go on", "go on\n\nDone."]);
        service.close();
    }
}
