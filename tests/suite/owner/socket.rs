use std::{
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
};

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Sends each frame on one connection, and returns the replies until it closes.
fn talk(sandbox: &Sandbox, frames: &[Value]) -> Vec<Value> {
    let mut stream = UnixStream::connect(sandbox.json(&["status"])["socket"].as_str().unwrap()).unwrap();
    stream.write_all(frames.iter().map(|frame| format!("{frame}\n")).collect::<String>().as_bytes()).unwrap();
    let lines = BufReader::new(stream).lines().take(frames.len()).map_while(Result::ok);
    lines.map(|line| serde_json::from_str(&line).unwrap()).collect()
}

#[test]
fn the_socket_opens_with_hello() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "The queue is RabbitMQ"]);
    let hello = |protocol| json!({"id": 0, "op": "hello", "params": {"protocol": protocol}});
    let recall = json!({"id": 1, "op": "recall", "params": {"query": "queue", "cwd": sandbox.project}});
    let replies = talk(&sandbox, &[recall.clone(), hello(1), hello(1), recall.clone()]);
    assert_eq!(replies[0]["code"], "hello_required");
    assert_eq!(replies[1]["result"]["pid"], sandbox.owner_pid().unwrap());
    assert_eq!(replies[2]["code"], "duplicate_hello");
    assert_eq!(replies[3]["result"]["memories"][0]["text"], "The queue is RabbitMQ");
    let replies = talk(&sandbox, &[hello(2), recall]);
    assert_eq!(json!([replies.len(), replies[0]["code"]]), json!([1, "wrong_protocol"]));
}

#[test]
fn a_one_line_search_matches_by_cosine_in_the_named_stores() {
    let sandbox = Sandbox::new();
    sandbox.git(&sandbox.project, "init -q");
    sandbox.git(&sandbox.project, "remote add origin git@example.com:acme/shop.git");
    sandbox.run(&["remember", "The queue is RabbitMQ"]);
    sandbox.run(&["remember", "--global", "Message queues need a dead letter exchange"]);
    let ask = |stores: Value, threshold: f64| {
        let query = json!({"method": "match", "text": "The queue is RabbitMQ", "stores": stores, "threshold": threshold, "limit": 5});
        talk(&sandbox, &[query]).remove(0)
    };
    crate::support::eventually("both are embedded", || {
        ask(json!(["acme/shop", "global"]), 0.1)["matches"]
            .as_array()
            .is_some_and(|matches| matches.len() == 2)
    });
    let matches = ask(json!(["acme/shop", "global"]), 0.1)["matches"].take();
    assert_eq!(json!([matches[0]["store"], matches[1]["store"]]), json!(["acme/shop", "global"]));
    let scores = [0, 1].map(|place| matches[place]["score"].as_f64().unwrap());
    assert!(scores[0] > 0.99 && scores[1] < 0.9 && scores[1].to_string().len() <= 5, "{matches}");
    assert_eq!(ask(json!(["global"]), 0.95), json!({"ok": true, "matches": []}));
    for wrong in [json!({"method": "dance"}), json!({"method": "match"})] {
        let reply = &talk(&sandbox, &[wrong])[0];
        assert!(reply["ok"] == false && reply["error"].is_string());
    }
}

#[test]
fn cosines_are_those_that_onnx_runtime_gets_from_the_same_model() {
    let expected = [
        ("Billing.", 0.523),
        ("A buyer reports a duplicate payment.", 0.473),
        ("Stripe resends its webhook when we answer slowly, and we charged for each copy.", 0.435),
        ("The linker fails on a missing symbol.", -0.025),
    ];
    let sandbox = Sandbox::new();
    for (note, _) in expected {
        sandbox.run(&["remember", "--global", note]);
    }
    crate::support::eventually("all are embedded", || sandbox.json(&["status"])["store"]["backlog"] == 0);
    let query = json!({"method": "match", "text": "Why are customers billed twice?", "stores": ["global"], "threshold": -1});
    let matches = talk(&sandbox, &[query]).remove(0)["matches"].take();
    for (place, (note, cosine)) in expected.into_iter().enumerate() {
        // Rounding to bytes differs a little between processors.
        assert!((matches[place]["score"].as_f64().unwrap() - cosine).abs() < 0.02, "{note}: {matches}");
    }
}
