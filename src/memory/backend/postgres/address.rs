//! Reads the database's URL as libpq does. No message quotes any of it, since a part may be the password.

use std::{path::PathBuf, time::Duration};

use tokio_postgres::{
    Config,
    config::{SslMode, TargetSessionAttrs},
};

use super::tls::Trust;

/// Short enough that a second host is tried within a call's deadline.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const KEEPALIVE_AFTER: Duration = Duration::from_secs(30);
const FORM: &str = "it must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, with special \
    characters percent-encoded, and with options as in docs/postgres.md";

pub fn parse(url: &str) -> Result<(Config, Trust), &'static str> {
    if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) {
        return Err(FORM);
    } else if url.matches('@').count() > 1 {
        return Err("it has more than one @; write the others as %40");
    }
    let host_at = url.find('@').unwrap_or(0);
    let (base, query) = url.split_at(url[host_at..].find('?').map_or(url.len(), |at| host_at + at));

    // The client library knows neither `sslrootcert` nor the modes that verify.
    let (mut mode, mut roots, mut others) = (None, None, Vec::new());
    for option in query.trim_start_matches('?').split('&').filter(|option| !option.is_empty()) {
        match option.split_once('=') {
            Some(("sslmode", value)) => mode = Some(value),
            Some(("sslrootcert", value)) => roots = Some(decoded(value)?),
            _ => others.push(option),
        }
    }
    let mut config: Config = format!("{base}?{}", others.join("&")).parse().map_err(|_| FORM)?;
    let (ssl_mode, trust) = security(mode, roots)?;
    config.ssl_mode(ssl_mode).target_session_attrs(TargetSessionAttrs::ReadWrite);
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_application_name().is_none() {
        config.application_name("tenter");
    }
    config.keepalives_idle(config.get_keepalives_idle().min(KEEPALIVE_AFTER));
    Ok((config, trust))
}

fn security(mode: Option<&str>, roots: Option<String>) -> Result<(SslMode, Trust), &'static str> {
    if roots.as_deref() == Some("system") {
        return match mode {
            None | Some("verify-full") => Ok((SslMode::Require, Trust::System)),
            Some(_) => Err("sslrootcert=system needs sslmode=verify-full"),
        };
    }
    let usual =
        || dirs::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|file| file.exists());
    Ok(match (mode.unwrap_or("prefer"), roots.map(PathBuf::from).or_else(usual)) {
        ("disable", _) => (SslMode::Disable, Trust::Anyone),
        ("prefer", _) => (SslMode::Prefer, Trust::Anyone),
        ("require", None) => (SslMode::Require, Trust::Anyone),
        ("require" | "verify-ca", Some(file)) => (SslMode::Require, Trust::File { file, checks_name: false }),
        ("verify-ca", None) => return Err("sslmode=verify-ca needs sslrootcert=FILE"),
        ("verify-full", Some(file)) => (SslMode::Require, Trust::File { file, checks_name: true }),
        ("verify-full", None) => (SslMode::Require, Trust::System),
        _ => return Err("sslmode must be disable, prefer, require, verify-ca or verify-full"),
    })
}

/// Has the client library undo the percent-encoding, as the value of an option that it knows.
fn decoded(value: &str) -> Result<String, &'static str> {
    let config: Config = format!("postgres://@?options={value}").parse().map_err(|_| FORM)?;
    Ok(config.get_options().unwrap_or_default().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_as_the_url_asks() {
        let file = |checks_name| Trust::File { file: "/my ca.pem".into(), checks_name };
        let cases = [
            ("sslmode=disable", SslMode::Disable, Trust::Anyone),
            ("connect_timeout=9", SslMode::Prefer, Trust::Anyone),
            ("sslmode=require&sslrootcert=/my%20ca.pem", SslMode::Require, file(false)),
            ("sslrootcert=/my%20ca.pem&sslmode=verify-ca", SslMode::Require, file(false)),
            ("sslmode=verify-full&sslrootcert=/my%20ca.pem", SslMode::Require, file(true)),
            ("sslrootcert=system", SslMode::Require, Trust::System),
        ];
        for (query, mode, expected) in cases {
            let (config, trust) = parse(&format!("postgres://me:a?b%40@db/memory?{query}")).unwrap();
            assert_eq!((config.get_ssl_mode(), trust), (mode, expected), "{query}");
            assert_eq!(config.get_password(), Some(&b"a?b@"[..]));
        }
    }

    #[test]
    fn an_unclear_url_is_refused() {
        let urls = [
            "host=db password=secret",
            "postgres://me:se@cret@db/memory",
            "postgres://me:secret@db:port/memory",
            "postgres://db/memory?sslmode=verify",
            "postgres://db/memory?sslcert=mine.pem",
            "postgres://db/memory?sslmode=require&sslrootcert=system",
        ];
        urls.into_iter().for_each(|url| assert!(parse(url).is_err(), "{url}"));
    }
}
