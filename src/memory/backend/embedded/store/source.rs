//! The store, as the search indexes follow it.

use std::{collections::BTreeSet, io, ops::Bound, sync::Arc};

use super::{Batch, Counts, Store, keys::Address, timeline};
use crate::{
    memory::backend::embedded::index::{Serial, Source},
    protocol::{Memory, ProjectNumber},
};

impl Source for Store {
    fn projects(&self) -> io::Result<Vec<(ProjectNumber, Serial)>> {
        Ok(self.catalog.read().counts.iter().map(|(&number, counts)| (number, counts.last_serial)).collect())
    }

    fn last_serial(&self, project: ProjectNumber) -> Serial {
        self.counts(project).last_serial
    }

    fn after(
        &self,
        project: ProjectNumber,
        serial: Serial,
        limit: usize,
    ) -> io::Result<Vec<(Serial, Memory)>> {
        let Counts { first_volume, last_serial: last, .. } = self.counts(project);
        if serial >= last {
            return Ok(Vec::new());
        }
        let reader = Batch::new(self, false);
        let bound = |serial| Bound::Included(first_volume.memory_key(Address { project, serial }));
        first_volume
            .volumes(serial, last)
            .flat_map(|volume| self.engine.range(volume, (bound(serial + 1), bound(last))))
            .take(limit)
            .map(|pair| {
                let (key, value) = pair?;
                let memory = reader.decode_memory(project, &value).map_err(io::Error::other)?;
                Ok((first_volume.serial_of(&key), memory))
            })
            .collect()
    }

    fn get(&self, project: ProjectNumber, serial: Serial) -> io::Result<Option<Memory>> {
        let found =
            Batch::new(self, false).memory_at(Address { project, serial }).map_err(io::Error::other)?;
        Ok(found.map(|(memory, _)| memory))
    }

    fn changing(&self, project: ProjectNumber, file: &str) -> io::Result<Vec<Serial>> {
        timeline::serials_changing(&Batch::new(self, false), project, file).map_err(io::Error::other)
    }

    fn withdrawn(&self, project: ProjectNumber) -> Arc<BTreeSet<Serial>> {
        self.catalog.read().withdrawn.get(&project).cloned().unwrap_or_default()
    }
}
