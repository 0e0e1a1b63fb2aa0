//! `kubeloom rollout undo`

use clap::Args;

use super::history::described;
use crate::dry_run::DryRun;
use crate::error::Result;
use crate::flags::{DryRunFlag, Found, Reach, Targets};
use crate::output::{Format, Output, Printer, name_of};
use crate::print;
use crate::session::Session;

/// Go back to an earlier revision
#[derive(Args)]
#[command(mut_args(|flag| Reach::Labels.conceal(flag)))]
pub struct Undo {
    #[command(flatten)]
    targets: Targets,

    /// The revision; 0 is the one before the latest
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    to_revision: u32,

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    output: Output,
}

impl Undo {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.targets.keep_within(Reach::Labels)?;
        let printer = self.output.printer()?;
        for found in super::workloads(&mut self.targets, session).await? {
            if let Some(outcome) = session.attempt(self.undo(&found).await) {
                session.go_on_after(self.print(&printer, &found, &outcome))?;
            }
        }
        Ok(())
    }

    /// What to say of it.
    async fn undo(&self, found: &Found) -> kubeloom::Result<String> {
        let (rollout, number) = (found.handle.rollout(), super::numbered(self.to_revision));
        let change = number.map_or_else(|| rollout.undo(), |number| rollout.undo_to(number)).field_manager("kubectl");
        let changed = match self.dry_run.mode {
            DryRun::None => change.await?,
            DryRun::Server => change.dry_run().await?,
            DryRun::Client => {
                let lead = if found.object.kind() == "Deployment" { "" } else { "will roll back to " };
                return Ok(format!("{lead}{}", described(&rollout.revision(number).await?, false)));
            }
        };
        Ok(match changed.revision.filter(|_| changed.skipped) {
            Some(number) => format!("skipped rollback (current template already matches revision {number})"),
            None => "rolled back".into(),
        })
    }

    /// As in kubectl, `-o` shows the workload as it was before.
    fn print(&self, printer: &Printer, found: &Found, outcome: &str) -> Result<()> {
        match printer.format() {
            Format::Message => {
                print::out(format!("{} {outcome}{}\n", name_of(&found.object), self.dry_run.mode.suffix()))
            }
            _ => printer.print(found.object.clone().into()),
        }
    }
}
