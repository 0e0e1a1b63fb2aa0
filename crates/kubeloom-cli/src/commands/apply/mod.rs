//! `kubeloom apply`

mod applyset;
mod edit_last_applied;
mod set_last_applied;
mod view_last_applied;

use std::time::Duration;

use clap::{Args, Subcommand};
use futures_util::TryStreamExt;
use kubeloom::apply::{self, Change, Report};
use kubeloom::rollout::CHANGE_CAUSE;
use kubeloom::{Manifest, Manifests, Object};
use serde_json::Value;

use super::prune::{Prune, Pruning};
use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Cascading, Merging, Record, Writing};
use crate::output::{Format, Output, Printer};
use crate::progress::Progress;
use crate::session::Session;
use crate::switch::Switch;
use crate::{duration, print};

/// Create or update objects so that they match manifests
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Apply {
    #[command(subcommand)]
    last_applied: Option<LastApplied>,

    #[command(flatten)]
    merging: Merging,

    #[command(flatten)]
    prune: Prune,

    #[command(flatten)]
    parent: applyset::Parent,

    /// With --prune and no -l, prune whatever its labels
    #[arg(long)]
    all: bool,

    /// Delete and create an object that cannot be changed in place
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    cascading: Cascading,

    /// With --server-side, apply to this subresource, such as status
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    subresource: String,

    /// Go on until every object is ready or finished
    #[arg(long)]
    wait: bool,

    /// How long to --wait, and to wait for what --force deletes; 0 is without limit
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration::parse)]
    timeout: Duration,

    /// Overwrite values that others have changed [default: true]
    #[arg(long, optional_bool())]
    overwrite: Option<bool>,

    /// Accepted for kubectl's sake; the merge rules of the built-in kinds are always kubeloom's own copy
    #[arg(long)]
    openapi_patch: bool,

    #[command(flatten)]
    record: Record,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum LastApplied {
    #[command(name = "view-last-applied")]
    View(view_last_applied::View),
    #[command(name = "set-last-applied")]
    Set(set_last_applied::Set),
    #[command(name = "edit-last-applied")]
    Edit(edit_last_applied::Edit),
}

impl Apply {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        match self.last_applied.take() {
            Some(LastApplied::View(view)) => view.run(session).await,
            Some(LastApplied::Set(set)) => set.run(session).await,
            Some(LastApplied::Edit(edit)) => edit.run(session).await,
            None => self.apply(session).await,
        }
    }

    async fn apply(&self, session: &Session) -> Result<()> {
        self.check()?;
        let printer = self.output.printer()?;
        let mut pruning = match self.parent.open(session, self.writing.dry_run()).await? {
            Some(set) => Pruning::Set(Box::new(set)),
            None => self.prune.plan(session, &self.merging.selector).await?.within(session.explicit_namespace()),
        };
        let mut manifests = self.merging.manifests(session, self.writing.untyped()).await?;
        if manifests.is_empty() {
            return if session.has_failed() { Ok(()) } else { Err(Error::usage("there are no objects to apply")) };
        }
        if let Some(cause) = self.record.cause(session) {
            manifests = manifests.with_annotation(CHANGE_CAUSE, cause);
        }
        if let Pruning::Set(set) = &mut pruning {
            manifests = set.enrol(manifests).await?;
        }
        if !self.subresource.is_empty() {
            let mut objects = Vec::new();
            for manifest in &manifests {
                objects.extend(session.attempt(self.send_part(session, manifest).await));
            }
            return self.print(&printer, objects.iter().map(|object| (&**object, Change::ServerSideApplied)));
        }
        if self.writing.is_client_only() {
            let mut outcomes = Vec::new();
            for manifest in &manifests {
                outcomes.extend(session.attempt(rehearse(session, manifest).await));
            }
            self.print(&printer, outcomes.iter().map(|(object, change)| (object, *change)))?;
            let applied: Vec<_> = outcomes.iter().map(|(object, _)| object).collect();
            return self.prune(session, &pruning, &applied, &printer).await;
        }
        let report = self.send(session, manifests).await?;
        self.print(&printer, report.applied.iter().map(|applied| (&*applied.object, applied.change)))?;
        report.refused.iter().for_each(|refusal| session.refuse(refusal));
        let applied: Vec<_> = report.applied.iter().map(|applied| &*applied.object).collect();
        self.prune(session, &pruning, &applied, &printer).await?;
        if !self.merging.server_side || report.refused.iter().all(|refusal| !refusal.error.is_conflict()) {
            return self.wait(session, report).await;
        }
        print::hint("take those fields over with --force-conflicts, or leave them out of the manifest");
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let (server_side, prunes, dry_run) = (self.merging.server_side, self.prune.is_on(), self.writing.dry_run());
        let (selector, has_set) = (&self.merging.selector, self.parent.is_given());
        let (prunes_by_labels, is_scoped) = (prunes && !has_set, self.all || selector.is_given());
        Error::first_fault([
            (self.all && selector.is_given(), "--all does not work with -l"),
            (has_set && !prunes, "--applyset needs --prune"),
            (has_set && (is_scoped || self.prune.has_kinds()), "--applyset takes no -l, --all or --prune-allowlist"),
            (
                prunes_by_labels && !self.all && selector.is_blank(),
                "--prune needs -l, or --all to prune whatever the labels",
            ),
            (!server_side && !self.subresource.is_empty(), "--subresource needs --server-side"),
            (self.wait && !self.subresource.is_empty(), "--wait does not work with --subresource; use wait afterwards"),
            (server_side && dry_run == DryRun::Client, "--server-side needs the server; use --dry-run=server"),
            (server_side && self.force, "--force does not work with --server-side; did you mean --force-conflicts?"),
            (self.force && dry_run == DryRun::Server, "--force does not work with --dry-run=server"),
            (self.force && prunes, "--force does not work with --prune"),
            (server_side && prunes_by_labels, "--prune knows only what client-side apply made; drop --server-side"),
        ])
    }

    async fn send(&self, session: &Session, manifests: Manifests) -> Result<Report> {
        let apply = self.merging.apply(session.client().await?, manifests, self.writing.field_manager.as_deref());
        let apply = self.writing.validate.into_iter().fold(apply, apply::Apply::field_validation);
        let (cascading, limit) = (self.cascading, duration::or_unlimited(self.timeout));
        let apply =
            if self.force { apply.recreate_with(move |it| cascading.configure(it).timeout(limit)) } else { apply };
        let apply = if self.overwrite == Some(false) { apply.without_overwriting() } else { apply };
        let apply = if self.writing.dry_run() == DryRun::Server { apply.dry_run() } else { apply };
        Ok(apply.await.unwrap_or_else(|error| error.report))
    }

    async fn send_part(&self, session: &Session, manifest: &Manifest) -> Result<Object> {
        let part = session.home_of(manifest).await?.named(manifest.name()).subresource(&self.subresource);
        let write = self.writing.configure(part.apply(manifest.value()), "kubectl");
        Ok(if self.merging.force_conflicts { write.force_conflicts() } else { write }.await?)
    }

    async fn prune(&self, session: &Session, pruning: &Pruning, applied: &[&Value], printer: &Printer) -> Result<()> {
        let mut leftovers = pruning.leftovers(session, applied).await?;
        while let Some(leftover) = leftovers.try_next().await? {
            let delete = self.cascading.configure(leftover.delete());
            match self.writing.dry_run() {
                DryRun::None => delete.await?,
                DryRun::Server => delete.dry_run().await?,
                DryRun::Client => {}
            }
            printer.report(&leftover.object, "pruned", self.writing.dry_run())?;
        }
        match pruning {
            Pruning::Set(set) if !session.has_failed() => Ok(set.settle(applied).await?),
            _ => Ok(()),
        }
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
    let (home, object) = session.placed(manifest).await?;
    if let Some(live) = home.named(manifest.name()).get().await? {
        return Ok((live.into(), Change::Configured));
    }
    Ok((object.with_last_applied()?.into(), Change::Created))
}
