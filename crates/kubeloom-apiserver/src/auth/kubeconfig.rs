//! The kubeconfigs that a cluster hands out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubeloom_api::user::User;
use serde_json::{Value, json};

use super::{KeyError, Keys};

impl Keys {
    /// A kubeconfig with every right, for the cluster at `url`.
    pub fn admin_kubeconfig(&self, url: &str) -> String {
        self.kubeconfig(url, &User::admin(), json!({"token": self.secrets.admin_token}))
    }

    /// A kubeconfig with a client certificate.
    pub fn kubeconfig_for(&self, url: &str, user: &User) -> Result<String, KeyError> {
        let issued = self.secrets.client_certificate(user)?;
        let credentials = json!({
            "client-certificate-data": STANDARD.encode(issued.certificate),
            "client-key-data": STANDARD.encode(issued.key),
        });
        Ok(self.kubeconfig(url, user, credentials))
    }

    /// A kubeconfig whose `user` entry is `credentials`.
    pub fn kubeconfig(&self, url: &str, user: &User, credentials: Value) -> String {
        let authority = STANDARD.encode(self.root_certificates());
        // Fabric8 assumes no namespace where the context names none.
        let namespace = user.namespace().unwrap_or("default");
        let context = json!({"cluster": "kubeloom", "user": user.name, "namespace": namespace});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "kubeloom",
            "contexts": [{"name": "kubeloom", "context": context}],
            "clusters": [{"name": "kubeloom", "cluster": {"server": url, "certificate-authority-data": authority}}],
            "users": [{"name": user.name, "user": credentials}],
        });
        format!("{config:#}\n")
    }
}
