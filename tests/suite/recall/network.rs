//! Proxies and passing failures, for the model's download and a gateway's client. Every server is on loopback.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use crate::support::{Sandbox, real_models, stdout_of};

/// A name that only a proxy can reach.
const FAR: &str = "hub.invalid";

/// Stands in for a hub, an HTTP proxy and a SOCKS proxy at once. After its script, it serves the model.
struct Server {
    address: String,
    /// The first line of each request, after `SOCKS host ` if it came that way.
    asked: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start(script: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap().to_string(), asked: Arc::default() };
        let asked = server.asked.clone();
        let mut script = Vec::from_iter(script.iter().map(ToString::to_string)).into_iter();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let socks = socks_host(&mut stream).map(|host| format!("SOCKS {host} ")).unwrap_or_default();
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let first = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().remove(0);
                asked.lock().unwrap().push(format!("{socks}{first}"));
                let _ =
                    stream.write_all(&script.next().map_or_else(|| model_file(&first), String::into_bytes));
            }
        });
        server
    }

    fn url(&self, scheme: &str) -> String {
        format!("{scheme}://{}", self.address)
    }

    fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

fn socks_host(stream: &mut TcpStream) -> Option<String> {
    let mut first = [0];
    stream.peek(&mut first).ok().filter(|_| first == [5])?;
    let mut exchange = |reply: &[u8], length: usize| {
        let mut bytes = vec![0; length];
        stream.write_all(reply).and_then(|()| stream.read_exact(&mut bytes)).unwrap();
        bytes
    };
    exchange(&[], 3);
    let length = usize::from(exchange(&[5, 0], 5)[4]);
    let host_and_port = exchange(&[], length + 2);
    exchange(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0], 0);
    String::from_utf8(host_and_port[..length].to_vec()).ok()
}

fn model_file(request: &str) -> Vec<u8> {
    let name =
        ["onnx/model_quantized.onnx", "tokenizer.json"].into_iter().find(|name| request.contains(name));
    let Some(name) = name else { return reply("403 Forbidden").into_bytes() };
    let body = fs::read(real_models().join("Xenova/all-MiniLM-L6-v2").join(name)).unwrap();
    [format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).into_bytes(), body].concat()
}

fn reply(status_and_headers: &str) -> String {
    format!("HTTP/1.1 {status_and_headers}\r\nContent-Length: 0\r\n\r\n")
}

/// What `install` says of the model.
fn fetch(endpoint: &str, variables: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new();
    let mut install = sandbox.command(&["install", "claude"]);
    install.env("TENTER_MODEL_DIR", sandbox.root.join("models")).env("HF_ENDPOINT", endpoint);
    let said = stdout_of(install.envs(variables.iter().copied()).output().unwrap());
    said.lines().find(|line| line.starts_with("model")).unwrap().to_owned()
}

/// What a gateway's client says of its failure.
fn ask_gateway(url: &str, variables: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new();
    let mut list = sandbox.command(&["list"]);
    list.env("TENTER_URL", url).env("TENTER_TOKEN", "any").envs(variables.iter().copied());
    String::from_utf8(list.output().unwrap().stderr).unwrap()
}

#[test]
fn the_proxy_for_the_scheme_goes_before_the_one_for_all() {
    for request in [fetch, ask_gateway] {
        let (secure, other) = (Server::start(&[]), Server::start(&[]));
        let (socks, plain) = (other.url("socks5h"), other.url("http"));
        let variables = [("https_proxy", &*secure.address), ("HTTPS_PROXY", &plain), ("all_proxy", &socks)];
        request(&format!("https://{FAR}"), &variables);
        assert_eq!(secure.asked(), [format!("CONNECT {FAR}:443 HTTP/1.1")]);
        assert!(other.asked().is_empty());

        request(&format!("http://{FAR}"), &[&variables[..], &[("http_proxy", "")]].concat());
        assert_eq!(secure.asked().len(), 1);
        assert!(other.asked()[0].starts_with(&format!("SOCKS {FAR} ")));
    }
}

#[test]
fn a_proxy_that_cannot_be_used_is_named_and_not_gone_round() {
    let hub = Server::start(&[]);
    let broken = [("http_proxy", "htp://dev:hunter2@127.0.0.1:1")];
    for said in [fetch(&hub.url("http"), &broken), ask_gateway(&format!("http://{FAR}"), &broken)] {
        assert!(said.contains("http_proxy must look like") && !said.contains("hunter2"), "{said}");
    }
    assert!(hub.asked().is_empty());
}

#[test]
fn each_address_of_a_redirect_gets_its_own_choice_of_proxy() {
    let redirects = ["/cache/a", "b", &format!("http://{FAR}/onnx/model_quantized.onnx")];
    let redirects = redirects.map(|location| reply(&format!("302 Found\r\nLocation: {location}")));
    let (mirror, proxy) = (Server::start(&redirects.each_ref().map(String::as_str)), Server::start(&[]));
    let said = fetch(&mirror.url("http"), &[("http_proxy", &proxy.address), ("no_proxy", "127.0.0.0/8")]);
    assert!(said.contains("ready"), "{said}");
    assert_eq!(mirror.asked()[1..3], ["GET /cache/a HTTP/1.1", "GET /cache/b HTTP/1.1"]);
    assert_eq!(proxy.asked(), [format!("GET http://{FAR}/onnx/model_quantized.onnx HTTP/1.1")]);
}

#[test]
fn passing_failures_are_tried_again_no_sooner_than_the_server_asks() {
    let cut_short = "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf";
    let hub = Server::start(&[&reply("429 Busy\r\nRetry-After: 5"), cut_short, &reply("503 Busy")]);
    let started = Instant::now();
    let said = fetch(&hub.url("http"), &[]);
    assert!(said.contains("ready"), "{said}");
    assert!(started.elapsed() > Duration::from_secs(5 + 1 + 2));
    assert_eq!(hub.asked().len(), 3 + 2);
}

#[test]
fn a_failure_that_will_last_is_not_waited_for() {
    for status in [
        "404 Gone",
        "503 Busy\r\nRetry-After: 3600",
        "503 Busy\r\nRetry-After: Fri, 01 Jan 2100 00:00:00 GMT",
    ] {
        let hub = Server::start(&[&reply(status)]);
        assert!(fetch(&hub.url("http"), &[]).contains(&status[..3]));
        assert_eq!(hub.asked().len(), 1);
    }
}
