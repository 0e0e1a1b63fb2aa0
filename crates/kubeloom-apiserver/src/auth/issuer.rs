//! Signing service account tokens, opening them again, and telling others how to.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};
use ring::hmac;
use serde::Serialize;

use super::jwk::{PublicKey, SigningKey};
use super::secrets::Secrets;
use super::token::{OpenedTokens, Refusal};
use super::{KeyError, failed, legacy_token, unusable};
use crate::options::ApiServerOptions;

const DEFAULT_NAME: &str = "https://kubernetes.default.svc.cluster.local";

pub struct Issuer {
    /// The `iss` of new tokens.
    pub name: String,
    other_names: Vec<String>,
    /// Those that the API server answers to.
    pub audiences: Vec<String>,
    pub max_expiration: Option<Duration>,
    jwks_uri: Option<String>,
    signing_key: SigningKey,
    public_keys: Vec<PublicKey>,
    shared_key: hmac::Key,
    pub(super) opened: OpenedTokens,
}

impl Issuer {
    pub(super) fn new(secrets: &Secrets, options: &ApiServerOptions) -> Result<Self, KeyError> {
        let signing_key =
            SigningKey::parse(options.service_account_signing_key.as_ref().unwrap_or(&secrets.signing_key))
                .map_err(unusable("the service account signing key"))?;
        let given: Result<Vec<_>, _> = options.service_account_keys.iter().map(|pem| PublicKey::all_in(pem)).collect();
        let given = given.map_err(unusable("the service account keys"))?.concat();
        let mut other_names = or(options.service_account_issuers.clone(), vec![DEFAULT_NAME.into()]);
        Ok(Self {
            audiences: or(options.api_audiences.clone(), other_names.clone()),
            name: other_names.remove(0),
            other_names,
            max_expiration: options.service_account_max_token_expiration,
            jwks_uri: options.service_account_jwks_uri.clone(),
            public_keys: or(given, vec![signing_key.public.clone()]),
            signing_key,
            shared_key: hmac::Key::new(hmac::HMAC_SHA256, &secrets.token_key),
            opened: OpenedTokens::default(),
        })
    }

    pub fn sign(&self, claims: &impl Serialize) -> Result<String, KeyError> {
        let key = &self.signing_key;
        let header = json!({"alg": key.public.algorithm(), "kid": key.public.id}).to_string();
        let signed =
            format!("{}.{}", BASE64.encode(header), BASE64.encode(serde_json::to_vec(claims).map_err(failed)?));
        Ok(format!("{signed}.{}", BASE64.encode(key.sign(signed.as_bytes()).map_err(failed)?)))
    }

    /// The claims of a token that one of its keys has signed. Each key has one algorithm, so the header can only narrow
    /// the choice.
    pub(super) fn open(&self, token: &[u8]) -> Result<Value, Refusal> {
        let Parts { signed, header, claims, signature } = Parts::of(token).ok_or(Refusal::Unrecognised)?;
        let issuer = claims["iss"].text();
        if issuer != self.name && issuer != legacy_token::ISSUER && !self.other_names.iter().any(|it| it == issuer) {
            return Err(Refusal::Unrecognised);
        }
        let is_named = |key: &&PublicKey| header["kid"].is_blank() || header["kid"] == key.id;
        let mut candidates = self.public_keys.iter().filter(is_named).peekable();
        candidates.peek().ok_or(Refusal::UnknownKey)?;
        let is_genuine = match header["alg"].text() {
            "HS256" => hmac::verify(&self.shared_key, signed, &signature).is_ok(),
            algorithm => candidates.any(|key| key.algorithm() == algorithm && key.verifies(signed, &signature)),
        };
        if is_genuine { Ok(claims) } else { Err(Refusal::Signature) }
    }

    /// OpenID's discovery document, for a client that reaches the keys at `jwks_uri`. OpenID knows only issuers whose
    /// name is a URL with `https`.
    pub fn configuration(&self, jwks_uri: &str) -> Option<Value> {
        let mut algorithms: Vec<_> = self.public_keys.iter().map(PublicKey::algorithm).collect();
        algorithms.sort_unstable();
        algorithms.dedup();
        self.is_discoverable().then(|| {
            json!({
                "issuer": self.name,
                "jwks_uri": self.jwks_uri.as_deref().unwrap_or(jwks_uri),
                "response_types_supported": ["id_token"],
                "subject_types_supported": ["public"],
                "id_token_signing_alg_values_supported": algorithms,
            })
        })
    }

    pub fn key_set(&self) -> Option<Value> {
        self.is_discoverable()
            .then(|| json!({"keys": self.public_keys.iter().map(PublicKey::to_jwk).collect::<Value>()}))
    }

    fn is_discoverable(&self) -> bool {
        self.name.starts_with("https://") && !self.name.contains(['?', '#'])
    }
}

/// A token taken apart. None of it has been checked.
struct Parts<'a> {
    signed: &'a [u8],
    header: Value,
    claims: Value,
    signature: Vec<u8>,
}

impl<'a> Parts<'a> {
    fn of(token: &'a [u8]) -> Option<Self> {
        let (signed, signature) = str::from_utf8(token).ok()?.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        let json = |part| serde_json::from_slice(&BASE64.decode(part).ok()?).ok();
        let signature = BASE64.decode(signature).ok()?;
        Some(Self { signed: signed.as_bytes(), header: json(header)?, claims: json(claims)?, signature })
    }
}

fn or<T>(given: Vec<T>, default: Vec<T>) -> Vec<T> {
    if given.is_empty() { default } else { given }
}
