//! The role of holding the store, the model and the hosted hooks, and of serving them on a socket.
//!
//! Whoever holds the [`OwnerLock`] may start an [`Owner`]. The role can be given up, so a worker may hold it
//! for a while and go on as a forwarder.

mod calls;
mod connection;
mod crashes;
mod detached;
mod keeper;
mod lock;
mod older;
pub mod socket;
mod store;
mod succession;

use std::{
    io,
    path::PathBuf,
    sync::{Arc, Weak, mpsc},
    thread::{self, JoinHandle},
    time::Instant,
};

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub use self::{
    calls::public_request,
    crashes::Crashes,
    detached::{adopt_lock, start_detached},
    lock::OwnerLock,
    store::{disk_problem, last_stats},
    succession::{newer_build_is_taking_over, this_build},
};
use self::{connection::Connections, keeper::Keeper, store::Store};
use crate::{
    base::{
        config::{Home, LiveConfig},
        files::{self, Marker},
    },
    hooks::{HookStatus, Host},
    protocol::{Code, Refusal},
};

/// As on Linux. macOS allows 256 unless asked, which the store and the sessions can use up.
const OPEN_FILES: u64 = 1024;

/// The result of the socket's `status`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OwnerStatus {
    pub pid: u32,
    pub version: String,
    pub socket: PathBuf,
    /// Why the store can't be opened or written, if so.
    pub store_problem: Option<String>,
    pub hooks: Vec<HookStatus>,
}

/// What kind of process holds the role, which decides when it ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Tenure {
    /// A worker or a gateway, which goes on after it has given the role up.
    #[value(skip)]
    Guest,
    /// `tenter serve`: until it is stopped.
    #[value(skip)]
    Foreground,
    /// Started by a short-lived command: until it has been idle.
    Detached,
    /// Started to finish another owner's background work: until that is done, unless it gets requests.
    Successor,
}

/// Why the role ends.
#[derive(Debug, Clone, Copy)]
pub enum Ending {
    /// Another process should be able to take over at once.
    Yield,
    /// This process exits by that time, and a successor finishes any background work.
    Exit(Instant),
}

/// A running owner.
pub struct Owner {
    /// Any thread may end the role through this. Sending fails only if it is over already.
    pub endings: mpsc::Sender<Ending>,
    keeper: JoinHandle<()>,
}

impl Owner {
    /// Binds the socket and returns. The store opens in the background, and requests wait for it.
    pub fn start(home: &Home, lock: OwnerLock, tenure: Tenure) -> io::Result<Self> {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        if address_limit().is_some() {
            // glibc reserves 64 MiB of addresses for each thread's heap, which would leave none for the model.
            #[expect(unsafe_code, reason = "it only sets one of the allocator's numbers, under its lock")]
            unsafe {
                nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1);
            }
        }
        let _ = files::allow_open(OPEN_FILES);
        let (endings, ended) = mpsc::channel();
        let shared = Arc::new_cyclic(|shared: &Weak<Shared>| {
            let shared = shared.clone();
            let config = Arc::new(LiveConfig::new(home.config_file.clone()));
            Shared {
                home: home.clone(),
                store: Store::new(home.clone(), config.clone()),
                config,
                hooks: Host::new(Arc::new(move |request| {
                    shared.upgrade().ok_or_else(leaving)?.store.handle(request)
                })),
                connections: Connections::default(),
                socket: Mutex::default(),
                endings: endings.clone(),
            }
        });
        let keeper = Keeper::new(shared, lock, tenure)?;
        let keeper = thread::Builder::new().name("keeper".into()).spawn(move || keeper.run(&ended))?;
        Ok(Self { endings, keeper })
    }

    /// Returns when the role is over.
    pub fn wait(self) {
        let _ = self.keeper.join();
    }
}

/// What the keeper and the connections' threads share.
struct Shared {
    home: Home,
    config: Arc<LiveConfig>,
    store: Store,
    hooks: Host,
    connections: Connections,
    socket: Mutex<PathBuf>,
    endings: mpsc::Sender<Ending>,
}

/// Says that a caller has just waited in vain for the owner, so that the next ones don't.
pub fn stall_marker(home: &Home) -> Marker {
    Marker(home.owner_file("owner.stalled"))
}

/// The bytes that `ulimit -v` allows this process.
fn address_limit() -> Option<u64> {
    getrlimit(Resource::RLIMIT_AS).ok().map(|(limit, _)| limit).filter(|&limit| limit != RLIM_INFINITY)
}

fn leaving() -> Refusal {
    Refusal::new(Code::ShuttingDown, "this owner is stepping down; connect again")
}
