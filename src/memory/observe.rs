//! A live session's steps. Each is applied once, together with the turn that it ends and the reply it gets.

use jiff::Timestamp;

use super::{
    Service,
    backend::{Lock, Result, Transaction},
    capture::MAX_LISTED,
    inject::{inject, withdraw},
    intake::{check_size, redact_in_place},
    notice::announce_rules,
    recording::record,
    registry,
    state::{Reply, Session},
    view::{View, needs_project},
};
use crate::protocol::{Digest, Observation, Outcome, Reach, Step};

impl Service {
    pub(super) fn observe(
        &self,
        mut view: View<'_>,
        mut observation: Observation,
        is_spooled: bool,
    ) -> Result<Outcome> {
        admit(&mut observation)?;
        let observation = &observation;
        let key = self.session_key(&mut view, observation)?;

        // The search is the slow part, so it runs before other writers are kept out.
        let reader = self.read()?;
        reader.expect_session(key, observation.id)?;
        let session = session_of(&*reader, key, &view, observation)?;
        let is_new = reader.reply(key, observation.id)?.is_none();
        drop(reader);
        let candidates = is_new.then(|| self.candidates(&view, &session, observation)).transpose()?;
        let opens_a_turn = matches!(observation.step, Step::Prompt { .. } | Step::Tool { .. });
        if observation.record && opens_a_turn && session.projects.is_empty() {
            self.register(&session.project)?;
        }

        let mut transaction = self.records.begin(Lock::Session(key))?;
        transaction.expect_session(key, observation.id)?;
        let mut session = session_of(&*transaction, key, &view, observation)?;
        if let Some(reply) = transaction.reply(key, observation.id)? {
            if !is_spooled || reply == Reply::default() {
                return Ok(reply.outcome);
            }
            transaction.lock_projects(session.locks())?;
            withdraw(&mut *transaction, session, &reply, observation)?;
            return transaction.commit().map(|()| Outcome::default());
        }
        let candidates = candidates.unwrap_or_default();
        let offered = candidates.ids();
        // Most steps are of a tool that calls for nothing, and those need not wait for their project's other sessions.
        if !(offered.is_empty() && matches!(observation.step, Step::Tool { .. })) {
            transaction.lock_projects(session.locks())?;
        }
        transaction.expect_reply(&session, &offered)?;
        record(&mut *transaction, &mut session, observation)?;
        let mut reply = inject(&mut *transaction, &mut session, candidates, observation)?;
        if observation.context_limit > 0 && view.actor.knows_the_host() {
            reply.outcome.notices.splice(..0, self.warnings(&mut *transaction, &observation.step)?);
        }
        if !is_spooled {
            announce_rules(&mut *transaction, &session, &mut reply, observation)?;
        }
        transaction.put_reply(&mut session, observation.id, &reply)?;
        (session.last_heard, session.ended) = (Timestamp::now(), observation.step == Step::End);
        transaction.put_session(session)?;
        transaction.commit().map(|()| reply.outcome)
    }

    /// Naming the session of another holder, or of a project out of reach, gets a sender nowhere. Sessions
    /// without a name are told apart by their project.
    fn session_key(&self, view: &mut View<'_>, observation: &Observation) -> Result<Digest> {
        let is_confined = view.actor.reach == Reach::Project || observation.session.is_empty();
        if is_confined && observation.record {
            self.destination(view)?;
        }
        let project = view.project.as_ref().ok_or_else(needs_project)?;
        let bounds = match view.own.first() {
            _ if !is_confined => String::new(),
            Some(number) => number.to_string(),
            None => format!("{}{:?}", project.root.display(), project.remote),
        };
        let host = project.host.as_deref().unwrap_or_default();
        let parts = [observation.agent.name(), &observation.session, host, &bounds];
        Ok(Digest::of(&parts.into_iter().chain(view.actor.holder()).map(str::as_bytes).collect::<Vec<_>>()))
    }
}

/// The session's state. Its project is that of its first recorded event, wherever later ones come from.
fn session_of(
    records: &dyn Transaction,
    key: Digest,
    view: &View<'_>,
    observation: &Observation,
) -> Result<Session> {
    let here = view.project.clone().unwrap_or_default();
    let mut session = records.session(key)?.unwrap_or_else(|| Session {
        key,
        holder: view.actor.holder().map(str::to_owned),
        project: here.clone(),
        projects: view.own.clone(),
        only_reads: true,
        ..Session::default()
    });
    session.name.clone_from(&observation.session);
    // Recording is allowed for this step's project, and perhaps not for the one that the session began in.
    if observation.record && std::mem::take(&mut session.only_reads) {
        (session.project, session.projects) = (here.clone(), view.own.clone());
    }
    if session.projects.is_empty() {
        session.projects = registry::find(&*records.registry()?, &session.project);
    }
    if session.projects.first().is_some_and(|number| view.own.contains(number)) {
        (session.project, session.projects) = (here, view.own.clone());
    } else if view.own.is_empty() && session.project.root == here.root {
        session.project = here;
    }
    Ok(session)
}

/// Bounds and redacts a step. `capture` has done both, but a gateway's client may send anything, and an older
/// tenter's rules miss more.
fn admit(Observation { session, step, turn, .. }: &mut Observation) -> Result<()> {
    let (bytes, texts) = match step {
        Step::Prompt { text } | Step::Choice { text } | Step::Plan { text } | Step::Answer { text } => {
            (text.len(), vec![text])
        }
        Step::Tool { files, runs, .. } => {
            let sizes = runs.iter().map(|run| run.command.len() + run.output.len());
            let longest = files.iter().map(String::len).chain(sizes).max().unwrap_or(0);
            (
                longest * MAX_LISTED,
                runs.iter_mut().flat_map(|run| [&mut run.command, &mut run.output]).collect(),
            )
        }
        Step::Start | Step::Wake | Step::Withhold | Step::Compaction | Step::End => (0, Vec::new()),
    };
    // Two steps make a turn, so each counts double.
    check_size(
        2 * (bytes + session.len() + turn.id.len()) + turn.said.iter().map(String::len).sum::<usize>(),
    )?;
    texts.into_iter().chain(&mut turn.said).for_each(|text| _ = redact_in_place(text));
    Ok(())
}
