//! `kubeloom rollout status`

use std::time::Duration;

use clap::Args;
use kubeloom::readiness::Readiness;
use kubeloom::rollout::RolloutStatus;
use kubeloom::{ErrorKind, Named, Object};
use tokio::time::Instant;

use crate::commands::wait::Patience;
use crate::error::Result;
use crate::flags::{Found, Targets};
use crate::progress::warn_of_outage;
use crate::session::Session;
use crate::switch::Switch;
use crate::{duration, print};

/// Follow the latest rollout until it is complete
#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    targets: Targets,

    /// Go on until it is complete
    #[arg(short, long, optional_bool(), action = clap::ArgAction::Set, default_value_t = true)]
    watch: bool,

    /// Fail if a Deployment is at another revision; 0 is the latest
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    revision: u32,

    /// How long to wait for each; 0 is without limit
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = duration::parse)]
    timeout: Duration,
}

impl Status {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        for found in self.find(session).await? {
            match self.follow(&found.handle).await? {
                // A single look has shown what it was for, however far the rollout has come.
                Err(error) if !self.watch && error.kind() == ErrorKind::Timeout && error.last_seen().is_some() => {}
                outcome => drop(session.attempt(outcome)),
            }
        }
        Ok(())
    }

    async fn find(&mut self, session: &Session) -> Result<Vec<Found>> {
        if !self.watch {
            return super::workloads(&mut self.targets, session).await;
        }
        let (targets, patience) = (
            std::mem::take(&mut self.targets).or_all(),
            Patience::new(Instant::now(), duration::or_unlimited(self.timeout)),
        );
        let mut found = Vec::new();
        for target in patience.outlast(async || targets.resolve(session).await).await? {
            found.extend(session.attempt(patience.fetch(&target, session).await).into_iter().flatten());
        }
        Ok(super::noting_none(found, session))
    }

    /// How the wait ended, unless stdout has failed.
    async fn follow(&self, handle: &Named<Object>) -> Result<kubeloom::Result<Object>> {
        let rollout = handle.rollout();
        let wait =
            super::numbered(self.revision).map_or_else(|| rollout.wait(), |number| rollout.wait_revision(number));
        let wait = wait.timeout(if self.watch { duration::or_unlimited(self.timeout) } else { Duration::ZERO });
        let (failures, mut failure) = tokio::sync::mpsc::unbounded_channel();
        let wait = wait.on_outage(warn_of_outage).on_progress(|object, state| {
            if !matches!(state, Readiness::Failed(_))
                && let Ok(Err(error)) = RolloutStatus::of(object).map(print::line)
            {
                failures.send(error).ok();
            }
        });
        tokio::select! {
            outcome = wait => Ok(outcome),
            Some(error) = failure.recv() => Err(error),
        }
    }
}
