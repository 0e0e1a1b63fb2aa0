//! An exploration's progress on stderr: one line that is redrawn on a terminal, and a line now and then in a log.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use kubeloom::cluster::explore::Progress;
use parking_lot::Mutex;

use crate::print;

const LOG_INTERVAL: Duration = Duration::from_secs(5);
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Meter {
    is_terminal: bool,
    logged: Mutex<Option<Instant>>,
}

impl Meter {
    pub fn begin() -> Self {
        print::note("Running it undisturbed, to learn what it does.");
        Self { is_terminal: io::stderr().is_terminal(), logged: Mutex::default() }
    }

    pub fn show(&self, Progress { tried, planned, findings, .. }: Progress) {
        let line = format!("Disturbances tried: {tried} of {planned}. Findings: {findings}.");
        let mut logged = self.logged.lock();
        if self.is_terminal {
            write!(io::stderr(), "{ERASE_LINE}{line}").ok();
        } else if logged.is_none_or(|time| time.elapsed() >= LOG_INTERVAL) {
            *logged = Some(Instant::now());
            print::note(line);
        }
    }

    pub fn erase(&self) {
        if self.is_terminal {
            write!(io::stderr(), "{ERASE_LINE}").ok();
        }
    }
}
