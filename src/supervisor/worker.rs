use std::{collections::BTreeMap, mem, process::ExitStatus, time::Duration};

use serde_json::json;
use tokio::{
    process::Command,
    select,
    sync::oneshot,
    task::yield_now,
    time::{Instant, sleep_until},
};

use super::{
    Error,
    builder::Settings,
    calls::Calls,
    process::{Activity, Process},
    tail::Tail,
};
use crate::protocol::{
    Answer, BadFrame, Code, Frame, Line, LineSplitter, MAX_FRAME_BYTES, Reply, RequestId, to_line,
};

/// A worker with this many unanswered calls is not read from until they are fewer.
const MAX_WAITING_CALLS: usize = 64;

/// How long noise from an idle worker is left unread, so that a flood costs its writer and not us.
const NOISE_PAUSE: Duration = Duration::from_millis(20);

/// A request on its way to a worker.
pub struct Request {
    pub id: u64,
    pub line: Vec<u8>,
    pub asked: Instant,
    pub timeout: Duration,
    /// With a fallback, it need not wait for a restart.
    pub has_fallback: bool,
    pub caller: oneshot::Sender<Result<Answer, Error>>,
}

/// One run of the worker's command, and the requests that it owes a reply.
pub struct Worker {
    pub process: Process,
    /// How many requests it has answered.
    pub replies: u64,
    lines: LineSplitter,
    /// A request stays here after its caller has left, since the worker is still busy with it.
    owed: BTreeMap<u64, Owed>,
    calls: Calls,
    tail: Tail,
    started: Instant,
    was_starting: bool,
    last_noise: Option<Instant>,
}

struct Owed {
    caller: oneshot::Sender<Result<Answer, Error>>,
    due: Instant,
    patience: Duration,
    replies_before: u64,
}

impl Worker {
    pub fn spawn(command: &mut Command, settings: &Settings, tail: Tail) -> Result<Self, Error> {
        let mut process = Process::spawn(command, tail.clone())?;
        if let Some(hello) = &settings.hello {
            let frame = json!({"id": "hello", "op": "hello", "params": hello});
            process.send(to_line(&frame).map_err(Error::BadRequest)?);
        }
        Ok(Self {
            process,
            replies: 0,
            lines: LineSplitter::default(),
            owed: BTreeMap::new(),
            calls: Calls::new(settings.handler.clone()),
            tail,
            started: Instant::now(),
            was_starting: false,
            last_noise: None,
        })
    }

    pub fn has_room(&self, settings: &Settings) -> bool {
        self.owed.len() < settings.max_in_flight
            && self.process.unsent_bytes() == 0
            && !self.process.has_exited()
    }

    pub fn send(&mut self, request: Request, settings: &Settings) {
        // One impatient caller, or one that spent its time in the queue, does not prove a hang.
        let patience = request.timeout.max(settings.timeout);
        let due = (request.asked + patience).max(Instant::now() + patience / 2);
        let owed = Owed { caller: request.caller, due, patience, replies_before: self.replies };
        self.owed.insert(request.id, owed);
        self.process.send(request.line);
    }

    /// When to ask `is_hung` again.
    pub fn due(&self) -> Option<Instant> {
        self.owed.first_key_value().map(|(_, oldest)| oldest.due)
    }

    /// Whether the oldest request is overdue, with no reply to any other since it was sent.
    pub fn is_hung(&mut self, settings: &Settings) -> bool {
        let now = Instant::now();
        while let Some(mut oldest) = self.owed.first_entry().filter(|oldest| oldest.get().due <= now) {
            if self.replies > oldest.get().replies_before {
                oldest.remove();
                continue;
            }
            let starting =
                self.replies == 0 && now < self.started + settings.start_timeout && !self.process.has_read();
            // One that has only just begun to read gets its full time too.
            if !mem::replace(&mut self.was_starting, starting) && !starting {
                return true;
            }
            oldest.get_mut().due = now + oldest.get().patience;
        }
        false
    }

    pub fn fail_all(&mut self, error: impl Fn() -> Error) {
        for owed in mem::take(&mut self.owed).into_values() {
            let _ = owed.caller.send(Err(error()));
        }
    }

    /// Handles one thing that happens, and returns the status if the worker has ended. Safe to cancel.
    pub async fn advance(&mut self) -> Option<ExitStatus> {
        if self.last_noise.is_some() {
            yield_now().await;
        }
        let pause = self.last_noise.filter(|_| self.owed.is_empty()).map(|noise| noise + NOISE_PAUSE);
        let swamped =
            self.calls.waiting() >= MAX_WAITING_CALLS || self.process.unsent_bytes() > 2 * MAX_FRAME_BYTES;
        select! {
            activity = self.process.next(pause.is_none() && !swamped) => match activity {
                Activity::Stdout(bytes) => {
                    self.last_noise = Some(Instant::now());
                    self.lines.push(bytes).iter().for_each(|line| self.receive(line));
                }
                Activity::Stderr => self.last_noise = Some(Instant::now()),
                Activity::Progress => {}
                Activity::Ended(status) => {
                    self.lines.finish().iter().for_each(|line| self.receive(line));
                    return Some(status);
                }
            },
            reply = self.calls.next() => self.reply(&reply),
            () = sleep_until_some(pause) => self.last_noise = None,
        }
        None
    }

    fn receive(&mut self, line: &Line) {
        if matches!(line, Line::Whole(bytes) if !bytes.contains(&b'{')) {
            return;
        }
        match Frame::parse(line) {
            Ok(Frame::Reply(Reply { id: Some(id), outcome })) => self.settle(&id, Ok(outcome)),
            Ok(Frame::Operation { id, call }) => {
                self.last_noise = None;
                self.calls.push(id, call);
            }
            Err(BadFrame { id: Some(id), refusal }) => match (self.owes(&id), refusal.code) {
                (true, Code::TooLarge) => self.settle(&id, Err(Error::BadReply(refusal.error))),
                // It may be a log line, so the reply may yet come. If none does, this is the likely cause.
                (true, _) => {
                    self.tail.push(b"\n(a line on stdout had the request's id, but was no valid reply)\n")
                }
                (false, Code::InvalidParams | Code::TooLarge) => {
                    self.reply(&Reply::refused(Some(id), refusal))
                }
                (false, _) => {}
            },
            _ => {}
        }
    }

    fn owes(&self, id: &RequestId) -> bool {
        number(id).is_some_and(|id| self.owed.contains_key(&id))
    }

    fn settle(&mut self, id: &RequestId, outcome: Result<Answer, Error>) {
        if let Some(owed) = number(id).and_then(|id| self.owed.remove(&id)) {
            self.replies += 1;
            self.was_starting = false;
            self.last_noise = None;
            // The caller may have timed out or been cancelled.
            let _ = owed.caller.send(outcome);
        }
    }

    fn reply(&mut self, reply: &Reply) {
        if let Ok(line) = to_line(reply) {
            self.process.send(line);
        }
    }
}

/// Never wakes without a time.
pub async fn sleep_until_some(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => std::future::pending().await,
    }
}

fn number(id: &RequestId) -> Option<u64> {
    id.as_json().trim_matches('"').parse().ok()
}
