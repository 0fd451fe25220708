//! Prints Markdown tables, with each time as a ratio to N.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use serde_json::Value;

use crate::{chart, measure};

pub struct Report {
    /// The median time of `node -e 0` with an empty environment.
    yardstick: Duration,
    bars: Vec<chart::Bar>,
}

impl Report {
    pub fn start() -> Self {
        let report = Self { yardstick: empty_process(&node(), &["-e", "0"]), bars: Vec::new() };
        let floor = empty_process(Path::new("/bin/true"), &[]);
        println!("N = {} (`node -e 0`); `/bin/true` = {}", readable(report.yardstick), report.cell(floor));
        report
    }

    pub fn table(&self, title: &str, columns: &[&str]) {
        println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
    }

    pub fn row(&self, cells: &[&str]) {
        println!("| {} |", cells.join(" | "));
    }

    /// A row of a path, its time and its target.
    pub fn timing(&self, path: &str, time: Duration, target: &str) {
        self.row(&[path, &self.cell(time), target]);
    }

    pub fn cell(&self, time: Duration) -> String {
        format!("{} N ({})", significant(self.ratio(time)), readable(time))
    }

    /// Also shows a time in the chart.
    pub fn chart(&mut self, label: &str, time: Duration) {
        self.bars.push(chart::Bar { label: label.to_owned(), ratio: self.ratio(time) });
    }

    pub fn finish(self) {
        println!("\nN again at the end: {}", readable(empty_process(&node(), &["-e", "0"])));
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed.svg");
        fs::write(&file, chart::draw(self.bars)).unwrap();
        println!("Chart: {}", file.display());
    }

    fn ratio(&self, time: Duration) -> f64 {
        time.div_duration_f64(self.yardstick)
    }
}

pub fn node() -> PathBuf {
    real_program("node", &["-p", "process.execPath"])
}

pub fn python() -> PathBuf {
    real_program("python3", &["-c", "import sys; print(sys.executable)"])
}

/// Two significant digits, or all that stand before the point.
pub fn significant(value: f64) -> String {
    format!("{value:.*}", (1.0 - value.max(1e-6).log10().floor()).max(0.0) as usize)
}

pub fn readable(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{} s", significant(seconds)),
        seconds => format!("{} ms", significant(seconds * 1e3)),
    }
}

/// Asks an interpreter where it is, since a version manager's shim would add its own time.
fn real_program(name: &str, arguments: &[&str]) -> PathBuf {
    let output =
        Command::new(name).args(arguments).output().unwrap_or_else(|_| panic!("the benchmark needs {name}"));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn empty_process(program: &Path, arguments: &[&str]) -> Duration {
    measure::median(101, |_| {
        measure::process(Command::new(program).args(arguments).env_clear(), &Value::Null).0
    })
}
