//! `kubeloom rollout history`

use clap::Args;
use kubeloom::Object;
use kubeloom::rollout::CHANGE_CAUSE;
use kubeloom::rollout::Revision;
use kubeloom_api::json::ValueExt;
use kubeloom_api::text::printable;
use serde_json::Value;

use crate::commands::describe::pod_template;
use crate::error::Result;
use crate::flags::{Found, Targets};
use crate::output::{Format, Output, Printer, name_of};
use crate::print;
use crate::session::Session;

/// The width of the first column, with its gap.
const NUMBER_WIDTH: usize = "REVISION  ".len();

/// List the revisions that are kept, or show one
#[derive(Args)]
pub struct History {
    #[command(flatten)]
    targets: Targets,

    /// Show this revision's pod template
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    revision: u32,

    #[command(flatten)]
    output: Output,
}

impl History {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        let printer = self.output.printer()?;
        for found in super::workloads(&mut self.targets, session).await? {
            // As in kubectl, a template without -o is given the workload itself.
            if self.output.format.as_deref().is_none_or(str::is_empty) && self.output.template.is_some() {
                printer.print(found.object.into())?;
            } else if let Some(revisions) = session.attempt(self.read(&found).await) {
                self.print(&printer, &found.object, revisions)?;
            }
        }
        Ok(())
    }

    async fn read(&self, found: &Found) -> kubeloom::Result<Vec<Revision>> {
        match super::numbered(self.revision) {
            None => found.handle.rollout().history().await,
            number => Ok(vec![found.handle.rollout().revision(number).await?]),
        }
    }

    fn print(&self, printer: &Printer, workload: &Object, revisions: Vec<Revision>) -> Result<()> {
        let name = name_of(workload);
        match (printer.format(), revisions.as_slice()) {
            (Format::Message, [revision]) if self.revision > 0 => {
                print::out(format!("{name} with revision #{}\n{}\n", revision.number, described(revision, true)))
            }
            (Format::Message, []) => print::out(format!("{name} \nNo rollout history found.\n")),
            (Format::Message, _) => {
                let row = |revision: &Revision| {
                    let cause = revision.change_cause.as_deref().filter(|it| !it.is_empty()).unwrap_or("<none>");
                    format!("{:<NUMBER_WIDTH$}{}\n", revision.number, printable(cause))
                };
                print::out(format!(
                    "{name} \nREVISION  CHANGE-CAUSE\n{}\n",
                    revisions.iter().map(row).collect::<String>()
                ))
            }
            _ => revisions.into_iter().try_for_each(|revision| printer.print(as_object(workload, revision))),
        }
    }
}

/// A Deployment's revision is its ReplicaSet; another workload's is itself with that template.
fn as_object(workload: &Object, revision: Revision) -> Value {
    if revision.record.kind() == "ReplicaSet" {
        return revision.record.into();
    }
    let mut object = Value::from(workload.clone());
    object.field("spec").set("template", revision.template);
    object
}

/// The pod template in the words of `describe`. A ReplicaSet's has its hash and, if asked for, the change's cause.
pub(super) fn described(revision: &Revision, with_cause: bool) -> String {
    if revision.record.kind() != "ReplicaSet" {
        return pod_template(&revision.template);
    }
    let mut template = revision.record.at("spec.template").clone();
    if let Some(cause) = revision.change_cause.as_deref().filter(|_| with_cause) {
        template.field("metadata").field("annotations").set(CHANGE_CAUSE, cause);
    }
    pod_template(&template)
}
