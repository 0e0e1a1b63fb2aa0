//! `kubeloom patch`

use clap::{Args, ValueEnum};
use kubeloom::{ErrorKind, FieldValidation};
use kubeloom_api::json::ValueExt;
use kubeloom_api::yaml;
use serde_json::Value;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Found, Part, Reach, Record, Targets, Writing};
use crate::output::{self, Output, Printer};
use crate::session::Session;

const MANAGER: &str = "kubectl-patch";

/// Change fields of objects with a patch
#[derive(Args)]
#[command(mut_args(|flag| Reach::Names.conceal(flag)))]
pub struct Patch {
    #[command(flatten)]
    targets: Targets,

    /// The patch, as JSON or YAML
    #[arg(short, long, value_name = "TEXT", required_unless_present = "patch_file", conflicts_with = "patch_file")]
    patch: Option<String>,

    /// A file that holds the patch
    #[arg(long, value_name = "PATH")]
    patch_file: Option<String>,

    /// How to read the patch
    #[arg(long = "type", value_name = "TYPE", default_value = "strategic", ignore_case = true)]
    format: Format,

    /// Patch the manifests of -f, without a cluster
    #[arg(long)]
    local: bool,

    #[command(flatten)]
    part: Part,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    record: Record,

    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Like merge, but lists such as containers merge by key. For built-in kinds
    Strategic,
    /// JSON Merge Patch: objects merge, null deletes, and lists are replaced
    Merge,
    /// JSON Patch: a list of operations
    Json,
}

impl Patch {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.targets.keep_within(Reach::Names)?;
        self.writing.validate.get_or_insert(FieldValidation::Warn);
        let (printer, patch) = (self.output.printer()?, self.read()?);
        // kubectl takes a manifest for the object as it was before the patch, and never reads that.
        let has_manifests = !self.targets.files.is_empty() && self.targets.words.is_empty();
        if self.local || has_manifests && self.writing.is_client_only() {
            return self.patch_manifests(session, &printer, &patch).await;
        }
        let objects = self.targets.objects(session).await?;
        if objects.is_empty() && !session.has_failed() {
            return Err(Error::usage("there are no objects to patch"));
        }
        for found in objects {
            let Some((before, mut after)) = session.attempt(self.send(&found, &patch).await) else { continue };
            let verb = if has_manifests { "patched" } else { verb(&patch, &before, &after) };
            if let Some(note) = self.record.patch(session).filter(|_| !self.writing.is_client_only()) {
                let noted = session.attempt(self.writing.configure(found.handle.patch(note), MANAGER).await);
                // A dry run's second answer lacks the first patch.
                if let Some(noted) = noted.filter(|_| self.part.is_whole() && self.writing.dry_run() == DryRun::None) {
                    after = noted.into();
                }
            }
            session.go_on_after(report(&printer, &after, verb))?;
        }
        Ok(())
    }

    fn read(&self) -> Result<kubeloom::Patch> {
        let text =
            self.patch_file.as_deref().map_or_else(|| Ok(self.patch.clone().unwrap_or_default()), output::read)?;
        let body =
            yaml::parse(&text).map_err(|error| Error::usage(format!("the patch is neither JSON nor YAML: {error}")))?;
        match (self.format, body.is_array()) {
            (Format::Json, true) => Ok(kubeloom::Patch::json(body)),
            (Format::Json, false) => {
                Err(Error::usage("--type=json takes a list of operations; for an object use --type=merge"))
            }
            (_, true) => Err(Error::usage("the patch is a list; for a list of operations use --type=json")),
            _ if !body.is_object() => {
                Err(Error::usage(r#"the patch must be an object, such as {"spec":{"replicas":2}}"#))
            }
            (Format::Merge, _) => Ok(kubeloom::Patch::merge(body)),
            (Format::Strategic, _) => Ok(kubeloom::Patch::strategic(body)),
        }
    }

    async fn patch_manifests(&self, session: &Session, printer: &Printer, patch: &kubeloom::Patch) -> Result<()> {
        for manifest in self.targets.manifests(session, self.writing.dry_run())? {
            let mut before = manifest.value().clone();
            if !self.local {
                let Some(home) = session.attempt(session.home_of(&manifest).await) else { continue };
                home.namespace().into_iter().for_each(|namespace| before.field("metadata").set("namespace", namespace));
            }
            if let Some(after) = session.attempt(patch.applied_to(before.clone())) {
                report(printer, &after, verb(patch, &before, &after))?;
            }
        }
        Ok(())
    }

    /// The object before and after.
    async fn send(&self, found: &Found, patch: &kubeloom::Patch) -> Result<(Value, Value)> {
        let before = Value::from(self.part.of(found).await?);
        if self.writing.is_client_only() {
            return Ok((before.clone(), patch.applied_to(before)?));
        }
        match self.writing.configure(self.part.patch(&found.handle, patch.clone()), MANAGER).await {
            Ok(after) => Ok((before, after.into())),
            // The server does not say which operation failed, so they are tried here.
            Err(error) if self.format == Format::Json && error.kind() == ErrorKind::Invalid => {
                Err(patch.applied_to(before).err().unwrap_or(error).into())
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// kubectl does not mark a patch's dry run.
fn report(printer: &Printer, object: &Value, verb: &str) -> Result<()> {
    printer.report(object, verb, DryRun::None)
}

fn verb(patch: &kubeloom::Patch, before: &Value, after: &Value) -> &'static str {
    if changed_nothing(patch, before, after) { "patched (no change)" } else { "patched" }
}

/// A controller may write between the read and the patch, so a difference alone does not show that the patch made one.
fn changed_nothing(patch: &kubeloom::Patch, before: &Value, after: &Value) -> bool {
    before == after || patch.applied_to(before.clone()).is_ok_and(|patched| patched == *before)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn deployment(replicas: u32, ready: u32) -> Value {
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": replicas}, "status": {"readyReplicas": ready}})
    }

    #[test]
    fn anothers_write_is_not_taken_for_the_patchs() {
        let patch = kubeloom::Patch::strategic(json!({"spec": {"replicas": 2}}));
        assert!(changed_nothing(&patch, &deployment(2, 0), &deployment(2, 1)));
        assert!(!changed_nothing(&patch, &deployment(1, 0), &deployment(2, 1)));
    }

    #[test]
    fn a_patch_that_the_server_drops_changes_nothing() {
        let patch = kubeloom::Patch::merge(json!({"status": {"readyReplicas": 9}}));
        assert!(changed_nothing(&patch, &deployment(2, 0), &deployment(2, 0)));
    }
}
