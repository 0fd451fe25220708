//! Sessions that were not recorded. The agent keeps its own transcript of them, which an import must pass by.

use std::{fs, io};

use crate::{
    base::{
        config::Home,
        files::{Marker, if_present},
    },
    protocol::{Agent, Digest},
};

const FOLDER: &str = "left-out";

/// Notes that a prompt of this session was not recorded. All of the session then stays out of imports, since
/// later answers may repeat what was said.
pub fn leave_out(home: &Home, agent: Agent, session: &str) {
    if let Err(error) = leave_out_marked(home, session_mark(agent, session)) {
        tracing::warn!("a session can't be marked as left out of imports: {error}");
    }
}

pub fn leave_out_marked(home: &Home, marker: Digest) -> io::Result<()> {
    Marker(home.folder(FOLDER)?.join(marker.to_string())).set()
}

/// The markers of all such sessions, in order.
pub fn all_left_out(home: &Home) -> io::Result<Vec<Digest>> {
    let folder = if_present(fs::read_dir(home.state.join(FOLDER)))?;
    let files = folder.into_iter().flatten().collect::<io::Result<Vec<_>>>()?;
    let mut markers: Vec<_> =
        files.iter().filter_map(|file| file.file_name().to_str()?.parse().ok()).collect();
    markers.sort_unstable();
    Ok(markers)
}

/// A marker that can't be checked counts as set.
pub fn is_left_out(home: &Home, agent: Agent, session: &str) -> bool {
    home.state.join(FOLDER).join(session_mark(agent, session).to_string()).try_exists().unwrap_or(true)
}

/// Names a session in the name of a file.
pub fn session_mark(agent: Agent, session: &str) -> Digest {
    Digest::of(&[agent.name().as_bytes(), session.as_bytes()])
}
