//! `kubeloom explore` on programs in Go and shell that have known bugs, and on their mended forms.

mod programs;
mod trial;

use std::num::NonZeroUsize;
use std::path::{PathBuf, absolute};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Result, anyhow};
use clap::builder::PossibleValuesParser;

use self::programs::{PROGRAMS, Program};
use self::trial::{Explorer, Trial, Verdict};
use crate::server::binary;
use crate::tally::Tally;

/// How many programs are explored at once. They mostly wait, but each has several runs side by side.
const JOBS: NonZeroUsize = NonZeroUsize::new(6).unwrap();

#[derive(clap::Args)]
pub struct Explore {
    /// The programs; all by default
    #[arg(value_parser = PossibleValuesParser::new(PROGRAMS.iter().map(|program| program.name)))]
    programs: Vec<String>,
    /// How often each mended program is explored. One with a bug is explored once
    #[arg(long, default_value = "1")]
    rounds: NonZeroUsize,
    /// How many explorations go side by side
    #[arg(long, default_value_t = JOBS)]
    jobs: NonZeroUsize,
    /// The `kubeloom` to use, in place of a release build of this checkout
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Use the conformance suite's programs and `--quiet-for`, in place of all and the default
    #[arg(long, conflicts_with = "programs")]
    quick: bool,
}

impl Explore {
    /// Prints a Markdown table.
    pub fn run(&self) -> Result<Tally> {
        let kubeloom = match &self.binary {
            Some(given) => absolute(given)?,
            None => binary("release")?,
        };
        let explorer = Explorer::new(kubeloom, self.quick)?;
        let is_chosen = |it: &&Program| self.programs.is_empty() || self.programs.iter().any(|name| name == it.name);
        let chosen = || PROGRAMS.iter().filter(is_chosen).filter(|program| program.is_quick || !self.quick);
        let later_rounds = (1..self.rounds.get()).flat_map(|_| chosen().filter(|program| !program.has_bug()));
        let trials = try_all(&explorer, &Vec::from_iter(chosen().chain(later_rounds)), self.jobs)?;
        println!("| Program | Caught and replayed | Passed | False alarms | Runs, mean | Seconds, mean |");
        println!("|---|---:|---:|---:|---:|---:|");
        for program in chosen() {
            let own = trials.iter().filter(|(tried, _)| tried.name == program.name).map(|(_, trial)| trial);
            println!("{}", row(program, &Vec::from_iter(own)));
        }
        Ok(tally(&trials))
    }
}

/// The conformance suite: each program that CI has time for, once.
pub fn quickly() -> Result<Tally> {
    let explorer = Explorer::new(binary("dev")?, true)?;
    let quick = Vec::from_iter(PROGRAMS.iter().filter(|program| program.is_quick));
    Ok(tally(&try_all(&explorer, &quick, JOBS)?))
}

fn try_all<'a>(explorer: &Explorer, queue: &[&'a Program], jobs: NonZeroUsize) -> Result<Vec<(&'a Program, Trial)>> {
    let taken = AtomicUsize::new(0);
    let work = || -> Result<Vec<_>> {
        let turns = std::iter::from_fn(|| queue.get(taken.fetch_add(1, Ordering::Relaxed)));
        turns.map(|&program| Ok((program, explorer.try_out(program)?))).collect()
    };
    thread::scope(|scope| {
        let mut trials = Vec::new();
        for worker in Vec::from_iter((0..jobs.get().min(queue.len())).map(|_| scope.spawn(work))) {
            trials.extend(worker.join().map_err(|_| anyhow!("an exploration's thread has panicked"))??);
        }
        Ok(trials)
    })
}

fn tally(trials: &[(&Program, Trial)]) -> Tally {
    let passed = trials.iter().filter(|(_, trial)| trial.verdict == Verdict::AsExpected).count();
    Tally { passed, failed: trials.len() - passed }
}

fn row(program: &Program, trials: &[&Trial]) -> String {
    let count = |verdict| trials.iter().filter(|trial| trial.verdict == verdict).count();
    let mean = |of: fn(&Trial) -> f64| trials.iter().map(|trial| of(trial)).sum::<f64>() / trials.len() as f64;
    let (runs, seconds) = (mean(|trial| trial.runs as f64), mean(|trial| trial.elapsed.as_secs_f64()));
    let (name, good) = (program.name, format!("{} of {}", count(Verdict::AsExpected), trials.len()));
    match program.has_bug() {
        true => format!("| `{name}` | {good} | | | {runs:.0} | {seconds:.1} |"),
        false => format!("| `{name}` | | {good} | {} | {runs:.0} | {seconds:.1} |", count(Verdict::FalseAlarm)),
    }
}
