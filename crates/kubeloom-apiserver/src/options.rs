//! What the flags of upstream's `kube-apiserver` decide.

use std::fmt;
use std::time::Duration;

use kubeloom_api::user::User;
use kubeloom_kinds::ServiceRanges;

/// The settings that upstream's `kube-apiserver` takes as flags, under those flags' names. Keys and certificates are
/// text in PEM. What is left empty, the cluster provides itself.
#[derive(Clone)]
#[non_exhaustive]
pub struct ApiServerOptions {
    /// The certificate to serve, followed by its intermediates, and then its private key.
    pub tls_certificate: Option<(String, String)>,
    /// The authorities whose client certificates log in, besides the cluster's own.
    pub client_ca: Option<String>,
    /// Whether a request with no credentials is `system:anonymous`, and not a 401. It is by default.
    pub anonymous_auth: bool,
    /// Bearer tokens, each with the user that it logs in.
    pub static_tokens: Vec<(String, User)>,
    /// The private key that signs service account tokens: RSA, P-256 or P-384.
    pub service_account_signing_key: Option<String>,
    /// The keys that verify those tokens, as public keys, certificates or private keys. By default, the signing key.
    pub service_account_keys: Vec<String>,
    /// The `iss` of new tokens, and then any others that are accepted.
    pub service_account_issuers: Vec<String>,
    /// Where OIDC discovery says that the keys are. By default, at the address that it was asked at.
    pub service_account_jwks_uri: Option<String>,
    /// The longest lifetime that a TokenRequest gets.
    pub service_account_max_token_expiration: Option<Duration>,
    /// The audiences that the API server answers to. By default, the issuers.
    pub api_audiences: Vec<String>,
    /// Where Services' cluster IPs and node ports come from.
    pub service_ranges: ServiceRanges,
    /// Admission plugins to run besides the default ones, by upstream's names.
    pub enable_admission_plugins: Vec<String>,
    /// Default admission plugins to leave out.
    pub disable_admission_plugins: Vec<String>,
}

impl Default for ApiServerOptions {
    fn default() -> Self {
        Self {
            tls_certificate: None,
            client_ca: None,
            anonymous_auth: true,
            static_tokens: Vec::new(),
            service_account_signing_key: None,
            service_account_keys: Vec::new(),
            service_account_issuers: Vec::new(),
            service_account_jwks_uri: None,
            service_account_max_token_expiration: None,
            api_audiences: Vec::new(),
            service_ranges: ServiceRanges::default(),
            enable_admission_plugins: Vec::new(),
            disable_admission_plugins: Vec::new(),
        }
    }
}

/// It holds private keys and tokens, which have no place in a log.
impl fmt::Debug for ApiServerOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiServerOptions").field("service_ranges", &self.service_ranges).finish_non_exhaustive()
    }
}
