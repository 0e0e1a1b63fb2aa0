//! `kubeloom create`

mod data;
mod generated;
mod rbac;
mod token;
mod workloads;

use clap::{Args, Subcommand};
use kubeloom::{Manifest, Manifests, Object, generate};
use kubeloom_api::json::ValueExt;

pub use generated::{Generated, pair};

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Files, SelectorText, Writing};
use crate::output::Output;
use crate::print;
use crate::session::Session;

const MANAGER: &str = "kubectl-create";

/// Create objects from manifests, or from a few words
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Create {
    #[command(subcommand)]
    kind: Option<Kind>,

    #[command(flatten)]
    files: Files,

    /// Only the manifests with these labels
    #[arg(short = 'l', long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    selector: SelectorText,

    /// Post the one file, as it is, to this path
    #[arg(long, value_name = "PATH", conflicts_with_all = ["selector", "output", "recursive"])]
    raw: Option<String>,

    /// Keep a copy in each object's annotation, for a later apply
    #[arg(long)]
    save_config: bool,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Kind {
    /// Create a Namespace
    #[command(visible_alias = "ns")]
    Namespace(Generated),
    /// Create a ServiceAccount
    #[command(visible_alias = "sa")]
    Serviceaccount(Generated),
    #[command(visible_alias = "cm")]
    Configmap(data::ConfigMap),
    #[command(subcommand)]
    Secret(data::Secret),
    Token(token::Token),
    #[command(visible_alias = "deploy")]
    Deployment(workloads::Deployment),
    Job(workloads::Job),
    #[command(visible_alias = "cj")]
    Cronjob(workloads::CronJob),
    Role(rbac::Role),
    Clusterrole(rbac::ClusterRole),
    Rolebinding(rbac::RoleBinding),
    Clusterrolebinding(rbac::ClusterRoleBinding),
}

impl Create {
    pub async fn run(self, session: &Session) -> Result<()> {
        match (&self.kind, &self.raw) {
            (Some(kind), _) => kind.run(session).await,
            (None, _) if self.files.is_empty() => Err(Error::usage("give manifests with -f, or name a kind to create")),
            (None, Some(path)) => self.post(session, path).await,
            (None, None) => self.create_all(session).await,
        }
    }

    async fn post(&self, session: &Session, path: &str) -> Result<()> {
        if self.writing.dry_run() != DryRun::None {
            return Err(Error::usage("--raw has no --dry-run; add ?dryRun=All to the path"));
        }
        crate::raw::send(session, http::Method::POST, path, &self.files).await
    }

    async fn create_all(&self, session: &Session) -> Result<()> {
        let printer = self.output.printer()?;
        let selector = self.selector.labels()?.unwrap_or_default();
        let manifests = self.files.read_selected(session, self.writing.untyped(), &selector).await;
        if manifests.is_empty() && !session.has_failed() {
            return Err(Error::NoObjects);
        }
        for manifest in manifests {
            match session.attempt(self.create(session, &manifest).await) {
                Some(object) => session.go_on_after(printer.report(&object, "created", self.writing.dry_run()))?,
                None => point_to(manifest),
            }
        }
        Ok(())
    }

    async fn create(&self, session: &Session, manifest: &Manifest) -> Result<Object> {
        let home = session.home_of(manifest).await?;
        let mut object = Object::from(manifest.value().clone());
        match home.namespace() {
            Some(namespace) => object.field("metadata").set("namespace", namespace),
            None => drop(object.field("metadata").unset("namespace")),
        }
        if self.save_config {
            object = object.with_last_applied()?;
        }
        if self.writing.is_client_only() {
            return Ok(object);
        }
        // A manifest that was saved from a cluster has one, which a new object may not.
        object.field("metadata").unset("resourceVersion");
        Ok(self.writing.configure(home.create(&object), MANAGER).await?)
    }
}

impl Kind {
    async fn run(&self, session: &Session) -> Result<()> {
        let (common, object) = match self {
            Self::Token(token) => return token.run(session).await,
            Self::Namespace(common) => (common, generate::namespace(&common.name)),
            Self::Serviceaccount(common) => (common, generate::service_account(&common.name)),
            Self::Configmap(it) => (&it.common, it.object()?),
            Self::Secret(it) => it.object()?,
            Self::Deployment(it) => (&it.common, it.object()?),
            Self::Job(it) => (&it.common, it.object(session).await?),
            Self::Cronjob(it) => (&it.common, it.object()),
            Self::Role(it) => (&it.common, it.object(session).await?),
            Self::Clusterrole(it) => (&it.role.common, it.object(session).await?),
            Self::Rolebinding(it) => (&it.common, it.object()?),
            Self::Clusterrolebinding(it) => (&it.common, it.object()?),
        };
        let printer = common.printer()?;
        common.report(&printer, common.create(session, object, MANAGER).await?)
    }
}

/// Says where a refused object was written, down to the faulty fields if there are any.
fn point_to(manifest: Manifest) {
    let place = manifest.locate("").map(|place| format!("{manifest} is at {place}"));
    match Manifests::from(manifest).check().as_slice() {
        [] => place.into_iter().for_each(print::hint),
        faults => faults.iter().for_each(print::hint),
    }
}
