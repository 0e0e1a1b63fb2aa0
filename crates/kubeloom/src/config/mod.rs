//! From a kubeconfig, its overrides and the environment to one server and one user, by kubectl's rules.

mod cluster;
mod entry;
mod environment;
mod overrides;
mod user;

use std::path::PathBuf;

use serde_json::{Value, json};

use entry::Entry;
pub(crate) use environment::Environment;
pub use overrides::Overrides;

use crate::transport::credentials::{Source, Stored};
use crate::transport::impersonation::Impersonation;
use crate::transport::network::Route;
use crate::{Error, ErrorKind, Kubeconfig, Result};

/// What a program chose for itself.
#[derive(Debug, Default)]
pub(crate) struct Choices {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
    pub overrides: Overrides,
    pub impersonation: Impersonation,
}

/// All that a connection needs.
pub(crate) struct Config {
    pub route: Route,
    pub credentials: Source,
    pub impersonation: Impersonation,
    pub namespace: String,
}

impl Choices {
    pub fn resolve(self, environment: &Environment) -> Result<Config> {
        let kubeconfig = match &self.kubeconfig {
            Some(path) => Kubeconfig::require(path)?,
            None => Kubeconfig::read(&environment.kubeconfigs)?,
        };
        let context = match self.context.as_deref().filter(|name| !name.is_empty()).or(kubeconfig.current_context()) {
            Some(name) => Entry::new("context", name, kubeconfig.context(name)?.clone()),
            None => Entry::new("context", "", Value::Null),
        };
        let (mut cluster, mut user) = self.entries(&kubeconfig, &context, environment)?;
        self.overrides.apply(&mut cluster, &mut user);
        let impersonation = user::impersonation(&user, self.impersonation)?;
        let route = cluster::route(&cluster, environment)?;
        let credentials = user::credentials(&user, &cluster, &kubeconfig, environment)?;
        let namespace = self.namespace.or_else(|| context.text("namespace")).or_else(|| environment.pod_namespace());
        Ok(Config {
            credentials: if route.server.is_https() { credentials } else { Source::Stored(Stored::default()) },
            route,
            impersonation,
            namespace: namespace.unwrap_or_else(|| "default".into()),
        })
    }

    /// A pod's own cluster stands in only where none is named, never for one that is misspelt. So its token goes to no
    /// other server.
    fn entries(&self, kubeconfig: &Kubeconfig, context: &Entry, environment: &Environment) -> Result<(Entry, Entry)> {
        let Overrides { cluster, user, server, .. } = &self.overrides;
        let user_name = user.clone().or_else(|| context.text("user")).unwrap_or_default();
        let named_user = match kubeconfig.user(&user_name) {
            Err(_) if user.is_none() => None,
            found => Some(Entry::new("user", &user_name, found?)),
        };
        let nobody = || Entry::new("user", "", Value::Null);
        let at = |server: &str| Entry::new("cluster", "", json!({"server": server}));
        let cluster = match (cluster.clone().or_else(|| context.text("cluster")), server) {
            (Some(name), _) => match kubeconfig.cluster(&name) {
                Err(_) if cluster.is_none() && server.is_some() => at(""),
                found => Entry::new("cluster", &name, found?),
            },
            (None, Some(server)) => at(server),
            (None, None) => match (environment.pod(), environment.variable("KUBERNETES_MASTER")) {
                (Some((cluster, account)), _) => {
                    let has_own_login = user.is_some() || self.overrides.has_credentials();
                    return Ok((cluster, if has_own_login { named_user.unwrap_or_else(nobody) } else { account }));
                }
                (None, Some(server)) => at(&server),
                (None, None) => return Err(no_cluster(kubeconfig, context)),
            },
        };
        Ok((cluster, named_user.unwrap_or_else(nobody)))
    }
}

fn no_cluster(kubeconfig: &Kubeconfig, context: &Entry) -> Error {
    let contexts = kubeconfig.context_names().collect::<Vec<_>>().join(", ");
    if !context.name.is_empty() {
        context.fault("names no cluster")
    } else if contexts.is_empty() {
        Error::new(ErrorKind::Config, "there is no kubeconfig with a context, and no pod's service account")
            .with_hint("set KUBECONFIG or create ~/.kube/config")
    } else {
        Error::new(ErrorKind::Config, "the kubeconfig has no current context")
            .with_hint(format!("choose one of {contexts}"))
    }
}

#[cfg(test)]
mod tests;
