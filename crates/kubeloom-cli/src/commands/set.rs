//! `kubeloom set image`

use clap::{Args, Subcommand};
use kubeloom::{Object, generate};

use super::create::pair;
use crate::error::{Error, Result};
use crate::flags::{Reach, Targets, Writing};
use crate::output::Output;
use crate::session::Session;

/// Change one setting of objects
#[derive(Subcommand)]
pub enum Set {
    Image(Image),
}

/// Change the images of a pod's or a workload's containers
#[derive(Args)]
#[command(mut_arg("words", |words| words.help("TYPE NAME... or TYPE/NAME..., then CONTAINER=IMAGE, where * means all")))]
#[command(mut_args(|flag| Reach::Namespace.conceal(flag)))]
pub struct Image {
    #[command(flatten)]
    targets: Targets,

    /// Change the manifests as they are read, with no cluster
    #[arg(long)]
    local: bool,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    output: Output,
}

impl Set {
    pub async fn run(self, session: &Session) -> Result<()> {
        let Self::Image(image) = self;
        image.run(session).await
    }
}

impl Image {
    async fn run(mut self, session: &Session) -> Result<()> {
        self.targets.keep_within(Reach::Namespace)?;
        self.targets.refuse_all_with_selector()?;
        let operands = self.targets.take_operands(|word| word.contains('='));
        let images = operands.iter().map(|operand| pair(operand).ok().filter(|(_, image)| !image.is_empty()));
        let images = images.collect::<Option<Vec<_>>>().filter(|images| !images.is_empty());
        let images = images.ok_or_else(|| Error::usage("name the objects, then give each CONTAINER=IMAGE"))?;
        let change = |object: &mut Object| -> Vec<_> {
            images.iter().filter_map(|(container, image)| object.set_image(container, image).err()).collect()
        };
        let (printer, dry_run) = (self.output.printer()?, self.writing.dry_run());
        let objects = self.targets.local_or_live(session, self.local, dry_run).await?;
        if session.has_failed() {
            return Ok(());
        }
        for (handle, object) in objects {
            let mut changed = object.clone();
            change(&mut changed).into_iter().for_each(|error| session.fail(error));
            if changed == object {
                continue;
            }
            let outcome = match handle.filter(|_| !self.writing.is_client_only()) {
                Some(handle) => self.writing.configure(handle.edit(|live| drop(change(live))), "kubectl-set").await,
                None => generate::normalize(&mut changed).map(|_| changed),
            };
            if let Some(object) = session.attempt(outcome) {
                session.go_on_after(printer.report_typed(object.into(), "image updated", dry_run))?;
            }
        }
        Ok(())
    }
}
