use std::{collections::VecDeque, future::pending, mem, process::ExitStatus};

use tokio::{
    process::Command,
    select,
    sync::mpsc::UnboundedReceiver,
    time::{Instant, timeout},
};

use super::{
    Error,
    builder::Settings,
    tail::Tail,
    worker::{Request, Worker, sleep_until_some},
};

pub enum Message {
    Request(Request),
    ShutDown,
}

/// The task that owns the worker: it starts it, feeds it, replaces it and ends it.
pub struct Keeper {
    command: Command,
    settings: Settings,
    inbox: UnboundedReceiver<Message>,
    tail: Tail,
    state: State,
    /// Requests that no worker has seen. They outlive the worker that they waited for.
    queue: VecDeque<Request>,
    /// How many workers have ended since the last reply.
    failures: u32,
}

enum State {
    Stopped,
    Running(Box<Worker>),
    BackingOff { until: Instant, cause: String },
}

impl Keeper {
    pub fn new(command: Command, settings: Settings, inbox: UnboundedReceiver<Message>, tail: Tail) -> Self {
        Self { command, settings, inbox, tail, state: State::Stopped, queue: VecDeque::new(), failures: 0 }
    }

    pub async fn run(mut self) {
        loop {
            self.dispatch();
            let wake = match &self.state {
                State::Stopped => None,
                State::Running(worker) => worker.due(),
                State::BackingOff { until, .. } => Some(*until),
            };
            let mut ended = None;
            select! {
                message = self.inbox.recv() => match message {
                    Some(Message::Request(request)) => self.admit(request),
                    Some(Message::ShutDown) | None => return self.shut_down().await,
                },
                status = self.state.advance() => ended = status,
                () = sleep_until_some(wake) => {}
            }
            self.review(ended).await;
        }
    }

    /// Queues a request, unless it can't or needn't wait for the next start.
    fn admit(&mut self, request: Request) {
        match &self.state {
            State::BackingOff { until, cause }
                if *until > Instant::now()
                    && (request.has_fallback || request.asked + request.timeout <= *until) =>
            {
                let error = Error::BackingOff { retry_in: *until - Instant::now(), cause: cause.clone() };
                let _ = request.caller.send(Err(error));
            }
            _ => self.queue.push_back(request),
        }
    }

    /// Sends what the worker has room for, and starts one if a request needs it.
    fn dispatch(&mut self) {
        while let Some(request) = self.queue.pop_front() {
            match &mut self.state {
                _ if request.caller.is_closed() => {}
                State::Running(worker) if worker.has_room(&self.settings) => {
                    worker.send(request, &self.settings)
                }
                State::Stopped => match Worker::spawn(&mut self.command, &self.settings, self.tail.clone()) {
                    Ok(worker) => {
                        self.state = State::Running(Box::new(worker));
                        self.queue.push_front(request);
                    }
                    Err(error) => {
                        self.back_off(error.to_string());
                        let _ = request.caller.send(Err(error));
                    }
                },
                _ => return self.queue.push_front(request),
            }
        }
    }

    /// Retires a worker that has ended or hangs, and ends a back-off that is over.
    async fn review(&mut self, ended: Option<ExitStatus>) {
        match &mut self.state {
            State::BackingOff { until, .. } if *until <= Instant::now() => self.state = State::Stopped,
            State::Running(worker) => {
                if ended.is_none() && !worker.is_hung(&self.settings) {
                    return;
                }
                let error = || match (ended, self.tail.text()) {
                    (Some(status), stderr) => Error::Exited { status, stderr },
                    (None, stderr) => Error::Hung { stderr },
                };
                worker.process.group.end().await;
                worker.fail_all(error);
                if worker.replies > 0 {
                    self.failures = 0;
                }
                self.back_off(error().to_string());
            }
            _ => {}
        }
    }

    fn back_off(&mut self, cause: String) {
        tracing::debug!("the worker failed: {cause}");
        self.failures = self.failures.saturating_add(1);
        self.state = match self.settings.delay_after(self.failures) {
            Some(delay) => State::BackingOff { until: Instant::now() + delay, cause },
            None => State::Stopped,
        };
        mem::take(&mut self.queue).into_iter().for_each(|request| self.admit(request));
    }

    async fn shut_down(mut self) {
        self.queue.clear();
        let State::Running(worker) = &mut self.state else { return };
        worker.process.close_stdin();
        worker.process.group.terminate();
        let _ = timeout(self.settings.grace, async { while worker.advance().await.is_none() {} }).await;
        worker.process.group.end().await;
    }
}

impl State {
    async fn advance(&mut self) -> Option<ExitStatus> {
        match self {
            Self::Running(worker) => worker.advance().await,
            _ => pending().await,
        }
    }
}
