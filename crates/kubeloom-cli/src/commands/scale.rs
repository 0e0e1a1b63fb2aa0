//! `kubeloom scale`

use std::time::Duration;

use clap::Args;
use kubeloom::{Named, Object, Scaling};

use crate::dry_run::DryRun;
use crate::duration;
use crate::error::{Error, Result};
use crate::flags::{DryRunFlag, Reach, Record, Targets};
use crate::output::Output;
use crate::progress::Progress;
use crate::session::Session;

/// Set the number of replicas of workloads
#[derive(Args)]
#[command(mut_args(|flag| Reach::Namespace.conceal(flag)))]
pub struct Scale {
    #[command(flatten)]
    targets: Targets,

    /// How many there are to be
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(i32).range(0..))]
    replicas: i32,

    /// Only if it now asks for this many; -1 is any number
    #[arg(long, value_name = "COUNT", default_value_t = -1, value_parser = clap::value_parser!(i32).range(-1..))]
    current_replicas: i32,

    /// Only if it has this resourceVersion
    #[arg(long, value_name = "VERSION")]
    resource_version: Option<String>,

    /// How long to wait for the replicas to exist; 0 does not wait
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = duration::parse)]
    timeout: Duration,

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    record: Record,

    #[command(flatten)]
    output: Output,
}

impl Scale {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.targets.keep_within(Reach::Namespace)?;
        self.targets.selects_manifests = true;
        let printer = self.output.printer()?;
        let objects = self.targets.objects(session).await?;
        if objects.is_empty() && !session.has_failed() {
            return Err(Error::usage("there are no objects to scale"));
        }
        if objects.len() > 1 && self.resource_version.as_ref().is_some_and(|it| !it.is_empty()) {
            return Err(Error::usage("--resource-version is for one object, not several"));
        }
        for found in objects {
            self.scale(&found.handle).await?;
            if let Some(note) = self.record.patch(session).filter(|_| self.dry_run.mode == DryRun::None) {
                found.handle.patch(note).field_manager("kubectl").await?;
            }
            // As in kubectl, -o shows the object as it was before.
            printer.report(&found.object, "scaled", self.dry_run.mode)?;
        }
        Ok(())
    }

    async fn scale(&self, handle: &Named<Object>) -> kubeloom::Result<()> {
        let scaling = handle.scale(self.replicas).field_manager("kubectl");
        let scaling = if self.current_replicas < 0 { scaling } else { scaling.if_replicas(self.current_replicas) };
        let scaling =
            self.resource_version.iter().filter(|it| !it.is_empty()).fold(scaling, Scaling::if_resource_version);
        match self.dry_run.mode {
            DryRun::Client => Ok(()),
            DryRun::Server => scaling.dry_run().await.map(drop),
            DryRun::None if self.timeout.is_zero() => scaling.await.map(drop),
            DryRun::None => Progress::new().follow(scaling.wait_counted()).timeout(self.timeout).await,
        }
    }
}
