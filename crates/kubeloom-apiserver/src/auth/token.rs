//! Bearer tokens: the administrator's, and the signed ones of service accounts.
//!
//! The latter are JWTs with upstream's claims. They are signed with HS256, so only this cluster can verify them.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use jiff::Timestamp;
use kubeloom_api::time::after;
use kubeloom_api::user::User;
use kubeloom_kinds::resources::{NODES, PODS, SECRETS, SERVICE_ACCOUNTS};
use kubeloom_store::{Key, Object, Store};
use parking_lot::RwLock;
use ring::hmac;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::Keys;
use super::legacy_token::{Lapse, LegacyClaims, LegacyUse};
use crate::clock::Clock;

/// The issuer of every token, and the audience that the API server answers to.
pub const ISSUER: &str = "https://kubernetes.default.svc.cluster.local";
const HEADER: &str = r#"{"alg":"HS256","typ":"JWT"}"#;
/// A token outlives its expiry, and the `deletionTimestamp` of what it is bound to, by this many seconds.
const LEEWAY: i64 = 60;
/// How many opened tokens are remembered.
const REMEMBERED: usize = 1024;

#[derive(Serialize, Deserialize)]
pub struct Claims {
    pub aud: Vec<String>,
    pub exp: i64,
    pub iat: i64,
    pub iss: String,
    pub jti: String,
    #[serde(rename = "kubernetes.io")]
    pub bound: Bound,
    pub nbf: i64,
    pub sub: String,
}

/// The objects that a token stands for.
#[derive(Default, Serialize, Deserialize)]
pub struct Bound {
    pub namespace: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Reference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<Reference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Reference>,
    pub serviceaccount: Reference,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reference {
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
}

impl From<&Object> for Reference {
    fn from(object: &Object) -> Self {
        Self { name: object.name().into(), uid: object.uid.to_string() }
    }
}

/// Whom a token proves, and to which of the audiences that were asked about.
pub struct Bearer {
    pub user: Arc<User>,
    pub audiences: Vec<String>,
    pub legacy_use: Option<LegacyUse>,
}

impl From<Arc<User>> for Bearer {
    fn from(user: Arc<User>) -> Self {
        Self { user, audiences: Vec::new(), legacy_use: None }
    }
}

/// The tokens whose signature has been checked, since checking one costs more than answering a get. Only what a token
/// says is kept: whether it still holds is asked anew each time.
#[derive(Clone, Default)]
pub struct OpenedTokens(Arc<RwLock<HashMap<Vec<u8>, Arc<Opened>>>>);

struct Opened {
    payload: Payload,
    user: Arc<User>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Payload {
    Bound(Box<Claims>),
    Legacy(LegacyClaims),
}

impl OpenedTokens {
    fn get_or(&self, token: &[u8], open: impl FnOnce() -> Option<Payload>) -> Option<Arc<Opened>> {
        if let Some(known) = self.0.read().get(token) {
            return Some(Arc::clone(known));
        }
        let opened = open().map(|payload| Arc::new(Opened { user: Arc::new(payload.user()), payload }))?;
        let mut all = self.0.write();
        if all.len() >= REMEMBERED {
            all.clear();
        }
        all.insert(token.into(), Arc::clone(&opened));
        Some(opened)
    }
}

/// Why a token proves nothing, in the words of a TokenReview.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("invalid bearer token")]
    Unrecognised,
    #[error("[invalid bearer token, token audiences {} is invalid for the target audiences {}]", quoted(.own), quoted(.wanted))]
    Audience { own: Vec<String>, wanted: Vec<String> },
    #[error("[invalid bearer token, service account token has expired]")]
    Expired,
    #[error("[invalid bearer token, service account token has been invalidated]")]
    Invalidated,
    #[error("[invalid bearer token, {0}]")]
    Legacy(#[from] Lapse),
}

impl Refusal {
    /// The use of a suspended token is noted too, so that its owner can see that it is still wanted.
    pub fn legacy_use(&self) -> Option<&LegacyUse> {
        match self {
            Self::Legacy(Lapse::Suspended { usage, .. }) => Some(usage),
            _ => None,
        }
    }
}

/// A list as upstream's messages quote one: `["a" "b"]`.
pub fn quoted(items: &[impl AsRef<str>]) -> String {
    format!("[{}]", items.iter().map(|item| format!("{:?}", item.as_ref())).collect::<Vec<_>>().join(" "))
}

impl Keys {
    /// The token of `account` for `secret` to hold.
    pub fn legacy_token(&self, account: &Object, secret: &Object) -> serde_json::Result<String> {
        sign(self, &LegacyClaims::new(account, secret))
    }
}

pub fn sign(keys: &Keys, claims: &impl Serialize) -> serde_json::Result<String> {
    let signed = format!("{}.{}", BASE64.encode(HEADER), BASE64.encode(serde_json::to_vec(claims)?));
    Ok(format!("{signed}.{}", BASE64.encode(hmac::sign(&keys.token_key(), signed.as_bytes()))))
}

/// Checks `token` for any of `audiences`, or for the API server if there are none.
pub fn verify(
    store: &Store,
    clock: &Clock,
    keys: &Keys,
    token: &[u8],
    audiences: &[String],
) -> Result<Bearer, Refusal> {
    let server = [ISSUER.to_owned()];
    let wanted = if audiences.is_empty() { &server } else { audiences };
    if bool::from(token.ct_eq(keys.admin_token().as_bytes())) && wanted.contains(&server[0]) {
        return Ok(Bearer { user: Arc::new(User::admin()), audiences: server.into(), legacy_use: None });
    }
    let opened = keys.opened_tokens.get_or(token, || open(keys, token)).ok_or(Refusal::Unrecognised)?;
    let own = match &opened.payload {
        Payload::Bound(claims) => claims.aud.as_slice(),
        Payload::Legacy(_) => &server,
    };
    let audiences: Vec<_> = wanted.iter().filter(|audience| own.contains(audience)).cloned().collect();
    if audiences.is_empty() {
        return Err(Refusal::Audience { own: own.into(), wanted: wanted.into() });
    }
    let legacy_use = match &opened.payload {
        Payload::Bound(claims) => claims.check(store, clock.now()).map(|()| None)?,
        Payload::Legacy(claims) => Some(claims.check(store, token)?),
    };
    Ok(Bearer { user: Arc::clone(&opened.user), audiences, legacy_use })
}

/// The claims of a token that this cluster signed. The header is never consulted, so it cannot choose the algorithm.
fn open(keys: &Keys, token: &[u8]) -> Option<Payload> {
    let (signed, signature) = str::from_utf8(token).ok()?.rsplit_once('.')?;
    hmac::verify(&keys.token_key(), signed.as_bytes(), &BASE64.decode(signature).ok()?).ok()?;
    serde_json::from_slice(&BASE64.decode(signed.split_once('.')?.1).ok()?).ok()
}

impl Payload {
    fn user(&self) -> User {
        match self {
            Self::Bound(claims) => claims.user(),
            Self::Legacy(claims) => claims.user(),
        }
    }
}

impl Claims {
    fn check(&self, store: &Store, now: Timestamp) -> Result<(), Refusal> {
        let cutoff = after(now, -LEEWAY);
        if self.exp < cutoff.as_second() {
            return Err(Refusal::Expired);
        }
        let Bound { namespace, node, pod, secret, serviceaccount } = &self.bound;
        let stands = |resource, namespace, reference: Option<&Reference>| {
            reference.is_none_or(|reference| {
                let found = store.get(resource, &Key::new(namespace, &reference.name));
                found
                    .is_some_and(|found| found.uid == reference.uid && found.deleting.is_none_or(|time| time >= cutoff))
            })
        };
        // Beside a pod, the node only says where that runs.
        let valid = stands(SERVICE_ACCOUNTS, namespace, Some(serviceaccount))
            && stands(SECRETS, namespace, secret.as_ref())
            && stands(PODS, namespace, pod.as_ref())
            && (pod.is_some() || stands(NODES, "", node.as_ref()));
        if valid { Ok(()) } else { Err(Refusal::Invalidated) }
    }

    fn user(&self) -> User {
        let Bound { namespace, node, pod, serviceaccount, .. } = &self.bound;
        let mut user = User::service_account(namespace, &serviceaccount.name);
        user.uid.clone_from(&serviceaccount.uid);
        let (pod, node) = (pod.clone().unwrap_or_default(), node.clone().unwrap_or_default());
        let facts = [
            ("credential-id", format!("JTI={}", self.jti)),
            ("pod-name", pod.name),
            ("pod-uid", pod.uid),
            ("node-name", node.name),
            ("node-uid", node.uid),
        ];
        for (key, value) in facts.into_iter().filter(|(_, value)| !value.is_empty()) {
            user.extra.insert(format!("authentication.kubernetes.io/{key}"), vec![value]);
        }
        user
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_expires_after_its_leeway() {
        let (store, clock, keys) = (Store::default(), Clock::default(), Keys::generate().unwrap());
        let refusal_at = |expiry: i64| {
            let exp = clock.now().as_second() + expiry;
            let (aud, iss, jti, sub) = (vec![ISSUER.into()], ISSUER.into(), String::new(), String::new());
            let claims = Claims { aud, exp, iat: 0, iss, jti, bound: Bound::default(), nbf: 0, sub };
            verify(&store, &clock, &keys, sign(&keys, &claims).unwrap().as_bytes(), &[]).err()
        };
        assert!(matches!(refusal_at(-LEEWAY - 1), Some(Refusal::Expired)));
        // Within the leeway it gets as far as its account, which does not exist.
        assert!(matches!(refusal_at(-1), Some(Refusal::Invalidated)));
    }

    #[test]
    fn a_remembered_token_still_expires() {
        let (store, clock, keys) = (Store::default(), Clock::manual(Timestamp::UNIX_EPOCH), Keys::generate().unwrap());
        let (aud, iss, jti, sub) = (vec![ISSUER.into()], ISSUER.into(), String::new(), String::new());
        let token = sign(&keys, &Claims { aud, exp: 600, iat: 0, iss, jti, bound: Bound::default(), nbf: 0, sub });
        let refusal = || verify(&store, &clock, &keys, token.as_ref().unwrap().as_bytes(), &[]).err();
        assert!(matches!(refusal(), Some(Refusal::Invalidated)));
        clock.skip_to(after(clock.now(), 601 + LEEWAY));
        assert!(matches!(refusal(), Some(Refusal::Expired)));
    }
}
