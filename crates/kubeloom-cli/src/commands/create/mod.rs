//! `kubeloom create`

mod data;
mod derived;
mod edited;
mod generated;
mod manifests;
mod network;
mod overrides;
mod policies;
mod rbac;
mod token;
mod workloads;

use clap::{Args, Subcommand};
use kubeloom::generate;

pub use derived::Derived;
pub use generated::Generated;
pub use overrides::Overrides;

use crate::error::Result;
use crate::session::Session;

const MANAGER: &str = "kubectl-create";

/// Create objects from manifests, or from a few words
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Create {
    #[command(subcommand)]
    kind: Option<Kind>,

    #[command(flatten)]
    manifests: manifests::FromManifests,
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
    #[command(subcommand, visible_alias = "svc")]
    Service(network::Service),
    #[command(visible_alias = "ing")]
    Ingress(network::Ingress),
    #[command(visible_alias = "resourcequota")]
    Quota(policies::Quota),
    #[command(visible_alias = "pc")]
    Priorityclass(policies::PriorityClass),
    #[command(visible_alias = "pdb")]
    Poddisruptionbudget(policies::PodDisruptionBudget),
}

impl Create {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self.kind {
            Some(mut kind) => kind.run(session).await,
            None => self.manifests.run(session).await,
        }
    }
}

impl Kind {
    async fn run(&mut self, session: &Session) -> Result<()> {
        let (common, object): (&Generated, _) = match self {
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
            Self::Service(it) => it.object()?,
            Self::Ingress(it) => (&it.common, it.object()?),
            Self::Quota(it) => (&it.common, it.object()?),
            Self::Priorityclass(it) => (&it.common, it.object()),
            Self::Poddisruptionbudget(it) => (&it.common, it.object()?),
        };
        let printer = common.printer()?;
        common.report(&printer, common.create(session, object, MANAGER).await?)
    }
}
