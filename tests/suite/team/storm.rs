//! Eight writers behind a load balancer, while gateways are killed and the database restarts.

use std::{
    io,
    net::{Shutdown, TcpListener, TcpStream},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
};

use nix::sys::signal::Signal;

use super::{health, server::Server};
use crate::{
    gateway::rig::{Client, Listening, stored, token_for_another},
    support::{eventually, signal, stdout_of},
};

const WRITERS: usize = 8;

/// Gives each connection to the next gateway, dead or alive, so a prompt and its answer often reach different ones.
fn balance(gateways: &[Listening]) -> String {
    let addresses: Vec<_> = gateways.iter().map(|gateway| gateway.address().to_owned()).collect();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let pass_on = |mut from: TcpStream, mut to: TcpStream| {
        thread::spawn(move || {
            let _ = io::copy(&mut from, &mut to);
            let _ = to.shutdown(Shutdown::Both);
        })
    };
    thread::spawn(move || {
        for (client, address) in listener.incoming().flatten().zip(addresses.iter().cycle()) {
            if let Ok(gateway) = TcpStream::connect(address) {
                pass_on(client.try_clone().unwrap(), gateway.try_clone().unwrap());
                pass_on(gateway, client);
            }
        }
    });
    url
}

/// Stores a turn and a note, which must both be acknowledged, and returns their texts.
fn write(client: &Client, writer: usize, round: usize) -> [String; 2] {
    let session = client.sandbox.session(&format!("session-{writer}"));
    let (prompt, answer) =
        (format!("Why does job {round} of writer {writer} fail?"), format!("Job {round} had no index."));
    for event in [session.prompt(&prompt), session.answer(&answer)] {
        stdout_of(client.hook(&event));
    }
    let note = format!("Writer {writer} has finished job {round}.");
    client.run(&["remember", &note]);
    [format!("{prompt}\n\n{answer}"), note]
}

/// Ends the writers, also if the test fails.
struct Calm<'a>(&'a AtomicBool);

impl Drop for Calm<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn nothing_that_was_acknowledged_is_lost_or_doubled() {
    let server = Server::new();
    let host = server.host();
    let mut gateways = [(); 2].map(|()| Listening::gateway(&host));
    let url = balance(&gateways);
    let clients = [(); WRITERS].map(|()| Client::new(&url, &token_for_another(&host, &[])));
    let (is_calm, rounds) = (AtomicBool::new(false), AtomicUsize::new(0));
    let let_them_write = || {
        let enough = rounds.load(SeqCst) + WRITERS;
        eventually("the writers go on", || rounds.load(SeqCst) >= enough);
    };

    let mut acknowledged: Vec<String> = thread::scope(|scope| {
        let calm = Calm(&is_calm);
        let start = |(writer, client)| {
            let rounds =
                (0..).take_while(|_| !is_calm.load(SeqCst)).inspect(|_| _ = rounds.fetch_add(1, SeqCst));
            scope.spawn(move || rounds.flat_map(|round| write(client, writer, round)).collect::<Vec<_>>())
        };
        let writers: Vec<_> = clients.iter().enumerate().map(start).collect();
        for ending in ["crash", "stop"] {
            for gateway in &mut gateways {
                let_them_write();
                signal(gateway.pid(), Signal::SIGKILL);
                let_them_write();
                gateway.restart(&host);
            }
            let_them_write();
            server.order(ending, &[]);
            let_them_write();
            server.order("start", &[]);
            eventually("both gateways recover", || gateways.each_ref().map(health) == [200, 200]);
        }
        let_them_write();
        drop(calm);
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });

    for client in &clients {
        eventually("the spool is delivered", || client.status()["spool"]["writes"] == 0);
        assert_eq!(client.status()["spool"]["set_aside"], 0);
    }
    let mut kept = stored(&host);
    kept.sort();
    acknowledged.sort();
    assert_eq!(kept, acknowledged);
    eventually("all is embedded", || host.json(&["status"])["store"]["backlog"] == 0);
    println!("{} turns and notes were acknowledged", kept.len());
}
