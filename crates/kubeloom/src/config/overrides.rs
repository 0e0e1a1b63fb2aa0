//! Settings that take the place of a kubeconfig's.

use kube::config::{Kubeconfig, KubeconfigError, NamedAuthInfo, NamedCluster, NamedContext};

use crate::debug::debug_by;
use crate::{Error, ErrorKind, Result};

/// The name of the one context, cluster and user that remain once overrides are applied.
const CHOSEN: &str = "chosen";

/// What to use in place of the kubeconfig's settings, as kubectl's global flags give it.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overrides {
    /// The name of a cluster in the kubeconfig.
    pub cluster: Option<String>,
    /// The name of a user in the kubeconfig.
    pub user: Option<String>,
    /// The server's URL. With it, no kubeconfig is needed.
    pub server: Option<String>,
    /// The path of the certificates to trust.
    pub certificate_authority: Option<String>,
    /// The name that the server's certificate must have.
    pub tls_server_name: Option<String>,
    /// Whether to accept any certificate from the server.
    pub insecure_skip_tls_verify: bool,
    /// A bearer token.
    pub token: Option<String>,
    /// The path of the client's certificate.
    pub client_certificate: Option<String>,
    /// The path of the client's key.
    pub client_key: Option<String>,
}

debug_by!(Overrides { cluster, user });

impl Overrides {
    /// A kubeconfig whose current context is the chosen one, with these settings in it.
    pub(super) fn applied_to(&self, file: Kubeconfig, context: Option<&str>) -> Result<Kubeconfig> {
        let mut context = match context.or(file.current_context.as_deref()).filter(|name| !name.is_empty()) {
            Some(name) => find("context", name, file.contexts.into_iter().map(|it| (it.name, it.context)))?,
            None if self.server.is_some() || self.cluster.is_some() => Default::default(),
            None => return Err(Error::from_kubeconfig(KubeconfigError::CurrentContextNotSet)),
        };
        let clusters = file.clusters.into_iter().map(|it| (it.name, it.cluster));
        let mut cluster = match &self.cluster {
            Some(name) => find("cluster", name, clusters)?,
            None if self.server.is_some() => find("cluster", &context.cluster, clusters).unwrap_or_default(),
            None => find("cluster", &context.cluster, clusters)?,
        };
        let users = file.auth_infos.into_iter().map(|it| (it.name, it.auth_info));
        let mut user = match &self.user {
            Some(name) => find("user", name, users)?,
            None => find("user", context.user.as_deref().unwrap_or_default(), users).unwrap_or_default(),
        };

        cluster.server = self.server.clone().or(cluster.server);
        cluster.tls_server_name = self.tls_server_name.clone().or(cluster.tls_server_name);
        if self.insecure_skip_tls_verify || self.certificate_authority.is_some() {
            cluster.insecure_skip_tls_verify = Some(self.insecure_skip_tls_verify);
            cluster.certificate_authority.clone_from(&self.certificate_authority);
            cluster.certificate_authority_data = None;
        }
        if let Some(token) = &self.token {
            (user.token, user.token_file) = (Some(token.as_str().into()), None);
            (user.exec, user.auth_provider, user.username, user.password) = (None, None, None, None);
        }
        if let Some(path) = &self.client_certificate {
            (user.client_certificate, user.client_certificate_data) = (Some(path.clone()), None);
        }
        if let Some(path) = &self.client_key {
            (user.client_key, user.client_key_data) = (Some(path.clone()), None);
        }

        (context.cluster, context.user) = (CHOSEN.into(), Some(CHOSEN.into()));
        Ok(Kubeconfig {
            current_context: Some(CHOSEN.into()),
            contexts: vec![NamedContext { name: CHOSEN.into(), context: Some(context), ..Default::default() }],
            clusters: vec![NamedCluster { name: CHOSEN.into(), cluster: Some(cluster), ..Default::default() }],
            auth_infos: vec![NamedAuthInfo { name: CHOSEN.into(), auth_info: Some(user), ..Default::default() }],
            ..Kubeconfig::default()
        })
    }
}

fn find<T: Default>(role: &str, name: &str, entries: impl Iterator<Item = (String, Option<T>)>) -> Result<T> {
    let mut others = Vec::new();
    for (known, entry) in entries {
        if known == name {
            return Ok(entry.unwrap_or_default());
        }
        others.push(known);
    }
    let hint = if others.is_empty() { "it has none".into() } else { format!("it has {}", others.join(", ")) };
    Err(Error::new(ErrorKind::Config, format!("the kubeconfig has no {role} {name:?}")).with_hint(hint))
}
