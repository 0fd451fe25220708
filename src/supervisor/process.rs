use std::{
    collections::VecDeque,
    future::pending,
    io::{self, PipeReader},
    os::fd::AsFd,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    net::unix::pipe::Sender,
    process::{ChildStderr, ChildStdout, Command},
    select,
    time::{Instant, sleep_until},
};

use super::{Error, group::Group, tail::Tail};

/// Small, so that one read of a flood is soon dealt with.
const READ_BYTES: usize = 16 * 1024;

/// After the exit, the pipes are read for this long and this much: a process outside the group may hold them.
const DRAIN_TIME: Duration = Duration::from_millis(20);
const DRAIN_BYTES: usize = 2 * 1024 * 1024;

/// A child and its three pipes, none of which can block the others.
pub struct Process {
    pub group: Group,
    stdin: Option<Sender>,
    unsent: VecDeque<u8>,
    /// The child's own end of stdin, kept until it is seen to have read from it.
    probe: Option<PipeReader>,
    wrote: bool,
    stdout: Output<ChildStdout>,
    stderr: Output<ChildStderr>,
    tail: Tail,
    exit: Option<Exit>,
}

pub enum Activity<'a> {
    Stdout(&'a [u8]),
    Stderr,
    /// Nothing for the caller to handle, but there may be room to send.
    Progress,
    /// The child has ended, and all that it wrote was reported.
    Ended(ExitStatus),
}

struct Exit {
    status: ExitStatus,
    drain_until: Instant,
    drained: usize,
}

impl Process {
    pub fn spawn(command: &mut Command, tail: Tail) -> Result<Self, Error> {
        let spawned = Self::spawn_piped(command, tail);
        // The command would keep the pipe open.
        command.stdin(Stdio::null());
        spawned.map_err(|cause| Error::Spawn { program: command.as_std().get_program().into(), cause })
    }

    fn spawn_piped(command: &mut Command, tail: Tail) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let stdin = Sender::from_owned_fd(writer.into())?;
        command.stdin(reader.try_clone()?).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = Group::spawn(command)?;
        tail.clear();
        Ok(Self {
            stdin: Some(stdin),
            unsent: VecDeque::new(),
            probe: Some(reader),
            wrote: false,
            stdout: Output::new(group.leader.stdout.take()),
            stderr: Output::new(group.leader.stderr.take()),
            group,
            tail,
            exit: None,
        })
    }

    /// Queues bytes for stdin; `next` writes them.
    pub fn send(&mut self, bytes: Vec<u8>) {
        // Look now: once these bytes are in the pipe, they hide that the earlier ones were read.
        self.has_read();
        if self.unsent.is_empty() { self.unsent = bytes.into() } else { self.unsent.extend(bytes) }
    }

    pub fn unsent_bytes(&self) -> usize {
        self.unsent.len()
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    pub fn has_exited(&self) -> bool {
        self.exit.is_some()
    }

    /// Whether the child has ever emptied its stdin, which tells a hang from a slow start.
    pub fn has_read(&mut self) -> bool {
        let is_empty = |pipe: &PipeReader| {
            poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) == Ok(0)
        };
        self.probe.take_if(|pipe| self.wrote && is_empty(pipe));
        self.probe.is_none()
    }

    /// Waits for one thing to happen. Safe to cancel. Unless `reading`, output stays in the pipes.
    pub async fn next(&mut self, reading: bool) -> Activity<'_> {
        let Some(exit) = &mut self.exit else { return self.next_while_running(reading).await };
        if exit.drained > DRAIN_BYTES || (self.stdout.pipe.is_none() && self.stderr.pipe.is_none()) {
            return Activity::Ended(exit.status);
        }
        select! {
            biased;
            bytes = self.stdout.read() => {
                exit.drained += bytes.len();
                Activity::Stdout(bytes)
            }
            bytes = self.stderr.read() => {
                exit.drained += bytes.len();
                self.tail.push(bytes);
                Activity::Stderr
            }
            () = sleep_until(exit.drain_until) => Activity::Ended(exit.status),
        }
    }

    async fn next_while_running(&mut self, reading: bool) -> Activity<'_> {
        select! {
            bytes = self.stdout.read(), if reading => return Activity::Stdout(bytes),
            bytes = self.stderr.read(), if reading => {
                self.tail.push(bytes);
                return Activity::Stderr;
            }
            written = write(&mut self.stdin, self.unsent.as_slices().0) => match written {
                Ok(count) => {
                    self.wrote = true;
                    self.unsent.drain(..count);
                    if self.unsent.is_empty() {
                        self.unsent = VecDeque::new();
                    }
                }
                Err(_) => self.stdin = None,
            },
            status = self.group.leader.wait() => {
                self.group.kill();
                // There is no status if the application reaps all its children itself.
                let status = status.unwrap_or_default();
                self.exit = Some(Exit { status, drain_until: Instant::now() + DRAIN_TIME, drained: 0 });
            }
        }
        Activity::Progress
    }
}

async fn write(pipe: &mut Option<Sender>, bytes: &[u8]) -> io::Result<usize> {
    match pipe {
        Some(pipe) if !bytes.is_empty() => pipe.write(bytes).await,
        _ => pending().await,
    }
}

struct Output<R> {
    pipe: Option<R>,
    buffer: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Output<R> {
    fn new(pipe: Option<R>) -> Self {
        Self { pipe, buffer: vec![0; READ_BYTES] }
    }

    /// Returns no bytes at the pipe's end, and never returns after that.
    async fn read(&mut self) -> &[u8] {
        let Some(pipe) = &mut self.pipe else { return pending().await };
        let count = pipe.read(&mut self.buffer).await.unwrap_or(0);
        if count == 0 {
            self.pipe = None;
        }
        &self.buffer[..count]
    }
}
