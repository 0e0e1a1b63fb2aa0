//! `kubeloom explore`

mod meter;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use kubeloom::cluster::explore::{self, Commands, Ignored, Token};
use kubeloom::cluster::{self, Cluster};

use meter::Meter;

use super::embedded::{Embedded, note_simulated_webhooks};
use crate::error::{Error, Result};
use crate::flags::Page;
use crate::signals::Signals;
use crate::{duration, print, report};

/// Find the bugs in a program that take a crash, a lost reply, a conflict or a stale watch
///
/// It runs COMMAND on copies of a cluster that holds the manifests: undisturbed, and then once for each of its writes
/// and each disturbance. COMMAND is restarted after a kill or a failure, and has to end in the same state every time.
///
/// It exits with 1 on a finding and 0 on none; and with 2 if COMMAND fails or does not repeat itself undisturbed.
#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    cluster: Embedded,

    /// A line for sh that judges the end of each run by its exit code
    #[arg(long, value_name = "COMMAND")]
    check: Option<OsString>,

    /// A line for sh that does what the program's user would, once the program has gone quiet. May be repeated
    ///
    /// Such as 'kubectl delete site shop'. It is never disturbed, and a program that has exited is run again after it.
    #[arg(long, value_name = "COMMAND")]
    then: Vec<OsString>,

    /// Objects or a field that may rightly differ, such as configmaps/audit or sites:status.attempts. May be repeated
    #[arg(long, value_name = "RESOURCE[/NAME][:FIELD]")]
    ignore: Vec<Ignored>,

    /// How many disturbances a run may have. 2 tries pairs
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..))]
    depth: u8,

    /// Try only the run that a finding's token names
    #[arg(long, value_name = "TOKEN")]
    replay: Option<Token>,

    /// How long it may take in all. It then says what it has not reached
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration::parse)]
    timeout: Duration,

    /// How long the program has to do nothing new to count as quiet. Raise it above the program's longest pause
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = duration::parse)]
    quiet_for: Duration,

    /// How often the program is restarted after a failure in one run
    #[arg(long, value_name = "N", default_value_t = 5)]
    restarts: u32,

    /// How many runs go side by side [default: four for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    #[command(flatten)]
    page: Page,

    /// The program, which reads KUBECONFIG, with its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Explore {
    /// The exit code of any failure, since 1 means that there are findings.
    pub const TROUBLE: u8 = 2;

    pub async fn run(self) -> ExitCode {
        self.explore().await.unwrap_or_else(|error| {
            report::report(error);
            Self::TROUBLE.into()
        })
    }

    async fn explore(&self) -> Result<ExitCode> {
        if self.cluster.run_commands {
            return Err(Error::usage("--run-commands cannot be explored, since a running process cannot be copied"));
        }
        self.page.check()?;
        let began = Instant::now();
        let (cluster, _) = self.cluster.start(Cluster::builder(), self.cluster.manifests()?).await?;
        note_simulated_webhooks(&cluster);
        let (mut signals, mut signal, meter) = (Signals::catch_all()?, None, Arc::new(Meter::begin()));
        let (exploration, shown) =
            (self.plan(&cluster).timeout(self.timeout.saturating_sub(began.elapsed())), Arc::clone(&meter));
        let exploration = exploration.on_progress(move |progress| shown.show(progress));
        let outcome = exploration.until(async { signal = Some(signals.next().await) }).await;
        meter.erase();
        let interrupted = signal.and_then(|signal| u8::try_from(128 + signal.as_raw()).ok());
        let exploration = match (outcome, interrupted) {
            (Err(explore::Error::Unfinished), Some(code)) => {
                print::note("Stopped before the undisturbed runs had ended.");
                return Ok(code.into());
            }
            (outcome, _) => outcome?,
        };
        let replayed = exploration.findings().iter().filter(|_| self.replay.is_some());
        replayed.flat_map(|finding| finding.output().lines()).for_each(|line| print::note(format_args!("| {line}")));
        let printed = print::out(format!("{exploration}\n"));
        self.page.write(|| exploration.html()).and(printed)?;
        Ok(interrupted.unwrap_or((!exploration.findings().is_empty()).into()).into())
    }

    fn plan<'a>(&self, cluster: &'a Cluster) -> explore::Explore<'a, Commands> {
        use cluster::explore::Explore;
        let mut words = self.command.iter();
        let plan = Explore::command(cluster, words.next().cloned().unwrap_or_default(), words);
        let plan = plan.depth(self.depth.into()).restarts(self.restarts).quiet_for(self.quiet_for);
        let plan = self.then.iter().fold(plan, Explore::<Commands>::then);
        let plan = self.check.iter().fold(plan, Explore::<Commands>::check);
        let plan = self.ignore.iter().cloned().fold(plan, Explore::ignore);
        let plan = self.replay.iter().cloned().fold(plan, Explore::replay);
        self.jobs.into_iter().fold(plan, Explore::jobs)
    }
}
