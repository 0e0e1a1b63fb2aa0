//! `kubeloom delete`

use std::io;

use clap::Args;
use futures_util::{StreamExt, stream};
use http::Method;
use kubeloom::readiness::Wait;
use kubeloom::{Named, Object};

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Deleting, DryRunFlag, Target, Targets};
use crate::progress::Progress;
use crate::session::Session;
use crate::switch::Switch;
use crate::{print, raw};

const CONCURRENT_DELETES: usize = 16;

/// Delete objects, and wait until they are gone
#[derive(Args)]
pub struct Delete {
    #[command(flatten)]
    targets: Targets,

    #[command(flatten)]
    deleting: Deleting,

    /// The same as --grace-period=1
    #[arg(long)]
    now: bool,

    /// Remove a pod at once, without waiting for its node to stop it
    #[arg(long)]
    force: bool,

    /// Succeed even if an object does not exist [default: true with --all or a selector]
    #[arg(long, optional_bool(), hide_possible_values = true)]
    ignore_not_found: Option<bool>,

    /// Wait until the objects are gone
    #[arg(long, optional_bool(), action = clap::ArgAction::Set, default_value_t = true)]
    wait: bool,

    /// List the objects and ask first
    #[arg(short, long)]
    interactive: bool,

    /// Send DELETE to this path, with the file of -f as its body
    #[arg(long, value_name = "PATH", conflicts_with_all = ["output", "words"])]
    raw: Option<String>,

    #[command(flatten)]
    dry_run: DryRunFlag,

    /// Print only names
    #[arg(short, long, value_name = "FORMAT", value_parser = ["name"])]
    output: Option<String>,
}

impl Delete {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.check()?;
        if let Some(path) = &self.raw {
            return raw::send(session, Method::DELETE, path, &self.targets.files).await;
        }
        self.settle_grace_period();
        self.targets.selects_manifests = true;
        let ignores_absent = self.ignore_not_found.unwrap_or(self.targets.all || self.targets.is_selector_given());
        let targets = self.targets.resolve(session).await?;
        if self.interactive && session.has_failed() {
            return Ok(());
        }
        if session.explicit_namespace().is_some() && targets.iter().any(|target| !target.resource().namespaced) {
            print::warning("deleting cluster-scoped resources, not scoped to the provided namespace");
        }
        let is_selection = targets.iter().any(|target| matches!(target, Target::Many(_)));
        let handles = handles(session, targets).await;
        if handles.is_empty() {
            return if session.has_failed() { Ok(()) } else { print::line("No resources found") };
        }
        if self.interactive && !is_confirmed(&handles)? {
            return print::line("deletion is cancelled");
        }
        let (progress, mut ends) = (Progress::new(), Vec::new());
        // Objects that were named go in the order given, which may matter to the user.
        let at_once = if is_selection { CONCURRENT_DELETES } else { 1 };
        let mut outcomes =
            stream::iter(&handles).map(|handle| self.begin(handle)).buffered(at_once).zip(stream::iter(&handles));
        while let Some((outcome, handle)) = outcomes.next().await {
            match outcome {
                Ok(end) => {
                    session.go_on_after(self.deleting.report(handle, self.output.is_some(), self.dry_run.mode))?;
                    ends.extend(end.filter(|_| self.wait));
                }
                Err(error) if error.is_not_found() && ignores_absent => {}
                Err(error) => session.fail(error),
            }
        }
        drop(outcomes);
        self.deleting.wait(session, &progress, ends).await;
        Ok(())
    }

    fn check(&self) -> Result<()> {
        self.targets.refuse_all_with_selector()?;
        let Targets { all, words, .. } = &self.targets;
        let has_names = words.len() > 1 || words.iter().any(|word| word.contains('/'));
        let is_raw = self.raw.is_some();
        Error::first_fault([
            (*all && has_names, "--all cannot be combined with a name"),
            (self.now && self.deleting.is_grace_period_given(), "--now cannot be combined with --grace-period"),
            (
                self.force && (self.now || self.deleting.grace_period() > Some(0)),
                "--force allows neither --now nor any --grace-period but 0",
            ),
            (is_raw && self.interactive, "--raw takes no --interactive"),
            (is_raw && self.dry_run.mode != DryRun::None, "--raw takes no --dry-run"),
            (
                is_raw && self.targets.is_selector_given(),
                "--raw takes no selector; add ?labelSelector= or ?fieldSelector= to the path",
            ),
        ])
    }

    /// Only `--force` may skip the grace period; without it, zero means one second.
    fn settle_grace_period(&mut self) {
        if self.now || (!self.force && self.deleting.grace_period() == Some(0)) {
            self.deleting.set_grace_period(1);
        } else if self.force {
            self.deleting.set_grace_period(0);
            print::warning("--force does not wait for containers to stop, so they may go on running");
        }
    }

    async fn begin<'a>(&self, handle: &Named<Object>) -> kubeloom::Result<Option<Wait<'a, ()>>> {
        match self.dry_run.mode {
            DryRun::Client => Ok(None),
            DryRun::Server => self.deleting.delete(handle).dry_run().begin().await,
            DryRun::None => self.deleting.delete(handle).begin().await,
        }
    }
}

/// Objects that were named are not read, so deleting them takes no other permission.
async fn handles(session: &Session, targets: Vec<Target>) -> Vec<Named<Object>> {
    let mut handles = Vec::new();
    for target in targets {
        match target {
            Target::One(handle) => handles.push(handle),
            many => {
                handles.extend(session.attempt(many.fetch(session).await).into_iter().flatten().map(|it| it.handle))
            }
        }
    }
    handles
}

fn is_confirmed(handles: &[Named<Object>]) -> Result<bool> {
    print::line(format_args!("You are about to delete the following {} resource(s):", handles.len()))?;
    for handle in handles {
        let kind = crate::output::kind_of(&handle.resource().kind, &handle.resource().group);
        print::line(format_args!("{kind}/{}", handle.name()))?;
    }
    print::out("Do you want to continue? (y/N): ")?;
    Ok(io::stdin().lines().next().is_some_and(|answer| answer.is_ok_and(|it| it.trim().eq_ignore_ascii_case("y"))))
}
