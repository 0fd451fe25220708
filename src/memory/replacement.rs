//! A memory and those that replaced it form a chain, of which only the last is given to sessions.

use std::collections::HashSet;

use super::{
    Service,
    backend::{Lock, Result, Transaction},
    view::View,
};
use crate::protocol::{Code, Memory, Noted, ProjectNumber, Refusal};

impl Service {
    /// Undoes a hiding or a replacement. What stood in the memory's place is kept, as replaced by it.
    pub(super) fn restore(&self, view: &View<'_>, digits: &str) -> Result<Noted> {
        let mut transaction = self.records.begin(Lock::Store)?;
        let (project, mut memory) = view.open(&*transaction, digits)?;
        view.actor.permit_change(project, &memory)?;
        let (its_project, mut successor) = latest_version(&*transaction, view, (project, memory.clone()))?;
        let mut swapped = None;
        if successor.id != memory.id {
            view.actor.permit_change(its_project, &successor)?;
            successor.replaced_by = Some(memory.id);
            transaction.update(its_project, &successor)?;
            let id = successor.id.short();
            swapped = Some(format!("It takes the place of {id}; `tenter restore {id}` swaps them back."));
        }
        (memory.hidden, memory.replaced_by) = (false, None);
        transaction.update(project, &memory)?;
        self.commit_to_disk(transaction)?;
        let noted = self.noted(view, memory)?;
        let notice =
            swapped.into_iter().chain(noted.notice).reduce(|first, second| format!("{first} {second}"));
        Ok(Noted { notice, ..noted })
    }
}

/// The end of this memory's chain, which is the memory itself unless it was replaced by one that is still stored.
pub fn latest_version(
    records: &dyn Transaction,
    view: &View<'_>,
    (mut project, mut memory): (ProjectNumber, Memory),
) -> Result<(ProjectNumber, Memory)> {
    // An import may bring a chain that is a ring.
    let mut passed = HashSet::from([memory.id]);
    while let Some(id) = memory.replaced_by.filter(|&id| passed.insert(id)) {
        let mut holders: Vec<_> = records.ids(id..=id)?.into_iter().map(|(holder, _)| holder).collect();
        holders.sort_by_key(|&holder| (holder != project, !view.reaches(holder)));
        let Some(newer) = records.find(&holders, id)? else { break };
        if !view.reaches(newer.0) {
            let error =
                format!("{} was replaced by a memory that is out of reach from here", memory.id.short());
            return Err(Refusal::new(Code::Forbidden, error));
        }
        (project, memory) = newer;
    }
    Ok((project, memory))
}
