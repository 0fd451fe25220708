use super::rig::{Listening, other_project, token};
use crate::support::Sandbox;

#[test]
fn metrics_count_what_the_token_covers_and_quote_nothing() {
    let host = Sandbox::new();
    host.run(&["remember", "Zanzibarware is a secret."]);
    other_project(&host, "Salaries are paid on the 25th.");
    let gateway = Listening::gateway(&host);
    let (own, all) = (token(&host, &["--read-only"]), token(&host, &["--all"]));
    for route in
        ["GET /search?q=Zanzibarware&project=shop", "GET /search", "GET /Zanzibarware", "ZANZIBAR /list"]
    {
        gateway.http(route, &own, "");
    }
    assert_eq!(gateway.http("GET /metrics", "", "").0, 401);

    let metrics = gateway.metrics(&own);
    for line in [
        r#"tenter_http_requests_total{route="/search",status="200"} 1"#,
        r#"tenter_http_requests_total{route="/search",status="400"} 1"#,
        r#"tenter_http_requests_total{route="/metrics",status="401"} 1"#,
        r#"tenter_http_requests_total{route="other",status="404"} 1"#,
        r#"tenter_http_request_duration_seconds_count{route="/search"} 2"#,
        "tenter_store_up 1",
        "tenter_memories 1",
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line} is not in {metrics}");
    }
    let metrics = gateway.metrics(&all).to_lowercase();
    assert!(metrics.contains("tenter_memories 2"));
    assert!(!["zanzibar", "shop", "payroll"].iter().any(|word| metrics.contains(word)), "{metrics}");
}
