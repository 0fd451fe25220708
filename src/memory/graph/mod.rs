//! The links that capture already knows. Nothing is stored for them: they are worked out from a bounded sample of
//! the memories that the reader may see, so no link or count can tell of any other.

mod drawing;
mod survey;

use self::{drawing::Drawing, survey::Surveyor};
use super::{Service, backend::Result, read::narrowed, view::View};
use crate::protocol::{Around, Code, Graph, Refusal};

const USUAL_LIMIT: usize = 20;
const MAX_LIMIT: usize = 100;

impl Service {
    pub(super) fn graph(&self, view: &View<'_>, around: &Around) -> Result<Graph> {
        let Around { memory, file, session, since, limit } = around;
        if [memory, file, session].into_iter().flatten().count() > 1 {
            return Err(Refusal::new(Code::InvalidParams, "name only one of `memory`, `file` and `session`"));
        }
        let (records, limit) = (&*self.read()?, limit.unwrap_or(USUAL_LIMIT).clamp(1, MAX_LIMIT));
        let centre = memory.as_ref().map(|digits| view.open(records, digits)).transpose()?;
        let projects = match &centre {
            Some((project, _)) if view.project.is_none() || !view.own.contains(project) => vec![*project],
            _ => view.own.clone(),
        };
        let sight = view.sight(records, &view.with_global(&projects))?;
        let sight = narrowed(sight, view, file.as_deref(), since.as_deref())?;
        let surveyor = Surveyor { records, view, projects, sight, limit };
        let survey = match (centre, session) {
            (Some(centre), _) => surveyor.around_memory(centre)?,
            (None, Some(session)) => surveyor.around_session(session)?,
            (None, None) => surveyor.around_latest_turns()?,
        };
        Ok(Drawing::of(view, &survey))
    }
}
