//! What the commands that delete share: how objects go, and what is said of them.

use std::time::Duration;

use clap::{Args, ValueEnum};
use futures_util::StreamExt;
use kubeloom::readiness::{Wait, together};
use kubeloom::{Delete, Named, Object};
use tokio::time::Instant;

use crate::dry_run::{DryRun, FALSE, TRUE};
use crate::error::Result;
use crate::output::kind_of;
use crate::progress::Progress;
use crate::session::Session;
use crate::{duration, print};

/// How an object is deleted.
#[derive(Args, Clone, Copy)]
pub struct Cascading {
    /// What becomes of the objects that it owns
    #[arg(long, value_name = "HOW", default_value = "background")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "background")]
    cascade: Cascade,

    /// How long a pod gets to stop; a negative number leaves that to the pod
    #[arg(long, value_name = "SECONDS", default_value_t = -1)]
    grace_period: i64,
}

#[derive(Args)]
pub struct Deleting {
    #[command(flatten)]
    how: Cascading,

    /// How long to wait for the objects to go; 0 is without limit
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = duration::parse)]
    pub timeout: Duration,
}

#[derive(Clone, Copy, ValueEnum)]
enum Cascade {
    #[value(aliases = TRUE)]
    Background,
    Foreground,
    #[value(aliases = FALSE)]
    Orphan,
}

impl Cascading {
    pub fn configure(self, delete: Delete<Named<Object>>) -> Delete<Named<Object>> {
        let delete =
            self.grace_period.try_into().map(Duration::from_secs).into_iter().fold(delete, Delete::grace_period);
        match self.cascade {
            Cascade::Background => delete,
            Cascade::Foreground => delete.foreground(),
            Cascade::Orphan => delete.orphan(),
        }
    }
}

impl Deleting {
    pub fn grace_period(&self) -> Option<u64> {
        self.how.grace_period.try_into().ok()
    }

    pub fn is_grace_period_given(&self) -> bool {
        self.how.grace_period != -1
    }

    pub fn set_grace_period(&mut self, seconds: u8) {
        self.how.grace_period = seconds.into();
    }

    pub fn unset_grace_period(&mut self) {
        self.how.grace_period = -1;
    }

    pub fn delete(&self, handle: &Named<Object>) -> Delete<Named<Object>> {
        self.how.configure(handle.delete())
    }

    pub fn report(&self, handle: &Named<Object>, name_only: bool, dry_run: DryRun) -> Result<()> {
        let (kind, name) = (kind_of(&handle.resource().kind, &handle.resource().group), handle.name());
        if name_only {
            return print::line(format_args!("{kind}/{name}"));
        }
        let verb = if self.how.grace_period == 0 { "force deleted" } else { "deleted" };
        let place = handle.namespace().map(|namespace| format!(" from {namespace} namespace")).unwrap_or_default();
        print::line(format_args!("{kind} \"{name}\" {verb}{place}{}", dry_run.suffix()))
    }

    /// Waits for deletions that have begun, and reports those that do not end in time. As in kubectl, an account that
    /// may delete but not read has not failed.
    pub async fn wait(&self, session: &Session, progress: &Progress, ends: Vec<Wait<'_, ()>>) {
        let (started, limit) = (Instant::now(), duration::or_unlimited(self.timeout));
        let waits = ends.into_iter().map(|end| progress.follow(end).timeout(limit).counting_from(started));
        let outcomes: Vec<_> = together(waits).collect().await;
        progress.clear();
        let errors = outcomes.into_iter().flatten().filter_map(|outcome| outcome.err());
        let (refusals, failures): (Vec<_>, Vec<_>) = errors.partition(|error| error.is_forbidden());
        if let Some(refusal) = refusals.first() {
            print::warning(format_args!("cannot wait until the objects are gone: {}", refusal.message()));
        }
        failures.into_iter().for_each(|error| session.fail(error));
    }
}
