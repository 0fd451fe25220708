use std::sync::Arc;

use super::{
    Database,
    tokens::{Grant, Tokens},
};
use crate::{
    base::config::Home,
    memory::{SEE_THE_HOST, backend::Result},
    protocol::{Answer, Code, Digest, Refusal, Request},
    runtime::link::Link,
};

pub const NO_DATABASE: &str = "the gateway can't reach its database";

/// Where a gateway keeps memories and tokens. Its faults name files and addresses, so no client is told their words.
#[derive(Clone)]
pub enum Store {
    /// With this machine's owner, and in its home.
    Embedded(Arc<Home>, Link),
    Database(Arc<Database>),
}

impl Store {
    pub fn send(&self, request: Request) -> Answer {
        let answer = match self {
            Self::Embedded(_, link) => link.send(request),
            Self::Database(database) => database.handle(request),
        };
        answer.map_err(|refusal| self.for_a_client(refusal))
    }

    /// `None` for a token that is wrong or revoked.
    pub fn grant(&self, hash: Digest) -> Result<Option<Grant>> {
        let found = match self {
            Self::Embedded(home, _) => Tokens::Files(home)
                .find(hash)
                .inspect_err(|error| tracing::error!(%error, "can't read a token")),
            Self::Database(database) => {
                database.records().and_then(|records| Tokens::Database(records).find(hash))
            }
        };
        found.map_err(|refusal| self.for_a_client(refusal))
    }

    /// Whether a load balancer should send requests here. An owner is started by the next request that needs one.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::Embedded(..) => Ok(()),
            Self::Database(database) => database.check().map_err(|refusal| self.for_a_client(refusal)),
        }
    }

    fn for_a_client(&self, refusal: Refusal) -> Refusal {
        match (refusal.code, self) {
            (Code::Unavailable, Self::Database(_)) => Refusal::new(Code::Unavailable, NO_DATABASE),
            (Code::Unavailable | Code::StoreUnavailable, _) => Refusal::new(refusal.code, SEE_THE_HOST),
            _ => refusal,
        }
    }
}
