//! Go test suites that were written for controller-runtime's envtest, run unchanged under `kubeloom envtest`.

mod comparison;
mod control_plane;
mod kubebuilder;
mod outcome;
mod package;

use anyhow::{Result, ensure};

pub use self::control_plane::ControlPlane;
use self::package::Package;
use crate::server::binary;
use crate::tally::Tally;

/// Where controller-runtime keeps its packages.
const LIBRARY: &str = "sigs.k8s.io/controller-runtime/";
/// The part of the library that CI has time for.
const QUICK: [&str; 2] = ["pkg/client", "pkg/builder"];
/// What our own tests, in `conformance/go/envtest`, need beside the API server.
const CONTROLLERS: &[&str] = &["--controllers", "namespace,garbage-collector,deployment,replicaset", "--nodes", "1"];

#[derive(clap::Subcommand)]
pub enum Envtest {
    /// Run controller-runtime's own tests on upstream's programs and on ours, and print a Markdown table
    Compare {
        /// Only these packages, such as `pkg/client`
        packages: Vec<String>,
        /// The cargo profile of `kubeloom`
        #[arg(long, default_value = "dev")]
        profile: String,
    },
    /// Scaffold a project with kubebuilder, and run its `make test`; needs make
    Kubebuilder {
        /// Use upstream's programs in place of ours
        #[arg(long)]
        upstream: bool,
    },
}

impl Envtest {
    pub fn run(&self) -> Result<()> {
        match self {
            Self::Compare { packages, profile } => comparison::run(packages, &ControlPlane::ours(binary(profile)?)),
            Self::Kubebuilder { upstream: true } => kubebuilder::run(&ControlPlane::upstream()?),
            Self::Kubebuilder { upstream: false } => kubebuilder::run(&ControlPlane::ours(binary("dev")?)),
        }
    }
}

/// The conformance suite. Every spec of it passes on ours, so it needs no run on upstream.
pub fn on_server() -> Result<Tally> {
    let kubeloom = binary("dev")?;
    let mut tally = check("./envtest", &ControlPlane::Ours { kubeloom: kubeloom.clone(), flags: CONTROLLERS })?;
    let plain = ControlPlane::ours(kubeloom);
    for package in QUICK {
        tally += check(&format!("{LIBRARY}{package}"), &plain)?;
    }
    Ok(tally)
}

fn check(package: &str, control_plane: &ControlPlane) -> Result<Tally> {
    let (outcome, _) = Package::build(package)?.test(control_plane)?;
    for (spec, why) in &outcome.failed {
        println!("FAIL {package}: {spec}\n{why}");
    }
    let tally = Tally { passed: outcome.passed.len(), failed: outcome.failed.len() };
    ensure!(tally.passed + tally.failed > 0, "no test of {package} ran");
    Ok(tally)
}
