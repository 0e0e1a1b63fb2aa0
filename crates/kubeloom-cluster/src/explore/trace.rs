//! What a run has done, and what the undisturbed ones have in common.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::activity::Pauses;
use super::error::Error;
use super::state::{Difference, EndState, Norm};
use super::token::{Disturbance, Trigger, Turn, Write};
use super::writes::Stored;
use crate::report::Recording;

pub struct Trace {
    /// What was done to it, in words.
    pub disturbances: Vec<String>,
    /// Whether each write that its token names has come.
    pub is_complete: bool,
    /// The writes after its last disturbance.
    pub writes: Vec<Stored>,
    pub watches: bool,
    pub pauses: Pauses,
    pub duration: Duration,
    pub exits: bool,
    /// How often it has failed on the way.
    pub restarts: u32,
    /// The state after the program's first work, and after each step, as far as it got.
    pub ends: Vec<EndState>,
    pub failure: Option<Failure>,
    /// The end of what the program has printed; or the step or the check, if that has failed.
    pub output: String,
    pub recording: Option<Recording>,
}

/// A way in which a run goes wrong, whatever its state.
#[derive(Clone, Debug)]
pub enum Failure {
    KeepsFailing {
        times: u32,
        why: String,
    },
    /// It goes quiet where it should exit.
    Hangs,
    NeverRests,
    Spins,
    Mute,
    /// Of a step, or the check.
    Errand {
        name: String,
        why: String,
    },
}

/// What to expect of a run.
pub struct Baseline {
    pub runs: Vec<Arc<Trace>>,
    /// One for each of a run's ends.
    pub norms: Vec<Norm>,
    /// Those of the run that made the fewest, since the rest depend on a race.
    pub writes: Vec<Stored>,
    /// The writes whose objects have the same names in each run.
    named: HashSet<Write>,
    pub exits: bool,
    watches: bool,
    pub pauses: Pauses,
    pub duration: Duration,
}

/// How a run differs from the baseline.
pub struct Symptom {
    pub failure: Option<Failure>,
    /// Those of the first end that has any, and how many steps came before it.
    pub differences: Vec<Difference>,
    pub steps: usize,
}

impl Baseline {
    pub fn learn(runs: Vec<Arc<Trace>>) -> Result<Self, Error> {
        if let Some((run, failure)) = runs.iter().find_map(|run| Some((run, run.failure.as_ref()?))) {
            return Err(Error::FailsUndisturbed { why: failure.to_string(), output: run.output.clone() });
        }
        let Ok(exits) = runs.iter().map(|run| run.exits).all_equal_value() else {
            return Err(Error::SometimesExits);
        };
        if !exits && runs.iter().all(|run| run.writes.is_empty()) {
            return Err(Error::Idle);
        }
        let stages = runs.iter().map(|run| run.ends.len()).min().unwrap_or(0);
        let norm = |stage| Norm::learn(&runs.iter().filter_map(|run| run.ends.get(stage)).collect_vec());
        let norms: Result<_, _> = (0..stages).map(norm).collect();
        let counts = runs.iter().flat_map(|run| run.writes.iter().map(|it| &it.write).unique()).counts();
        Ok(Self {
            norms: norms
                .map_err(|differences| Error::Unrepeatable(differences.iter().map(ToString::to_string).collect()))?,
            writes: runs.iter().map(|run| &run.writes).min_by_key(|writes| writes.len()).cloned().unwrap_or_default(),
            named: counts.into_iter().filter(|(_, count)| *count == runs.len()).map(|(it, _)| it.clone()).collect(),
            watches: runs.iter().any(|run| run.watches),
            pauses: runs.iter().map(|run| run.pauses).fold(Pauses::default(), Pauses::max),
            duration: runs.iter().map(|run| run.duration).max().unwrap_or_default(),
            exits,
            runs,
        })
    }

    pub fn judge(&self, run: &Trace) -> Option<Symptom> {
        let each = self.norms.iter().zip(&run.ends).map(|(norm, end)| norm.differences(end));
        let (steps, differences) =
            each.enumerate().find(|(_, differences)| !differences.is_empty()).unwrap_or_default();
        (run.failure.is_some() || !differences.is_empty()).then(|| Symptom {
            failure: run.failure.clone(),
            differences,
            steps,
        })
    }

    pub fn disturbances(&self) -> impl Iterator<Item = Disturbance> {
        Disturbance::ALL.into_iter().filter(|disturbance| self.watches || !disturbance.needs_watch())
    }

    /// Each disturbance at each of `writes`.
    pub fn triggers(&self, writes: &[Stored]) -> Vec<Trigger> {
        let trigger = |(disturbance, Stored { write, turn, turn_among_all }): (Disturbance, &Stored)| {
            let (target, turn) = match self.named.contains(write) {
                true => (write.clone(), *turn),
                false => (write.to_any_object(), *turn_among_all),
            };
            Trigger {
                disturbance,
                target,
                turn: if disturbance.refuses(write) { turn } else { Turn { idle: 0, ..turn } },
            }
        };
        self.disturbances().flat_map(|it| writes.iter().map(move |write| (it, write))).map(trigger).collect()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::KeepsFailing { times: 1, why } => write!(f, "the program fails: {why}"),
            Self::KeepsFailing { times, why } => write!(f, "the program fails {times} times over: {why}"),
            Self::Hangs => f.write_str("the program goes quiet, and does not exit"),
            Self::NeverRests => f.write_str("the program goes on writing, and never comes to rest"),
            Self::Spins => f.write_str("the program repeats a request for ever, with no pause"),
            Self::Mute => f.write_str("the program makes no request; it has to reach the cluster that it is given"),
            Self::Errand { name, why } => write!(f, "{name} fails: {why}"),
        }
    }
}
