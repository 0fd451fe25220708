use std::{io::Read, net::TcpStream, thread};

use super::rig::{Client, Listening, request, status, stored, token};
use crate::support::Sandbox;

#[test]
fn what_is_too_large_is_refused_in_words() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let token = token(&host, &[]);
    let authorization = format!("Authorization: Bearer {token}\r\n");
    let large = "x".repeat(9 << 20);
    let post = format!("POST /memory HTTP/1.1\r\n{authorization}");
    let cases = [
        (format!("{post}Content-Length: 99999999999\r\n\r\n"), 413),
        (request("POST /memory", &authorization, &large), 413),
        (format!("{post}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{large}\r\n0\r\n\r\n", large.len()), 413),
        (request("GET /health", &format!("Padding: {}\r\n", &large[..200_000]), ""), 431),
        ("\u{1}not HTTP\r\n\r\n".to_owned(), 400),
    ];
    for (request, expected) in cases {
        assert_eq!(status(&gateway.raw(request.as_bytes())), expected, "{}", &request[..12]);
    }
    assert_eq!(gateway.http("GET /stats", &token, "").1["memories"], 0);
}

#[test]
fn slow_clients_are_dropped_and_hold_up_nobody() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let token = token(&host, &[]);
    let silent: Vec<_> = (0..100).map(|_| TcpStream::connect(gateway.address()).unwrap()).collect();
    assert_eq!(gateway.http("GET /stats", &token, "").0, 200);
    let half =
        format!("POST /memory HTTP/1.1\r\nAuthorization: Bearer {token}\r\nContent-Length: 20\r\n\r\n{{");
    assert_eq!(status(&gateway.raw(half.as_bytes())), 408);
    for mut stream in silent {
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    }
}

#[test]
fn thirty_two_clients_meet_no_error() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let client = Client::new(&gateway.url, &token(&host, &[]));
    thread::scope(|scope| {
        for number in 0..32 {
            let (client, gateway) = (&client, &gateway);
            scope.spawn(move || {
                client.run(&["remember", &format!("note {number}")]);
                for route in ["GET /search?q=note", "GET /list", "GET /stats"] {
                    assert_eq!(gateway.http(route, &client.token, "").0, 200);
                }
            });
        }
    });
    assert_eq!(client.status()["spool"]["writes"], 0);
    assert_eq!(stored(&host).len(), 32);
}
