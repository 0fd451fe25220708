use std::{
    io::{self, IsTerminal},
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::tell;

/// A bar on a terminal's stderr. Anywhere else it is a plain line now and then.
pub struct Progress {
    bar: ProgressBar,
    label: &'static str,
    last_line: Instant,
}

const BETWEEN_LINES: Duration = Duration::from_secs(2);

impl Progress {
    pub fn new(label: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} [{bar:30}] {percent}%, {eta} left")
            .map_or_else(|_| ProgressStyle::default_bar(), |style| style.progress_chars("=> "));
        let bar = ProgressBar::no_length()
            .with_style(style)
            .with_message(label)
            .with_finish(ProgressFinish::AndClear);
        Self { bar, label, last_line: Instant::now() }
    }

    pub fn show(&mut self, done: u64, total: u64) {
        if total == 0 {
            return;
        }
        self.bar.set_length(total);
        self.bar.set_position(done);
        if self.last_line.elapsed() >= BETWEEN_LINES && !io::stderr().is_terminal() {
            self.last_line = Instant::now();
            tell(&format!("{}: {}%", self.label, done.min(total) * 100 / total));
        }
    }
}
