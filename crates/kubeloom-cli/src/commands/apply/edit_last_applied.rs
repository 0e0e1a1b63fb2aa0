//! `kubeloom apply edit-last-applied`

use clap::Args;
use kubeloom::{Manifests, Named, Object, Patch};
use serde_json::json;

use crate::commands::edit::Draft;
use crate::error::{Error, Result};
use crate::flags::{Reach, Record, Targets, Writing};
use crate::output::{Output, Printer};
use crate::print;
use crate::session::Session;

/// Change the manifests that objects were last applied with, in the editor that KUBE_EDITOR or EDITOR names
#[derive(Args)]
#[command(mut_args(|flag| Reach::Names.conceal(flag)))]
pub struct Edit {
    #[command(flatten)]
    targets: Targets,

    /// End the file's lines with CRLF
    #[arg(long)]
    windows_line_endings: bool,

    #[command(flatten)]
    record: Record,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    output: Output,
}

impl Edit {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.targets.keep_within(Reach::Names)?;
        let (printer, mut subjects) = (self.output.printer()?, Vec::new());
        for found in std::mem::take(&mut self.targets).or_all().objects(session).await? {
            subjects.extend(found.object.last_applied()?.map(|manifest| (found.handle, manifest)));
        }
        let shown = match &subjects[..] {
            _ if session.has_failed() => return Ok(()),
            [] => return Err(Error::usage("no object has a last-applied annotation; use set-last-applied")),
            [(_, only)] => only.clone().into(),
            _ => {
                let items: Vec<_> = subjects.iter().map(|(_, manifest)| manifest).collect();
                json!({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": items})
            }
        };
        let draft = Draft::of(&shown, &printer, self.windows_line_endings)?;
        let outcome = self.revise(session, &draft, &printer, &subjects).await;
        draft.close(session, outcome)
    }

    async fn revise(
        &self,
        session: &Session,
        draft: &Draft,
        printer: &Printer,
        subjects: &[(Named<Object>, Object)],
    ) -> Result<()> {
        draft.open()?;
        let mut edits = Vec::new();
        for manifest in Manifests::read(draft.path())? {
            let edited = Object::from(manifest.value().clone());
            let subject = subjects.iter().find(|(_, old)| identity(old) == identity(&edited)).ok_or_else(|| {
                Error::usage(format!("{manifest} is not being edited; its kind, namespace and name cannot change"))
            })?;
            edits.push((subject, edited));
        }
        if edits.iter().all(|((_, old), edited)| old == edited) {
            print::note("Edit cancelled, no changes made.");
            return Ok(());
        }
        for ((handle, _), mut edited) in edits {
            self.record.stamp(session, &mut edited);
            self.writing.configure(handle.patch(Patch::last_applied(&edited)?), "kubectl-client-side-apply").await?;
            printer.report(&edited, "edited", self.writing.dry_run())?;
        }
        Ok(())
    }
}

fn identity(object: &Object) -> (&str, Option<&str>, &str) {
    (object.kind(), object.namespace(), object.name())
}
