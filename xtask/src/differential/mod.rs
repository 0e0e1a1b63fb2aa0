//! Differential tests: the same generated requests go to upstream and to kubeloom, whose answers must agree.

mod cel;
mod commands;
mod creates;
mod kinds;
mod likeness;
mod mutation;
mod ownership;
mod patches;
mod pod_security;
mod scheduling;
mod shape;
mod strategic_merge;
mod updates;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::api::{Answer, Api};
use crate::reference::{Reference, installed};
use crate::server::{Server, binary};
use crate::tally::Tally;

/// How many disagreements are printed in full.
const MAX_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Differential {
    /// What to generate
    subject: Subject,
    /// The same seed gives the same cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many cases to run; for `kinds` and `updates`, of each kind [default: 2000; for `scheduling`, 200 sets]
    #[arg(long)]
    cases: Option<usize>,
    /// For `scheduling` and `commands`, the number of the first case. `--from 7 --cases 8` replays case 7
    #[arg(long, default_value_t = 0)]
    from: usize,
    /// For `kinds` and `updates`, only these, such as `Pod,Service`
    #[arg(long, value_delimiter = ',')]
    kind: Vec<String>,
    /// For `commands`, only these, such as `drain,apply --prune`. Give the same to replay a case
    #[arg(long, value_delimiter = ',')]
    command: Vec<String>,
    /// For `kinds`, `updates` and `cel`, also print the refusals and warnings that are worded differently
    #[arg(long)]
    words: bool,
    /// The kubeconfig of a running `tools/reference-cluster`, to use in place of a new one. For `commands`, it must
    /// have `--no-controllers` and hold nothing of value
    #[arg(long, value_name = "FILE")]
    upstream: Option<PathBuf>,
    /// The kubeconfig of a running embedded cluster with no nodes, to use in place of a new one
    #[arg(long, value_name = "FILE", requires = "upstream")]
    ours: Option<PathBuf>,
    /// For `commands`, the program to judge in place of this checkout's `kubeloom`
    #[arg(long, value_name = "PROGRAM")]
    cli: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Subject {
    /// Strategic merge patches on built-in objects, with every directive, well-formed or not
    StrategicMerge,
    /// Sequences of applies and updates by three managers, compared by object and owners
    Ownership,
    /// Objects of every stored kind, changed one field at a time and created by dry run
    Kinds,
    /// Stored objects of every kind, changed one field at a time by dry run
    Updates,
    /// Sets of nodes, volumes and pods with hard constraints, judged by kube-scheduler
    Scheduling,
    /// CEL rules of CRDs, well and badly typed, compared by estimated cost, verdict and computed message
    Cel,
    /// Commands that delete and overwrite, run by kubectl and by `kubeloom` on upstream
    Commands,
    /// Pods, workloads and namespace labels, compared by what Pod Security says of them
    PodSecurity,
}

impl Differential {
    /// The part that the conformance suite runs.
    pub fn quick(subject: Subject) -> Self {
        let cases = Some(match subject {
            Subject::Scheduling => 10,
            Subject::Commands => 140,
            Subject::PodSecurity => 1000,
            _ => 300,
        });
        let (kind, command, upstream, ours, cli) = Default::default();
        Self { subject, seed: 1, cases, from: 0, kind, command, words: false, upstream, ours, cli }
    }

    fn cases(&self) -> usize {
        self.cases.unwrap_or(if matches!(self.subject, Subject::Scheduling) { 200 } else { 2000 })
    }

    /// Starts both clusters, unless they were given, and runs the cases.
    pub fn run(&self) -> Result<Tally> {
        match (self.subject, &self.upstream, &self.ours) {
            (Subject::Commands, Some(upstream), None) => return self.run_commands(upstream),
            (Subject::Commands, None, _) => {
                return self.run_commands(&Reference::start_without_controllers()?.kubeconfig());
            }
            (_, Some(upstream), Some(ours)) => return self.run_on(upstream, ours),
            (_, Some(_), None) => bail!("--upstream needs --ours"),
            (_, None, _) => {}
        }
        let server = Server::start()?;
        let reference = match self.subject {
            Subject::Updates | Subject::Cel | Subject::PodSecurity => Reference::start_without_controllers()?,
            Subject::Scheduling => Reference::start_with_scheduler()?,
            _ => Reference::start()?,
        };
        self.run_on(&reference.kubeconfig(), &server.kubeconfig())
    }

    fn run_commands(&self, upstream: &Path) -> Result<Tally> {
        let ours = self.cli.as_ref().map_or_else(|| binary("dev"), |cli| Ok(cli.canonicalize()?))?;
        let programs = commands::Programs { kubectl: &installed(&[])?.join("kubectl"), ours: &ours };
        commands::run(upstream, &programs, &self.command, self.seed, self.from..self.cases())
    }

    fn run_on(&self, upstream: &Path, ours: &Path) -> Result<Tally> {
        let mut pair = Pair {
            upstream: Api::connect(upstream)?,
            ours: Api::connect(ours)?,
            tally: Tally::default(),
            codes: BTreeMap::new(),
        };
        let rng = &mut Rng::with_seed(self.seed);
        match self.subject {
            Subject::Kinds => kinds::run(&mut pair, self, creates::play)?,
            Subject::Updates => kinds::run(&mut pair, self, updates::play)?,
            Subject::Cel => cel::run(&mut pair, rng, self.cases(), self.words)?,
            Subject::Ownership => ownership::run(&mut pair, rng, self.cases())?,
            Subject::StrategicMerge => strategic_merge::run(&mut pair, rng, self.cases())?,
            Subject::Scheduling => scheduling::run(&mut pair, rng, self.from..self.cases())?,
            Subject::PodSecurity => pod_security::run(&mut pair, rng, self.cases())?,
            Subject::Commands => return self.run_commands(upstream),
        }
        if !pair.codes.is_empty() {
            println!("seed {}, upstream's answers by status code: {:?}", self.seed, pair.codes);
        }
        Ok(pair.tally)
    }
}

/// The two clusters, and the score so far.
struct Pair {
    upstream: Api,
    ours: Api,
    tally: Tally,
    codes: BTreeMap<u16, usize>,
}

impl Pair {
    fn create(&self, collection: &str, object: &Value) -> Result<()> {
        self.upstream.create(collection, object)?;
        self.ours.create(collection, object).map(drop)
    }

    /// Upstream's answer to one request, and ours.
    fn ask(&mut self, request: impl Fn(&Api) -> Result<Answer>) -> Result<[Answer; 2]> {
        let upstream = request(&self.upstream)?;
        *self.codes.entry(upstream.code).or_default() += 1;
        Ok([upstream, request(&self.ours)?])
    }

    /// Sends one request to both. The codes must be equal, and on success the objects too.
    fn compare(&mut self, case: impl Fn() -> String, request: impl Fn(&Api) -> Result<Answer>) -> Result<()> {
        let (upstream, mut ours) = (masked(request(&self.upstream)?), masked(request(&self.ours)?));
        if upstream.code == ours.code && upstream.code >= 400 {
            ours.body.clone_from(&upstream.body);
        }
        self.judge(case, upstream, ours);
        Ok(())
    }

    /// Scores one case, and says whether the two answers are equal.
    fn judge(&mut self, case: impl Fn() -> String, upstream: Answer, ours: Answer) -> bool {
        *self.codes.entry(upstream.code).or_default() += 1;
        if upstream.code == ours.code && upstream.body == ours.body {
            self.tally.passed += 1;
            return true;
        }
        self.tally.failed += 1;
        if self.tally.failed <= MAX_SHOWN {
            println!(
                "FAIL {}\n  upstream: {} {}\n  kubeloom: {} {}",
                case(),
                upstream.code,
                upstream.body,
                ours.code,
                ours.body
            );
        }
        false
    }
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn masked(answer: Answer) -> Answer {
    Answer { body: without_state(answer.body), ..answer }
}

/// Removes what differs from run to run, and the status, which controllers write in their own time.
fn without_state(mut object: Value) -> Value {
    object.unset("status");
    let metadata = object.field("metadata");
    for volatile in ["uid", "resourceVersion", "creationTimestamp", "managedFields"] {
        metadata.unset(volatile);
    }
    object
}
