//! One run: a copy of the cluster, and the program on it.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kubeloom_kinds::resources::{NAMESPACES, SECRETS};
use tokio::time::{Instant, sleep};

use super::error::Error;
use super::journal::Journal;
use super::patience::Patience;
use super::saboteur::Saboteur;
use super::settings::Settings;
use super::supervisor::{Stop, Supervisor};
use super::token::Token;
use super::trace::{Baseline, Trace};
use crate::cluster::{Cluster, Snapshot};
use crate::report::Secrets;

/// What an undisturbed run may write.
const MAX_WRITES: usize = 10_000;

/// A run that is to be made.
pub struct Run {
    pub settings: Arc<Settings>,
    pub snapshot: Snapshot,
    pub token: Token,
    /// None until it is known.
    pub baseline: Option<Arc<Baseline>>,
    pub patience: Patience,
    /// Each run has its own, and so its own uids and generated names.
    pub number: u64,
    pub is_recorded: bool,
}

impl Run {
    pub fn patiently(self) -> Self {
        Self { patience: self.patience.ample(), ..self }
    }

    pub async fn make(&self) -> Result<Trace, Error> {
        // The timers that have fallen due since the snapshot are part of the run.
        let (cluster, journal) = self.snapshot.fork_with(Journal::follow).await?;
        self.vary(&cluster).await;
        let (plane, recorder) = (&cluster.plane, self.is_recorded.then(|| Arc::new(cluster.record())));
        let max_writes = self.baseline.as_ref().map_or(MAX_WRITES, |baseline| baseline.writes.len() * 10 + 200);
        let saboteur = Saboteur::install(plane, &self.token, journal, recorder.clone(), max_writes);
        let mut supervisor =
            Supervisor::new(&self.settings, &cluster, &saboteur, self.baseline.as_deref(), self.patience);
        let began = Instant::now();
        let outcome = supervisor.supervise().await;
        let exits = !supervisor.kill().await;
        let recording = recorder.map(|recorder| recorder.recording());
        let failure = match if outcome.is_ok() { supervisor.check().await } else { outcome } {
            Ok(()) => None,
            Err(Stop::Failed(failure)) => Some(failure),
            Err(Stop::Broken(error)) => return Err(error),
        };
        let state = saboteur.state.lock();
        let mut trace = Trace {
            disturbances: state.fired.clone(),
            is_complete: state.triggers.is_empty(),
            writes: state.writes.stored.clone(),
            watches: !state.activity.watched.is_empty(),
            pauses: state.activity.pauses,
            output: supervisor.last_words(failure.as_ref()),
            restarts: supervisor.failures,
            ends: supervisor.ends,
            duration: began.elapsed(),
            exits,
            failure,
            recording,
        };
        if trace.failure.is_some() || self.settings.replay.is_some() {
            let objects = [SECRETS, NAMESPACES].map(|resource| plane.store.list(resource, "")).concat();
            trace.output = Secrets::among(objects.iter().map(|it| it.record())).mask(&trace.output).into_owned();
        }
        Ok(trace)
    }

    /// What a disturbance may shift has to differ between undisturbed runs too, to be learnt as varying.
    async fn vary(&self, cluster: &Cluster) {
        cluster.plane.random.resume_at(self.number);
        cluster.plane.store.skip_revisions(self.number * 100);
        match self.patience.is_paused {
            _ if !self.token.0.is_empty() => {}
            true => cluster.advance(Duration::from_secs(self.number % 8 * 61)).await,
            false if self.baseline.as_ref().is_some_and(|baseline| baseline.runs.len() == 1) => {
                let into_second = Duration::new(0, Timestamp::now().subsec_nanosecond().unsigned_abs());
                sleep(Duration::from_secs(1) - into_second).await;
            }
            false => {}
        }
    }
}
