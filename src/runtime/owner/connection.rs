//! One thread for each client of the socket.

use std::{
    io::{self, Read, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    process,
    sync::{
        Arc, Weak,
        mpsc::{self, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde::Serialize;

use super::{Ending, Shared, calls, leaving, older, succession};
use crate::{
    base::logging::contain_panic,
    protocol::{
        Answer, Call, Code, Frame, Hello, Line, LineSplitter, Refusal, Reply, Welcome, answer, to_line,
    },
};

/// A client that stopped reading must not keep the owner busy for ever.
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn serve(shared: &Arc<Shared>, stream: UnixStream) {
    let stream = Arc::new(stream);
    if shared.connections.register(&stream) {
        let connection = Connection { shared: shared.clone(), stream, greeted: false };
        let spare = shared.connections.0.lock().spare_thread.take();
        if let Some(spare) = spare {
            let _ = spare.send(connection);
        } else if let Err(error) = thread::Builder::new().name("connection".into()).spawn(|| work(connection))
        {
            tracing::warn!(%error, "can't serve a connection");
        }
    }
}

/// The thread that finished last stays for the next client, since starting one is a twentieth of a hook's time.
fn work(first: Connection) {
    let mut next = Some(first);
    while let Some(connection) = next {
        let (shared, (sender, handed_over)) = (connection.shared.clone(), mpsc::sync_channel(1));
        let _ = connection.run();
        shared.connections.0.lock().spare_thread = Some(sender);
        drop(shared);
        next = handed_over.recv().ok();
    }
}

/// The open connections, and what they are doing.
#[derive(Default)]
pub(super) struct Connections(Mutex<Activity>);

#[derive(Default)]
struct Activity {
    streams: Vec<Weak<UnixStream>>,
    requests: usize,
    last_used: Option<Instant>,
    leaving: bool,
    spare_thread: Option<SyncSender<Connection>>,
}

impl Connections {
    /// When a request last did more than look at the owner.
    pub fn last_used(&self) -> Option<Instant> {
        self.0.lock().last_used
    }

    pub fn is_busy(&self) -> bool {
        self.0.lock().requests > 0
    }

    pub fn refuse_new_requests(&self) {
        self.0.lock().leaving = true;
    }

    pub fn close_all(&self) {
        for stream in self.0.lock().streams.drain(..).filter_map(|stream| stream.upgrade()) {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    fn register(&self, stream: &Arc<UnixStream>) -> bool {
        let mut activity = self.0.lock();
        activity.streams.retain(|stream| stream.strong_count() > 0);
        activity.streams.push(Arc::downgrade(stream));
        !activity.leaving
    }

    /// Counts a request as in progress until the guard drops. `None` if the owner is leaving.
    fn begin(&self, is_use: bool) -> Option<InProgress<'_>> {
        let mut activity = self.0.lock();
        (!activity.leaving).then(|| {
            activity.requests += 1;
            InProgress { connections: self, is_use }
        })
    }
}

struct InProgress<'a> {
    connections: &'a Connections,
    is_use: bool,
}

impl Drop for InProgress<'_> {
    fn drop(&mut self) {
        let mut activity = self.connections.0.lock();
        activity.requests -= 1;
        if self.is_use {
            activity.last_used = Some(Instant::now());
        }
    }
}

struct Connection {
    shared: Arc<Shared>,
    stream: Arc<UnixStream>,
    greeted: bool,
}

impl Connection {
    /// Any error ends the connection; the client connects again if it cares.
    fn run(mut self) -> io::Result<()> {
        self.stream.set_write_timeout(Some(WRITE_TIMEOUT))?;
        let mut splitter = LineSplitter::default();
        let mut buffer = [0; 16 * 1024];
        loop {
            let lines = match (&*self.stream).read(&mut buffer) {
                Ok(0) => return splitter.finish().map_or(Ok(()), |line| self.take(&line).map(drop)),
                Ok(length) => splitter.push(&buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            for line in lines {
                if !self.take(&line)? {
                    return Ok(());
                }
            }
        }
    }

    /// Answers one line, and returns whether the connection goes on.
    fn take(&mut self, line: &Line) -> io::Result<bool> {
        let shared = self.shared.clone();
        let (id, call) = match Frame::parse(line) {
            Ok(Frame::Operation { id, call }) => (id, call),
            Ok(Frame::Bare(query)) => {
                let _in_progress = shared.connections.begin(true);
                return self.write(&calls::search_in_one_line(&shared, query)).map(|()| false);
            }
            Ok(Frame::Event { id, .. }) => {
                let refusal =
                    Refusal::new(Code::InvalidFrame, "the socket takes no events; use `tenter hook`");
                return self.write(&Reply::new(id, Err(refusal))).map(|()| true);
            }
            Ok(Frame::Reply(_)) => return Ok(true),
            Err(bad) => return self.write(&Reply::from(bad)).map(|()| self.greeted),
        };
        // Watching the owner must not keep it alive.
        let in_progress =
            shared.connections.begin(!matches!(&*call.op, "hello" | "ping" | "status" | "stats"));
        let outcome = match (&in_progress, &*call.op, self.greeted) {
            (None, ..) => Err(leaving()),
            (_, "hello", _) => self.greet(call),
            (_, _, false) => Err(Refusal::new(Code::HelloRequired, "the socket opens with `hello`")),
            _ => contain_panic(|| calls::carry_out(&shared, call)),
        };
        let is_final = |refusal: &Refusal| matches!(refusal.code, Code::WrongProtocol | Code::ShuttingDown);
        let goes_on = !outcome.as_ref().is_err_and(is_final);
        self.write(&Reply::new(id, outcome)).map(|()| goes_on)
    }

    fn greet(&mut self, call: Call) -> Answer {
        let hello = Hello::from_call(&call, self.greeted)?;
        // Before the protocol check, so that an upgrade replaces this owner even if the protocol changed.
        if let Some(build) = hello.build.as_ref().filter(|build| succession::is_newer(build)) {
            succession::make_way_for(&self.shared.home, build);
            let _ = self.shared.endings.send(Ending::Yield);
            return Err(leaving());
        }
        hello.check_protocol()?;
        if hello.build.as_ref().is_some_and(succession::is_older_version) {
            older::note_peer(&self.shared.home, &self.stream);
        }
        self.greeted = true;
        answer(&Welcome::from_process(process::id()))
    }

    fn write(&self, frame: &impl Serialize) -> io::Result<()> {
        (&*self.stream).write_all(&to_line(frame).map_err(io::Error::other)?)
    }
}
