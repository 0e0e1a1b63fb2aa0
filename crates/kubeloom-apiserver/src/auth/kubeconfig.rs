//! The kubeconfigs that a cluster hands out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubeloom_api::user::User;
use kubeloom_api::value::{Value, json};

use super::{KeyError, Keys};

/// What a kubeconfig calls its one context, and its cluster.
const CONTEXT: &str = "kubeloom";

impl Keys {
    /// A kubeconfig with every right, for the cluster at `url`.
    pub fn admin_kubeconfig(&self, url: &str) -> String {
        self.admin_kubeconfig_named(CONTEXT, url, None)
    }

    /// The same with its context and cluster under this `name`, and perhaps in another namespace.
    pub fn admin_kubeconfig_named(&self, name: &str, url: &str, namespace: Option<&str>) -> String {
        self.render(name, url, namespace, &User::admin(), json!({"token": self.secrets.admin_token}))
    }

    /// A kubeconfig with a client certificate.
    pub fn kubeconfig_for(&self, url: &str, user: &User) -> Result<String, KeyError> {
        self.kubeconfig_in(url, user, None)
    }

    /// The same, and perhaps in another namespace if the user has none of its own.
    pub fn kubeconfig_in(&self, url: &str, user: &User, namespace: Option<&str>) -> Result<String, KeyError> {
        let issued = self.secrets.client_certificate(user)?;
        let credentials = json!({
            "client-certificate-data": STANDARD.encode(issued.certificate),
            "client-key-data": STANDARD.encode(issued.key),
        });
        Ok(self.render(CONTEXT, url, user.namespace().or(namespace), user, credentials))
    }

    /// A kubeconfig whose `user` entry is `credentials`.
    pub fn kubeconfig(&self, url: &str, user: &User, credentials: Value) -> String {
        self.render(CONTEXT, url, user.namespace(), user, credentials)
    }

    fn render(&self, name: &str, url: &str, namespace: Option<&str>, user: &User, credentials: Value) -> String {
        let authority = STANDARD.encode(self.root_certificates());
        // Fabric8 assumes no namespace where the context names none.
        let namespace = namespace.or(self.namespace.as_deref()).unwrap_or("default");
        let context = json!({"cluster": name, "user": user.name, "namespace": namespace});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": context}],
            "clusters": [{"name": name, "cluster": {"server": url, "certificate-authority-data": authority}}],
            "users": [{"name": user.name, "user": credentials}],
        });
        format!("{config:#}\n")
    }
}
