//! The count that every suite ends on.

use std::fmt::{self, Display};
use std::ops::AddAssign;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};

/// How many checks passed and failed.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
}

impl Tally {
    /// Reads a line such as `9 passed, 1 failed`.
    pub fn parse(line: &str) -> Option<Self> {
        let (passed, failed) = line.strip_suffix(" failed")?.split_once(" passed, ")?;
        Some(Self { passed: passed.parse().ok()?, failed: failed.parse().ok()? })
    }

    /// Runs one of the scripts under `tools`, and passes on what it prints before its count.
    pub fn reported_by(script: &mut Command) -> Result<Self> {
        let name = script.get_program().display().to_string();
        let done = script.stderr(Stdio::inherit()).output();
        let report =
            String::from_utf8(done.with_context(|| format!("cannot run {name}, which needs Python 3.11"))?.stdout)?;
        let mut lines = report.lines();
        let tally = lines.next_back().and_then(Self::parse);
        lines.for_each(|line| println!("{line}"));
        tally.filter(|tally| tally.passed + tally.failed > 0).with_context(|| format!("{name} gave no results"))
    }

    pub fn count(&mut self, passes: bool) {
        *if passes { &mut self.passed } else { &mut self.failed } += 1;
    }

    /// Counts a check, and prints `complaint` if it fails.
    pub fn check(&mut self, passes: bool, complaint: &str) {
        self.count(passes);
        if !passes {
            println!("FAIL {complaint}");
        }
    }

    /// Prints the count. A run that checked nothing is a failure too.
    pub fn conclude(self) -> ExitCode {
        println!("{self}");
        if self.failed == 0 && self.passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}
