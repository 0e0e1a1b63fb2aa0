//! `create -f`

use clap::Args;
use kubeloom::apply::LAST_APPLIED;
use kubeloom::{Manifest, Manifests, Object};
use kubeloom_api::json::ValueExt;

use super::{MANAGER, edited};
use crate::commands::edit::Draft;
use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Files, Record, SelectorText, Writing};
use crate::output::{Output, Printer};
use crate::print;
use crate::session::Session;

#[derive(Args)]
pub struct FromManifests {
    #[command(flatten)]
    files: Files,

    /// Only the manifests with these labels
    #[arg(short = 'l', long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    selector: SelectorText,

    /// Post the one file, as it is, to this path
    #[arg(long, value_name = "PATH", conflicts_with_all = ["selector", "output", "recursive"])]
    raw: Option<String>,

    /// Open each object in your editor first. One that you leave unchanged is not created
    #[arg(long)]
    edit: bool,

    /// With --edit, end the file's lines with CRLF
    #[arg(long)]
    windows_line_endings: bool,

    /// Keep a copy in each object's annotation, for a later apply
    #[arg(long)]
    save_config: bool,

    #[command(flatten)]
    record: Record,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    output: Output,
}

impl FromManifests {
    pub async fn run(&self, session: &Session) -> Result<()> {
        let is_raw = self.raw.is_some();
        Error::first_fault([
            (self.files.is_empty(), "give manifests with -f, or name a kind to create"),
            (is_raw && self.writing.dry_run() != DryRun::None, "--raw has no --dry-run; add ?dryRun=All to the path"),
            (is_raw && self.edit, "--raw sends the file as it is, so it has no --edit"),
        ])?;
        if let Some(path) = &self.raw {
            return crate::raw::send(session, http::Method::POST, path, &self.files).await;
        }
        let printer = self.output.printer()?;
        let selector = self.selector.labels()?.unwrap_or_default();
        let manifests = self.files.read_selected(session, self.writing.untyped(), &selector).await;
        if manifests.is_empty() && !session.has_failed() {
            return Err(Error::NoObjects);
        }
        for manifest in manifests {
            if self.edit {
                session.go_on_after(self.edit_and_create(session, &printer, &manifest).await)?;
                continue;
            }
            match session.attempt(self.create(session, &manifest).await) {
                Some(object) => session.go_on_after(printer.report(&object, "created", self.writing.dry_run()))?,
                None => point_to(manifest),
            }
        }
        Ok(())
    }

    async fn edit_and_create(&self, session: &Session, printer: &Printer, manifest: &Manifest) -> Result<()> {
        let (_, mut original) = session.placed(manifest).await?;
        original.field("metadata").unset("managedFields");
        let draft = Draft::of(&original, printer, self.windows_line_endings)?;
        let outcome = async {
            for manifest in edited::revised(&draft, &original)? {
                let object = self.create(session, &manifest).await?;
                printer.report(&object, "created", self.writing.dry_run())?;
            }
            Ok::<_, Error>(())
        }
        .await;
        draft.close(session, outcome)
    }

    async fn create(&self, session: &Session, manifest: &Manifest) -> Result<Object> {
        let (home, mut object) = session.placed(manifest).await?;
        // A copy saved from a cluster may have been applied before. Its record is then brought up to date.
        let was_applied = !object.at("metadata.annotations")[LAST_APPLIED].is_blank();
        if self.save_config || was_applied && !self.edit {
            object = object.with_last_applied()?;
        }
        self.record.stamp(session, &mut object);
        if self.writing.is_client_only() {
            return Ok(object);
        }
        // Such a copy also has a revision, which a new object may not.
        object.field("metadata").unset("resourceVersion");
        Ok(self.writing.configure(home.create(&object), MANAGER).await?)
    }
}

/// Says where a refused object was written, down to the faulty fields if there are any.
fn point_to(manifest: Manifest) {
    let place = manifest.locate("").map(|place| format!("{manifest} is at {place}"));
    match Manifests::from(manifest).check().as_slice() {
        [] => place.into_iter().for_each(print::hint),
        faults => faults.iter().for_each(print::hint),
    }
}
