//! The tokens that Secrets of the type `kubernetes.io/service-account-token` hold. They have no audience and no expiry:
//! one is good for as long as its Secret holds it.

use base64::prelude::{BASE64_STANDARD, Engine};
use kubeloom_api::json::ValueExt;
use kubeloom_api::user::User;
use kubeloom_kinds::resources::{SECRETS, SERVICE_ACCOUNTS};
use kubeloom_store::{Key, Object, Store};
use serde::{Deserialize, Serialize};

pub const ISSUER: &str = "kubernetes/serviceaccount";
/// The label that suspends a Secret's token.
const INVALID_SINCE: &str = "kubernetes.io/legacy-token-invalid-since";
const ADVICE: &str = "Use tokens from the TokenRequest API or manually created secret-based tokens";

#[derive(Serialize, Deserialize)]
pub struct LegacyClaims {
    iss: String,
    #[serde(rename = "kubernetes.io/serviceaccount/namespace")]
    namespace: String,
    #[serde(rename = "kubernetes.io/serviceaccount/secret.name")]
    secret: String,
    #[serde(rename = "kubernetes.io/serviceaccount/service-account.name")]
    account: String,
    #[serde(rename = "kubernetes.io/serviceaccount/service-account.uid")]
    uid: String,
    sub: String,
}

/// That a Secret's token was shown, which is to be noted on the Secret.
#[derive(Debug)]
pub struct LegacyUse {
    pub secret: Key,
    /// Whether the account has it in its `secrets`, as it had those that Kubernetes once made unasked.
    is_listed: bool,
}

/// Why a token that this cluster signed no longer holds, in the words of a TokenReview.
#[derive(Debug, thiserror::Error)]
pub enum Lapse {
    #[error("Token has been invalidated")]
    SecretGone,
    #[error("Token does not match server's copy")]
    Replaced,
    #[error("serviceaccounts {0:?} not found")]
    AccountGone(String),
    #[error("ServiceAccount {0} has been deleted")]
    AccountDeleting(Key),
    #[error("ServiceAccount UID ({found}) does not match claim ({claimed})")]
    AnotherAccount { found: String, claimed: String },
    #[error(
        "the token in secret {} for service account {account} has been marked invalid. {ADVICE}, or remove the \
         '{INVALID_SINCE}' label from the secret to temporarily allow use of this token",
        .usage.secret
    )]
    Suspended { usage: LegacyUse, account: Key },
}

impl LegacyClaims {
    pub fn new(account: &Object, secret: &Object) -> Self {
        Self {
            iss: ISSUER.into(),
            namespace: account.namespace().into(),
            secret: secret.name().into(),
            account: account.name().into(),
            uid: account.uid.to_string(),
            sub: User::service_account(account.namespace(), account.name()).name,
        }
    }

    pub fn user(&self) -> User {
        let mut user = User::service_account(&self.namespace, &self.account);
        user.uid.clone_from(&self.uid);
        user
    }

    /// Holds `token`, which makes these claims, to its Secret and its account. Unlike a bound token it gets no leeway.
    pub fn check(&self, store: &Store, token: &[u8]) -> Result<LegacyUse, Lapse> {
        let get = |resource, name| store.get(resource, &Key::new(&self.namespace, name));
        let secret = get(SECRETS, &self.secret).filter(|it| it.deleting.is_none()).ok_or(Lapse::SecretGone)?;
        if secret.field("data.token") != BASE64_STANDARD.encode(token) {
            return Err(Lapse::Replaced);
        }
        let account = get(SERVICE_ACCOUNTS, &self.account).ok_or_else(|| Lapse::AccountGone(self.account.clone()))?;
        if account.deleting.is_some() {
            return Err(Lapse::AccountDeleting(account.key.clone()));
        }
        if account.uid != self.uid {
            return Err(Lapse::AnotherAccount { found: account.uid.to_string(), claimed: self.uid.clone() });
        }
        let is_listed = account.at("secrets").items().iter().any(|reference| reference["name"] == self.secret);
        let is_suspended = secret.label(INVALID_SINCE).is_some_and(|date| !date.is_empty());
        let usage = LegacyUse { secret: secret.key.clone(), is_listed };
        if is_suspended { Err(Lapse::Suspended { usage, account: account.key.clone() }) } else { Ok(usage) }
    }
}

impl LegacyUse {
    /// What the token's bearer is told with each answer.
    pub fn warning(&self) -> Option<String> {
        self.is_listed.then(|| format!("{ADVICE} instead of auto-generated secret-based tokens."))
    }
}
