//! One request and its answer over HTTP or HTTPS.

use std::{
    io::ErrorKind,
    net::IpAddr,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use ureq::{
    Agent,
    http::{HeaderValue, Response, StatusCode, Uri},
};

use crate::{
    protocol::{Answer, Code, MAX_FRAME_BYTES, PROTOCOL, Refusal, Request, parse_json, to_line},
    runtime::link::deadline::Deadline,
};

/// Where a gateway takes a `Request`.
pub const REQUEST_PATH: &str = "/request";
/// On a request and on its response. A response without it comes from something else, such as a proxy.
pub const PROTOCOL_HEADER: &str = "tenter-protocol";

/// Less than the gateway keeps an idle connection.
const KEEP_IDLE: Duration = Duration::from_secs(3);
/// The request's own thread gives up just after its caller, so that only the deadline decides what is late.
const THREAD_MARGIN: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    url: String,
    endpoint: Uri,
    authorization: HeaderValue,
}

impl Client {
    pub fn new(url: &str, token: &str) -> Result<Self, Refusal> {
        let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        let endpoint = format!("{url}{REQUEST_PATH}").parse().ok().filter(is_web);
        let Some(endpoint) = endpoint.filter(|_| !url.contains(['@', '?', '#'])) else {
            let error = "TENTER_URL must look like http://HOST:PORT or https://HOST/PATH";
            return Err(Refusal::new(Code::InvalidParams, error));
        };
        let header = HeaderValue::try_from(format!("Bearer {token}")).ok();
        let Some(mut authorization) = header.filter(|_| !token.is_empty()) else {
            return Err(Refusal::new(
                Code::Unauthorized,
                "TENTER_URL is set, but TENTER_TOKEN holds no token",
            ));
        };
        authorization.set_sensitive(true);
        let proxy = if is_loopback(&endpoint) { Ok(None) } else { crate::base::proxy::for_url(&endpoint) };
        // As for a gateway that is down, the writes wait until this is mended.
        let proxy = proxy.map_err(|error| Refusal::new(Code::StoreUnavailable, error.to_string()))?;
        let agent = Agent::config_builder()
            .tls_config(crate::base::tls::config())
            .proxy(proxy)
            .max_redirects(0)
            .http_status_as_error(false)
            .max_idle_age(KEEP_IDLE)
            .input_buffer_size(16 * 1024)
            .output_buffer_size(16 * 1024)
            .max_response_header_size(16 * 1024)
            .build()
            .new_agent();
        Ok(Self { agent, url: url.to_owned(), endpoint, authorization })
    }

    /// The request runs on a thread, because a cutoff may be set while it blocks.
    pub fn call(&self, request: &mut Request, deadline: &Deadline) -> Answer {
        deadline.stamp(request);
        let late = || self.unavailable("does not answer in time");
        let mut until = deadline.next_check().ok_or_else(late)?;
        let (client, body) = (self.clone(), to_line(request)?);
        let give_up = Instant::now() + deadline.remaining() + THREAD_MARGIN;
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || drop(sender.send(client.post_and_read(&body, give_up))))
            .map_err(|error| self.unavailable(&format!("can't be asked: {error}")))?;
        loop {
            match receiver.recv_timeout(until.saturating_duration_since(Instant::now())) {
                Ok(answer) => return answer,
                Err(RecvTimeoutError::Timeout) => until = deadline.next_check().ok_or_else(late)?,
                Err(RecvTimeoutError::Disconnected) => return Err(late()),
            }
        }
    }

    fn post_and_read(&self, body: &[u8], give_up: Instant) -> Answer {
        use ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        // A kept connection may have been closed meanwhile, and any request may be sent twice.
        let was_closed = |kind| matches!(kind, BrokenPipe | ConnectionReset | UnexpectedEof);
        let response = match self.post(body, give_up) {
            Err(ureq::Error::Io(error)) if was_closed(error.kind()) => self.post(body, give_up),
            response => response,
        };
        self.read(&response.map_err(|error| self.unavailable(&format!("can't be reached: {error}")))?)
    }

    fn post(&self, body: &[u8], give_up: Instant) -> Result<Response<Vec<u8>>, ureq::Error> {
        let request = self.agent.post(&self.endpoint).config();
        let (head, mut body) = request
            .timeout_global(Some(give_up.saturating_duration_since(Instant::now())))
            .build()
            .header("authorization", &self.authorization)
            .header(PROTOCOL_HEADER, PROTOCOL)
            .content_type("application/json")
            .send(body)?
            .into_parts();
        Ok(Response::from_parts(head, body.with_config().limit(MAX_FRAME_BYTES as u64).read_to_vec()?))
    }

    fn read(&self, response: &Response<Vec<u8>>) -> Answer {
        let status = response.status();
        let foreign = || match status {
            StatusCode::PAYLOAD_TOO_LARGE => {
                Refusal::new(Code::TooLarge, "the proxy in front of the gateway takes no request this large")
            }
            _ => self.unavailable(&format!("is not there: something else answers, with {status}")),
        };
        if !response.headers().contains_key(PROTOCOL_HEADER) {
            return Err(foreign());
        }
        if status.is_success() {
            return parse_json(response.body()).map_err(|_| foreign());
        }
        let refusal: Refusal = parse_json(response.body()).map_err(|_| foreign())?;
        Err(match refusal.code {
            Code::ShuttingDown => Refusal { code: Code::Unavailable, ..refusal },
            Code::UnknownOperation => self.unavailable("is not there: check the path in TENTER_URL"),
            _ => refusal,
        })
    }

    fn unavailable(&self, predicate: &str) -> Refusal {
        Refusal::new(Code::Unavailable, format!("the gateway at {} {predicate}", self.url))
    }
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost")
        || host.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback() || ip.is_unspecified())
}
