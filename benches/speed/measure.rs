//! Clocks and gauges.

use std::{
    fs,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::support::stdout_of;

/// Sorted times of one path.
pub struct Samples(Vec<Duration>);

impl Samples {
    /// `sample` gets the run's number, and returns the time that counts.
    pub fn take(runs: usize, sample: impl FnMut(usize) -> Duration) -> Self {
        (0..runs).map(sample).collect()
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    pub fn percentile(&self, percent: usize) -> Duration {
        self.0[self.0.len() * percent / 100]
    }
}

impl FromIterator<Duration> for Samples {
    fn from_iter<T: IntoIterator<Item = Duration>>(times: T) -> Self {
        let mut times = Vec::from_iter(times);
        times.sort();
        Self(times)
    }
}

pub fn median(runs: usize, sample: impl FnMut(usize) -> Duration) -> Duration {
    Samples::take(runs, sample).median()
}

pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    timed(work).0
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

/// From spawn to exit, with the payload on stdin. The process must succeed; its stdout is returned too.
pub fn process(command: &mut Command, payload: &Value) -> (Duration, String) {
    let input = payload.to_string();
    let (elapsed, output) = timed(|| {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        // The yardsticks exit without reading.
        let _ = std::io::Write::write_all(&mut child.stdin.take().unwrap(), input.as_bytes());
        child.wait_with_output().unwrap()
    });
    (elapsed, stdout_of(output))
}

/// A number from `/proc/PID/status`, such as `Threads`, or `VmRSS` in KiB.
pub fn process_gauge(pid: u32, name: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap();
    value.split_whitespace().next().unwrap().parse().unwrap()
}

pub fn resident_megabytes(pid: u32) -> f64 {
    process_gauge(pid, "VmRSS") as f64 * 1024.0 / 1e6
}

/// The CPU time of the threads that a process has now.
pub fn cpu_time(pid: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let statistics = threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    statistics.map(|line| Duration::from_nanos(line.split(' ').next().unwrap().parse().unwrap())).sum()
}
