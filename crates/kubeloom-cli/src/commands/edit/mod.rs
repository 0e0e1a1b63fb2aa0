//! `kubeloom edit`

mod draft;

use clap::Args;
use kubeloom::apply::Refusal;
use kubeloom::{ErrorKind, Manifest, Manifests, Named, Object, Patch};
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

pub use draft::Draft;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Part, Reach, Record, Targets, Writing};
use crate::output::{Output, Printer};
use crate::print;
use crate::session::Session;

/// Change objects in the editor that KUBE_EDITOR or EDITOR names
///
/// A refused change opens the editor again. If you then give up, your text is kept in a file.
#[derive(Args)]
#[command(mut_args(|flag| Reach::Names.conceal(flag)))]
pub struct Edit {
    #[command(flatten)]
    targets: Targets,

    /// Print each patch that is sent
    #[arg(long)]
    output_patch: bool,

    /// Record the result in each object, for a later apply
    #[arg(long)]
    save_config: bool,

    /// End the file's lines with CRLF
    #[arg(long)]
    windows_line_endings: bool,

    #[command(flatten)]
    part: Part,

    #[command(flatten)]
    record: Record,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    output: Output,
}

/// An object in the draft.
struct Subject {
    handle: Named<Object>,
    /// Its text when the server last had it, against which changes are found.
    base: Value,
    is_reported: bool,
}

impl Edit {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.targets.keep_within(Reach::Names)?;
        if self.writing.is_client_only() {
            return Err(Error::usage("edit has no client-side dry run; use --dry-run=server"));
        }
        let printer = self.output.printer()?;
        let mut subjects = self.subjects(session).await?;
        if session.has_failed() {
            return Ok(());
        }
        let draft = self.draft(&printer, &subjects)?;
        let outcome = self.revise(session, &draft, &printer, &mut subjects).await;
        draft.close(session, outcome)
    }

    async fn subjects(&mut self, session: &Session) -> Result<Vec<Subject>> {
        let mut subjects = Vec::new();
        for found in std::mem::take(&mut self.targets).or_all().objects(session).await? {
            let mut base = Value::from(self.part.of(&found).await?);
            base.field("metadata").unset("managedFields");
            subjects.push(Subject { handle: found.handle, base, is_reported: false });
        }
        Ok(subjects)
    }

    fn draft(&self, printer: &Printer, subjects: &[Subject]) -> Result<Draft> {
        let items: Vec<_> = subjects.iter().map(|subject| &subject.base).collect();
        let shown = match items[..] {
            [] => return Err(Error::usage("there are no objects to edit")),
            [only] => only.clone(),
            _ => json!({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": items}),
        };
        Draft::of(&shown, printer, self.windows_line_endings)
    }

    /// Opens the draft until all of it is accepted, or the user leaves a refused one as it is.
    async fn revise(
        &self,
        session: &Session,
        draft: &Draft,
        printer: &Printer,
        subjects: &mut [Subject],
    ) -> Result<()> {
        let mut problems = Vec::new();
        while draft.open()? || problems.is_empty() {
            problems = match Manifests::read(draft.path()) {
                Ok(manifests) => self.submit(session, manifests, printer, subjects).await?,
                Err(error) => vec![error.to_string()],
            };
            if problems.is_empty() {
                return Ok(());
            }
            draft.note_refusal(&problems)?;
        }
        Err(Error::Several(problems))
    }

    /// Sends the changes, and gives the refusals that more editing could mend.
    async fn submit(
        &self,
        session: &Session,
        manifests: Manifests,
        printer: &Printer,
        subjects: &mut [Subject],
    ) -> Result<Vec<String>> {
        if manifests.is_empty() {
            return Err(Error::usage("the edit is cancelled, as the file holds no object"));
        }
        let places = manifests.iter().map(|manifest| place_of(manifest, subjects)).collect::<Result<Vec<_>>>()?;
        if manifests.iter().zip(&places).all(|(manifest, &place)| *manifest.value() == subjects[place].base) {
            print::note("Edit cancelled, no changes made.");
            return Ok(Vec::new());
        }
        let mut problems = Vec::new();
        for (manifest, place) in manifests.into_iter().zip(places) {
            match self.save(session, &manifest, printer, &mut subjects[place]).await {
                Err(Error::Client(error)) if error.kind() == ErrorKind::Invalid => {
                    problems.push(Refusal::of(manifest, error).to_string());
                }
                outcome => outcome?,
            }
        }
        Ok(problems)
    }

    async fn save(
        &self,
        session: &Session,
        manifest: &Manifest,
        printer: &Printer,
        subject: &mut Subject,
    ) -> Result<()> {
        let edited = manifest.value();
        let wanted = Object::from(edited.clone());
        let mut wanted = if self.save_config { wanted.with_last_applied()? } else { wanted };
        self.record.stamp(session, &mut wanted);
        // As in kubectl, the two annotations also go on the objects of the draft that were left as they are.
        if *edited != subject.base || *wanted != subject.base && !subject.is_reported {
            let patch = Patch::between(&subject.base, &wanted)?;
            if self.output_patch {
                print::line(format_args!("Patch: {}", kubeloom_api::go::json(patch.body())))?;
            }
            let object = self.writing.configure(self.part.patch(&subject.handle, patch), "kubectl-edit").await?;
            printer.report(&object, "edited", self.writing.dry_run())?;
            subject.base = edited.clone();
        } else if !subject.is_reported {
            printer.report(edited, "skipped", DryRun::None)?;
        }
        subject.is_reported = true;
        Ok(())
    }
}

fn place_of(manifest: &Manifest, subjects: &[Subject]) -> Result<usize> {
    let is_same = |subject: &Subject| {
        let identity = ["apiVersion", "kind", "metadata.namespace", "metadata.name"];
        identity.iter().all(|field| subject.base.at(field) == manifest.value().at(field))
    };
    subjects.iter().position(is_same).ok_or_else(|| {
        let place = manifest.locate("").map(|location| format!("{location}: ")).unwrap_or_default();
        Error::usage(format!(
            "{place}{manifest} is not being edited; apiVersion, kind, namespace and name cannot change"
        ))
    })
}
