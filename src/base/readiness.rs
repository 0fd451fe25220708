//! Waiting for a pipe or socket, with a deadline.

use std::{
    io,
    os::fd::{AsFd, AsRawFd, BorrowedFd},
    time::Instant,
};

use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, PollTimeout, poll},
};

/// Waits until one of `sources` can be read or has ended, and says which. None, once `until` has passed.
pub fn readable<const N: usize>(sources: [BorrowedFd<'_>; N], until: Option<Instant>) -> [bool; N] {
    wait(sources, PollFlags::POLLIN, until)
}

/// Writes to stdout, which some hosts hand over in non-blocking mode.
pub fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    write_all(io::stdout().as_fd(), bytes, || Ok(None))
}

/// Writes to a sink that may be non-blocking. Each time it is full, `patience` says until when to wait.
pub fn write_all(
    sink: BorrowedFd<'_>,
    mut bytes: &[u8],
    patience: impl Fn() -> io::Result<Option<Instant>>,
) -> io::Result<()> {
    while !bytes.is_empty() {
        match nix::unistd::write(sink, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::EAGAIN | Errno::EINTR) => _ = wait([sink], PollFlags::POLLOUT, patience()?),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

fn wait<const N: usize>(files: [BorrowedFd<'_>; N], event: PollFlags, until: Option<Instant>) -> [bool; N] {
    let mut watched = files.map(|file| PollFd::new(file, event));
    loop {
        let timeout = until.map_or(PollTimeout::NONE, |until| {
            let milliseconds = until.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000);
            PollTimeout::try_from(milliseconds).unwrap_or(PollTimeout::MAX)
        });
        if poll(&mut watched, timeout) != Err(Errno::EINTR) {
            // Of a file that is listed twice, macOS marks only one entry.
            let ready = || watched.iter().filter(|entry| entry.any().unwrap_or(true));
            return files.map(|file| ready().any(|entry| entry.as_fd().as_raw_fd() == file.as_raw_fd()));
        }
    }
}
