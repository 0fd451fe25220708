use tenter::protocol::answer;
use tokio::join;

use super::*;

fn question(op: &str, number: u32) -> Value {
    json!({"do": "ask", "op": op, "echo": number})
}

#[tokio::test]
async fn the_reply_to_a_workers_call_comes_ahead_of_queued_requests() {
    let bench = Bench::new();
    let supervisor = bench.worker().max_in_flight(1).on_call(async |call| answer(&call.params["n"])).build();
    let asking = |number| ask(&supervisor, question("echo", number));
    let (one, two, three) = join!(asking(1), asking(2), asking(3));
    assert_eq!([one, two, three].map(|result| result["answer"]["result"].clone()), [1, 2, 3]);
}

#[tokio::test]
async fn a_call_is_refused_without_a_handler_or_when_it_panics() {
    let bench = Bench::new();
    let unhandled = bench.worker().build();
    assert_eq!(ask(&unhandled, question("any", 1)).await["answer"]["code"], "unknown_operation");

    let panicking = bench.worker().on_call(async |_| panic!("on purpose")).build();
    assert_eq!(ask(&panicking, question("any", 1)).await["answer"]["code"], "internal");
    pid(&panicking).await;
}
