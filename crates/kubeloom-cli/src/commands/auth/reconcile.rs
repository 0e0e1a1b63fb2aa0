//! `kubeloom auth reconcile`

use clap::Args;
use kubeloom::access::{Operation, Reconciled};
use kubeloom::{Manifest, Object};
use kubeloom_api::decode::decode;
use kubeloom_api::schema::Type;
use serde_json::Value;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{DryRunFlag, Files, Untyped};
use crate::output::Output;
use crate::print;
use crate::session::Session;

const RBAC: &str = "rbac.authorization.k8s.io";
/// kubectl has no types for these groups, and fails on their objects as it does on custom ones.
const UNTYPED_GROUPS: [&str; 2] = ["apiextensions.k8s.io", "apiregistration.k8s.io"];

/// Create roles and bindings, or add to them the permissions and subjects that they lack
#[derive(Args)]
pub struct Reconcile {
    #[command(flatten)]
    files: Files,

    /// Also take from roles what their manifests do not allow
    #[arg(long)]
    remove_extra_permissions: bool,

    /// Also take from bindings the subjects that their manifests do not name
    #[arg(long)]
    remove_extra_subjects: bool,

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    output: Output,
}

impl Reconcile {
    pub async fn run(self, session: &Session) -> Result<()> {
        Error::first_fault([
            (self.files.is_empty(), "give the roles and bindings with -f"),
            (self.dry_run.mode == DryRun::Server, "auth reconcile has no --dry-run=server; use --dry-run=client"),
        ])?;
        let printer = self.output.printer()?;
        for manifest in self.files.read_sound(session, Untyped::IsSkipped) {
            if let Some(object) = session.attempt(self.reconcile(session, &manifest).await).flatten() {
                session.go_on_after(printer.report_typed(object.into(), "reconciled", self.dry_run.mode))?;
            }
        }
        Ok(())
    }

    /// Gives the object to print; none if it is of another built-in kind.
    async fn reconcile(&self, session: &Session, manifest: &Manifest) -> Result<Option<Object>> {
        session.check_namespace(manifest, manifest.namespace())?;
        let Some((sound, decoded)) = rbac_object(manifest)? else { return Ok(None) };
        let is_dry = self.dry_run.mode == DryRun::Client;
        // kubectl gives it neither the context's namespace nor that of -n, and its dry run does not notice.
        if manifest.namespace().is_none() && !manifest.kind().starts_with("Cluster") {
            let problem = format!("{manifest} cannot be reconciled without metadata.namespace in its manifest");
            if !is_dry {
                return Err(Error::usage(problem));
            }
            print::warning(problem);
            return Ok(Some(decoded.into()));
        }
        let mut job = session.client().await?.reconcile_rbac(&sound).field_manager("kubectl");
        if self.remove_extra_permissions {
            job = job.remove_extra_permissions();
        }
        if self.remove_extra_subjects {
            job = job.remove_extra_subjects();
        }
        let reconciled = if is_dry { job.plan().await? } else { job.await? };
        explain(manifest, &reconciled);
        Ok(Some(reconciled.object))
    }
}

/// A role or binding without the unknown fields that kubectl drops: as a manifest, and as kubectl would print it.
fn rbac_object(manifest: &Manifest) -> Result<Option<(Manifest, Value)>> {
    let is_rbac = manifest.group() == RBAC;
    let is_typed = !UNTYPED_GROUPS.contains(&manifest.group());
    let Some(ty) = Type::of_kind(manifest.api_version(), manifest.kind()).filter(|_| is_typed) else {
        return match manifest.removed_version() {
            Some(error) if is_rbac => Err(error.into()),
            Some(_) if is_typed => Ok(None),
            _ => Err(Error::usage(format!("{manifest} is no role or binding, nor of a kind that is passed over"))),
        };
    };
    let mut object = manifest.value().clone();
    let unknown = decode(&mut object, &ty).map_err(|error| Error::usage(format!("{manifest}: {error}")))?;
    if !is_rbac {
        return Ok(None);
    }
    for path in &unknown {
        let place = manifest.locate(path).map(|place| format!("{place}: ")).unwrap_or_default();
        // Without a misspelt `resourceNames` or `matchLabels`, the role would allow more than was meant.
        if path.starts_with("rules[") || path.starts_with("aggregationRule.") {
            return Err(Error::usage(format!("{place}{manifest} has the unknown field {path}; correct or remove it")));
        }
        print::warning(format_args!("{place}the unknown field {path} of {manifest} is dropped"));
    }
    Ok(Some((if unknown.is_empty() { manifest.clone() } else { Manifest::of(&object)? }, object)))
}

fn explain(manifest: &Manifest, reconciled: &Reconciled) {
    let need = match reconciled.operation {
        Operation::Create => "create",
        Operation::Update => "update",
        Operation::Recreate => "recreate, since its roleRef differs",
        _ => return,
    };
    let caveat =
        if reconciled.is_protected { "; it is left as it is, since its autoupdate annotation is false" } else { "" };
    let added = reconciled.added.iter().map(|item| format!("\n+ {item}"));
    let changes: String = added.chain(reconciled.removed.iter().map(|item| format!("\n- {item}"))).collect();
    print::note(format_args!("{manifest}: reconciliation required {need}{caveat}{changes}"));
}
