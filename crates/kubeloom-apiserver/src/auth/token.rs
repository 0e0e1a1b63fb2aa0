//! Bearer tokens: those that a cluster knows by heart, and the JWTs of service accounts, which have upstream's claims.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::time::after;
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{NODES, PODS, SECRETS, SERVICE_ACCOUNTS};
use kubeloom_store::{Key, Object, Store};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::legacy_token::{self, Lapse, LegacyClaims, LegacyUse};
use super::{KeyError, Keys};
use crate::clock::Clock;

/// A token outlives its expiry, and the `deletionTimestamp` of what it is bound to, by this many seconds.
const LEEWAY: i64 = 60;
/// How many opened tokens are remembered.
const REMEMBERED: usize = 1024;

/// Whoever has the signing key can make a token, and may leave out any of these but `bound`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Claims {
    pub aud: Vec<String>,
    pub exp: Option<i64>,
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
    /// When a token whose life was extended would have expired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warnafter: Option<i64>,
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
#[derive(Default)]
pub struct OpenedTokens(RwLock<HashMap<Vec<u8>, Arc<Opened>>>);

struct Opened {
    payload: Payload,
    user: Arc<User>,
}

enum Payload {
    Bound(Box<Claims>),
    Legacy(LegacyClaims),
}

impl OpenedTokens {
    fn get_or(&self, token: &[u8], open: impl FnOnce() -> Result<Payload, Refusal>) -> Result<Arc<Opened>, Refusal> {
        if let Some(known) = self.0.read().get(token) {
            return Ok(Arc::clone(known));
        }
        let opened = open().map(|payload| Arc::new(Opened { user: Arc::new(payload.user()), payload }))?;
        let mut all = self.0.write();
        if all.len() >= REMEMBERED {
            all.clear();
        }
        all.insert(token.into(), Arc::clone(&opened));
        Ok(opened)
    }
}

/// Why a token proves nothing, in the words of a TokenReview.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("invalid bearer token")]
    Unrecognised,
    #[error("[invalid bearer token, token audiences {} is invalid for the target audiences {}]", quoted(.own), quoted(.wanted))]
    Audience { own: Vec<String>, wanted: Vec<String> },
    #[error("[invalid bearer token, invalid signature, no keys found]")]
    UnknownKey,
    #[error("[invalid bearer token, go-jose/go-jose: error in cryptographic primitive]")]
    Signature,
    #[error("[invalid bearer token, service account token is not valid yet]")]
    Early,
    #[error("[invalid bearer token, service account token is issued in the future]")]
    IssuedLater,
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
    pub fn legacy_token(&self, account: &Object, secret: &Object) -> Result<String, KeyError> {
        self.issuer.sign(&LegacyClaims::new(account, secret))
    }
}

/// Checks `token` for any of `audiences`, or for the API server if there are none.
pub fn verify(
    store: &Store,
    clock: &Clock,
    keys: &Keys,
    token: &[u8],
    audiences: &[String],
) -> Result<Bearer, Refusal> {
    let (issuer, server) = (&keys.issuer, keys.issuer.audiences.as_slice());
    let wanted = if audiences.is_empty() { server } else { audiences };
    let shared_with = |own: &[String]| Vec::from_iter(wanted.iter().filter(|it| own.contains(it)).cloned());
    if let Some(user) = keys.static_user(token)
        && let audiences @ [_, ..] = shared_with(server).as_slice()
    {
        return Ok(Bearer { user: Arc::clone(user), audiences: audiences.into(), legacy_use: None });
    }
    let opened =
        issuer.opened.get_or(token, || Payload::read(issuer.open(token)?).map_err(|_| Refusal::Unrecognised))?;
    let own = match &opened.payload {
        Payload::Bound(claims) if !claims.aud.is_empty() => &claims.aud,
        _ => server,
    };
    let audiences = shared_with(own);
    if audiences.is_empty() {
        return Err(Refusal::Audience { own: own.into(), wanted: wanted.into() });
    }
    let legacy_use = match &opened.payload {
        Payload::Bound(claims) => claims.check(store, clock.now()).map(|()| None)?,
        Payload::Legacy(claims) => Some(claims.check(store, token)?),
    };
    Ok(Bearer { user: Arc::clone(&opened.user), audiences, legacy_use })
}

impl Payload {
    fn read(mut claims: Value) -> serde_json::Result<Self> {
        if claims["iss"] == legacy_token::ISSUER {
            return Deserialize::deserialize(&claims).map(Self::Legacy);
        }
        // One audience may be written without its list.
        if let Some(audience @ Value::String(_)) = claims.get_mut("aud") {
            *audience = vec![audience.take()].into();
        }
        Deserialize::deserialize(&claims).map(Self::Bound)
    }

    fn user(&self) -> User {
        match self {
            Self::Bound(claims) => claims.user(),
            Self::Legacy(claims) => claims.user(),
        }
    }
}

impl Claims {
    fn check(&self, store: &Store, now: Timestamp) -> Result<(), Refusal> {
        let (cutoff, soon) = (after(now, -LEEWAY), after(now, LEEWAY).as_second());
        if self.nbf > soon {
            return Err(Refusal::Early);
        }
        if self.exp.is_some_and(|expiry| expiry < cutoff.as_second()) {
            return Err(Refusal::Expired);
        }
        if self.iat > soon {
            return Err(Refusal::IssuedLater);
        }
        let Bound { namespace, node, pod, secret, serviceaccount, .. } = &self.bound;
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
            ("credential-id", if self.jti.is_empty() { String::new() } else { format!("JTI={}", self.jti) }),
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
    use crate::auth::Secrets;

    fn keys() -> Keys {
        Keys::new(Secrets::generate().unwrap(), &Default::default()).unwrap()
    }

    fn token(keys: &Keys, claims: Claims) -> String {
        keys.issuer.sign(&Claims { iss: keys.issuer.name.clone(), ..claims }).unwrap()
    }

    #[test]
    fn a_token_holds_from_before_its_start_until_after_its_expiry() {
        let (store, clock, keys) = (Store::default(), Clock::manual(Timestamp::UNIX_EPOCH), keys());
        let refusal = |nbf, exp| {
            let token = token(&keys, Claims { nbf, exp: Some(exp), ..Claims::default() });
            verify(&store, &clock, &keys, token.as_bytes(), &[]).err()
        };
        assert!(matches!(refusal(0, -LEEWAY - 1), Some(Refusal::Expired)));
        assert!(matches!(refusal(LEEWAY + 1, 600), Some(Refusal::Early)));
        // Within the leeway it gets as far as its account, which does not exist.
        assert!(matches!(refusal(LEEWAY, -LEEWAY), Some(Refusal::Invalidated)));
    }

    #[test]
    fn a_remembered_token_still_expires() {
        let (store, clock, keys) = (Store::default(), Clock::manual(Timestamp::UNIX_EPOCH), keys());
        let token = token(&keys, Claims { exp: Some(600), ..Claims::default() });
        let refusal = || verify(&store, &clock, &keys, token.as_bytes(), &[]).err();
        assert!(matches!(refusal(), Some(Refusal::Invalidated)));
        clock.skip_to(after(clock.now(), 601 + LEEWAY));
        assert!(matches!(refusal(), Some(Refusal::Expired)));
    }

    #[test]
    fn only_the_signed_header_and_claims_are_believed() {
        use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};

        let (store, clock, keys, other) = (Store::default(), Clock::default(), keys(), keys());
        let refusal = |token: &str| verify(&store, &clock, &keys, token.as_bytes(), &[]).err();
        let good = token(&keys, Claims::default());
        let [header, claims, signature] = good.split('.').collect::<Vec<_>>()[..] else { panic!("{good}") };
        for algorithm in ["none", "HS256", "ES256"] {
            let header = BASE64.encode(format!(r#"{{"alg":"{algorithm}"}}"#));
            assert!(matches!(refusal(&format!("{header}.{claims}.{signature}")), Some(Refusal::Signature)));
        }
        assert!(matches!(refusal(&format!("{header}.{claims}.")), Some(Refusal::Signature)));
        assert!(matches!(refusal(&token(&other, Claims::default())), Some(Refusal::UnknownKey)));
        let foreign = keys.issuer.sign(&Claims { iss: "https://elsewhere".into(), ..Claims::default() }).unwrap();
        assert!(matches!(refusal(&foreign), Some(Refusal::Unrecognised)));
    }
}
