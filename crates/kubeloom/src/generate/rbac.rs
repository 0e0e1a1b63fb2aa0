//! Roles and their bindings.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{distinct, invalid, object};
use crate::{Client, ErrorKind, Object, Result};

const GROUP: &str = "rbac.authorization.k8s.io";
const API_VERSION: &str = "rbac.authorization.k8s.io/v1";
const VERBS: [&str; 10] =
    ["*", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "proxy"];
const URL_VERBS: [&str; 8] = ["*", "get", "post", "put", "delete", "patch", "head", "options"];

/// Verbs that no request has, with the groups and resources for which the server checks them.
const SPECIAL_VERBS: [(&str, &[(&str, &str)]); 4] = [
    ("bind", &[(GROUP, "roles"), (GROUP, "clusterroles")]),
    ("escalate", &[(GROUP, "roles"), (GROUP, "clusterroles")]),
    ("impersonate", &[("", "users"), ("", "groups"), ("", "serviceaccounts"), ("authentication.k8s.io", "userextras")]),
    ("use", &[("policy", "podsecuritypolicies"), ("extensions", "podsecuritypolicies")]),
];

/// What a role allows: each verb on each resource and path.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rules {
    /// Such as `get`, or `*`.
    pub verbs: Vec<String>,
    /// Each `RESOURCE[.GROUP][/SUBRESOURCE]`, under any name that discovery knows.
    pub resources: Vec<String>,
    /// The only objects that it covers, if there are any.
    pub resource_names: Vec<String>,
    /// Paths that are no resource, such as `/healthz`. Only a ClusterRole can have them.
    pub urls: Vec<String>,
}

impl Rules {
    /// Each of the verbs on all objects of each of the [resources](Self::resources).
    pub fn new(verbs: impl IntoIterator<Item: Into<String>>, resources: impl IntoIterator<Item: Into<String>>) -> Self {
        let verbs = verbs.into_iter().map(Into::into).collect();
        Self { verbs, resources: resources.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// A Role. It reads discovery, and refuses a resource that the server does not have.
    pub async fn role(&self, client: &Client, name: &str) -> Result<Object> {
        Ok(object(API_VERSION, "Role", name, json!({"rules": self.resolve(client).await?})))
    }

    /// A ClusterRole, made as a [Role](Self::role) is.
    pub async fn cluster_role(&self, client: &Client, name: &str) -> Result<Object> {
        Ok(object(API_VERSION, "ClusterRole", name, json!({"rules": self.resolve(client).await?})))
    }

    /// The verbs that Kubernetes itself never asks about, which are likely to be mistakes.
    pub fn unusual_verbs(&self) -> impl Iterator<Item = &str> {
        let is_known = |verb: &&str| VERBS.contains(verb) || SPECIAL_VERBS.iter().any(|(special, _)| special == verb);
        self.verbs.iter().map(String::as_str).filter(move |verb| !self.resources.is_empty() && !is_known(verb))
    }

    async fn resolve(&self, client: &Client) -> Result<Vec<Value>> {
        let verbs = if self.verbs.iter().any(|verb| verb == "*") {
            vec!["*"]
        } else {
            distinct(self.verbs.iter().map(String::as_str))
        };
        let mut groups = BTreeMap::<String, Vec<String>>::new();
        for written in &self.resources {
            let (name, subresource) = written.split_at(written.find('/').unwrap_or(written.len()));
            let (group, resource) = locate(client, name, &verbs).await?;
            groups.entry(group).or_default().push(resource + subresource);
        }
        let names = distinct(&self.resource_names);
        let rule = |(group, resources): (&String, &Vec<String>)| json!({"verbs": verbs, "apiGroups": [group], "resources": distinct(resources), "resourceNames": names});
        let mut rules: Vec<_> = groups.iter().map(rule).collect();
        if !self.urls.is_empty() {
            self.urls.iter().try_for_each(|url| check_url(url, &verbs))?;
            rules.push(json!({"verbs": verbs, "nonResourceURLs": distinct(&self.urls)}));
        }
        Ok(rules)
    }
}

/// The group and the plural that a rule needs for `name`.
async fn locate(client: &Client, name: &str, verbs: &[&str]) -> Result<(String, String)> {
    let (resource, group) = name.split_once('.').unwrap_or((name, ""));
    if resource == "*" {
        return Ok((group.into(), resource.into()));
    }
    let mut special = SPECIAL_VERBS.iter().filter(|(verb, _)| verbs.contains(verb)).peekable();
    let (group, resource) = match client.dynamic(name).await {
        Ok(found) => (found.resource().group.clone(), found.resource().plural.clone()),
        Err(error) if error.kind() == ErrorKind::Unserved && special.peek().is_some() => {
            (group.into(), resource.into())
        }
        Err(error) => return Err(error),
    };
    match special.find(|(_, places)| !places.contains(&(&group, &resource))) {
        Some((verb, _)) => Err(invalid(format!("the verb {verb} does not apply to {name}"))),
        None => Ok((group, resource)),
    }
}

fn check_url(url: &str, verbs: &[&str]) -> Result<()> {
    if let Some(verb) = verbs.iter().find(|verb| !URL_VERBS.contains(verb)) {
        return Err(invalid(format!("the verb {verb} does not apply to a path"))
            .with_hint(format!("use one of {}", URL_VERBS.join(", "))));
    }
    match url == "*" || url.starts_with('/') && !url.strip_suffix('*').unwrap_or(url).contains('*') {
        true => Ok(()),
        false => Err(invalid(format!("the path {url:?} must start with /, and may have * only at its end"))),
    }
}

/// A ClusterRole that gathers the rules of the ClusterRoles with these labels.
pub fn aggregated_cluster_role(name: &str, labels: &BTreeMap<String, String>) -> Object {
    let rule = json!({"clusterRoleSelectors": [{"matchLabels": labels}]});
    object(API_VERSION, "ClusterRole", name, json!({"aggregationRule": rule}))
}

/// The role that a RoleBinding grants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'a> {
    /// A Role in the binding's namespace.
    Namespaced(&'a str),
    /// A ClusterRole.
    Cluster(&'a str),
}

/// To whom a binding grants its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// A user.
    User(&'a str),
    /// A group of users.
    Group(&'a str),
    /// A service account.
    ServiceAccount {
        /// Its namespace.
        namespace: &'a str,
        /// Its name.
        name: &'a str,
    },
}

impl Subject<'_> {
    pub(crate) fn to_json(self) -> Value {
        match self {
            Self::User(name) => reference("User", name),
            Self::Group(name) => reference("Group", name),
            Self::ServiceAccount { namespace, name } => {
                json!({"kind": "ServiceAccount", "namespace": namespace, "name": name})
            }
        }
    }
}

/// A RoleBinding.
pub fn role_binding(name: &str, role: Role, subjects: &[Subject]) -> Object {
    binding("RoleBinding", name, role, subjects)
}

/// A ClusterRoleBinding.
pub fn cluster_role_binding(name: &str, cluster_role: &str, subjects: &[Subject]) -> Object {
    binding("ClusterRoleBinding", name, Role::Cluster(cluster_role), subjects)
}

fn binding(kind: &str, name: &str, role: Role, subjects: &[Subject]) -> Object {
    let role = match role {
        Role::Namespaced(name) => reference("Role", name),
        Role::Cluster(name) => reference("ClusterRole", name),
    };
    let subjects: Value = subjects.iter().copied().map(Subject::to_json).collect();
    object(API_VERSION, kind, name, json!({"roleRef": role, "subjects": subjects}))
}

fn reference(kind: &str, name: &str) -> Value {
    json!({"apiGroup": GROUP, "kind": kind, "name": name})
}
