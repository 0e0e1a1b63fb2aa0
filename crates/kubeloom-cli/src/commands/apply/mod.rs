//! `kubeloom apply`

use std::time::Duration;

use clap::Args;
use kubeloom::apply::{self, Change, Report};
use kubeloom::{Manifest, Manifests, Object};
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::prune::Prune;
use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Merging, Writing};
use crate::output::{Format, Output, Printer};
use crate::progress::Progress;
use crate::session::Session;
use crate::{duration, print};

/// Create or update objects so that they match manifests
#[derive(Args)]
pub struct Apply {
    #[command(flatten)]
    merging: Merging,

    #[command(flatten)]
    prune: Prune,

    /// Delete and create an object that cannot be changed in place
    #[arg(long)]
    force: bool,

    /// Go on until every object is ready or finished
    #[arg(long)]
    wait: bool,

    /// How long to --wait; 0 is without limit
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration::parse)]
    timeout: Duration,

    /// Overwrite values that others have changed. Only true is supported; --server-side refuses such changes
    #[arg(long, num_args = 0..=1, require_equals = true, value_parser = ["true"], hide_possible_values = true)]
    overwrite: Option<String>,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    output: Output,
}

impl Apply {
    pub async fn run(self, session: &Session) -> Result<()> {
        self.check()?;
        let printer = self.output.printer()?;
        let pruning = self.prune.plan(session, &self.merging.selector).await?;
        let manifests = self.merging.manifests(session, self.writing.untyped()).await?;
        if manifests.is_empty() {
            return if session.has_failed() { Ok(()) } else { Err(Error::usage("there are no objects to apply")) };
        }
        if self.writing.is_client_only() {
            let mut outcomes = Vec::new();
            for manifest in &manifests {
                outcomes.extend(session.attempt(rehearse(session, manifest).await));
            }
            self.print(&printer, outcomes.iter().map(|(object, change)| (object, *change)))?;
            let applied: Vec<_> = outcomes.iter().map(|(object, _)| object).collect();
            return pruning.run(session, &applied, &printer, DryRun::Client).await;
        }
        let report = self.send(session, manifests).await?;
        self.print(&printer, report.applied.iter().map(|applied| (&*applied.object, applied.change)))?;
        report.refused.iter().for_each(|refusal| session.refuse(refusal));
        let applied: Vec<_> = report.applied.iter().map(|applied| &*applied.object).collect();
        pruning.run(session, &applied, &printer, self.writing.dry_run()).await?;
        if !self.merging.server_side || report.refused.iter().all(|refusal| !refusal.error.is_conflict()) {
            return self.wait(session, report).await;
        }
        print::hint("take those fields over with --force-conflicts, or leave them out of the manifest");
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let (server_side, prunes, dry_run) = (self.merging.server_side, self.prune.is_on(), self.writing.dry_run());
        Error::first_fault([
            (server_side && dry_run == DryRun::Client, "--server-side needs the server; use --dry-run=server"),
            (server_side && self.force, "--force does not work with --server-side; did you mean --force-conflicts?"),
            (self.force && dry_run == DryRun::Server, "--force does not work with --dry-run=server"),
            (self.force && prunes, "--force does not work with --prune"),
            (server_side && prunes, "--prune knows only what client-side apply made; drop --server-side"),
        ])
    }

    async fn send(&self, session: &Session, manifests: Manifests) -> Result<Report> {
        let apply = self.merging.apply(session.client().await?, manifests, self.writing.field_manager.as_deref());
        let apply = self.writing.validate.into_iter().fold(apply, apply::Apply::field_validation);
        let apply = if self.force { apply.recreate() } else { apply };
        let apply = if self.writing.dry_run() == DryRun::Server { apply.dry_run() } else { apply };
        Ok(apply.await.unwrap_or_else(|error| error.report))
    }

    fn print<'a>(&self, printer: &Printer, mut outcomes: impl Iterator<Item = (&'a Value, Change)>) -> Result<()> {
        match printer.format() {
            Format::Message | Format::Name => outcomes
                .try_for_each(|(object, change)| printer.report(object, &change.to_string(), self.writing.dry_run())),
            _ => printer.print_together(outcomes.map(|(object, _)| object.clone()).collect()),
        }
    }

    async fn wait(&self, session: &Session, report: Report) -> Result<()> {
        if self.wait && self.writing.dry_run() == DryRun::None && !session.has_failed() {
            let (progress, limit) = (Progress::new(), duration::or_unlimited(self.timeout));
            report.wait_with_progress(limit, &|object, state| progress.update(object, state)).await?;
        }
        Ok(())
    }
}

/// As in kubectl, a client-side dry run tells only whether the object exists, and shows one that does as it is now.
async fn rehearse(session: &Session, manifest: &Manifest) -> Result<(Value, Change)> {
    let home = session.home_of(manifest).await?;
    if let Some(live) = home.named(manifest.name()).get().await? {
        return Ok((live.into(), Change::Configured));
    }
    let mut object = manifest.value().clone();
    home.namespace().into_iter().for_each(|namespace| object.field("metadata").set("namespace", namespace));
    Ok((Object::from(object).with_last_applied()?.into(), Change::Created))
}
