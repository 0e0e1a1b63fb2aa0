//! A sandbox that leaves a page behind, however it ends.

use std::process::ExitCode;

use itertools::Itertools;
use kubeloom::Manifests;
use kubeloom::cluster::{Cluster, Recorder};

use super::{Sandbox, catch_signals};
use crate::error::{Error, Result};
use crate::report;

impl Sandbox {
    /// Manifests that cannot be read get their page too, or that of an earlier run would pass for this one's.
    pub(super) async fn run_recorded(&self, manifests: Result<Manifests>) -> Result<ExitCode> {
        let cluster = self.cluster.start_empty(Cluster::builder()).await?;
        cluster.settle().await;
        let recorder = cluster.record();
        let outcome = self.play(&cluster, &recorder, manifests).await;
        recorder.end_setup();
        match self.page.write(|| recorder.recording().html(&self.title())) {
            Ok(()) => outcome,
            Err(error) => {
                outcome.map_err(report::report).ok();
                Err(error)
            }
        }
    }

    async fn play(&self, cluster: &Cluster, recorder: &Recorder, manifests: Result<Manifests>) -> Result<ExitCode> {
        let mut signals = catch_signals()?;
        let setup = async { self.get_ready(cluster, self.cluster.load(cluster, manifests?).await?).await };
        tokio::select! {
            biased;
            signal = signals.next() => {
                recorder.mark(format!("ended by signal {}", signal.as_raw()));
                return Ok(u8::try_from(128 + signal.as_raw()).map_or(ExitCode::FAILURE, ExitCode::from));
            }
            outcome = setup => outcome.inspect_err(|error| recorder.mark(failure(error)))?,
        }
        if self.command.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        recorder.end_setup();
        recorder.mark("started");
        let outcome = self.run_command(cluster, Some(signals)).await;
        recorder.mark(match &outcome {
            Ok(code) => format!("exited with {}", number_of(*code)),
            Err(error) => format!("failed: {error}"),
        });
        outcome
    }

    /// COMMAND's arguments are left out, as they may hold a credential.
    fn title(&self) -> String {
        ["sandbox".into()].into_iter().chain(self.command.first().map(|word| word.to_string_lossy())).join(" -- ")
    }
}

/// The error's own words may quote a Secret that was never stored, and so could not be masked.
fn failure(error: &Error) -> &'static str {
    match error {
        Error::Unready { .. } => "failed: the workloads did not become ready",
        _ => "failed: the manifests could not be loaded",
    }
}

/// An `ExitCode` can be compared, but not read.
fn number_of(code: ExitCode) -> u8 {
    (0..=u8::MAX).find(|number| code == ExitCode::from(*number)).unwrap_or(1)
}
