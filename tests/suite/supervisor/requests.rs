use std::sync::Arc;

use tenter::{
    protocol::{Code, Hello},
    supervisor::{Error, Route},
};
use tokio::{join, select, task::JoinSet};

use super::*;

#[tokio::test]
async fn one_worker_starts_at_the_first_request_and_gets_the_hello() {
    let bench = Bench::new();
    let supervisor = bench.worker().hello(Hello { review: Some(false), ..Hello::default() }).build();
    tokio::time::sleep(SHORT).await;
    assert!(bench.log("pids.log").is_empty());

    assert_eq!(ask(&supervisor, order("pid")).await["hello"]["review"], false);
    assert_eq!(bench.log("pids.log"), [pid(&supervisor).await.to_string()]);
}

#[tokio::test]
async fn replies_in_any_order_reach_their_own_callers() {
    let bench = Bench::new();
    let supervisor = Arc::new(bench.worker().build());
    let callers: JoinSet<_> = (0..200)
        .map(|number| (number, supervisor.clone()))
        .map(|(number, supervisor)| async move {
            assert_eq!(ask(&supervisor, json!({"do": "hold", "echo": number})).await["echo"], number);
        })
        .collect();
    until("all are held", || bench.log("seen.log").len() == 200).await;
    ask(&supervisor, order("release")).await;
    callers.join_all().await;
}

#[tokio::test]
async fn a_late_reply_is_dropped_and_the_worker_stays() {
    let bench = Bench::new();
    let supervisor = bench.worker().build();
    let first = pid(&supervisor).await;
    let late = supervisor.call_within("test", &json!({"do": "hold", "echo": "late"}), SHORT).await;
    assert!(matches!(late, Err(Error::Timeout { after: SHORT, .. })), "{late:?}");

    let next = ask(&supervisor, json!({"do": "release", "echo": "next"})).await;
    assert_eq!((&next["echo"], &next["pid"]), (&json!("next"), &json!(first)));
}

#[tokio::test]
async fn noise_and_floods_are_ignored() {
    let bench = Bench::new();
    assert_eq!(ask(&bench.worker().build(), json!({"do": "noise", "echo": 7})).await["echo"], 7);
}

#[tokio::test]
async fn a_request_cancelled_while_it_is_written_stays_whole_and_a_queued_one_is_never_sent() {
    let bench = Bench::new();
    fs::write(bench.0.path().join("hold-start"), "").unwrap();
    let supervisor = bench.worker().build();
    let large = json!({"do": "large", "padding": "x".repeat(1_000_000)});
    select! {
        biased;
        _ = async { join!(ask(&supervisor, large), ask(&supervisor, order("queued"))) } => unreachable!(),
        () = async { for _ in 0..10 { tokio::time::sleep(SHORT / 10).await } } => {}
    }
    fs::remove_file(bench.0.path().join("hold-start")).unwrap();

    pid(&supervisor).await;
    assert_eq!(bench.log("seen.log"), ["large", "pid"]);
}

#[tokio::test]
async fn a_control_is_read_from_parsed_json_or_from_the_result() {
    let bench = Bench::new();
    let supervisor = bench.worker().build();
    let event = async |result: Value| supervisor.event(&json!({"do": "reply", "result": result})).await;
    for (result, control) in [
        (json!({"exitCode": 0, "parsedJson": {"cancel": true}}), json!({"cancel": true})),
        (json!({"review": true, "cancel": null}), json!({"review": true})),
        (json!({"parsedJson": null}), json!({})),
        (json!(null), json!({})),
    ] {
        let response = event(result).await.unwrap();
        assert!(matches!(response.route, Route::Worker));
        assert_eq!(json!(response.control), control);
    }
    for result in [json!({"cancel": "yes"}), json!("cancel"), json!({"parsedJson": []})] {
        assert!(matches!(event(result).await, Err(Error::BadReply(_))));
    }
}

#[tokio::test]
async fn a_refusal_is_an_answer_and_needs_no_fallback() {
    let bench = Bench::new();
    let refused = bench.worker().fallback(bench.shell("echo {}")).build().event(&order("refuse")).await;
    assert!(matches!(refused, Err(Error::Refused(refusal)) if refusal.code == Code::NotFound));
}
