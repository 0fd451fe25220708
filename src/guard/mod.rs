//! Rules and verdicts for tool calls, decided in the process that got the event.
//!
//! A call becomes subjects (`subject`): the call itself, and each command that it would run, with the paths that
//! it touches (`effects`) and where those lie (`places`). `verdict` holds the rules against them, asks `loss`
//! where a rule depends on the disk, and writes nothing. This file adds what is kept: the user's grants, the log,
//! and the journal of a session's calls.

mod builtin;
mod effects;
mod examples;
mod grants;
mod input;
pub mod log;
mod loss;
mod matching;
mod pattern;
mod places;
mod private;
mod repository;
mod rewrite;
mod rulebook;
mod scene;
mod shell;
mod statements;
mod subject;
mod target;
mod tools;
mod verdict;

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;

pub use self::{
    examples::{problems, shell_call},
    grants::{Lifetime, allow},
    private::touches_private_place,
    rulebook::{Listing, Source},
    verdict::{Finding, Verdict},
};
use self::{
    log::Fate,
    loss::{Disk, Journal},
    repository::RepositoryRules,
    rulebook::Rulebook,
    scene::Scene,
};
use crate::{
    base::{
        config::{Action, Config, Home},
        notices,
        text::join_distinct,
    },
    protocol::{Agent, Control, Event, EventKind, Outcome, ToolCall, ToolKind},
};

/// How many objections one reason spells out.
const REASON_LIMIT: usize = 3;
/// How long a call is taken to run, where its result is never heard.
const USUAL_CALL: Duration = Duration::from_secs(10);
pub const UNANSWERED: &str =
    "git is missing or took too long, so this call was judged without knowing what it would lose.";
pub const UNPARSED: &str = "This is not valid bash, so only the parts that look like commands were checked.";

/// Judges tool calls. A worker keeps one, so it may cache what is slow to set up.
#[derive(Debug)]
pub struct Guard {
    home: Home,
    repository: RepositoryRules,
    /// The latest session's folder and scene, since finding its project takes many system calls.
    session: Mutex<Option<(PathBuf, Scene)>>,
}

/// One call in its session, which is what grants and the log are about.
struct Occasion<'a> {
    home: &'a Home,
    config: &'a Config,
    event: &'a Event,
    call: &'a ToolCall,
    is_private: OnceCell<bool>,
}

impl Guard {
    pub fn new(home: Home) -> Self {
        Self { home, repository: RepositoryRules::default(), session: Mutex::default() }
    }

    /// The verdict on `call`, which is the event's own or a hosted hook's rewrite of it. Where the host can't
    /// ask (`can_ask` is false), a review is returned as a cancel.
    pub fn judge(&self, config: &Config, event: &Event, call: &ToolCall, can_ask: bool) -> Outcome {
        let journal = Journal::of(&self.home, event);
        let mut scene = self.scene(&event.workspace, &event.cwd);
        scene.disk = Disk::of_session(journal.clone());
        let mut verdict = self.verdict(config, Some(event.agent), &event.workspace, &scene, call);
        let unheard = verdict.problems.iter().filter(|problem| notices::once(&self.home, problem));
        let mut notices: Vec<String> = unheard.map(|problem| format!("tenter: {problem}")).collect();
        let occasion = Occasion { home: &self.home, config, event, call, is_private: OnceCell::new() };
        if verdict.unparsed {
            notices.push(format!("tenter: {UNPARSED}"));
            if verdict.findings.is_empty() {
                occasion.log_unparsed();
            }
        }
        notices.extend(verdict.unanswered.then(|| format!("tenter: {UNANSWERED}")));
        let written = std::mem::take(&mut verdict.written);
        let control = control(&occasion, verdict, can_ask);
        if !control.cancel && call.kind != ToolKind::Read {
            journal.begin(&call.id, &written);
        }
        Outcome { control, notices }
    }

    /// Notes when a call was over, which tells the files that it made from those that the user makes.
    pub fn note_end(&self, event: &Event, hears_results: bool) {
        let (call, time_left) = match &event.kind {
            EventKind::ToolResult(result) => (&result.call, Duration::ZERO),
            EventKind::ToolCall(call) if !hears_results => (call, USUAL_CALL),
            _ => return,
        };
        if call.kind != ToolKind::Read {
            Journal::of(&self.home, event).end(&call.id, SystemTime::now() + time_left);
        }
    }

    /// What the rules say about a call in `folder`, in a session that was opened in `workspace`.
    pub fn explain(&self, config: &Config, workspace: &Path, folder: &Path, call: &ToolCall) -> Verdict {
        self.verdict(config, None, workspace, &self.scene(workspace, folder), call)
    }

    /// Every rule that is known in `folder`.
    pub fn rules(&self, config: &Config, folder: &Path) -> Vec<Listing> {
        let repository = self.repository.of(&self.scene(folder, folder));
        Rulebook { config, repository, agent: None, workspace: folder }.list()
    }

    fn verdict(
        &self,
        config: &Config,
        agent: Option<Agent>,
        workspace: &Path,
        scene: &Scene,
        call: &ToolCall,
    ) -> Verdict {
        let repository = self.repository.of(scene);
        Verdict::reach(&Rulebook { config, repository, agent, workspace }, scene, call)
    }

    fn scene(&self, workspace: &Path, folder: &Path) -> Scene {
        let mut session = self.session.lock();
        session.take_if(|(known, _)| known.as_os_str() != workspace);
        session
            .get_or_insert_with(|| (workspace.to_owned(), Scene::new(&self.home, workspace)))
            .1
            .in_folder(folder)
    }
}

fn control(occasion: &Occasion<'_>, verdict: Verdict, can_ask: bool) -> Control {
    let objections = || verdict.findings.iter().filter(|finding| finding.objects());
    // A grant is used up only by a call that goes through.
    let mut standing: Vec<&Finding> = objections().filter(|finding| !occasion.is_lifted(finding)).collect();
    if standing.is_empty() {
        standing.extend(objections().filter(|finding| !occasion.redeem(finding)));
    }
    let cancel = standing.iter().any(|finding| finding.action == Action::Cancel || !can_ask);
    for finding in verdict.findings.iter().filter(|finding| finding.action != Action::Context) {
        let fate = match finding.action {
            _ if finding.observed => Fate::Observed,
            Action::Rewrite => Fate::Rewritten,
            _ if !standing.iter().any(|other| std::ptr::eq(*other, finding)) => Fate::Allowed,
            _ if cancel => Fate::Refused,
            _ => Fate::Asked,
        };
        occasion.log_finding(finding, fate);
    }
    let applied =
        |action| verdict.findings.iter().filter(move |finding| finding.action == action && !finding.observed);
    let objection = |finding: &&Finding| match occasion.grant_id(finding) {
        Some(id) if cancel => format!(
            "{finding} If the user wants exactly this, ask them to run `tenter allow {id}` in their own \
                 terminal, and then repeat the call unchanged."
        ),
        _ => finding.to_string(),
    };
    let rewrites = applied(Action::Rewrite).map(Finding::to_string);
    Control {
        context: join_distinct(applied(Action::Context).map(|finding| finding.reason.clone()), "\n"),
        cancel,
        stop: false,
        review: !cancel && !standing.is_empty(),
        reason: join_distinct(standing.iter().take(REASON_LIMIT).map(objection).chain(rewrites), "\n"),
        override_input: verdict.rewritten.filter(|_| !cancel).map(|call| call.input),
    }
}
