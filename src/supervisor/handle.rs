use std::{
    fmt,
    process::Command,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use serde::Serialize;
use serde_json::Value;
use tokio::{
    select,
    sync::{mpsc, oneshot},
    time::{Instant, timeout_at},
};

use super::{
    Builder, Error, OneShot, Response, Route,
    builder::{Settings, bounded},
    keeper::{Keeper, Message},
    tail::Tail,
    worker::Request,
};
use crate::protocol::{parse_json, to_line};

/// Keeps one worker running, and sends it requests. Share it by reference or in an `Arc`.
///
/// Dropping it does what [`shutdown`](Self::shutdown) does, in the background.
pub struct Supervisor {
    keeper: mpsc::UnboundedSender<Message>,
    /// Spawned at the first request, on that request's runtime.
    unstarted: Mutex<Option<Keeper>>,
    fallback: Option<OneShot>,
    timeout: Duration,
    next_id: AtomicU64,
    tail: Tail,
}

impl Supervisor {
    /// `command` starts the worker. Its stdio and its process group are set by the supervisor.
    pub fn builder(command: Command) -> Builder {
        Builder::new(command)
    }

    /// Sends an event, such as a [`Payload`](crate::protocol::Payload), and returns its control.
    pub async fn event(&self, payload: &impl Serialize) -> Result<Response, Error> {
        self.event_within(payload, self.timeout).await
    }

    /// Like [`event`](Self::event), with a timeout of its own.
    pub async fn event_within(&self, payload: &impl Serialize, timeout: Duration) -> Result<Response, Error> {
        let result = self.request(Body::Event { payload }, timeout, self.fallback.is_some()).await;
        match (result.and_then(|result| Response::new(result, Route::Worker)), &self.fallback) {
            (Err(error), Some(fallback)) if error.blames_the_process() => select! {
                biased;
                () = self.keeper.closed() => Err(Error::ShutDown),
                response = fallback.event(payload, timeout) => match response {
                    Ok(response) => Ok(Response { route: Route::Fallback(error.into()), ..response }),
                    Err(second) => Err(Error::Fallback { worker: error.into(), fallback: second.into() }),
                },
            },
            (response, _) => response,
        }
    }

    /// Sends an operation, such as `recall`, and returns its result. An operation has no fallback.
    pub async fn call(&self, op: &str, params: &impl Serialize) -> Result<Value, Error> {
        self.call_within(op, params, self.timeout).await
    }

    /// Like [`call`](Self::call), with a timeout of its own.
    pub async fn call_within(
        &self,
        op: &str,
        params: &impl Serialize,
        timeout: Duration,
    ) -> Result<Value, Error> {
        self.request(Body::Operation { op, params }, timeout, false).await
    }

    /// Closes the worker's stdin, sends it SIGTERM, waits up to the grace period, and kills its group.
    ///
    /// Replies that come meanwhile are delivered. All other requests, and later ones, get [`Error::ShutDown`].
    pub async fn shutdown(&self) {
        drop(self.take_unstarted());
        // This fails if it is already shut down.
        let _ = self.keeper.send(Message::ShutDown);
        self.keeper.closed().await;
    }

    pub(super) fn new(command: Command, fallback: Option<OneShot>, settings: Settings) -> Self {
        let (keeper, inbox) = mpsc::unbounded_channel();
        let (tail, timeout) = (Tail::default(), settings.timeout);
        let unstarted = Mutex::new(Some(Keeper::new(command.into(), settings, inbox, tail.clone())));
        Self { keeper, unstarted, fallback, timeout, next_id: AtomicU64::new(1), tail }
    }

    async fn request(
        &self,
        body: Body<'_, impl Serialize>,
        timeout: Duration,
        has_fallback: bool,
    ) -> Result<Value, Error> {
        let (asked, timeout) = (Instant::now(), bounded(timeout));
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let line = to_line(&Envelope { id: id.to_string(), body }).map_err(Error::BadRequest)?;
        if let Some(keeper) = self.take_unstarted() {
            tokio::spawn(keeper.run());
        }
        let (caller, reply) = oneshot::channel();
        let request = Request { id, line, asked, timeout, has_fallback, caller };
        self.keeper.send(Message::Request(request)).map_err(|_| Error::ShutDown)?;

        let reply = timeout_at(asked + timeout, reply).await;
        let overdue = asked.elapsed() >= timeout;
        match reply {
            Ok(Ok(Ok(answer))) => parse_json(answer.map_err(Error::Refused)?.get().as_bytes())
                .map_err(|refusal| Error::BadReply(refusal.error)),
            // The keeper's clock and ours run out together, and either may be noticed first.
            Ok(Ok(Err(Error::Hung { stderr }))) if overdue => Err(Error::Timeout { after: timeout, stderr }),
            Ok(Ok(Err(error))) => Err(error),
            _ if overdue => Err(Error::Timeout { after: timeout, stderr: self.tail.text() }),
            _ => Err(Error::ShutDown),
        }
    }

    fn take_unstarted(&self) -> Option<Keeper> {
        self.unstarted.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl fmt::Debug for Supervisor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Supervisor").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}

#[derive(Serialize)]
struct Envelope<'a, T> {
    id: String,
    #[serde(flatten)]
    body: Body<'a, T>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a, T> {
    Event { payload: &'a T },
    Operation { op: &'a str, params: &'a T },
}
