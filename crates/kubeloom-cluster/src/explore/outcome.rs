//! What an exploration has found, and how that reads.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use kubeloom_api::text::printable;

use super::settings::{Progress, Settings};
use super::state::Difference;
use super::token::Token;
use super::trace::{Baseline, Failure, Symptom, Trace};
use crate::report::{Explored, Recording, Shown};

/// How many items of a list, or lines of output, are displayed.
pub const MAX_LISTED: usize = 10;

/// The outcome of an exploration. `Display` and `Debug` both give its findings and a summary as text.
#[derive(Default)]
#[must_use = "a finding is no error; look at `findings`, or assert `is_clean`"]
pub struct Exploration {
    title: String,
    findings: Vec<Finding>,
    undisturbed: Option<Arc<Trace>>,
    writes: usize,
    varying: Vec<String>,
    runs: u64,
    elapsed: Duration,
    wanted_depth: usize,
    pub(super) depth: usize,
    pub(super) progress: Progress,
    /// The first of those that there was no time for.
    pub(super) unreached: Vec<Token>,
    /// Those whose write did not come.
    pub(super) missed: Vec<Token>,
    pub(super) unconfirmed: Vec<Token>,
    /// Whether runs side by side were found to disturb each other.
    pub(super) is_serial: bool,
    /// The silence that ends a run, if the program does not exit.
    pub(super) quiet: Option<Duration>,
}

/// A disturbance from which the program does not recover as it should. It has been seen twice.
pub struct Finding {
    token: Token,
    cause: String,
    symptom: Symptom,
    output: String,
    recording: Option<Recording>,
}

impl Exploration {
    /// The bugs.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether there was time for every disturbance.
    pub fn is_complete(&self) -> bool {
        self.progress.tried == self.progress.planned && self.depth >= self.wanted_depth
    }

    /// Whether it is complete, and no run has gone wrong, be it only once.
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty() && self.unconfirmed.is_empty() && self.is_complete()
    }

    /// How often the program has been run, each time on a new copy of the cluster.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// A page that stands alone, with each finding's run beside a good one.
    pub fn html(&self) -> String {
        let good = self.undisturbed.as_ref().and_then(|trace| trace.recording.as_ref());
        let findings = self.findings.iter().map(Finding::shown).collect();
        good.map(|good| Explored { title: &self.title, summary: self.summary(), good, findings }.html())
            .unwrap_or_default()
    }

    pub(super) fn of(settings: &Settings) -> Self {
        let wanted_depth = if settings.replay.is_some() { 0 } else { settings.depth };
        Self { title: settings.program.to_string(), wanted_depth, ..Self::default() }
    }

    pub(super) fn concluded(
        self,
        baseline: &Baseline,
        mut findings: Vec<Finding>,
        runs: u64,
        elapsed: Duration,
    ) -> Self {
        let order = baseline.triggers(&baseline.writes);
        let place = |finding: &Finding| order.iter().position(|trigger| finding.token.0.first() == Some(trigger));
        findings.sort_by_cached_key(|finding| (finding.token.0.len(), place(finding), finding.token.to_string()));
        let varying = baseline.norms.iter().flat_map(|norm| norm.varying()).unique().collect();
        Self {
            findings,
            undisturbed: baseline.runs.first().cloned(),
            writes: baseline.writes.len(),
            varying,
            runs,
            elapsed,
            ..self
        }
    }

    fn summary(&self) -> Vec<String> {
        let Progress { tried, planned, .. } = self.progress;
        let (findings, writes) = (counted(self.findings.len(), "finding"), counted(self.writes, "write"));
        let (disturbances, Self { runs, depth, .. }) = (counted(tried, "disturbance"), self);
        let seconds = self.elapsed.as_secs_f64();
        let list =
            |opening: &str, tokens: &[Token], all| (all > 0).then(|| format!("{opening}: {}", some_of(tokens, all)));
        let notes = [
            Some(format!("{findings} from {disturbances} of the program's {writes}: {runs} runs in {seconds:.1}s.")),
            (self.writes == 0).then(|| "It has changed nothing in the cluster that it was given, so there was nothing to disturb.".into()),
            list(&format!("Not reached in time, {} of {planned}", planned - tried), &self.unreached, planned - tried),
            (*depth < self.wanted_depth).then(|| format!("Not reached in time: all beyond a depth of {depth}.")),
            list("Not tried, since the write did not come again", &self.missed, self.missed.len()),
            list("Went wrong once, and not confirmed", &self.unconfirmed, self.unconfirmed.len()),
            (!self.varying.is_empty())
                .then(|| format!("Not compared, since it varies anyway: {}", some_of(&self.varying, self.varying.len()))),
            self.quiet.map(|quiet| {
                format!("It does not exit, so a run ends after {quiet:.0?} of quiet. If it pauses for longer, raise --quiet-for.")
            }),
            self.is_serial.then(|| "Its runs collide, as over a port or a file, so they went one at a time.".into()),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl Finding {
    /// What repeats it.
    pub fn token(&self) -> &Token {
        &self.token
    }

    /// What was done, and at which request.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// How the state differs from an undisturbed run's. There may be no difference, if the program or the check has failed.
    pub fn differences(&self) -> &[Difference] {
        &self.symptom.differences
    }

    /// The last 4 KiB that the program has printed; or the check or the step, if that has failed. A closure has none.
    pub fn output(&self) -> &str {
        &self.output
    }

    pub(super) fn new(token: Token, symptom: Symptom, trace: Trace) -> Self {
        let Trace { disturbances, output, recording, .. } = trace;
        Self { token, cause: disturbances.join(", then "), symptom, output, recording }
    }

    fn effect(&self) -> String {
        match (&self.symptom.failure, self.symptom.steps) {
            (Some(failure @ Failure::Errand { .. }), _) => failure.to_string(),
            (Some(failure @ Failure::Hangs), _) => {
                format!("it never recovers: {failure} (if it only pauses, raise --quiet-for)")
            }
            (Some(failure), _) => format!("it never recovers: {failure}"),
            (None, 0) => "the end state differs".into(),
            (None, steps) => format!("the state after step {steps} differs"),
        }
    }

    fn shown(&self) -> Shown<'_> {
        Shown {
            cause: self.cause.clone(),
            effect: self.effect(),
            differences: self.differences().iter().map(ToString::to_string).collect(),
            token: self.token.to_string(),
            output: &self.output,
            bad: self.recording.as_ref(),
        }
    }
}

fn counted(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun}") } else { format!("{count} {noun}s") }
}

fn some_of(items: &[impl fmt::Display], all: usize) -> String {
    let more = all.checked_sub(MAX_LISTED).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    items.iter().take(MAX_LISTED).map(ToString::to_string).chain(more).join(", ")
}

/// The first items, each on an indented line of its own.
pub struct Listed<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Listed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().take(MAX_LISTED).try_for_each(|item| write!(f, "\n    {}", printable(&item.to_string())))?;
        match self.0.len().saturating_sub(MAX_LISTED) {
            0 => Ok(()),
            more => write!(f, "\n    and {more} more"),
        }
    }
}

/// The last lines of some output, set off by a bar.
pub struct Excerpt<'a>(pub &'a str);

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.lines().dedup().tail(MAX_LISTED).try_for_each(|line| write!(f, "\n    | {}", printable(line)))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let output = Excerpt(if self.symptom.failure.is_some() { &self.output } else { "" });
        writeln!(f, "{}", printable(&self.cause))?;
        writeln!(f, "  {}{output}{}", printable(&self.effect()), Listed(self.differences()))?;
        write!(f, "  --replay {}", self.token)
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().zip(1..).try_for_each(|(finding, number)| write!(f, "Finding {number}: {finding}\n\n"))?;
        f.write_str(&self.summary().iter().map(|line| printable(line)).join("\n"))
    }
}

impl fmt::Debug for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
