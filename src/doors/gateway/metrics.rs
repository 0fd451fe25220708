//! `GET /metrics`, for Prometheus. Every label comes from a fixed list, and none from a request's text.

use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Instant,
};

use axum::{
    extract::{Request, State},
    http::header::CONTENT_TYPE,
    middleware::Next,
    response::{IntoResponse, Response},
};
use prometheus_client::{
    encoding::text,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
        info::Info,
    },
    registry::Registry,
};

use crate::protocol::{ModelState, Stats, VERSION};

pub const ROUTES: [&str; 10] =
    ["/request", "/search", "/list", "/graph", "/stats", "/memory", "/import", "/mcp", "/metrics", "/health"];
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Label<T> = (&'static str, T);

/// What this process has served.
pub struct Traffic {
    requests: Family<[Label<String>; 2], Counter>,
    durations: Family<[Label<&'static str>; 1], Histogram>,
}

impl Traffic {
    pub fn new() -> Self {
        let from_a_millisecond_to_eight_seconds = || Histogram::new(exponential_buckets(0.001, 2.0, 14));
        Self {
            requests: Family::default(),
            durations: Family::new_with_constructor(from_a_millisecond_to_eight_seconds),
        }
    }

    /// `stats` is absent while the store does not answer.
    pub fn report(&self, stats: Option<&Stats>) -> Response {
        let mut registry = Registry::with_prefix("tenter");
        registry.register("build", "The gateway's version", Info::new([("version", VERSION)]));
        registry.register("http_requests", "Requests that this gateway has answered", self.requests.clone());
        registry.register("http_request_duration_seconds", "How long they took", self.durations.clone());
        let mut gauge = |name, help, value: u64| {
            let gauge = Gauge::<u64, AtomicU64>::default();
            gauge.set(value);
            registry.register(name, help, gauge);
        };
        gauge("store_up", "Whether the store answers", stats.is_some().into());
        if let Some(stats) = stats {
            gauge("store_problems", "Faults that `tenter doctor` names", stats.problems.len() as u64);
            gauge(
                "model_ready",
                "Whether recall goes by meaning too",
                (stats.model_state == ModelState::Ready).into(),
            );
            gauge("embedding_backlog", "Memories that wait to be embedded", stats.backlog);
            gauge("memories", "Memories in the projects that the token covers", stats.total_memories);
            gauge("projects", "Projects that the token covers", stats.projects);
        }
        let mut body = String::new();
        // Writing to a string can't fail.
        let _ = text::encode(&mut body, &registry);
        ([(CONTENT_TYPE, OPEN_METRICS)], body).into_response()
    }
}

pub async fn count(State(traffic): State<Arc<Traffic>>, request: Request, next: Next) -> Response {
    let route = ROUTES.into_iter().find(|route| *route == request.uri().path()).unwrap_or("other");
    let start = Instant::now();
    let response = next.run(request).await;
    traffic.durations.get_or_create(&[("route", route)]).observe(start.elapsed().as_secs_f64());
    let labels = [("route", route.to_owned()), ("status", response.status().as_str().to_owned())];
    traffic.requests.get_or_create(&labels).inc();
    response
}
