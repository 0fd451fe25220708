//! Fetches a model's files from Hugging Face, or from the mirror in `HF_ENDPOINT`.

use std::{
    env,
    fs::{self, File},
    io::{self, ErrorKind},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::{Timestamp, fmt::rfc2822};
use ureq::{
    Body,
    http::{Response, Uri},
};

use super::catalog::{Located, ModelChoice, ModelFile};
use crate::base::{proxy, tls};

const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));
const MOST_REDIRECTS: usize = 10;

/// The least pause before each further attempt at a file.
const PAUSES: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];
/// No attempt starts later than this after a file's first failure, since `tenter install` may be waiting.
const RETRY_FOR: Duration = Duration::from_secs(60);

/// Why an attempt failed.
struct Failure {
    cause: io::Error,
    /// `None` if trying again soon would not help.
    retry_after: Option<Duration>,
}

/// Downloads the files that are missing or damaged. A file appears whole or not at all.
pub fn fetch(models: &Path, choice: &ModelChoice) -> io::Result<()> {
    let lacks =
        |file: &&ModelFile| choice.locate_file(models, file).is_none_or(|file| file.verify().is_err());
    if !choice.files.iter().any(|file| lacks(&file)) {
        return Ok(());
    }
    let download_all = || {
        let folder = choice.folder(models);
        fs::create_dir_all(&folder)?;
        // Whoever waits here finds the files complete afterwards.
        let lock = File::create(folder.join("download.lock"))?;
        lock.lock()?;
        choice.files.iter().filter(lacks).try_for_each(|file| download(&folder, choice, file))
    };
    download_all().map_err(|cause| io::Error::other(format!("{} ({cause})", choice.missing(models))))
}

fn download(folder: &Path, choice: &ModelChoice, file: &ModelFile) -> io::Result<()> {
    let endpoint = env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
    let endpoint = endpoint.as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/');
    let url = format!("{endpoint}/{}/resolve/{}/{}", choice.repository, choice.revision, file.name);

    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}");
    let bar = ProgressBar::no_length().with_style(style.map_err(io::Error::other)?);
    let bar = bar.with_finish(ProgressFinish::AndClear);

    let partial = Located { path: folder.join("download.part"), sha256: file.sha256 };
    with_retries(&bar, || {
        bar.reset();
        bar.set_message(format!("Downloading {}", choice.name));
        let body = get(&url)?;
        body.content_length().inspect(|&length| bar.set_length(length));
        let mut output = File::create(&partial.path)?;
        io::copy(&mut bar.wrap_read(body.into_reader()), &mut output)?;
        Ok(output.sync_all()?)
    })?;
    partial.verify()?;
    let path = folder.join(&file.name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    fs::rename(&partial.path, path)
}

fn with_retries(bar: &ProgressBar, attempt: impl Fn() -> Result<(), Failure>) -> io::Result<()> {
    let (mut pauses, mut first_failure) = (PAUSES.into_iter(), None);
    while let Err(Failure { cause, retry_after }) = attempt() {
        let time_left = RETRY_FOR.saturating_sub(first_failure.get_or_insert_with(Instant::now).elapsed());
        let pause = retry_after.zip(pauses.next()).map(|(asked, least)| asked.max(least));
        let Some(pause) = pause.filter(|&pause| pause <= time_left) else { return Err(cause) };
        bar.set_message(format!("Trying again in {pause:.0?}: {cause}"));
        thread::sleep(pause);
    }
    Ok(())
}

/// Follows redirects itself, because each address may need another proxy, or none.
fn get(url: &str) -> Result<Body, Failure> {
    let mut url: Uri = url.parse().map_err(|_| io::Error::other("HF_ENDPOINT is not a URL"))?;
    for _ in 0..=MOST_REDIRECTS {
        let agent = ureq::Agent::config_builder()
            .tls_config(tls::config())
            .proxy(proxy::for_url(&url)?)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_resolve(PATIENCE)
            .timeout_connect(PATIENCE)
            .timeout_per_read(PATIENCE)
            .build()
            .new_agent();
        let response = agent.get(&url).call().map_err(ureq::Error::into_io)?;
        match header(&response, "location") {
            _ if response.status().is_success() => return Ok(response.into_body()),
            Some(location) if response.status().is_redirection() => url = follow(&url, location)?,
            _ => return Err(Failure::of_status(&response)),
        }
    }
    Err(io::Error::other("the server redirects without end").into())
}

/// Where a `Location` leads from `url`.
fn follow(url: &Uri, location: &str) -> io::Result<Uri> {
    let scheme = url.scheme_str().unwrap_or_default();
    let origin = format!("{scheme}://{}", url.authority().map_or("", |authority| authority.as_str()));
    let whole = if location.starts_with("//") {
        format!("{scheme}:{location}")
    } else if location.starts_with('/') {
        format!("{origin}{location}")
    } else if location.parse::<Uri>().is_ok_and(|location| location.scheme().is_some()) {
        location.to_owned()
    } else {
        format!("{origin}{}/{location}", url.path().rsplit_once('/').unwrap_or_default().0)
    };
    whole.parse().map_err(|_| io::Error::other("the server redirects to something that is not a URL"))
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

impl Failure {
    fn of_status(response: &Response<Body>) -> Self {
        let status = response.status();
        // The header holds seconds or a date.
        let asked = header(response, "retry-after").and_then(|value| {
            let until_date = || {
                let date = rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
                date.duration_since(Timestamp::now()).try_into().ok()
            };
            value.parse().ok().map(Duration::from_secs).or_else(until_date)
        });
        let may_pass = matches!(status.as_u16(), 408 | 429 | 500 | 502 | 503 | 504);
        Self {
            cause: io::Error::other(format!("the server answers {status}")),
            retry_after: may_pass.then(|| asked.unwrap_or_default()),
        }
    }
}

impl From<io::Error> for Failure {
    /// A connection that broke may hold the next time. One that can't be made at all means that we are offline.
    fn from(cause: io::Error) -> Self {
        use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        use ureq::Timeout::{Connect, Resolve};
        let from_ureq = cause.get_ref().and_then(|inner| inner.downcast_ref());
        let broke = matches!(cause.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
            || matches!(from_ureq, Some(ureq::Error::Timeout(during)) if !matches!(during, Connect | Resolve));
        Self { cause, retry_after: broke.then_some(Duration::ZERO) }
    }
}
