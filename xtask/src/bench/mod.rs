//! Benchmarks. Each is a module, which mostly gives a [`Table`], and a variant of [`Subject`].

mod builds;
mod cli;
mod client;
mod crds;
mod envtest;
mod first_build;
mod fork;
mod growth;
mod loads;
mod measure;
mod process;
mod server;
mod start;
mod watchers;

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::server::binary;

#[derive(clap::Args)]
pub struct Bench {
    /// What to measure
    subject: Subject,
    /// For `loads`: only the loads of these names
    #[arg(value_name = "LOAD")]
    loads: Vec<String>,
    /// For `server`, `growth` and `crds`: compare with this other build of `kubeloom`, and not with upstream
    #[arg(long, value_name = "PATH")]
    beside: Option<PathBuf>,
    /// Measure this build of `kubeloom`, in place of building one
    #[arg(long, value_name = "PATH", conflicts_with = "profile")]
    program: Option<PathBuf>,
    /// The cargo profile of what is measured; `dev` only tries the benchmark out
    #[arg(long, default_value = "release")]
    profile: String,
    /// How often each thing is measured
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    #[command(flatten)]
    growth: growth::Options,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Subject {
    /// Listing 5,000 pods from upstream, beside plain kube
    Client,
    /// Whole commands against upstream, beside kubectl
    Cli,
    /// The server's start, memory and throughput, beside upstream; needs wrk, and TMPDIR on tmpfs to be fair
    Server,
    /// `Cluster::start()` in process, in a release and a debug build, beside upstream's start
    Start,
    /// A fork of a cluster with 100 large CRDs and 10,000 objects, beside loading them
    Fork,
    /// The start and stop of controller-runtime's envtest, beside upstream's programs; needs Go
    Envtest,
    /// The CPU time and memory of many running pods, once for each number of them
    Growth,
    /// The memory of 300 CRDs of 100 KiB, once for each way to create them; needs kubectl
    Crds,
    /// The crates and CPU time of a user's first test build, beside kube alone, once; takes minutes
    FirstBuild,
    /// 1,000 watchers under steady writes, once; needs `ulimit -n` above 1,100
    Watchers,
    /// Loads whose cost must grow no faster than their work, once each; fails if one passes its bound
    Loads,
}

impl Bench {
    pub fn run(&self) -> Result<ExitCode> {
        let is_library = matches!(self.subject, Subject::Client | Subject::Start | Subject::Fork | Subject::FirstBuild);
        let compares = matches!(self.subject, Subject::Server | Subject::Growth | Subject::Crds);
        ensure!(self.subject == Subject::Loads || self.loads.is_empty(), "only `loads` takes names");
        ensure!(compares || self.beside.is_none(), "only `server`, `growth` and `crds` take --beside");
        ensure!(!is_library || self.program.is_none(), "this measures a library, and so takes no --program");
        ensure!(
            self.subject == Subject::Growth || self.growth == growth::Options::default(),
            "only `growth` takes --pods, --nodes and --once"
        );
        for path in self.beside.iter().chain(&self.program) {
            ensure!(path.is_file(), "{} is not a file", path.display());
        }
        let table = match self.subject {
            Subject::Loads => return loads::run(self),
            Subject::Client => client::run(self)?,
            Subject::Cli => cli::run(self)?,
            Subject::Server => return server::run(self).map(|()| ExitCode::SUCCESS),
            Subject::Start => start::run(self)?,
            Subject::Fork => fork::run(self)?,
            Subject::Envtest => envtest::run(self)?,
            Subject::Growth => growth::run(self)?,
            Subject::Crds => crds::run(self)?,
            Subject::FirstBuild => first_build::run()?,
            Subject::Watchers => watchers::run(self)?,
        };
        print!("{table}");
        Ok(ExitCode::SUCCESS)
    }

    /// The build of `kubeloom` to measure.
    fn program(&self) -> Result<PathBuf> {
        self.program.as_ref().map_or_else(|| binary(&self.profile), |path| Ok(path.canonicalize()?))
    }
}

/// Results, which display as Markdown.
struct Table {
    headings: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| {} |\n|{}", self.headings.join(" | "), "---|".repeat(self.headings.len()))?;
        self.rows.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
    }
}

/// The least, the median and the greatest of some measurements.
fn spread(samples: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut samples: Vec<_> = samples.collect();
    samples.sort_by(f64::total_cmp);
    [samples.first(), samples.get(samples.len() / 2), samples.last()].map(|sample| sample.copied().unwrap_or(f64::NAN))
}
