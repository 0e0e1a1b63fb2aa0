//! `kubeloom apply set-last-applied`

use clap::Args;
use kubeloom::apply::LAST_APPLIED;
use kubeloom::{Manifest, Patch};
use kubeloom_api::json::ValueExt;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{DryRunFlag, Files, Found, Untyped};
use crate::output::Output;
use crate::print;
use crate::session::Session;

/// Record manifests as the last applied ones, and change nothing else in their objects
#[derive(Args)]
pub struct Set {
    #[arg(hide = true)]
    ignored: Vec<String>,

    #[command(flatten)]
    files: Files,

    /// Record one in an object that has none, too
    #[arg(long)]
    create_annotation: bool,

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    output: Output,
}

impl Set {
    pub async fn run(self, session: &Session) -> Result<()> {
        Error::first_fault([(self.files.is_empty(), "name the manifests with -f")])?;
        if !self.ignored.is_empty() {
            print::warning(format_args!("ignoring {}; each file needs a -f of its own", self.ignored.join(" ")));
        }
        let (printer, mut changes) = (self.output.printer()?, Vec::new());
        for manifest in self.files.read_sound(session, Untyped::IsSkipped) {
            changes.extend(self.change(session, &manifest).await?);
        }
        if session.has_failed() {
            return Ok(());
        }
        for (Found { handle, object }, patch) in changes {
            let write = handle.patch(patch).field_manager("kubectl");
            let object = match self.dry_run.mode {
                DryRun::Client => object,
                DryRun::Server => write.dry_run().await?,
                DryRun::None => write.await?,
            };
            printer.report(&object, "configured", self.dry_run.mode)?;
        }
        Ok(())
    }

    async fn change(&self, session: &Session, manifest: &Manifest) -> Result<Option<(Found, Patch)>> {
        let (home, wanted) = session.placed(manifest).await?;
        let (handle, patch) = (home.named(manifest.name()), Patch::last_applied(&wanted)?);
        let object = handle.require().await?;
        let [old, new] = [&object, patch.body()].map(|it| &it.at("metadata.annotations")[LAST_APPLIED]);
        if old.is_null() && !self.create_annotation {
            return Err(Error::usage(format!("{manifest} has no last-applied annotation; add --create-annotation")));
        }
        if old == new {
            print::line(format_args!("set-last-applied {}: no changes required.", manifest.name()))?;
            return Ok(None);
        }
        Ok(Some((Found { handle, object }, patch)))
    }
}
