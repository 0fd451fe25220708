//! Waiting for a pipe or socket, with a deadline.

use std::{os::fd::BorrowedFd, time::Instant};

use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, PollTimeout, poll},
};

/// Waits until one of `sources` can be read or has ended, and says which. None, once `until` has passed.
pub fn readable<const N: usize>(sources: [BorrowedFd<'_>; N], until: Option<Instant>) -> [bool; N] {
    wait(sources, PollFlags::POLLIN, until)
}

pub fn writable(sink: BorrowedFd<'_>, until: Instant) -> bool {
    wait([sink], PollFlags::POLLOUT, Some(until))[0]
}

fn wait<const N: usize>(files: [BorrowedFd<'_>; N], event: PollFlags, until: Option<Instant>) -> [bool; N] {
    let mut watched = files.map(|file| PollFd::new(file, event));
    loop {
        let timeout = until.map_or(PollTimeout::NONE, |until| {
            let milliseconds = until.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000);
            PollTimeout::try_from(milliseconds).unwrap_or(PollTimeout::MAX)
        });
        if poll(&mut watched, timeout) != Err(Errno::EINTR) {
            return watched.map(|file| file.any().unwrap_or(true));
        }
    }
}
