//! The one place that decides what the sender of a request may see and do. No I/O.

use super::{Label, Sight, backend::Result};
use crate::protocol::{
    Author, Bearer, Code, GLOBAL, Memory, MemoryKind, Operation, ProjectNumber, ProjectRef, Reach, Refusal,
    Scope,
};

/// Who sends a request: a person or an agent, here or with a token.
#[derive(Debug, Clone)]
pub struct Actor {
    author: Author,
    bearer: Option<Bearer>,
    pub reach: Reach,
}

impl Actor {
    /// Refuses what this sender may not do to any memory.
    pub fn admit(scope: &Scope, operation: &Operation) -> Result<Self> {
        use Operation::*;
        let actor = Self { author: scope.author, bearer: scope.bearer.clone(), reach: scope.reach };
        let is_elsewhere =
            scope.reach == Reach::Everything || matches!(scope.project, Some(ProjectRef::Numbered(_)));
        let refusal = match operation {
            _ if operation.writes() && actor.bearer.as_ref().is_some_and(|bearer| bearer.read_only) => {
                "this token is read-only"
            }
            Unbury { .. } if !actor.is_the_user() => {
                "only the user, at their own terminal on the store's machine, can bring back what was forgotten"
            }
            Bury { .. } | Tombstones { .. } if actor.holder().is_some() => {
                "the list of what was forgotten belongs to the store's own user"
            }
            Restore { .. } if actor.is_agent() => "only the user can restore a memory",
            Stats {} | Projects {} | Import { .. } | Bury { .. } | Tombstones { .. } => return Ok(actor),
            _ if actor.is_agent() && is_elsewhere => {
                "an agent sees only its own project; the user can run this at their own terminal"
            }
            _ => return Ok(actor),
        };
        Err(Refusal::new(Code::Forbidden, refusal))
    }

    /// An agent's `forget` only hides, and it is never shown what is hidden.
    pub fn is_agent(&self) -> bool {
        self.author == Author::Agent
    }

    /// The name on the token. `None` for the store's own user and their agents, on any machine.
    pub fn holder(&self) -> Option<&str> {
        self.bearer.as_ref()?.holder.as_deref()
    }

    pub fn has_token(&self) -> bool {
        self.bearer.is_some()
    }

    /// Whether it may hear of this machine's files and faults.
    pub fn knows_the_host(&self) -> bool {
        self.bearer.is_none() || (self.holder().is_none() && self.reach != Reach::Project)
    }

    /// Whether its description of a project may update the stored one.
    pub fn may_describe(&self, operation: &Operation) -> bool {
        self.reach != Reach::Project && (self.bearer.is_none() || operation.writes())
    }

    /// `shared` are the projects whose turns everyone reads.
    pub fn sight(&self, shared: Vec<ProjectNumber>) -> Sight {
        let turns_of = (!self.is_the_user()).then(|| Label::tag(self.holder()));
        Sight { turns_of, shared, skips_bare_prompts: self.is_agent(), ..Sight::default() }
    }

    /// Whether a session, or an entry of the injection log, is one that it may read or erase.
    pub fn owns(&self, holder: Option<&str>) -> bool {
        self.is_the_user() || self.holder() == holder
    }

    /// Refuses to erase, hide, replace or pin what is not this sender's to change.
    pub fn permit_change(&self, project: ProjectNumber, memory: &Memory) -> Result<()> {
        let (id, is_global) = (memory.id.short(), project == GLOBAL);
        let is_an_agents = memory.author == Some(Author::Agent);
        let refusal = if !self.owns(memory.holder.as_deref()) {
            format!("{id} was written by someone else, and only they or the gateway's user can change it")
        } else if is_global && memory.pinned && !self.may_pin(project) {
            format!("{id} starts every session of every project, so only the user can change it")
        } else if self.is_agent() && !is_an_agents && (is_global || memory.pinned) {
            format!("{id} is {}, so only the user can change it", if is_global { "global" } else { "pinned" })
        } else if self.is_agent() && !is_an_agents && memory.kind == MemoryKind::Rule {
            format!(
                "{id} is the user's rule, so only the user can change it, with `tenter forget {id}` in their own terminal"
            )
        } else {
            return Ok(());
        };
        Err(Refusal::new(Code::Forbidden, refusal))
    }

    /// Only the store's own user decides what the sessions of all projects start with.
    pub fn may_pin(&self, project: ProjectNumber) -> bool {
        project != GLOBAL || (!self.is_agent() && self.holder().is_none())
    }

    /// Records who writes a memory, whatever it says of itself. The user may restore anyone's.
    pub fn sign(&self, project: ProjectNumber, memory: &mut Memory) {
        if self.has_token() {
            memory.holder = self.holder().map(str::to_owned);
        }
        if matches!(memory.kind, MemoryKind::Note | MemoryKind::Rule | MemoryKind::Imported)
            && self.is_agent()
        {
            memory.author = Some(Author::Agent);
        }
        memory.pinned &= self.may_pin(project);
    }

    /// The person at their own terminal, who sees and may change everything.
    fn is_the_user(&self) -> bool {
        !self.is_agent() && self.bearer.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Project;

    /// `token` is empty for none, and `me` for the user's own.
    fn actor(author: Author, token: &str) -> Actor {
        let bearer = Bearer { holder: (token != "me").then(|| token.to_owned()), read_only: false };
        let scope =
            Scope { bearer: (!token.is_empty()).then_some(bearer), ..Scope::of(Project::default(), author) };
        Actor::admit(&scope, &Operation::Stats {}).unwrap()
    }

    #[test]
    fn each_sender_sees_and_changes_only_what_is_theirs() {
        let note = Memory { kind: MemoryKind::Note, author: Some(Author::Person), ..Memory::default() };
        let turn =
            Memory { kind: MemoryKind::Turn, text: "ab".into(), answer_at: Some(1), ..Memory::default() };
        let of_ci = |memory: &Memory| Memory { holder: Some("ci".into()), ..memory.clone() };
        let memories = [
            (1, note.clone()),
            (1, of_ci(&note)),
            (1, turn.clone()),
            (1, of_ci(&turn)),
            (1, Memory { answer_at: Some(2), ..turn.clone() }),
            (1, Memory { pinned: true, ..note.clone() }),
            (GLOBAL, note.clone()),
            (GLOBAL, Memory { pinned: true, author: Some(Author::Agent), ..note.clone() }),
        ];
        // For each memory: `w` if it is seen and may be changed, `r` if it is only seen.
        for (author, token, expected) in [
            (Author::Person, "", "wwwwwwww"),
            (Author::Agent, "", "wrw--rrr"),
            (Author::Person, "me", "wrw-wwww"),
            (Author::Person, "ci", "rw-w-rrr"),
            (Author::Agent, "other", "rr---rrr"),
        ] {
            let actor = actor(author, token);
            let right = |(project, memory): &(_, Memory)| match actor.permit_change(*project, memory) {
                _ if !actor.sight(Vec::new()).admits(*project, Label::of(memory)) => '-',
                Ok(()) => 'w',
                Err(_) => 'r',
            };
            assert_eq!(memories.iter().map(right).collect::<String>(), expected, "{author:?} {token}");
        }
    }
}
