//! Connections: accepting them, bounding them, and ending them on a signal.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    pin::pin,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use axum::{Router, ServiceExt};
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};

use signal_hook::consts::{SIGINT, SIGTERM};
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    runtime::{self, Runtime},
    select,
    sync::{Semaphore, watch},
    task,
    time::{sleep, timeout},
};

use super::exchange::finish;
use crate::{
    base::files,
    runtime::link::{EndSignals, Link},
};

/// Further clients wait in the system's queue.
const MAX_CONNECTIONS: u32 = 512;
/// Each request also holds both ends of a connection to the owner, and the store needs files of its own.
const OPEN_FILES: u64 = 8 * MAX_CONNECTIONS as u64;
const MAX_HEADER_BYTES: usize = 64 * 1024;
/// For a request's headers, and so for an idle connection.
const HEADER_WAIT: Duration = Duration::from_secs(5);
/// A connection takes no new request after this, and gets `LAST_REQUEST_WAIT` more. That bounds a client
/// that never reads its answers.
const CONNECTION_LIFE: Duration = Duration::from_secs(60);
const LAST_REQUEST_WAIT: Duration = Duration::from_secs(310);
/// How long the rest of a refused body is still read. Closing at once would reset the connection, and the
/// client would not see why.
const LINGER: Duration = Duration::from_secs(2);
/// How long requests in progress get after a signal.
const FINISH_WAIT: Duration = Duration::from_millis(1500);

/// Reads `PORT`, `:PORT` or `HOST:PORT`. Without a host it is loopback.
pub fn listen_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.strip_prefix(':').unwrap_or(text).parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().map_err(|error| format!("{error}; write PORT or HOST:PORT"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that host has no address".to_owned())
}

/// A bound port. Clients may connect from now on, and are answered once it runs.
pub struct Server {
    pub address: SocketAddr,
    listener: TcpListener,
    signals: EndSignals,
    runtime: Runtime,
}

impl Server {
    /// With `threads`, only that many requests are worked on at once, and the others wait their turn.
    pub fn bind(address: SocketAddr, threads: Option<usize>) -> io::Result<Self> {
        files::allow_open(OPEN_FILES)?;
        let signals = EndSignals::catch(&[SIGTERM, SIGINT])?;
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(threads.unwrap_or(MAX_CONNECTIONS as usize))
            .build()?;
        let listener = runtime.block_on(async {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            socket.listen(2 * MAX_CONNECTIONS)
        })?;
        Ok(Self { address: listener.local_addr()?, listener, signals, runtime })
    }

    /// Serves until SIGTERM or SIGINT. `link` is the one that the routes use.
    pub fn run(self, link: &Link, routes: Router) {
        let Self { listener, mut signals, runtime, .. } = self;
        let (stop, stopping) = watch::channel(false);
        let link = link.clone();
        thread::spawn(move || {
            signals.wait(&link);
            let _ = link.cutoff.set(Instant::now() + FINISH_WAIT * 3 / 4);
            stop.send_replace(true);
        });
        runtime.block_on(accept(listener, routes, stopping));
        runtime.shutdown_background();
    }
}

async fn accept(listener: TcpListener, routes: Router, mut stopping: watch::Receiver<bool>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    loop {
        let next = async { (places.clone().acquire_owned().await, listener.accept().await) };
        let (place, accepted) = select! {
            next = next => next,
            _ = stopping.changed() => break,
        };
        match accepted {
            Ok((stream, _)) => {
                let served = serve(stream, routes.clone(), stopping.clone());
                task::spawn(async move {
                    let _place = place;
                    timeout(CONNECTION_LIFE + LAST_REQUEST_WAIT, served).await
                });
            }
            Err(error) => {
                tracing::warn!(%error, "can't accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    let _ = timeout(FINISH_WAIT, places.acquire_many(MAX_CONNECTIONS)).await;
}

async fn serve(mut stream: TcpStream, routes: Router, mut stopping: watch::Receiver<bool>) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request| {
        let response = call(routes.clone(), request);
        async { response.await.map(finish) }
    });
    let ended = {
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(HEADER_WAIT)
                .max_buf_size(MAX_HEADER_BYTES)
                .half_close(true)
                .serve_connection(TokioIo::new(&mut stream), service)
        );
        select! {
            ended = connection.as_mut() => ended,
            _ = timeout(CONNECTION_LIFE, stopping.changed()) => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        }
    };
    if !ended.is_err_and(|error| error.is_timeout()) && !*stopping.borrow() {
        let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}

/// The bound brings in tower's `Service`, which axum does not export.
fn call<S: ServiceExt<Request<Incoming>>>(mut routes: S, request: Request<Incoming>) -> S::Future {
    routes.call(request)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_without_a_host_is_loopback() {
        for (text, expected) in [
            ("7411", Some("127.0.0.1:7411")),
            (":0", Some("127.0.0.1:0")),
            ("0.0.0.0:80", Some("0.0.0.0:80")),
            ("[::1]:7411", Some("[::1]:7411")),
            ("127.0.0.1", None),
            ("70000", None),
            ("", None),
        ] {
            assert_eq!(listen_address(text).ok().map(|address| address.to_string()).as_deref(), expected);
        }
    }
}
