//! Reaching the owner on this machine, and seeing to it that there is one.

use std::{
    io, thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::json;

use super::{
    connection::{Connection, Failure},
    deadline::{Cutoff, Deadline},
    mark_if_late,
    transport::Transport,
};
use crate::{
    base::config::Home,
    hooks::{Job, Report, Tally},
    protocol::{Answer, Author, Code, Refusal, Request, answer, read_answer},
    runtime::{
        owner::{
            Crashes, Ending, Owner, OwnerLock, OwnerStatus, Tenure, newer_build_is_taking_over, stall_marker,
            start_detached, this_build,
        },
        spool::{Spool, Usage},
    },
};

const FIRST_PAUSE: Duration = Duration::from_micros(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// How long a patient caller waits for a `hello`, which any owner that runs answers at once.
const GREETING_WAIT: Duration = Duration::from_secs(5);
/// The same for a caller that has a way round the owner, or has seen it stall.
const SHORT_WAIT: Duration = Duration::from_millis(300);
/// How much longer than their timeout the owner may take to report on hosted hooks.
const HOOK_MARGIN: Duration = Duration::from_millis(300);
/// How many owners may die while they run one job.
const HOOK_ATTEMPTS: usize = 3;
/// An owner that is killed each time that it starts must not be started for ever.
const MOST_STARTS: usize = 8;
/// A mark can last this long, because an owner that recovers clears it.
const STALL_LASTS: Duration = Duration::from_secs(60);

pub struct Local {
    home: Home,
    idle_connections: Mutex<Vec<Connection>>,
    role: Mutex<Role>,
}

#[derive(Default)]
struct Role {
    /// Whether this process takes a free role itself. If not, it starts a detached owner.
    may_own: bool,
    owner: Option<Owner>,
}

/// How hard [`Local::attempt`] tries.
#[derive(Debug, Clone, Copy, Default)]
struct Effort {
    /// Send again what a dying owner may have got.
    resend: bool,
    /// Start one owner even if the last ones crashed, for a person who may have mended the cause.
    despite_crashes: bool,
}

impl Transport for Local {
    fn call(&self, request: &mut Request, deadline: &Deadline) -> Answer {
        let despite_crashes = request.scope.author == Author::Person && request.scope.bearer.is_none();
        let answered = self.attempt(deadline, Effort { resend: true, despite_crashes }, |connection| {
            deadline.stamp(request);
            connection.call(request, deadline)
        });
        answered.map_err(|failure| self.explain(failure))?
    }

    fn post(&self, request: &mut Request, deadline: &Deadline) -> Answer {
        let posted =
            self.attempt(deadline, Effort::default(), |connection| connection.post(request, deadline));
        answer(&posted.map_err(|failure| self.explain(failure))?)
    }

    fn mark_stalled(&self) -> io::Result<()> {
        stall_marker(&self.home).set()
    }

    /// A mark counts only while the owner that earned it lives.
    fn wait_while_stalled(&self) -> Option<Duration> {
        (stall_marker(&self.home).is_fresh(STALL_LASTS) && OwnerLock::holder(&self.home).is_some())
            .then_some(Duration::ZERO)
    }

    fn check_awake(&self, deadline: &Deadline) -> Result<(), Refusal> {
        let soon = deadline.capped(SHORT_WAIT);
        self.attempt(&soon, Effort::default(), |connection| connection.check_awake(&soon))
            .map_err(|failure| self.explain(failure))
    }

    fn keeps_failing(&self) -> bool {
        Crashes::repeated(&self.home).is_some() && OwnerLock::holder(&self.home).is_none()
    }

    fn spool_for(&self, _: &Request) -> Spool {
        Spool::of_owner(&self.home)
    }

    fn spool_usage(&self) -> Usage {
        Spool::of_owner(&self.home).usage()
    }
}

impl Local {
    pub fn new(home: Home) -> Self {
        // The build is read now, because an upgrade may replace the binary before the first request.
        this_build();
        Self { home, idle_connections: Mutex::default(), role: Mutex::default() }
    }

    pub fn run_hooks(&self, job: &Job, cutoff: &Cutoff) -> Option<Vec<Report>> {
        let request = json!({ "op": "run_hooks", "params": job });
        for _ in (0..HOOK_ATTEMPTS).take_while(|_| self.wait_while_stalled().is_none()) {
            let to_connect = Deadline::new(Instant::now() + SHORT_WAIT, cutoff);
            let mut deadline = to_connect.clone();
            let answered = self.attempt(&to_connect, Effort::default(), |connection| {
                // A frozen owner would cost the job's whole time before the caller could run it.
                connection.check_awake(&to_connect)?;
                deadline = Deadline::new(Instant::now() + job.timeout() + HOOK_MARGIN, cutoff);
                connection.call(&request, &deadline)
            });
            match answered {
                Ok(answer) => return read_answer(answer).ok(),
                Err(Failure::Refused(_)) => return None,
                Err(_) if deadline.next_check().is_none() => {
                    mark_if_late(self, &deadline);
                    return None;
                }
                Err(_) => {}
            }
        }
        None
    }

    /// Tells the owner, which keeps the hooks' records, of scripts that ran in this process. With none, only connects.
    pub fn count_hooks(&self, runs: &[Tally], deadline: &Deadline) {
        if self.wait_while_stalled().is_none() {
            let (request, soon) =
                (json!({ "op": "count_hooks", "params": { "runs": runs } }), deadline.capped(SHORT_WAIT));
            // An owner stops reading at an answer that it can't deliver, so only one request may go unanswered.
            let _ = self.attempt(&soon, Effort::default(), |connection| {
                if runs.is_empty() { Ok(()) } else { connection.post(&request, &soon) }
            });
            mark_if_late(self, &soon);
        }
    }

    /// `None` if no owner runs. Starts none.
    pub fn status(&self) -> Result<Option<OwnerStatus>, Refusal> {
        self.ask_running_owner("status")?.map(|(answer, _)| read_answer(answer)).transpose()
    }

    /// Ends the owner's role, and returns its pid once the store is free. `None` if no owner ran.
    pub fn stop(&self) -> Result<Option<u32>, Refusal> {
        let Some((answer, connection)) = self.ask_running_owner("stop")? else { return Ok(None) };
        let pid = read_answer::<serde_json::Value>(answer)?["pid"].as_u64().unwrap_or_default() as u32;
        let deadline = Deadline::after(Duration::from_secs(60));
        connection.wait_for_end(&deadline);
        // An exiting process closes its files one by one.
        let mut backoff = Backoff::default();
        while OwnerLock::holder(&self.home) == Some(pid) && backoff.waited < LONGEST_PAUSE * 10 {
            backoff.pause(&deadline);
        }
        if deadline.ran_out() { Err(self.explain(Failure::Lost)) } else { Ok(Some(pid)) }
    }

    pub fn offer_to_own(&self, take_now: bool) {
        self.role.lock().may_own = true;
        if take_now {
            let _ = self.provide_owner(false);
        }
    }

    /// Gives up the role if this process holds it, and takes it no sooner than `meanwhile` returns.
    pub fn give_up_role<T>(&self, ending: Ending, meanwhile: impl FnOnce() -> T) -> T {
        let mut role = self.role.lock();
        if let Some(owner) = role.owner.take() {
            let _ = owner.endings.send(ending);
            owner.wait();
        }
        meanwhile()
    }

    /// Becomes or starts the owner if the role is free, and returns whether it was.
    fn provide_owner(&self, despite_crashes: bool) -> Result<bool, Failure> {
        let (home, mut role) = (&self.home, self.role.lock());
        let failed = |error: io::Error| {
            let error = format!("can't start an owner in {}: {error}", home.state.display());
            Failure::Refused(Refusal::new(Code::StoreUnavailable, error))
        };
        if newer_build_is_taking_over(home) {
            return Ok(false);
        }
        let Some(lock) = OwnerLock::try_take(home).map_err(failed)? else { return Ok(false) };
        stall_marker(home).clear();
        Crashes::look_into_last_owner(home);
        match Crashes::repeated(home) {
            Some(crashes) if crashes.forbid_start(home) && !despite_crashes => {
                return Err(Failure::Refused(Refusal::new(Code::Unavailable, crashes.describe())));
            }
            None if role.may_own => {
                role.owner = Some(Owner::start(home, lock, Tenure::Guest).map_err(failed)?)
            }
            // An owner that may crash must not take the agent's worker with it.
            _ => start_detached(home, lock, Tenure::Detached).map_err(failed)?,
        }
        Ok(true)
    }

    /// Runs `exchange` on a connection, and on a new one if it fails.
    fn attempt<T>(
        &self,
        deadline: &Deadline,
        effort: Effort,
        mut exchange: impl FnMut(&mut Connection) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut backoff = Backoff::default();
        let mut starts = 0;
        let mut to_connect = deadline.capped(GREETING_WAIT);
        while !to_connect.remaining().is_zero() && starts <= MOST_STARTS {
            let idle = self.idle_connections.lock().pop();
            let exchanged = idle
                .map_or_else(|| Connection::open(&self.home, true, &to_connect), Ok)
                .and_then(|mut connection| {
                    let result = exchange(&mut connection)?;
                    self.idle_connections.lock().push(connection);
                    Ok(result)
                });
            match exchanged {
                Err(Failure::NotTaken) => {}
                Err(Failure::Lost) if effort.resend => to_connect = deadline.capped(GREETING_WAIT),
                settled => return settled,
            }
            if to_connect.remaining().is_zero() {
                break;
            }
            starts += usize::from(self.provide_owner(effort.despite_crashes && starts == 0)?);
            backoff.pause(deadline);
        }
        Err(Failure::NotTaken)
    }

    /// `None` if no owner runs. It neither starts one nor replaces an older one.
    fn ask_running_owner(&self, op: &str) -> Result<Option<(Answer, Connection)>, Refusal> {
        let deadline = Deadline::after(GREETING_WAIT);
        let mut backoff = Backoff::default();
        while OwnerLock::holder(&self.home).is_some() {
            let asked = Connection::open(&self.home, false, &deadline).and_then(|mut connection| {
                Ok((connection.call(&json!({ "op": op }), &deadline)?, connection))
            });
            match asked {
                Ok(answered) => return Ok(Some(answered)),
                Err(failure) if deadline.ran_out() || matches!(failure, Failure::Refused(_)) => {
                    return Err(self.explain(failure));
                }
                Err(_) => backoff.pause(&deadline),
            }
        }
        Ok(None)
    }

    fn explain(&self, failure: Failure) -> Refusal {
        let error = match (failure, OwnerLock::holder(&self.home)) {
            (Failure::Refused(refusal), _) => return refusal,
            (_, Some(pid)) => {
                format!("the owner (pid {pid}) does not answer; if it is stopped, resume or kill it")
            }
            (_, None) => {
                format!("no owner stays up; see {}", crate::base::logging::log_file(&self.home).display())
            }
        };
        Refusal::new(Code::Unavailable, error)
    }
}

/// Pauses between attempts, which grow up to a limit.
#[derive(Default)]
struct Backoff {
    waited: Duration,
}

impl Backoff {
    fn pause(&mut self, deadline: &Deadline) {
        let pause = (self.waited / 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        thread::sleep(pause.min(deadline.remaining()));
        self.waited += pause;
    }
}
