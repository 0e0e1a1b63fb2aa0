//! `kubeloom rollout restart`, `pause` and `resume`

use clap::Args;
use kubeloom::Object;
use kubeloom::rollout::{Change, Rollout};

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Reach, Targets};
use crate::output::{Output, name_of};
use crate::session::Session;

#[derive(Args)]
#[command(mut_args(|flag| Reach::Labels.conceal(flag)))]
pub struct Steer {
    #[command(flatten)]
    targets: Targets,

    /// The name to record as the owner of the fields written
    #[arg(long, value_name = "NAME", default_value = "kubectl-rollout")]
    field_manager: String,

    #[command(flatten)]
    output: Output,
}

impl Steer {
    pub async fn run(
        mut self,
        session: &Session,
        done: &str,
        change: fn(Rollout<Object>) -> Change<Object>,
    ) -> Result<()> {
        self.targets.keep_within(Reach::Labels)?;
        let printer = self.output.printer()?;
        for found in super::workloads(&mut self.targets, session).await? {
            match change(found.handle.rollout()).field_manager(&self.field_manager).await {
                Ok(changed) if changed.skipped => {
                    let state = if changed.object["spec"]["paused"] == true { "already" } else { "not" };
                    session.fail(Error::usage(format!("{} is {state} paused", name_of(&changed.object))));
                }
                Ok(changed) => session.go_on_after(printer.report(&changed.object, done, DryRun::None))?,
                Err(error) => session.fail(error),
            }
        }
        Ok(())
    }
}
