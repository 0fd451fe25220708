//! Holding a request, and its answer, to what a token may do. Nothing that a client says widens it.

use super::{Store, tokens::Grant};
use crate::{
    protocol::{
        Answer, Bearer, Code, Operation, Project, ProjectRef, ProjectSummary, Reach, Refusal, Request, Scope,
        read_answer,
    },
    runtime::link::http::{host, shared_remote},
};

/// One whose token the gateway has accepted.
#[derive(Clone)]
pub struct Client {
    pub grant: Grant,
    pub store: Store,
    /// A project that it named, as the store describes it. Unlike its own descriptions, this one is believed.
    pub entered: Option<Project>,
}

impl Client {
    /// Memory decides what a holder may see and change, from the `bearer` that is set here.
    pub fn send(&self, mut request: Request) -> Answer {
        let Grant { id, holder, read_only, project, .. } = &self.grant;
        self.grant.label().confine(&mut request.operation)?;
        request.scope.bearer = Some(Bearer { holder: holder.clone(), read_only: *read_only });
        // Only this machine's own folders and sessions have no host.
        match (project, &mut request.scope.project) {
            (Some(own), _) => self.hold_to(own, &mut request)?,
            (None, Some(ProjectRef::Described(stored))) if Some(&*stored) == self.entered.as_ref() => {}
            (None, Some(ProjectRef::Described(theirs))) => host::mark(theirs, &format!("token-{id}")),
            (None, _) if matches!(request.operation, Operation::Observe(_)) => {
                return Err(Refusal::new(Code::InvalidParams, "an event must describe its project"));
            }
            (None, _) => {}
        }
        self.store.send(request)
    }

    /// The stored projects that the token may read.
    pub fn projects(&self) -> Result<Vec<ProjectSummary>, Refusal> {
        read_answer(self.send(Request::new(Operation::Projects {}, Scope::everything())))
    }

    fn hold_to(&self, own: &Project, request: &mut Request) -> Result<(), Refusal> {
        let project = match request.scope.project.take() {
            None => own.clone(),
            Some(ProjectRef::Described(theirs)) if may_be(&theirs, own) => {
                if let Operation::Observe(observation) = &mut request.operation {
                    observation.step.move_files(&theirs.root, &own.root);
                }
                Project { branch: theirs.branch, area: theirs.area, ..own.clone() }
            }
            Some(ProjectRef::Numbered(number))
                if self.projects()?.iter().any(|summary| summary.number == number) =>
            {
                own.clone()
            }
            Some(_) => return Err(out_of_reach(own)),
        };
        request.scope.project = Some(ProjectRef::Described(project));
        request.scope.reach = Reach::Project;
        Ok(())
    }
}

pub(super) fn out_of_reach(own: &Project) -> Refusal {
    Refusal::new(Code::Forbidden, format!("this token covers only the project {}", own.name))
}

/// False if the client's remote shows that it works on something else. Its paths show nothing.
fn may_be(theirs: &Project, own: &Project) -> bool {
    match (shared_remote(theirs), shared_remote(own)) {
        (None, _) => true,
        (Some(theirs), Some(own)) => theirs == own,
        (Some(theirs), None) => theirs.rsplit('/').next() == Some(&own.name.to_lowercase()),
    }
}
