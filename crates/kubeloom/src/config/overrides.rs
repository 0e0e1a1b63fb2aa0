//! Settings that take the place of a kubeconfig's.

use kubeloom_api::json::ValueExt;

use super::Entry;
use crate::debug::debug_by;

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
    /// The name for basic authentication.
    pub username: Option<String>,
    /// The password for basic authentication.
    pub password: Option<String>,
    /// The path of the client's certificate.
    pub client_certificate: Option<String>,
    /// The path of the client's key.
    pub client_key: Option<String>,
}

debug_by!(Overrides { cluster, user });

impl Overrides {
    pub(super) fn has_credentials(&self) -> bool {
        self.token.is_some() || self.username.is_some() || self.client_certificate.is_some()
    }

    /// A setting also displaces the fields that would contradict it.
    pub(super) fn apply(&self, cluster: &mut Entry, user: &mut Entry) {
        if self.insecure_skip_tls_verify || self.certificate_authority.is_some() {
            cluster.fields.set("insecure-skip-tls-verify", self.insecure_skip_tls_verify);
            cluster.fields.unset("certificate-authority");
            cluster.fields.unset("certificate-authority-data");
        }
        replace(cluster, "server", &self.server, &["tls-server-name"]);
        replace(cluster, "tls-server-name", &self.tls_server_name, &[]);
        replace(cluster, "certificate-authority", &self.certificate_authority, &[]);
        replace(user, "token", &self.token, &["tokenFile"]);
        replace(user, "username", &self.username, &[]);
        replace(user, "password", &self.password, &[]);
        replace(user, "client-certificate", &self.client_certificate, &["client-certificate-data"]);
        replace(user, "client-key", &self.client_key, &["client-key-data"]);
    }
}

fn replace(entry: &mut Entry, field: &str, value: &Option<String>, displaced: &[&str]) {
    if let Some(value) = value {
        entry.fields.set(field, value.as_str());
        displaced.iter().for_each(|field| drop(entry.fields.unset(field)));
    }
}
