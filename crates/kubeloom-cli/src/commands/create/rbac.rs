//! `create role`, `create clusterrole` and their bindings

use clap::Args;
use kubeloom::Object;
use kubeloom::generate::{self, Rules, Subject};

use super::Generated;
use crate::error::{Error, Result};
use crate::flags::lists::{List, pair};
use crate::globals::given;
use crate::print;
use crate::session::Session;

/// Create a Role
#[derive(Args)]
pub struct Role {
    #[command(flatten)]
    pub common: Generated,

    /// The verbs that it allows
    #[arg(long)]
    verb: Vec<List>,

    /// The resources that it allows them on
    #[arg(long, value_name = "TYPE[.GROUP][/SUBRESOURCE]")]
    resource: Vec<List>,

    /// Only the object with this name. May be repeated
    #[arg(long, value_name = "NAME")]
    resource_name: Vec<String>,
}

/// Create a ClusterRole
#[derive(Args)]
pub struct ClusterRole {
    #[command(flatten)]
    pub role: Role,

    /// Paths that it allows the verbs on, such as /healthz
    #[arg(long, value_name = "PATH")]
    non_resource_url: Vec<List>,

    /// Instead gather the rules of the ClusterRoles with these labels
    #[arg(long, value_name = "KEY=VALUE")]
    aggregation_rule: Vec<List>,
}

/// Grant a Role or a ClusterRole in one namespace
#[derive(Args)]
pub struct RoleBinding {
    #[command(flatten)]
    pub common: Generated,

    /// The Role to grant
    #[arg(long, value_name = "NAME")]
    role: Option<String>,

    /// The ClusterRole to grant
    #[arg(long, value_name = "NAME")]
    clusterrole: Option<String>,

    #[command(flatten)]
    subjects: Subjects,
}

/// Grant a ClusterRole in the whole cluster
#[derive(Args)]
pub struct ClusterRoleBinding {
    #[command(flatten)]
    pub common: Generated,

    /// The ClusterRole to grant
    #[arg(long, value_name = "NAME")]
    clusterrole: String,

    #[command(flatten)]
    subjects: Subjects,
}

#[derive(Args)]
struct Subjects {
    /// A user who gets it. May be repeated
    #[arg(long, value_name = "NAME")]
    user: Vec<String>,

    /// A group that gets it. May be repeated
    #[arg(long, value_name = "NAME")]
    group: Vec<String>,

    /// A service account that gets it. May be repeated
    #[arg(long, value_name = "NAMESPACE:NAME")]
    serviceaccount: Vec<String>,
}

impl Role {
    pub async fn object(&self, session: &Session) -> Result<Object> {
        Ok(self.rules(&[])?.role(session.client().await?, &self.common.name).await?)
    }

    fn rules(&self, urls: &[String]) -> Result<Rules> {
        let (verbs, resources) = (List::join(&self.verb), List::join(&self.resource));
        if verbs.is_empty() || resources.is_empty() && urls.is_empty() {
            return Err(Error::usage("say what it allows, with --verb and --resource"));
        }
        let mut rules = Rules::new(&verbs, &resources);
        rules.resource_names = self.resource_name.clone();
        rules.urls = urls.into();
        rules.unusual_verbs().for_each(|verb| print::warning(format_args!("{verb:?} is not a verb of Kubernetes")));
        for name in self.resource_name.iter().filter(|name| name.contains(',')) {
            print::warning(format_args!("{name:?} is taken as one name; repeat --resource-name for several"));
        }
        Ok(rules)
    }
}

impl ClusterRole {
    pub async fn object(&self, session: &Session) -> Result<Object> {
        let Role { common: Generated { name, .. }, verb, resource, resource_name } = &self.role;
        let [verbs, resources, urls, labels] =
            [verb, resource, &self.non_resource_url, &self.aggregation_rule].map(|lists| List::join(lists));
        if labels.is_empty() {
            return Ok(self.role.rules(&urls)?.cluster_role(session.client().await?, name).await?);
        }
        if [&verbs, &resources, resource_name, &urls].iter().any(|own| !own.is_empty()) {
            return Err(Error::usage("a role with --aggregation-rule has no rules of its own"));
        }
        let label = |text: &String| pair(text).map_err(|fault| Error::usage(format!("--aggregation-rule: {fault}")));
        Ok(generate::aggregated_cluster_role(name, &labels.iter().map(label).collect::<Result<_>>()?))
    }
}

impl RoleBinding {
    pub fn object(&self) -> Result<Object> {
        let role = match (given(&self.role), given(&self.clusterrole)) {
            (Some(name), None) => generate::Role::Namespaced(name),
            (None, Some(name)) => generate::Role::Cluster(name),
            _ => return Err(Error::usage("give either --role or --clusterrole")),
        };
        Ok(generate::role_binding(&self.common.name, role, &self.subjects.list()?))
    }
}

impl ClusterRoleBinding {
    pub fn object(&self) -> Result<Object> {
        Ok(generate::cluster_role_binding(&self.common.name, &self.clusterrole, &self.subjects.list()?))
    }
}

impl Subjects {
    fn list(&self) -> Result<Vec<Subject<'_>>> {
        let users = self.user.iter().map(|name| Ok(Subject::User(name)));
        let groups = self.group.iter().map(|name| Ok(Subject::Group(name)));
        let accounts = self.serviceaccount.iter().map(|text| match text.split(':').collect::<Vec<_>>()[..] {
            [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
                Ok(Subject::ServiceAccount { namespace, name })
            }
            _ => Err(Error::usage(format!("--serviceaccount takes NAMESPACE:NAME, not {text:?}"))),
        });
        users.chain(groups).chain(accounts).collect()
    }
}
