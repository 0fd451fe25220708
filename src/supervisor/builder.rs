use std::{process::Command, sync::Arc, time::Duration};

use super::{OneShot, Supervisor, calls::Handler};
use crate::protocol::{Answer, Call, Hello};

/// Sets up a [`Supervisor`]. Made by [`Supervisor::builder`].
#[must_use]
pub struct Builder {
    command: Command,
    fallback: Option<Command>,
    settings: Settings,
}

impl Builder {
    pub(super) fn new(command: Command) -> Self {
        let settings = Settings {
            timeout: Duration::from_secs(5),
            start_timeout: Duration::from_secs(30),
            grace: Duration::from_millis(250),
            first_delay: Duration::from_millis(100),
            longest_delay: Duration::from_secs(5),
            max_in_flight: usize::MAX,
            hello: None,
            handler: None,
        };
        Self { command, fallback: None, settings }
    }

    /// How long a request may take, queueing and the worker's start included. Default: 5 s.
    ///
    /// A worker that answers nothing at all while a request times out is hung, and is replaced.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = bounded(timeout);
        self
    }

    /// How long a new worker may take to first read its stdin. Default: 30 s.
    ///
    /// Requests time out as usual meanwhile, but the worker is left to finish its start.
    pub fn start_timeout(mut self, timeout: Duration) -> Self {
        self.settings.start_timeout = bounded(timeout);
        self
    }

    /// How long a worker has between SIGTERM and SIGKILL at shutdown. Default: 250 ms.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.settings.grace = grace;
        self
    }

    /// The wait before a restart. Default: 100 ms and 5 s.
    ///
    /// The first restart is immediate. While workers keep ending without a reply, the wait is `first`, and
    /// then doubles up to `longest`.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        (self.settings.first_delay, self.settings.longest_delay) = (first, bounded(longest));
        self
    }

    /// How many requests the worker is given before it has answered them. Default: no limit.
    ///
    /// With 1, the next line that a worker reads after sending an operation is the reply to it, and a crash
    /// fails only the request that caused it. 0 counts as 1.
    pub fn max_in_flight(mut self, requests: usize) -> Self {
        self.settings.max_in_flight = requests.max(1);
        self
    }

    /// Sends this `hello` first to every worker that is started.
    pub fn hello(mut self, hello: Hello) -> Self {
        self.settings.hello = Some(hello);
        self
    }

    /// Runs this command as a [`OneShot`] for an event that the worker fails to answer, with a fresh timeout.
    ///
    /// The worker may already have acted on that event, so set this only if twice is as good as once.
    pub fn fallback(mut self, command: Command) -> Self {
        self.fallback = Some(command);
        self
    }

    /// Answers the operations that the worker sends, in order. Without a handler they are refused.
    ///
    /// Each reply is written ahead of the requests that are still queued.
    ///
    /// ```
    /// use std::process::Command;
    ///
    /// use tenter::{protocol::{Code, Refusal, answer}, supervisor::Supervisor};
    ///
    /// let supervisor = Supervisor::builder(Command::new("./my-worker"))
    ///     .max_in_flight(1)
    ///     .on_call(|call| async move {
    ///         match call.op.as_str() {
    ///             "branch" => answer(&"main"),
    ///             _ => Err(Refusal::new(Code::UnknownOperation, "use branch")),
    ///         }
    ///     })
    ///     .build();
    /// ```
    pub fn on_call<F>(mut self, handler: impl Fn(Call) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        self.settings.handler = Some(Arc::new(move |call| Box::pin(handler(call))));
        self
    }

    /// Starts nothing, and needs no runtime yet.
    pub fn build(self) -> Supervisor {
        Supervisor::new(self.command, self.fallback.map(OneShot::new), self.settings)
    }
}

pub(super) struct Settings {
    pub timeout: Duration,
    pub start_timeout: Duration,
    pub grace: Duration,
    first_delay: Duration,
    longest_delay: Duration,
    pub max_in_flight: usize,
    pub hello: Option<Hello>,
    pub handler: Option<Handler>,
}

impl Settings {
    /// The wait after this many failures in a row, if any.
    pub fn delay_after(&self, failures: u32) -> Option<Duration> {
        let factor = 2_u32.saturating_pow(failures.checked_sub(2)?);
        Some(self.first_delay.saturating_mul(factor).min(self.longest_delay))
    }
}

/// Makes `Duration::MAX` safe to add to an instant.
pub(super) fn bounded(duration: Duration) -> Duration {
    duration.min(Duration::from_secs(u32::MAX.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_doubles_up_to_its_cap() {
        let settings = Builder::new(Command::new("worker")).settings;
        let delays = [1, 2, 3, 4, 9, u32::MAX].map(|failures| settings.delay_after(failures));
        let expected = [None, Some(100), Some(200), Some(400), Some(5000), Some(5000)];
        assert_eq!(delays, expected.map(|delay| delay.map(Duration::from_millis)));
    }
}
