//! Pairs a failed command with what made it work.

use std::mem;

use serde::{Deserialize, Serialize};

use super::{
    command::{Command, looks},
    failure::signature,
    remedy::{addresses, is_passing, may_repair, part_addresses},
    safeguard::is_bypass,
};
use crate::{
    base::{
        digest::digest,
        text::{head, is_one_of, one_line},
    },
    memory::recall::{FollowUp, follow_up},
    protocol::{Author, CommandRun, Digest, Memory, MemoryKind},
};

const MAX_FAILURES: usize = 8;
/// After more steps than this, nobody can tell which of them helped.
const MAX_STEPS: usize = 5;
/// An error of fewer words, such as "permission denied", is the same only from the same program.
const TELLING_WORDS: usize = 4;

/// A longer command is a script for one occasion.
const LONGEST_FIX: usize = 400;

const FAILED: &str = "This failed: ";
const ERROR: &str = "\nWith: ";

/// The failures of this turn and the last that nothing has cured yet, oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Attempts(Vec<Failure>);

#[derive(Debug, Serialize, Deserialize)]
struct Failure {
    command: String,
    error: String,
    /// The commands since that address the error.
    steps: Vec<String>,
    edited: bool,
    /// Whether it is from the turn before, so that only the user can supply its fix.
    #[serde(default)]
    is_past: bool,
}

/// A failure, and the commands that got past it.
pub struct Fix {
    failure: Failure,
    commands: Vec<String>,
    /// Whether the user spelled out a step.
    is_dictated: bool,
}

impl Attempts {
    pub fn note_edit(&mut self) {
        self.0.iter_mut().for_each(|failure| failure.edited = true);
    }

    pub fn note_prompt(&mut self) {
        self.0.retain_mut(|failure| !mem::replace(&mut failure.is_past, true));
    }

    /// `said` is what the user has said in this turn.
    pub fn note_run(&mut self, run: &CommandRun, said: &[&str]) -> Option<Fix> {
        let command = Command::new(&run.command);
        if run.failed == Some(true) {
            self.note_failure(&command, run);
            return None;
        }
        // Of several tries at one job, the first is the one that a later session will make again.
        let cured: Vec<_> = self.0.extract_if(.., |failure| failure.is_cured_by(&command, said)).collect();
        let fix = cured.into_iter().find_map(|failure| failure.fix(&command, said));
        if command.edits() {
            self.note_edit();
        } else {
            let bears_on = |failure: &&mut Failure| {
                addresses(&command, &failure.error.to_lowercase())
                    || failure.has_dictated_step(&command, said)
            };
            for failure in self.0.iter_mut().filter(bears_on) {
                failure.steps.push(run.command.clone());
            }
            self.0.retain(|failure| failure.steps.len() <= MAX_STEPS);
        }
        fix
    }

    fn note_failure(&mut self, command: &Command<'_>, run: &CommandRun) {
        // What was tried in between did not help.
        self.0.retain(|failure| !Command::new(&failure.command).is_same_as(command));
        // A search that finds nothing is an answer, not a fault.
        let is_misuse = run.output.contains("option") || run.output.contains("not found");
        if !signature(&run.output).is_empty() && (!command.only_looks() || is_misuse) {
            let (command, error) = (run.command.clone(), run.output.clone());
            self.0.push(Failure { command, error, steps: Vec::new(), edited: false, is_past: false });
            self.0.drain(..self.0.len().saturating_sub(MAX_FAILURES));
        }
    }
}

impl Failure {
    fn is_cured_by(&self, command: &Command<'_>, said: &[&str]) -> bool {
        let failed = Command::new(&self.command);
        let corrects = || {
            command.only_looks() == failed.only_looks()
                && (command.corrects(&failed, &self.error.to_lowercase()) || self.is_dictated(command, said))
        };
        !command.ignores_failure() && (command.is_same_as(&failed) || corrects())
    }

    /// Whether the user answered the failure by spelling out this command, for the same job or in its stead.
    fn is_dictated(&self, command: &Command<'_>, said: &[&str]) -> bool {
        let (old, new) = (Command::new(&self.command).core(), command.core());
        let is_job = |word: &&&str| word.len() > 2 && !is_one_of(word, "run exec");
        let has_same_job =
            old.iter().skip(1).filter(is_job).any(|job| new.iter().any(|word| word.contains(job)));
        let replies = said.iter().skip(usize::from(!self.is_past));
        let mut naming = replies.filter(|message| !new.is_empty() && message.contains(&new.join(" ")));
        !addresses(command, &self.error.to_lowercase())
            && naming.any(|message| has_same_job || follow_up(message, "") == Some(FollowUp::Corrects))
    }

    /// Whether the user answered the failure by spelling out a part of this command that could repair it.
    fn has_dictated_step(&self, command: &Command<'_>, said: &[&str]) -> bool {
        let mut replies = said.iter().skip(usize::from(!self.is_past));
        let new = || command.parts.iter().filter(|words| may_repair(words)).map(|words| words.join(" "));
        replies.any(|message| new().any(|step| !self.command.contains(&step) && message.contains(&step)))
    }

    /// `None` if edits or luck made it work, or if it is no repair.
    fn fix(mut self, command: &Command<'_>, said: &[&str]) -> Option<Fix> {
        let is_retry = command.is_same_as(&Command::new(&self.command));
        let mut commands = mem::take(&mut self.steps);
        let error = self.error.to_lowercase();
        let was_misused = ["not found", "unknown", "unrecognized", "missing script"]
            .iter()
            .any(|sign| error.contains(sign));
        let is_explained = !commands.is_empty() || (!is_retry && (!self.edited || was_misused));
        commands.push(command.line.to_owned());
        let is_dictated = commands.iter().any(|line| self.has_dictated_step(&Command::new(line), said));
        let is_supplied = || said.iter().any(|message| self.is_hinted_at(message, &commands));
        let is_timely = !self.is_past || is_supplied();
        (is_explained && is_timely && is_sound(&self.command, &error, &commands, is_dictated))
            .then_some(Fix { failure: self, commands, is_dictated })
    }

    /// Whether a message replies to the last turn, or names something of the fix that the failed command lacks.
    fn is_hinted_at(&self, message: &str, commands: &[String]) -> bool {
        let message = head(message, 2000).to_lowercase();
        let words =
            commands.iter().flat_map(|line| line.split(|character: char| !character.is_alphanumeric()));
        let mut new = words.filter(|word| word.len() > 1 && !self.command.contains(word));
        follow_up(&message, "").is_some()
            || new.any(|word| {
                message.split(|it: char| !it.is_alphanumeric()).any(|said| said.eq_ignore_ascii_case(word))
            })
    }
}

/// Whether a stored lesson passes today's tests. Anything else does.
pub fn is_sound_lesson(memory: &Memory) -> bool {
    let problem = (memory.kind == MemoryKind::Lesson).then(|| memory.prompt_and_answer().0);
    match (problem.and_then(|problem| problem.split_once(ERROR)), memory.commands.split_first()) {
        (Some((_, error)), Some((failed, commands))) => {
            is_sound(failed, &error.to_lowercase(), commands, memory.author == Some(Author::Person))
        }
        _ => true,
    }
}

/// Whether the commands repair the error: they go round no check, hide nothing, and did not merely come next.
fn is_sound(failed: &str, error: &str, lines: &[String], is_dictated: bool) -> bool {
    let (failed, commands) =
        (Command::new(failed), lines.iter().map(|line| Command::new(line)).collect::<Vec<_>>());
    let Some((last, steps)) = commands.split_last() else { return false };
    let is_script = |line: &String| line.len() > LONGEST_FIX || line.contains('\n');
    // Where the line is a list, any of its commands may have raised the error.
    let acts = |words: &&Vec<&str>| !looks(words) && !is_one_of(words[0], "source . export unset");
    let (before, after): (Vec<_>, Vec<_>) =
        (failed.parts.iter().filter(acts).collect(), last.parts.iter().filter(acts).collect());
    let (before, after) =
        (&before[..before.len().saturating_sub(1)], &after[..after.len().saturating_sub(1)]);
    let keeps_the_rest =
        before.iter().all(|words| after.contains(words) || error.contains(&format!("{}: ", words[0])))
            && after.iter().all(|words| {
                before.contains(words) || part_addresses(words, error) || before.len() == after.len()
            });
    !lines.iter().any(is_script)
        && !is_passing(error)
        && !last.ignores_failure()
        && (is_dictated || (keeps_the_rest && steps.iter().all(|step| addresses(step, error))))
        && !is_bypass(&failed, error, &commands)
}

impl Fix {
    /// Completes a memory that says where and when it was learnt.
    pub fn lesson(self, blank: Memory) -> Memory {
        let Failure { command, error, .. } = self.failure;
        let problem = format!("{FAILED}{}{ERROR}{error}\n\n", one_line(&command, command.len()));
        let text = format!("{problem}This worked: {}", self.commands.join("\nand then: "));
        let origin = [blank.agent.unwrap_or_default().name(), blank.session.as_deref().unwrap_or_default()];
        Memory {
            id: digest(&[b"lesson", origin[0].as_bytes(), origin[1].as_bytes(), text.as_bytes()]),
            kind: MemoryKind::Lesson,
            author: self.is_dictated.then_some(Author::Person),
            text,
            answer_at: Some(problem.len()),
            commands: [command].into_iter().chain(self.commands).collect(),
            ..blank
        }
    }
}

/// A digest that the same error always has. `None` if the run worked, or its error says nothing.
pub fn error_of_run(run: &CommandRun) -> Option<Digest> {
    error_digest(&run.command, &run.output).filter(|_| run.failed == Some(true))
}

/// The digest of the error that a lesson is about.
pub fn error_of_lesson(memory: &Memory) -> Option<Digest> {
    let problem = (memory.kind == MemoryKind::Lesson).then(|| memory.prompt_and_answer().0)?;
    let (command, error) = problem.strip_prefix(FAILED)?.split_once(ERROR)?;
    error_digest(memory.commands.first().map_or(command, String::as_str), error)
}

fn error_digest(command: &str, gist: &str) -> Option<Digest> {
    let words = signature(gist);
    let program = if words.len() < TELLING_WORDS { Command::new(command).program() } else { "" };
    (!words.is_empty()).then(|| Digest::of(&[program.as_bytes(), words.join(" ").as_bytes()]))
}
