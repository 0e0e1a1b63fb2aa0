//! All that a cluster signs and verifies with: its own [`Secrets`], and what it was given in their place.

use std::sync::Arc;

use kubeloom_api::user::User;
use rustls::ServerConfig;
use rustls::pki_types::CertificateDer;
use subtle::ConstantTimeEq;

use super::issuer::Issuer;
use super::secrets::Secrets;
use super::tls::{Tls, only_certificates};
use super::{KeyError, Peer};
use crate::options::ApiServerOptions;

/// A running cluster's certificates, its issuer of tokens, and the tokens that it knows by heart.
pub struct Keys {
    pub(super) secrets: Secrets,
    pub(crate) issuer: Issuer,
    pub(super) allows_anonymous: bool,
    /// The one that kubeconfigs name for a user who has none, if not `default`.
    pub(super) namespace: Option<String>,
    tls: Tls,
    root_certificates: String,
    static_tokens: Vec<(String, Arc<User>)>,
}

impl Keys {
    /// Fails if a key or a certificate in `options` cannot be used.
    pub fn new(secrets: Secrets, options: &ApiServerOptions) -> Result<Self, KeyError> {
        let (tls, issuer) = (Tls::new(&secrets, options)?, Issuer::new(&secrets, options)?);
        let given = options.tls_certificate.iter().map(|(chain, _)| only_certificates(chain));
        let root_certificates = given.chain([secrets.authority.certificate.clone()]).collect();
        let tokens = [(secrets.admin_token.clone(), User::admin())].into_iter().chain(options.static_tokens.clone());
        let static_tokens = tokens.map(|(token, user)| (token, Arc::new(user))).collect();
        let allows_anonymous = options.anonymous_auth;
        Ok(Self { secrets, issuer, allows_anonymous, namespace: None, tls, root_certificates, static_tokens })
    }

    /// The same, with this namespace in the kubeconfigs of the users who have none.
    #[must_use]
    pub fn with_namespace(self, namespace: Option<String>) -> Self {
        Self { namespace, ..self }
    }

    /// What it has to keep.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// What a client has to trust, in PEM: the cluster's authority, and any certificate that it was given to serve.
    pub fn root_certificates(&self) -> &str {
        &self.root_certificates
    }

    /// What a loopback listener needs. The handshake takes any client certificate or none; [`Self::peer`] judges it.
    pub fn tls(&self) -> Result<Arc<ServerConfig>, KeyError> {
        self.tls.config(&self.secrets)
    }

    /// What the certificates that a client sent in its handshake prove.
    pub fn peer(&self, chain: Option<&[CertificateDer<'_>]>) -> Peer {
        self.tls.peer(chain.unwrap_or_default())
    }

    /// Whom `token` logs in, if it is the administrator's or one of those that the cluster was given.
    pub(super) fn static_user(&self, token: &[u8]) -> Option<&Arc<User>> {
        let known = self.static_tokens.iter().rfind(|(known, _)| token.ct_eq(known.as_bytes()).into());
        known.map(|(_, user)| user)
    }
}

#[cfg(test)]
mod tests {
    use rustls::pki_types::pem::PemObject;

    use super::*;

    fn keys(secrets: Secrets) -> Keys {
        Keys::new(secrets, &ApiServerOptions::default()).unwrap()
    }

    #[test]
    fn a_certificate_proves_its_user_to_its_own_cluster_only() {
        let (secrets, user) = (Secrets::generate().unwrap(), User::new("zoë", ["dev", "ops", "on call"]));
        let issued = secrets.client_certificate(&user).unwrap();
        let chain = [CertificateDer::from_pem_slice(issued.certificate.as_bytes()).unwrap()];
        let restored = keys(serde_json::from_value(serde_json::to_value(&secrets).unwrap()).unwrap());
        let Peer::Certified { user: known, .. } = restored.peer(Some(&chain)) else { panic!("it is not trusted") };
        assert_eq!((&known.name, &known.groups), (&user.name, &user.groups));
        assert!(matches!(keys(Secrets::generate().unwrap()).peer(Some(&chain)), Peer::Untrusted));
        assert!(matches!(restored.peer(Some(&[CertificateDer::from(vec![1, 2])])), Peer::Untrusted));
        assert!(matches!(restored.peer(None), Peer::Unknown));
    }

    #[test]
    fn an_issued_key_says_that_it_is_elliptic_and_fits_its_certificate() {
        let issued = Secrets::generate().unwrap().client_certificate(&User::named("ann")).unwrap();
        assert!(issued.key.starts_with("-----BEGIN EC PRIVATE KEY-----"));
        let options =
            ApiServerOptions { tls_certificate: Some((issued.certificate, issued.key)), ..Default::default() };
        Keys::new(Secrets::generate().unwrap(), &options).unwrap();
    }
}
