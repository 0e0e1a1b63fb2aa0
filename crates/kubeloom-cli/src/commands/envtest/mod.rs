//! `kubeloom envtest`, and what this program does under the names `kube-apiserver` and `etcd`.

mod apiserver;
mod assets;
mod etcd;
mod stand_in;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};
use kubeloom::cluster::MAX_NODES;
use rustix::process::Signal;

use assets::{Assets, PROGRAMS, Settings};
pub use stand_in::StandIn;

use crate::error::{Error, Result};
use crate::flags::Controllers;
use crate::signals::Signals;
use crate::{child, print};

/// Run a Go suite that uses controller-runtime's envtest, with kubeloom as its etcd, kube-apiserver and kubectl
///
/// It runs COMMAND with KUBEBUILDER_ASSETS and TEST_ASSET_* set, exits with its code, and ends any cluster that it has
/// left running. As with upstream's programs, no controller runs and there is no node, unless you ask for them.
#[derive(Args)]
#[command(group = ArgGroup::new("job").required(true))]
pub struct Envtest {
    #[arg(long, value_name = "LIST", default_value = "none", help = Controllers::HELP, long_help = Controllers::long_help())]
    controllers: Controllers,

    /// How many simulated nodes each cluster has
    #[arg(long, value_name = "N", default_value_t = 0)]
    nodes: usize,

    /// Write the three programs to this folder, for an IDE to use as KUBEBUILDER_ASSETS, and print its path
    #[arg(long, value_name = "DIR", group = "job")]
    install: Option<PathBuf>,

    /// The program that runs the suite, with its arguments
    #[arg(trailing_var_arg = true, group = "job")]
    command: Vec<OsString>,
}

impl Envtest {
    pub async fn run(self) -> Result<ExitCode> {
        if self.nodes > MAX_NODES {
            return Err(kubeloom::cluster::Error::TooManyNodes(self.nodes).into());
        }
        let settings = Settings { controllers: self.controllers, nodes: self.nodes };
        match (self.install, self.command.split_first()) {
            (Some(folder), _) => print::line(Assets::install(&folder, &settings)?.path().display())?,
            (None, Some((program, arguments))) => return run_suite(&settings, program, arguments).await,
            (None, None) => return Err(Error::usage("give a command after --, or --install DIR")),
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn run_suite(settings: &Settings, program: &OsString, arguments: &[OsString]) -> Result<ExitCode> {
    // SIGQUIT is how one asks Go for its stacks.
    let signals = Signals::catch()?.and_hangup()?.and(Signal::QUIT)?;
    let folder = tempfile::TempDir::with_prefix("kubeloom-envtest-").map_err(Error::TemporaryFolder)?;
    let assets = Assets::install(folder.path(), settings)?;
    let run = assets.begin_run()?;

    let mut command = tokio::process::Command::new(program);
    command.args(arguments).env("KUBEBUILDER_ASSETS", assets.path());
    // These outrank the folder, which the usual Makefile sets anew.
    for name in PROGRAMS {
        command.env(format!("TEST_ASSET_{}", name.to_uppercase().replace('-', "_")), assets.path().join(name));
    }
    // With these, that Makefile's setup-envtest names our folder and downloads nothing.
    command.env("ENVTEST_USE_ENV", "true").env("ENVTEST_INSTALLED_ONLY", "true");
    // It would send the suite to the user's own cluster.
    command.env_remove("USE_EXISTING_CLUSTER");

    let outcome = child::run(&mut command, signals).await;
    run.end().await.iter().for_each(print::error);
    outcome
}
