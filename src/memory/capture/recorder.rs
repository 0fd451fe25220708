use std::{
    collections::{HashSet, VecDeque},
    mem,
};

use serde::{Deserialize, Serialize};

use super::{
    lesson::Attempts,
    path_in,
    turn::{add_answer, add_messages, answer_of, keep_messages, list},
};
use crate::{
    base::{digest::digest, text::head},
    protocol::{
        Agent, CommandRun, Digest, Memory, MemoryId, MemoryKind, Observation, Project, Step, TurnFacts,
    },
};

/// How many tool calls, and how many marks of finished turns, are recognised when an agent repeats them.
const RECENT: usize = 64;
/// A turn takes no more plans than fit in this.
const PLAN_BYTES: usize = 64 << 10;

/// One session's turn in progress.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recorder {
    /// Its text is what the user has said so far, and any plan that they approved.
    turn: Option<Memory>,
    /// What has happened since the last turn was answered, which may yet join that turn. It has no prompt.
    sequel: Option<Memory>,
    /// Whether the agent has prompted its model itself, so that the next answer adds to the last turn.
    is_woken: bool,
    /// The agent's name for the turn. Empty if it gives none.
    name: String,
    /// The name of a turn that was dropped, whose later messages must not start another.
    discarded: String,
    /// Whether nothing has followed the user's last message in mid-turn, as when a hook has blocked it.
    is_unheeded: bool,
    attempts: Attempts,
    calls: Recent,
    finished: Recent,
    /// The ids that `apply` has given out. A live session asks the store instead.
    #[serde(skip)]
    issued: HashSet<MemoryId>,
}

impl Recorder {
    /// Takes the next step of a session that is read from its start, and returns the turn and lessons that
    /// it finishes.
    pub fn apply(&mut self, observation: &Observation, project: &Project) -> Vec<Memory> {
        let mut issued = mem::take(&mut self.issued);
        let finished = self.resume(observation, project, |id| issued.contains(&id));
        issued.extend(finished.iter().map(|memory| memory.id));
        self.issued = issued;
        finished
    }

    /// Like `apply`, for a session whose earlier turns only `is_taken` knows.
    pub fn resume(
        &mut self,
        observation: &Observation,
        project: &Project,
        is_taken: impl Fn(MemoryId) -> bool,
    ) -> Vec<Memory> {
        let blank = || Memory {
            time: observation.time,
            project: project.name.clone(),
            session: Some(observation.session.clone()),
            agent: Some(observation.agent),
            branch: project.branch.clone(),
            area: project.area.clone(),
            ..Memory::default()
        };
        let facts = &observation.turn;
        match &observation.step {
            Step::Start | Step::Compaction => {}
            Step::Withhold => _ = self.discard(),
            Step::Tool { .. } | Step::Choice { .. } | Step::Plan { .. } if !observation.record => {}
            _ if !observation.record => return self.close(),
            Step::End => return self.close(),
            _ if !facts.id.is_empty() && facts.id == self.discarded => {}
            Step::Prompt { text } if self.turn.as_ref().is_some_and(|turn| turn.prompt() == text) => {
                self.name.clone_from(&facts.id);
            }
            Step::Prompt { text } if self.is_named(facts) == Some(true) && self.is_working() => {
                add_messages(self.current(), &[text]);
                self.is_unheeded = true;
            }
            Step::Prompt { text } => {
                let finished = self.finish("");
                let id = free_turn_id(observation.agent, &observation.session, text, is_taken);
                self.turn = Some(Memory { id, kind: MemoryKind::Turn, ..blank() }.with_text(&[text], ""));
                self.name.clone_from(&facts.id);
                self.attempts.note_prompt();
                return finished;
            }
            Step::Wake if self.is_in_turn(facts) => {}
            Step::Wake => {
                let finished = self.finish("");
                (self.is_woken, self.name) = (true, facts.id.clone());
                return finished;
            }
            Step::Choice { text } => add_messages(self.current(), &[text]),
            Step::Plan { text } => {
                let turn = self.current();
                let plan = head(text, PLAN_BYTES.saturating_sub(answer_of(turn).len()));
                if !plan.is_empty() {
                    add_answer(turn, &format!("The user approved this plan:\n{plan}"));
                }
            }
            Step::Tool { call_id, files, edited, runs } => {
                // An agent that numbers its calls may use one id for different ones.
                let commands = runs.iter().flat_map(|run| [&run.command, &run.output]);
                let parts: Vec<_> =
                    [call_id].into_iter().chain(files).chain(commands).map(String::as_bytes).collect();
                if !call_id.is_empty() && !self.calls.insert(&parts) {
                    return Vec::new();
                }
                self.note_tool(project, files, *edited, runs);
                let said = self.turn.as_ref().map(Memory::user_messages).unwrap_or_default();
                let fixes = runs.iter().filter_map(|run| self.attempts.note_run(run, &said));
                return fixes.map(|fix| fix.lesson(blank())).collect();
            }
            // The model never saw the open turn's prompt.
            Step::Answer { .. } if self.is_named(facts) == Some(false) && !self.has_acted() => {
                return self.finish("");
            }
            Step::Answer { text } => {
                self.is_unheeded &= text.is_empty();
                if let Some(turn) = &mut self.turn {
                    // The turn may have made the branch that its work is on.
                    turn.branch = project.branch.clone().or(turn.branch.take());
                    turn.ending_bytes = facts.ending_bytes;
                    if facts.said.first().is_some_and(|prompt| prompt == turn.prompt()) {
                        keep_messages(turn, 1);
                        add_messages(turn, &facts.said);
                    }
                }
                return self.finish(text);
            }
        }
        Vec::new()
    }

    /// If this answer goes on from the last turn, all that it adds to that turn. Ask before `resume`.
    pub fn take_sequel(&mut self, answer: &str, facts: &TurnFacts) -> Option<Memory> {
        if facts.is_unprompted
            && self.is_named(facts) != Some(false)
            && let Some(turn) = self.turn.take()
        {
            let mut messages = turn.user_messages();
            messages.splice(..1, [""]);
            self.sequel = Some(turn.with_text(&messages, answer_of(&turn)));
        }
        let has_words = self.sequel.as_ref().is_some_and(|sequel| !sequel.said_at.is_empty());
        if self.turn.is_some() || !(self.is_woken || has_words || facts.is_resumed || facts.is_unprompted) {
            return None;
        }
        let mut sequel = self.current().clone();
        if !facts.said.is_empty() {
            sequel = sequel.with_text(&facts.said, answer_of(&sequel));
        }
        add_answer(&mut sequel, answer);
        Some(sequel)
    }

    /// The open turn, as it is kept if no answer ever comes.
    pub fn unanswered(&self) -> Option<Memory> {
        let turn = self.turn.clone().filter(|turn| !self.finished.contains(&[&asked(turn).0]))?;
        self.answered(turn, "")
    }

    /// Drops all text, and returns the id that the open turn would have had.
    pub fn discard(&mut self) -> Option<MemoryId> {
        self.drop_leftovers();
        self.discarded.clone_from(&self.name);
        self.turn.take().map(|turn| turn.id)
    }

    /// The open turn, without its answer.
    pub fn open_turn(&self) -> Option<&Memory> {
        self.turn.as_ref()
    }

    pub fn open_turn_mut(&mut self) -> Option<&mut Memory> {
        self.turn.as_mut()
    }

    /// Drops the text that outlasts a turn: its sequel, and the failures that nothing has cured yet.
    pub fn drop_leftovers(&mut self) {
        (self.attempts, self.sequel, self.is_woken) = (Attempts::default(), None, false);
    }

    /// The open turn, or else the sequel of the last.
    fn current(&mut self) -> &mut Memory {
        let blank = || Memory { kind: MemoryKind::Turn, ..Memory::default() };
        self.turn.as_mut().unwrap_or_else(|| self.sequel.get_or_insert_with(blank))
    }

    fn is_working(&self) -> bool {
        self.turn.is_some() || self.sequel.is_some() || self.is_woken
    }

    /// Whether an event bears the name of the present turn. `None` if the agent does not tell.
    fn is_named(&self, facts: &TurnFacts) -> Option<bool> {
        (!self.name.is_empty() && !facts.id.is_empty()).then(|| self.name == facts.id)
    }

    /// Without names, only a tool call shows that no hook has blocked the open turn's prompt.
    fn is_in_turn(&self, facts: &TurnFacts) -> bool {
        self.turn.is_some() && self.is_named(facts).unwrap_or_else(|| self.has_acted())
    }

    fn has_acted(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| !turn.is_bare_prompt())
    }

    fn note_tool(&mut self, project: &Project, files: &[String], edited: bool, runs: &[CommandRun]) {
        self.is_unheeded = false;
        if edited {
            self.attempts.note_edit();
        }
        let turn = self.current();
        for file in files.iter().filter(|file| !file.is_empty()) {
            let path = path_in(project, file);
            list(&mut turn.files, &path);
            if edited {
                list(&mut turn.changed, &path);
            }
            turn.only_read = turn.changed.is_empty();
        }
        runs.iter().for_each(|run| list(&mut turn.commands, &run.command));
    }

    /// Ends the open turn, with nothing left for a next one.
    fn close(&mut self) -> Vec<Memory> {
        self.drop_leftovers();
        self.finish("")
    }

    fn finish(&mut self, answer: &str) -> Vec<Memory> {
        (self.calls, self.sequel, self.is_woken) = (Recent::default(), None, false);
        let finished = self.turn.take().and_then(|turn| {
            let asked = asked(&turn).0;
            let is_new_prompt = self.finished.insert(&[&asked]);
            let is_new_answer = !answer.is_empty() && self.finished.insert(&[&asked, answer.as_bytes()]);
            self.answered(turn, answer).filter(|_| is_new_prompt || is_new_answer)
        });
        self.is_unheeded = false;
        finished.into_iter().collect()
    }

    fn answered(&self, mut turn: Memory, answer: &str) -> Option<Memory> {
        if self.is_unheeded {
            let heeded = turn.said_at.len().max(1);
            keep_messages(&mut turn, heeded);
        }
        add_answer(&mut turn, answer);
        (!turn.text.is_empty()).then_some(turn)
    }
}

/// The id of this prompt's first occurrence in the session that is not taken.
pub fn free_turn_id(
    agent: Agent,
    session: &str,
    prompt: &str,
    is_taken: impl Fn(MemoryId) -> bool,
) -> MemoryId {
    let turn = digest(&[b"turn", agent.name().as_bytes(), session.as_bytes(), prompt.as_bytes()]);
    let id = |occurrence: u64| digest(&[&turn.0, &occurrence.to_le_bytes()]);
    // Occurrences are taken in order, so doubling and then halving finds the first free one.
    let (mut first_unknown, mut free) = (0, 0);
    while is_taken(id(free)) {
        (first_unknown, free) = (free + 1, free * 2 + 1);
    }
    while first_unknown < free {
        let middle = first_unknown.midpoint(free);
        if is_taken(id(middle)) { first_unknown = middle + 1 } else { free = middle }
    }
    id(free)
}

/// The same for a prompt event that an agent repeats, but not for one that its user does.
fn asked(turn: &Memory) -> Digest {
    Digest::of(&[turn.prompt().as_bytes(), &turn.time.as_nanosecond().to_le_bytes()])
}

/// Short digests of the last few things seen.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Recent(VecDeque<u64>);

impl Recent {
    fn contains(&self, parts: &[&[u8]]) -> bool {
        self.0.contains(&Self::mark(parts))
    }

    /// Whether it is new.
    fn insert(&mut self, parts: &[&[u8]]) -> bool {
        let is_new = !self.contains(parts);
        if is_new {
            self.0.push_front(Self::mark(parts));
            self.0.truncate(RECENT);
        }
        is_new
    }

    fn mark(parts: &[&[u8]]) -> u64 {
        u128::from_le_bytes(Digest::of(parts).0) as u64
    }
}
