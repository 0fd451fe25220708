use tenter::supervisor::Error;
use tokio::join;

use super::*;

/// Returns the pids of a worker that survives EOF and SIGTERM, and of its child.
async fn make_stubborn(supervisor: &Supervisor) -> (u64, u64) {
    ask(supervisor, order("ignore-term")).await;
    let forked = ask(supervisor, json!({"do": "fork", "escape": false})).await;
    (forked["pid"].as_u64().unwrap(), forked["grandchild"].as_u64().unwrap())
}

#[tokio::test]
async fn a_reply_within_the_grace_period_is_delivered() {
    let bench = Bench::new();
    let supervisor = bench.worker().grace(LONG).build();
    let shutdown = async {
        bench.wait_to_see("ready").await;
        supervisor.shutdown().await;
    };
    let (result, ()) = join!(ask(&supervisor, order("finish-on-term")), shutdown);

    assert_eq!(process_state(result["pid"].as_u64().unwrap()), "");
    assert!(matches!(supervisor.event(&order("pid")).await, Err(Error::ShutDown)));
}

#[tokio::test]
async fn shutdown_kills_the_group_of_a_stubborn_worker() {
    let bench = Bench::new();
    let supervisor = bench.worker().build();
    let (worker, grandchild) = make_stubborn(&supervisor).await;
    let hold = order("hold");
    let (held, ()) = join!(biased; supervisor.event(&hold), supervisor.shutdown());

    assert!(matches!(held, Err(Error::ShutDown)));
    assert_eq!(process_state(worker), "");
    wait_for_end(grandchild);
}

#[tokio::test]
async fn shutdown_before_any_request_starts_nothing() {
    let bench = Bench::new();
    let supervisor = bench.worker().build();
    supervisor.shutdown().await;
    assert!(matches!(supervisor.event(&order("pid")).await, Err(Error::ShutDown)));
    assert!(bench.log("pids.log").is_empty());
}

#[tokio::test]
async fn dropping_the_supervisor_leaves_no_zombie_or_orphan() {
    let bench = Bench::new();
    let (worker, grandchild) = make_stubborn(&bench.worker().build()).await;
    until("the worker is reaped", || process_state(worker).is_empty()).await;
    wait_for_end(grandchild);
}

#[test]
fn dropping_the_runtime_leaves_no_zombie_or_orphan() {
    let bench = Bench::new();
    let supervisor = bench.worker().build();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (worker, grandchild) = runtime.block_on(make_stubborn(&supervisor));
    drop(runtime);

    assert_eq!(process_state(worker), "");
    wait_for_end(grandchild);
}
