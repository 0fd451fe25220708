//! Threads that give way to everything else.

use std::{io, num::NonZero, thread};

use nix::libc;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A rayon pool of low priority. Work in it must hold no lock that a prompt could wait for, since a busy
/// machine may leave it unscheduled for long.
pub struct LowPriority(ThreadPool);

impl LowPriority {
    /// Takes half of the cores, and four at most.
    pub fn start() -> io::Result<Self> {
        let threads = (thread::available_parallelism().map_or(1, NonZero::get) / 2).clamp(1, 4);
        let pool = ThreadPoolBuilder::new().num_threads(threads).start_handler(|_| lower_this_thread());
        pool.build().map(Self).map_err(io::Error::other)
    }

    pub fn pool(&self) -> &ThreadPool {
        &self.0
    }
}

#[expect(
    unsafe_code,
    reason = "nix wraps neither call; they take plain numbers and affect this thread alone"
)]
fn lower_this_thread() {
    #[cfg(target_os = "linux")]
    unsafe {
        libc::nice(10);
    }
    #[cfg(target_os = "macos")]
    unsafe {
        libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0);
    }
}
