//! Exploring one program, and judging what is printed.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::programs::{Expected, Program, Source};
use crate::shell::{path_with, root};
use crate::{go, reference};

/// `kubeloom`, and what the programs need to run.
pub struct Explorer {
    kubeloom: PathBuf,
    operator: PathBuf,
    /// With upstream's kubectl first.
    path: OsString,
    /// Whether `--quiet-for` is set for CI, in place of the default.
    is_quick: bool,
}

/// One exploration of one program.
pub struct Trial {
    pub verdict: Verdict,
    pub runs: u64,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    /// The bug is found and its token replays, or there is none and all is tried with no finding.
    AsExpected,
    FalseAlarm,
    /// A bug that is missed, a disturbance that is not tried, or an error.
    Other,
}

/// What `kubeloom explore` has said.
struct Report {
    code: Option<i32>,
    text: String,
}

impl Explorer {
    /// Builds the operator, and installs kubectl if need be.
    pub fn new(kubeloom: PathBuf, is_quick: bool) -> Result<Self> {
        let (operator, path) = (go::build("./explore", "explore")?, path_with(&reference::installed(&[])?)?);
        Ok(Self { kubeloom, operator, path, is_quick })
    }

    /// Prints the report if it is not as expected.
    pub fn try_out(&self, program: &Program) -> Result<Trial> {
        let began = Instant::now();
        let mut report = self.explore(program, &[])?;
        let (runs, elapsed) = (report.runs().unwrap_or(0), began.elapsed());
        let fault = match program.expected {
            Expected::Finding { token, difference } if report.has_finding(token, difference) => {
                report = self.explore(program, &["--replay", token])?;
                (!report.has_finding(token, difference)).then(|| format!("{token} does not replay"))
            }
            Expected::Finding { token, difference } => Some(format!("no finding has {token} and `{difference}`")),
            _ if report.code != Some(0) => Some("it should exit with 0".into()),
            _ if report.has_line("Not tried") || report.has_line("Not reached") => Some("not all is tried".into()),
            Expected::CleanOnOnePort if !report.text.contains("one at a time") => Some("the port goes unseen".into()),
            Expected::Clean | Expected::CleanOnOnePort => None,
        };
        let Some(fault) = fault else { return Ok(Trial { verdict: Verdict::AsExpected, runs, elapsed }) };
        println!("FAIL {}: {fault}\n{}", program.name, report.text);
        let is_false_alarm = !program.has_bug() && report.code == Some(1);
        Ok(Trial { verdict: if is_false_alarm { Verdict::FalseAlarm } else { Verdict::Other }, runs, elapsed })
    }

    fn explore(&self, program: &Program, flags: &[&str]) -> Result<Report> {
        let mut command = Command::new(&self.kubeloom);
        command.current_dir(root()).env("PATH", &self.path).env("KUBERC", "off");
        command.args(["explore", "--filename", program.setup]).args(flags);
        command.args(program.step.iter().flat_map(|step| ["--then", step]));
        if self.is_quick {
            command.args(["--quiet-for", program.source.quick_quiet()]);
        }
        match program.source {
            Source::Script(line) => command.arg("--").args(line.split(' ')),
            Source::Operator(flags) => command.arg("--").arg(&self.operator).args(flags.split(' ')),
        };
        if let Expected::CleanOnOnePort = program.expected {
            command.arg(format!("-metrics-bind-address={}", free_address()?));
        }
        let done = command.output().with_context(|| format!("cannot run {}", self.kubeloom.display()))?;
        let text = String::from_utf8_lossy(&[done.stderr, done.stdout].concat()).into_owned();
        Ok(Report { code: done.status.code(), text })
    }
}

impl Report {
    fn has_finding(&self, token: &str, difference: &str) -> bool {
        let has = |finding: &str, words: &str| finding.lines().any(|line| line.split_whitespace().eq(words.split(' ')));
        let replay = format!("--replay {token}");
        self.code == Some(1) && self.text.split("\n\n").any(|it| has(it, &replay) && has(it, difference))
    }

    fn has_line(&self, beginning: &str) -> bool {
        self.text.lines().any(|line| line.starts_with(beginning))
    }

    fn runs(&self) -> Option<u64> {
        self.text.rsplit_once(" runs in ")?.0.rsplit_once(' ')?.1.parse().ok()
    }
}

/// It stands for controller-runtime's `:8080`, which the machine or another round may be using. The port is below those
/// that the system hands out, so it stays free between two runs.
fn free_address() -> Result<SocketAddr> {
    let bind = |_| TcpListener::bind((Ipv4Addr::LOCALHOST, fastrand::u16(10_000..32_000))).ok();
    Ok((0..100).find_map(bind).context("no port is free")?.local_addr()?)
}
