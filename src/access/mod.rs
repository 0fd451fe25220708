//! Whether a session may record and recall: the environment, the config and `tenter pause` decide.

mod entries;
mod left_out;
mod pauses;

use std::{env, path::PathBuf};

pub use self::{
    left_out::{is_left_out, leave_out},
    pauses::Pauses,
};
pub use crate::config::Access;
use crate::{
    config::{Config, Home},
    protocol::{Agent, Code, Operation, Project, Refusal},
};

/// Whether `TENTER_MEMORY=off` is set for this process. Other ways to write "off" count too.
pub fn is_off_by_env() -> bool {
    env::var("TENTER_MEMORY").is_ok_and(|value| {
        ["off", "0", "false", "no"].iter().any(|off| value.trim().eq_ignore_ascii_case(off))
    })
}

/// What this process may do in `project`. `agent` is absent for the user. What can't be read means off.
pub fn decide(home: &Home, config: &Config, project: &Project, agent: Option<Agent>) -> Access {
    let is_paused = || Pauses::load(home).map_or(true, |pauses| pauses.is_paused(project));
    if is_off_by_env() || config.projects_unreadable || is_paused() {
        return Access::Off;
    }
    entries::decide(&config.projects, project, agent)
}

/// Like [`decide`], for an agent that is none of the known ones, and so on no list of agents.
pub fn decide_for_other_agent(home: &Home, config: &Config, project: &Project) -> Access {
    match entries::agents(&config.projects, project) {
        Some(_) => Access::Off,
        None => decide(home, config, project, None),
    }
}

impl Access {
    /// Refuses an operation that this access does not allow.
    pub fn permit(self, operation: &Operation) -> Result<(), Refusal> {
        let state = match self {
            Self::Off => "off",
            Self::ReadOnly if operation.writes() => "read-only",
            _ => return Ok(()),
        };
        let error =
            format!("memory is {state} here, by TENTER_MEMORY, `tenter pause` or a [[project]] entry");
        Err(Refusal::new(Code::MemoryOff, error))
    }
}

/// Where the work is done: in the main checkout, and in the sender's own worktree if that is another.
fn folders(project: &Project) -> impl Iterator<Item = PathBuf> {
    let tops = [&project.root].into_iter().chain(&project.worktree);
    tops.map(|top| project.area.as_ref().map_or_else(|| top.clone(), |area| top.join(area)))
}
