//! The handle that callers use to reach memory.

use serde::de::DeserializeOwned;

use crate::{
    config::{Config, Home},
    memory::Service,
    owner::OwnerStatus,
    protocol::{Answer, Refusal, Request, read_answer},
};

/// Reaches the owner, and starts one if there is none. Many threads may share it.
pub struct Link {
    home: Home,
}

impl Link {
    pub fn new(home: Home) -> Self {
        Self { home }
    }

    /// Sends a request for someone who can wait, again if the owner changes meanwhile.
    pub fn send(&self, request: Request) -> Answer {
        let config = Config::load(&self.home.config_file); // UNBUILT
        let service = Service::open(&self.home, &config)?;
        let answer = service.handle(&config, request);
        service.close();
        answer
    }

    pub fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T, Refusal> {
        read_answer(self.send(request))
    }

    /// `None` if no owner runs. Starts none.
    pub fn owner_status(&self) -> Result<Option<OwnerStatus>, Refusal> {
        Ok(None) // UNBUILT
    }
}
