//! `kubeloom replace`

use clap::Args;
use http::Method;
use kubeloom::apply::{LAST_APPLIED, Refusal};
use kubeloom::{ErrorKind, Manifest, Object, Resources, Write};
use kubeloom_api::json::ValueExt;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Deleting, Files, Part, Writing};
use crate::output::{Format, Output, Printer};
use crate::progress::Progress;
use crate::raw;
use crate::session::Session;

const MANAGER: &str = "kubectl-replace";

/// Replace objects whole with those in manifests
#[derive(Args)]
pub struct Replace {
    #[command(flatten)]
    files: Files,

    /// Delete the objects, wait until they are gone, and create them anew
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    deleting: Deleting,

    /// Accepted for kubectl's sake; --force always waits
    #[arg(long)]
    wait: bool,

    /// Record each manifest in its object, for a later apply
    #[arg(long)]
    save_config: bool,

    /// PUT the file as it is to this path
    #[arg(long, value_name = "PATH", conflicts_with = "output")]
    raw: Option<String>,

    #[command(flatten)]
    part: Part,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    output: Output,
}

impl Replace {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.check()?;
        if let Some(path) = &self.raw {
            return raw::send(session, Method::PUT, path, &self.files).await;
        }
        let printer = self.output.printer()?;
        let mut objects = Vec::new();
        let manifests = self.files.read_sound(session, self.writing.untyped());
        if self.force && manifests.is_empty() && !session.has_failed() {
            return Err(Error::NoObjects);
        }
        // As in kubectl, a pod always gets a moment to stop.
        if self.deleting.grace_period() == Some(0) {
            self.deleting.set_grace_period(1);
        }
        for manifest in manifests {
            objects.extend(session.attempt(session.home_of(&manifest).await).map(|home| (home, manifest)));
        }
        if self.force {
            return self.recreate(session, &printer, objects).await;
        }
        for (home, manifest) in objects {
            session.go_on_after(self.replace(session, &printer, &home, manifest).await)?;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let is_dry_run = self.writing.dry_run() != DryRun::None;
        Error::first_fault([
            (self.files.is_empty(), "name the manifests with -f"),
            (is_dry_run && self.raw.is_some(), "--raw takes no --dry-run; add ?dryRun=All to the path"),
            (self.force && is_dry_run, "--force does not work with --dry-run"),
            (self.force && !self.part.is_whole(), "--force does not work with --subresource"),
            (!self.force && self.deleting.grace_period().is_some(), "--grace-period needs --force"),
            (!self.force && !self.deleting.timeout.is_zero(), "--timeout needs --force"),
        ])
    }

    /// An error is one of printing.
    async fn replace(
        &self,
        session: &Session,
        printer: &Printer,
        home: &Resources<Object>,
        manifest: Manifest,
    ) -> Result<()> {
        match self.write(home, &manifest).await {
            Ok(object) => printer.report(&object, "replaced", self.writing.dry_run())?,
            Err(error) => session.refuse(&Refusal::of(manifest, error)),
        }
        Ok(())
    }

    /// Nothing is deleted if a manifest has failed, or its rehearsal does. From then on a failure to print must not stop
    /// it, or what was deleted would be lost.
    async fn recreate(
        &self,
        session: &Session,
        printer: &Printer,
        objects: Vec<(Resources<Object>, Manifest)>,
    ) -> Result<()> {
        for (home, manifest) in &objects {
            session.attempt(self.rehearse(session, home, manifest).await);
        }
        if session.has_failed() {
            return Ok(());
        }
        let (progress, mut ends, mut printings) = (Progress::new(), Vec::new(), Vec::new());
        for (home, manifest) in &objects {
            let handle = home.named(manifest.name());
            match self.deleting.delete(&handle).begin().await {
                Ok(end) => {
                    printings.push(self.deleting.report(
                        &handle,
                        matches!(printer.format(), Format::Name),
                        DryRun::None,
                    ));
                    ends.extend(end);
                }
                Err(error) if error.is_not_found() => {}
                Err(error) => session.fail(error),
            }
        }
        self.deleting.wait(session, &progress, ends).await;
        if !session.has_failed() {
            for (home, manifest) in objects {
                printings.push(self.replace(session, printer, &home, manifest).await);
            }
        }
        printings.into_iter().collect()
    }

    /// Tries the delete by dry run, and the create for the faults that deleting the old object would not cure.
    async fn rehearse(&self, session: &Session, home: &Resources<Object>, manifest: &Manifest) -> Result<()> {
        if manifest.name().is_empty() {
            return Err(Error::usage(format!("a {manifest} that has no name cannot be replaced")));
        }
        let handle = home.named(manifest.name());
        self.deleting.delete(&handle).if_exists().dry_run().await?;
        let Err(error) = self.create(home, self.wanted(home, manifest)?).dry_run().await else { return Ok(()) };
        let is_lasting = match error.kind() {
            ErrorKind::Invalid => !handle.get().await.ok().flatten().is_some_and(|old| error.is_allocated_to(&old)),
            _ => error.denial().is_some(),
        };
        if is_lasting {
            session.refuse(&Refusal::of(manifest.clone(), error));
        }
        Ok(())
    }

    fn wanted(&self, home: &Resources<Object>, manifest: &Manifest) -> kubeloom::Result<Object> {
        let object = Object::from(manifest.value_in(home.namespace()));
        let is_recorded = self.save_config || object.at("metadata.annotations").get(LAST_APPLIED).is_some();
        if is_recorded { object.with_last_applied() } else { Ok(object) }
    }

    fn create(&self, home: &Resources<Object>, mut object: Object) -> Write<'static, Object> {
        object.field("metadata").unset("resourceVersion");
        self.writing.configure(home.create(&object), MANAGER)
    }

    async fn write(&self, home: &Resources<Object>, manifest: &Manifest) -> kubeloom::Result<Object> {
        let (handle, mut object) = (home.named(manifest.name()), self.wanted(home, manifest)?);
        if self.writing.is_client_only() {
            return Ok(object);
        }
        if self.force {
            return self.create(home, object).await;
        }
        // Custom resources refuse an update that names no version. If it cannot be read, the update says why.
        if object.at("metadata.resourceVersion").is_blank()
            && let Ok(Some(live)) = handle.metadata().await
        {
            object.field("metadata").set("resourceVersion", live.resource_version);
        }
        self.writing.configure(self.part.replace(&handle, &object), MANAGER).await
    }
}
