//! What the commands share that make an object for each of some others: `expose` and `autoscale`.

use clap::Args;
use kubeloom::{Object, ResourceInfo, generate};

use super::generated::send;
use crate::error::{Error, Result};
use crate::flags::{Files, Record, Targets, Untyped, Writing};
use crate::output::{Output, name_of};
use crate::print;
use crate::session::Session;

#[derive(Args)]
pub struct Derived {
    /// TYPE NAME..., or TYPE/NAME...
    #[arg(value_name = "TARGET")]
    words: Vec<String>,

    #[command(flatten)]
    files: Files,

    /// Keep a copy in the new object's annotation, for a later apply
    #[arg(long)]
    save_config: bool,

    #[command(flatten)]
    record: Record,

    #[command(flatten)]
    pub writing: Writing,

    #[command(flatten)]
    output: Output,
}

impl Derived {
    /// Creates what `derive` makes of each object. `done` is the verb that is printed.
    pub async fn create_each(
        mut self,
        session: &Session,
        manager: &str,
        done: &str,
        derive: impl Fn(&ResourceInfo, Object) -> Result<Object>,
    ) -> Result<()> {
        let printer = self.output.printer()?;
        let origins = self.origins(session).await?;
        if origins.is_empty() && !session.has_failed() {
            return Err(Error::NoObjects);
        }
        let namespace = session.client().await?.namespace();
        for (resource, origin) in origins {
            if let Some(own) = origin.namespace().filter(|own| *own != namespace) {
                let name = name_of(&origin);
                print::warning(format_args!("{name} is in {own:?}, but the new object goes to {namespace:?}; pass -n"));
            }
            let created = async { self.create(session, derive(&resource, origin)?, manager).await };
            if let Some(object) = session.attempt(created.await) {
                session.go_on_after(printer.report_typed(object.into(), done, self.writing.dry_run()))?;
            }
        }
        Ok(())
    }

    /// Manifests are taken as they are written, so their objects need not exist.
    async fn origins(&mut self, session: &Session) -> Result<Vec<(ResourceInfo, Object)>> {
        let mut origins = Vec::new();
        match self.words.as_slice() {
            [] if !self.files.is_empty() => {
                for manifest in self.files.read_sound(session, Untyped::IsSkipped) {
                    let home = session.attempt(session.home_of(&manifest).await);
                    origins.extend(home.map(|home| (home.resource().clone(), manifest.value().clone().into())));
                }
            }
            [kind] if !kind.contains('/') => return Err(Error::usage(format!("which {kind}? Give a name"))),
            _ => {
                let mut targets = Targets::default();
                (targets.words, targets.files) = (std::mem::take(&mut self.words), std::mem::take(&mut self.files));
                let found = targets.objects(session).await?;
                origins.extend(found.into_iter().map(|found| (found.handle.resource().clone(), found.object)));
            }
        }
        Ok(origins)
    }

    async fn create(&self, session: &Session, mut object: Object, manager: &str) -> Result<Object> {
        self.record.stamp(session, &mut object);
        if self.writing.is_client_only() {
            return Ok(object);
        }
        if self.save_config {
            generate::save_config(&mut object)?;
        }
        send(session, &self.writing, &object, manager).await
    }
}
