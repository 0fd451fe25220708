//! The connections, and the one way in which statements are sent: together, in order, and with a deadline.

use std::{
    error::Error as _,
    fmt::Display,
    future::poll_fn,
    io, iter, mem,
    task::Poll,
    time::{Duration, Instant},
};

use deadpool_postgres::{Manager, Object, PoolError, QueueMode};
use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{Client, Error, Row, error::SqlState};

use super::{
    address,
    statement::{Statement, script},
    tls, unusable,
};
use crate::{
    memory::backend::Result,
    protocol::{Code, Refusal},
};

const CONNECTIONS: usize = 10;
/// How long a round trip may take, with the wait for a connection. A large write gets more for each value.
const DEADLINE: Duration = Duration::from_secs(5);
const TIME_FOR_A_VALUE: Duration = Duration::from_micros(200);
/// After a missed deadline, calls fail at once for this long, so that a request waits only once.
const SILENCE_STANDS: Duration = Duration::from_secs(1);

pub struct Pool {
    connections: deadpool_postgres::Pool,
    /// It has no thread: the callers drive it while they wait, which saves two wake-ups a round trip.
    runtime: Runtime,
    silent_at: Mutex<Option<Instant>>,
}

impl Pool {
    /// Connects only when it is used.
    pub fn new(url: &str) -> Result<Self> {
        let (config, trust) = address::parse(url)
            .map_err(|problem| unusable(format!("the database's URL is wrong: {problem}")))?;
        let manager = Manager::new(config, tls::connector(&trust).map_err(unusable)?);
        Ok(Self {
            connections: deadpool_postgres::Pool::builder(manager)
                .max_size(CONNECTIONS)
                // The server's process that was used last has its caches warm.
                .queue_mode(QueueMode::Lifo)
                .build()
                .map_err(unusable)?,
            runtime: Builder::new_current_thread().enable_all().build().map_err(unusable)?,
            silent_at: Mutex::default(),
        })
    }

    /// For a statement that does no harm if it runs twice.
    pub fn rows(&self, statement: Statement) -> Result<Vec<Row>> {
        self.all_rows([statement]).map(|[rows]| rows)
    }

    /// Like `rows`, for several statements in one round trip.
    pub fn all_rows<const COUNT: usize>(&self, statements: [Statement; COUNT]) -> Result<[Vec<Row>; COUNT]> {
        self.send(&mut None, &statements, DEADLINE, true).map(last)
    }

    /// For a chore that takes long, and can't be part of a transaction.
    pub fn run_patiently(&self, statement: Statement, patience: Duration) -> Result<()> {
        self.send(&mut None, &[statement], patience, false).map(drop)
    }

    /// Lets the connections notice what happened to them, and those that were given up close.
    pub fn attend(&self) {
        self.runtime.block_on(tokio::task::yield_now());
    }

    pub fn close(&self) {
        self.connections.close();
        self.attend();
    }

    /// Uses the connection that is `held`, or takes one and leaves it there. After a failure none is held.
    fn send(
        &self,
        held: &mut Option<Object>,
        statements: &[Statement],
        patience: Duration,
        may_repeat: bool,
    ) -> Result<Vec<Vec<Row>>> {
        let silence = || unavailable("it does not answer in time");
        if held.is_none() && self.silent_at.lock().is_some_and(|time| time.elapsed() < SILENCE_STANDS) {
            return Err(silence());
        }
        let values: usize = statements.iter().map(|statement| statement.size).sum();
        let patience = patience + TIME_FOR_A_VALUE * values as u32;
        let exchange =
            async { tokio::time::timeout(patience, self.exchange(held, statements, may_repeat)).await };
        let outcome = self.runtime.block_on(exchange).unwrap_or_else(|_| {
            *self.silent_at.lock() = Some(Instant::now());
            self.drop_idle();
            Err(silence())
        });
        if outcome.is_err() {
            // Closing it ends its transaction, in whatever state that is.
            drop(held.take().map(Object::take));
            self.attend();
        }
        outcome
    }

    async fn exchange(
        &self,
        held: &mut Option<Object>,
        statements: &[Statement],
        may_repeat: bool,
    ) -> Result<Vec<Vec<Row>>> {
        let mut may_repeat = may_repeat && held.is_none();
        loop {
            let client = match held {
                Some(client) => client,
                None => held.insert(self.connections.get().await.map_err(|error| match error {
                    PoolError::Backend(error) => error.into(),
                    other => unavailable(other),
                })?),
            };
            match pipeline(client, statements).await {
                // The idle connections lead to the same server, which may have restarted or been demoted.
                Err(error) if is_lost(&error) => {
                    self.drop_idle();
                    drop(held.take().map(Object::take));
                    if !mem::take(&mut may_repeat) {
                        return Err(error.into());
                    }
                }
                outcome => return Ok(outcome?),
            }
        }
    }

    pub fn drop_idle(&self) {
        let _ = self.connections.retain(|_, _| false);
    }
}

/// One SQL transaction. It starts with its first read, and is rolled back unless it is committed.
pub struct Exchange<'a> {
    pool: &'a Pool,
    connection: Option<Object>,
    queued: Vec<Statement>,
    /// Some callers pass over a failed read. Nothing that they do afterwards may be kept.
    failure: Option<Refusal>,
    pub patience: Duration,
}

impl<'a> Exchange<'a> {
    /// The server gives up on a lock before the deadline. It also ends the transaction of a gateway that froze or
    /// vanished, whose locks would stop all others.
    pub fn begin(pool: &'a Pool) -> Self {
        let begin = script(
            "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
             SET LOCAL lock_timeout = '4s'; SET LOCAL idle_in_transaction_session_timeout = '10s'",
        );
        Self { pool, connection: None, queued: vec![begin], failure: None, patience: DEADLINE }
    }

    /// It is sent with the next read, or with the commit.
    pub fn queue(&mut self, statement: Statement) {
        self.queued.push(statement);
    }

    pub fn rows(&mut self, statement: Statement) -> Result<Vec<Row>> {
        self.all_rows([statement]).map(|[rows]| rows)
    }

    pub fn all_rows<const COUNT: usize>(
        &mut self,
        statements: [Statement; COUNT],
    ) -> Result<[Vec<Row>; COUNT]> {
        self.queued.extend(statements);
        self.send(true).map(last)
    }

    /// Makes the commit fail.
    pub fn spoil(&mut self, refusal: &Refusal) {
        self.failure.get_or_insert_with(|| refusal.clone());
    }

    pub fn commit(mut self) -> Result<()> {
        self.queue(script("COMMIT"));
        self.send(false)?;
        self.connection = None;
        Ok(())
    }

    fn send(&mut self, may_repeat: bool) -> Result<Vec<Vec<Row>>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let statements = mem::take(&mut self.queued);
        let outcome = self.pool.send(&mut self.connection, &statements, self.patience, may_repeat);
        outcome.inspect_err(|refusal| self.spoil(refusal))
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        if self.connection.is_some() {
            let _ = self.pool.send(&mut self.connection, &[script("ROLLBACK")], DEADLINE, false);
        }
    }
}

/// The one row of a statement that always has one.
pub fn only(rows: &[Row]) -> Result<&Row> {
    rows.first()
        .ok_or_else(|| unusable("the database lacks a row that tenter made; restore it from a backup"))
}

/// A statement is sent when it is first polled, so all are on their way before any answer is awaited.
async fn pipeline(client: &Client, statements: &[Statement]) -> std::result::Result<Vec<Vec<Row>>, Error> {
    let mut pending: Vec<_> =
        statements.iter().map(|statement| Some(Box::pin(statement.send(client)))).collect();
    let mut answers: Vec<_> = statements.iter().map(|_| Vec::new()).collect();
    poll_fn(|context| {
        for (slot, answer) in pending.iter_mut().zip(&mut answers) {
            if let Some(Poll::Ready(rows)) = slot.as_mut().map(|future| future.as_mut().poll(context)) {
                (*slot, *answer) = (None, rows?);
            }
        }
        if pending.iter().any(Option::is_some) {
            Poll::Pending
        } else {
            Poll::Ready(Ok(mem::take(&mut answers)))
        }
    })
    .await
}

fn last<const COUNT: usize>(answers: Vec<Vec<Row>>) -> [Vec<Row>; COUNT] {
    let queued = answers.len() - COUNT;
    let mut answers = answers.into_iter().skip(queued);
    std::array::from_fn(|_| answers.next().unwrap_or_default())
}

/// Whether another connection might do better.
fn is_lost(error: &Error) -> bool {
    const CONNECTION_EXCEPTION: &str = "08";
    const SHUTDOWN: &str = "57P";
    // A standby refuses `BEGIN READ WRITE` as not supported.
    const READ_ONLY: [SqlState; 2] = [SqlState::READ_ONLY_SQL_TRANSACTION, SqlState::FEATURE_NOT_SUPPORTED];
    error.code().is_none_or(|state| {
        READ_ONLY.contains(state)
            || [CONNECTION_EXCEPTION, SHUTDOWN].iter().any(|it| state.code().starts_with(it))
    })
}

/// Clients keep their writes and send them again, and the service stays open.
pub fn unavailable(why: impl Display) -> Refusal {
    Refusal::new(Code::Unavailable, format!("the database is unavailable: {why}"))
}

impl From<Error> for Refusal {
    /// Leaves out the server's detail, which may quote a row.
    fn from(error: Error) -> Self {
        // The classes of bad data and of a limit; and of a login, a missing database or a missing right.
        const ABOUT_THE_REQUEST: [&str; 2] = ["22", "54"];
        const ABOUT_THE_SETUP: [&str; 3] = ["28", "3D", "42501"];
        let Some(fault) = error.as_db_error() else {
            let causes = iter::successors(error.source(), |&cause| cause.source());
            let words = causes.fold(error.to_string(), |words, cause| format!("{words}: {cause}"));
            return if is_of_the_line(&error) { unavailable(words) } else { refused(&words) };
        };
        let is_among = |classes: &[&str]| classes.iter().any(|class| fault.code().code().starts_with(class));
        if is_among(&ABOUT_THE_REQUEST) {
            // Sending it again would not help, and would hold up the writes behind it.
            Self::new(Code::Internal, format!("the database refuses this: {}", fault.message()))
        } else if is_among(&ABOUT_THE_SETUP) || fault.message().ends_with("authentication failed") {
            // PgBouncer has no code of its own for a wrong password.
            refused(fault.message())
        } else {
            unavailable(fault.message())
        }
    }
}

/// False for a certificate that is not trusted, which rustls also reports as an error of input.
fn is_of_the_line(error: &Error) -> bool {
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    error.is_closed()
        || cause.is_some_and(|cause| !cause.get_ref().is_some_and(|it| it.is::<rustls::Error>()))
}

fn refused(why: &str) -> Refusal {
    unusable(format!("can't use the database: {why}"))
}
