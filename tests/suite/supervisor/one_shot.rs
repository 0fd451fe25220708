use tenter::supervisor::{Error, OneShot};

use super::*;

#[tokio::test]
async fn what_a_script_prints_becomes_a_control_or_an_error() {
    let bench = Bench::new();
    let payload = json!({"padding": "x".repeat(300_000)});
    for (script, expected) in [
        ("true", Ok(json!({}))),
        ("cat", Ok(json!({}))),
        (r#"printf '\357\273\277{\r\n  "cancel": true\r\n}'"#, Ok(json!({"cancel": true}))),
        (r#"echo checking; echo '{"review":true}'; echo done"#, Ok(json!({"review": true}))),
        (r#"sleep 600 & echo '{"cancel":true}'"#, Ok(json!({"cancel": true}))),
        (r#"echo "{'cancel': True}""#, Err("stdout holds no control")),
        ("echo {}; echo oops >&2; exit 2", Err("exit status: 2; stderr: oops")),
        ("yes", Err("larger than 16 MiB")),
    ] {
        match (OneShot::new(bench.shell(script)).event(&payload, LONG).await, expected) {
            (Ok(response), Ok(control)) => assert_eq!(json!(response.control), control, "{script}"),
            (Err(error), Err(words)) => assert!(error.to_string().contains(words), "{script}: {error}"),
            (got, _) => panic!("{script}: {got:?}"),
        }
    }
}

#[tokio::test]
async fn a_script_is_killed_when_it_times_out_or_is_cancelled() {
    let bench = Bench::new();
    let script = OneShot::new(bench.shell("echo $$ >> pids.log; exec sleep 600"));
    tokio::select! {
        _ = script.event(&(), LONG) => unreachable!(),
        () = until("it starts", || bench.log("pids.log").len() == 1) => {}
    }
    assert!(matches!(script.event(&(), SHORT).await, Err(Error::Timeout { .. })));
    bench.log("pids.log").iter().for_each(|pid| assert_eq!(process_state(pid.parse().unwrap()), ""));
}
