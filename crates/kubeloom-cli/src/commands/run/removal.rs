//! `--rm`

use clap::Args;
use kubeloom::Object;
use kubeloom_api::json::ValueExt;

use crate::dry_run::DryRun;
use crate::error::Result;
use crate::flags::{Deleting, Files};
use crate::output::name_of;
use crate::print;
use crate::session::Session;

const INERT: &str = "No effect, as in kubectl";

/// kubectl's `run` has all the flags of its `delete`, and heeds `--cascade` alone.
#[derive(Args)]
#[command(mut_args(|flag| match flag.get_long() {
    Some("filename" | "kustomize" | "recursive" | "force" | "grace-period" | "timeout" | "wait") => flag.help(INERT),
    _ => flag,
}))]
pub struct Removal {
    /// Delete the pod and its Service when the session ends, however it does
    #[arg(id = "rm", long)]
    pub is_on: bool,

    #[command(flatten)]
    deleting: Deleting,

    #[command(flatten)]
    files: Files,

    #[arg(long)]
    force: bool,

    #[arg(long)]
    wait: bool,
}

impl Removal {
    /// Warns of the flags that have no effect, and forgets them.
    pub fn disregard_the_inert(&mut self) {
        let given = [
            ("--filename or --kustomize", !self.files.is_empty()),
            ("--force", self.force),
            ("--grace-period", self.deleting.is_grace_period_given()),
            ("--timeout", !self.deleting.timeout.is_zero()),
            ("--wait", self.wait),
        ];
        for (flag, _) in given.into_iter().filter(|(_, is_given)| *is_given) {
            print::warning(format_args!("{flag} has no effect on run"));
        }
        self.deleting.unset_grace_period();
    }

    /// Deletes the objects, and none that has since taken the name of one. All are gone before any is reported, since
    /// stdout may be closed.
    pub async fn remove(&self, session: &Session, objects: &[Object], reports: Reports) -> Result<()> {
        let (client, mut handles) = (session.client().await?, Vec::new());
        for object in objects {
            let all = if object.kind() == "Service" { client.services().untyped() } else { client.pods().untyped() };
            let handle = all.named(object.name());
            match self.deleting.delete(&handle).if_uid(object.at("metadata.uid").text()).await {
                Ok(()) => handles.push(Some(handle)),
                Err(error) if error.is_not_found() || error.is_conflict() => handles.push(None),
                Err(error) => {
                    session.fail(error);
                    print::hint(format_args!("{} is left behind", name_of(object)));
                }
            }
        }
        handles.into_iter().try_for_each(|handle| match (handle, reports) {
            (Some(handle), Reports::All) => self.deleting.report(&handle, false, DryRun::None),
            (None, Reports::All | Reports::Absences) => print::line("No resources found"),
            _ => Ok(()),
        })
    }
}

/// What is said on stdout of the objects.
#[derive(Clone, Copy)]
pub enum Reports {
    All,
    Absences,
    /// After a signal, when stdout may be stuck.
    Nothing,
}
