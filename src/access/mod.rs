//! Whether a session may record and recall: the environment, the config and `tenter pause` decide.

use crate::{
    config::{Config, Home},
    protocol::{Agent, Code, Operation, Project, Refusal},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    Off,
    ReadOnly,
    On,
}

/// Whether `TENTER_MEMORY=off` is set for this process.
pub fn is_off_by_env() -> bool {
    std::env::var_os("TENTER_MEMORY").is_some_and(|value| value == "off") // UNBUILT
}

/// What this process may do in `project`. `agent` is absent where it is not known.
pub fn decide(_home: &Home, _config: &Config, _project: &Project, _agent: Option<Agent>) -> Access {
    if is_off_by_env() { Access::Off } else { Access::On } // UNBUILT
}

/// Notes that a prompt of this session was not recorded, so that no later import brings it in.
pub fn leave_out(_home: &Home, _agent: Agent, _session: &str) {} // UNBUILT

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
