use super::outbox::Destination;
use crate::{
    agents::transcripts::Setting,
    base::{
        access::{self, Access},
        config::{Config, Home},
        project,
    },
    protocol::{Agent, Operation, Project, Refusal},
};

/// Where imported memories go, and whether they may.
pub struct Target<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    /// Takes whatever names no project of its own.
    pub project: Project,
    /// Whether `--project` named it, so that it also takes what belongs to other projects.
    pub overrides: bool,
    /// Whether the memories of an export come back even if they were forgotten.
    pub restore_forgotten: bool,
}

impl Target<'_> {
    /// Refuses if the target's own project takes no memories.
    pub fn check(&self) -> Result<(), Refusal> {
        let import = Operation::Import { memories: Vec::new() };
        access::permit_user(self.home, self.config, &self.project, &import)
    }

    /// A project's settings hold for its memories wherever they are filed.
    pub fn admits(&self, origin: &Project, agent: Option<Agent>) -> bool {
        let mut projects = [origin].into_iter().chain(self.overrides.then_some(&self.project));
        projects.all(|project| access::decide(self.home, self.config, project, agent) == Access::On)
    }

    /// An earlier import may have filed the same memories under a folder that has since moved.
    pub(super) fn destination_for(&self, origin: &Project) -> Destination {
        if self.overrides {
            Destination::CopyInto(whole(&self.project))
        } else {
            Destination::Project(whole(origin))
        }
    }
}

/// The project of a past session, if its transcript names a folder.
pub fn project_of(setting: &Setting) -> Option<Project> {
    Some(project::identify_past(setting.folder.as_ref()?, setting.remote_url.as_deref()))
}

/// A project without the place in it, so that all its sessions compare equal.
pub fn whole(project: &Project) -> Project {
    Project { branch: None, area: None, worktree: None, ..project.clone() }
}
