use tenter::supervisor::{Error, Route};
use tokio::join;

use super::*;

#[tokio::test]
async fn a_crash_fails_its_request_once_with_the_end_of_stderr() {
    let bench = Bench::new();
    let supervisor = bench.worker().max_in_flight(1).build();
    let crash = order("crash");
    let (crashed, _queued) = join!(biased; supervisor.event(&crash), pid(&supervisor));

    let Err(Error::Exited { status, stderr }) = crashed else { panic!("{crashed:?}") };
    assert_eq!(status.code(), Some(1));
    assert!(stderr.ends_with("last words") && stderr.len() <= 4096);
    assert_eq!(bench.log("seen.log"), ["crash", "pid"]);
}

#[tokio::test]
async fn a_last_reply_without_a_newline_is_delivered() {
    let bench = Bench::new();
    assert_eq!(ask(&bench.worker().build(), json!({"do": "last-reply", "echo": 1})).await["echo"], 1);
}

#[tokio::test]
async fn a_hung_worker_is_replaced() {
    let bench = Bench::new();
    let supervisor = bench.worker().timeout(SHORT).max_in_flight(1).build();
    let first = pid(&supervisor).await;
    assert!(matches!(supervisor.event(&order("hang")).await, Err(Error::Timeout { .. })));

    assert_ne!(pid(&supervisor).await, first);
    assert_eq!(process_state(first), "");
}

#[tokio::test]
async fn a_worker_that_hangs_on_its_first_request_is_not_taken_for_a_slow_starter() {
    let bench = Bench::new();
    let supervisor = bench.worker().timeout(SHORT).start_timeout(Duration::MAX).max_in_flight(1).build();
    assert!(matches!(supervisor.event(&order("hang")).await, Err(Error::Timeout { .. })));
    pid(&supervisor).await;
    assert_eq!(bench.log("pids.log").len(), 2);
}

#[tokio::test]
async fn a_slow_start_may_finish_while_requests_time_out() {
    let bench = Bench::new();
    let script = r#"echo $$ >> pids.log; until [ -e go ]; do sleep 0.02; done; read line; echo '{"id":"1","ok":true}'
                    read line; echo '{"id":"4","ok":true,"result":"warm"}'; read line"#;
    let supervisor = Supervisor::builder(bench.shell(script)).timeout(SHORT * 5).max_in_flight(1).build();
    for _ in 0..3 {
        assert!(matches!(supervisor.event(&order("early")).await, Err(Error::Timeout { .. })));
    }
    fs::write(bench.0.path().join("go"), "").unwrap();

    assert_eq!(ask(&supervisor, order("late")).await, "warm");
    assert_eq!(bench.log("pids.log").len(), 1);
}

#[tokio::test]
async fn a_worker_that_never_reads_or_only_floods_times_out_and_is_ended() {
    for script in ["sleep 600", "yes", "yes >&2", r#"yes '{"id":1,"op":"x"}'"#] {
        let bench = Bench::new();
        let command = bench.shell(&format!("echo $$ > pids.log; exec {script}"));
        let supervisor = Supervisor::builder(command).timeout(SHORT).start_timeout(SHORT * 10).build();
        let answer = supervisor.event(&"x".repeat(1_000_000)).await;
        assert!(matches!(answer, Err(Error::Timeout { .. })), "{script}: {answer:?}");
        let ended = |pid: &String| process_state(pid.parse().unwrap()).is_empty();
        until(script, || bench.log("pids.log").first().is_some_and(ended)).await;
    }
}

#[tokio::test]
async fn a_crash_is_seen_though_a_grandchild_holds_the_pipes() {
    let bench = Bench::new();
    let supervisor = bench.worker().build();
    let fork =
        async |escape| ask(&supervisor, json!({"do": "fork", "escape": escape})).await["grandchild"].as_u64();
    let (in_group, escaped) = (fork(false).await.unwrap(), fork(true).await.unwrap());
    let crashed = supervisor.event(&order("crash")).await;
    crate::support::signal(escaped as u32, nix::sys::signal::Signal::SIGKILL);

    assert!(matches!(crashed, Err(Error::Exited { .. })), "{crashed:?}");
    wait_for_end(in_group);
}

#[tokio::test]
async fn a_worker_that_keeps_failing_is_not_started_for_each_request() {
    let bench = Bench::new();
    let command = bench.shell("echo $$ >> pids.log; echo broken >&2; exit 3");
    let supervisor = Supervisor::builder(command).timeout(LONG).backoff(LONG * 2, LONG * 2).build();
    for _ in 0..2 {
        assert!(matches!(supervisor.event(&order("any")).await, Err(Error::Exited { .. })));
    }
    let third = supervisor.event(&order("any")).await;
    assert!(matches!(&third, Err(Error::BackingOff { cause, .. }) if cause.contains("broken")), "{third:?}");
    assert_eq!(bench.log("pids.log").len(), 2);
}

#[tokio::test]
async fn the_fallback_answers_events_and_says_why() {
    let bench = Bench::new();
    let fallback = bench.shell(r#"cat > payload.log; echo '{"context":"one-shot"}'"#);
    let supervisor =
        Supervisor::builder(Command::new("/no/such/worker")).timeout(LONG).fallback(fallback).build();

    let response = supervisor.event(&order("any")).await.unwrap();
    assert_eq!(response.control.context.as_deref(), Some("one-shot"));
    assert!(matches!(response.route, Route::Fallback(why) if matches!(*why, Error::Spawn { .. })));
    assert_eq!(bench.log("payload.log"), [r#"{"do":"any"}"#]);
    assert!(matches!(supervisor.call("recall", &json!({})).await, Err(Error::Spawn { .. })));
}

#[tokio::test]
async fn a_failed_fallback_reports_both_errors() {
    let bench = Bench::new();
    let supervisor = bench.worker().fallback(bench.shell("echo no luck >&2; exit 4")).build();
    let error = supervisor.event(&order("crash")).await.unwrap_err().to_string();
    assert!(error.contains("last words") && error.contains("no luck"), "{error}");
}
