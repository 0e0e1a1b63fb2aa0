//! A cluster's secrets, and the certificates made from them.
//!
//! Those that it makes for itself and for kubeconfigs are valid for millennia, so that neither the cluster's clock nor the
//! machine's, by which a client judges ours, can fall outside them.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use jiff::Timestamp;
use kubeloom_api::user::User;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use ring::rand::{SecureRandom, SystemRandom};
use ring::{digest, hmac};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{CipherSuite, NamedGroup, RootCertStore, ServerConfig};
use serde::{Deserialize, Serialize};
use x509_parser::prelude::{X509Certificate, parse_x509_certificate};

use super::Peer;
use super::token::OpenedTokens;
use super::verifier::JudgeLater;

/// The attribute that holds a group (`O`), as numbers and as DER.
const ORGANIZATION: [u64; 4] = [2, 5, 4, 10];
const ORGANIZATION_DER: [u8; 3] = [0x55, 4, 10];

/// The certificate authority, the key that signs tokens, and the administrator's token.
///
/// Its serialised form is part of a data folder's format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keys {
    authority: Certificate,
    token_key: [u8; 32],
    admin_token: String,
    #[serde(skip)]
    pub(super) opened_tokens: OpenedTokens,
}

/// A certificate and its private key, both in PEM.
#[derive(Clone, Serialize, Deserialize)]
pub struct Certificate {
    pub certificate: String,
    pub key: String,
}

/// Why a key or certificate could not be made.
#[derive(Debug, thiserror::Error)]
#[error("cannot set up the cluster's keys: {0}")]
pub struct KeyError(Box<dyn std::error::Error + Send + Sync>);

pub(super) fn failed(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> KeyError {
    KeyError(cause.into())
}

impl Keys {
    /// Those of a new cluster.
    pub fn generate() -> Result<Self, KeyError> {
        let key = new_key()?;
        let certificate = authority_params().self_signed(&key).map_err(failed)?;
        Ok(Self {
            authority: Certificate { certificate: certificate.pem(), key: key.serialize_pem() },
            token_key: secret()?,
            admin_token: BASE64_URL_SAFE_NO_PAD.encode(secret::<32>()?),
            opened_tokens: OpenedTokens::default(),
        })
    }

    /// The authority's certificate, in PEM.
    pub fn root_certificate(&self) -> &str {
        &self.authority.certificate
    }

    /// The bearer token of [`User::admin`].
    pub fn admin_token(&self) -> &str {
        &self.admin_token
    }

    /// What a loopback listener needs. The handshake takes any client certificate or none; [`Self::peer`] judges it.
    pub fn tls(&self) -> Result<Arc<ServerConfig>, KeyError> {
        let mut params = CertificateParams::new(["localhost", "127.0.0.1", "::1"].map(String::from)).map_err(failed)?;
        params.distinguished_name = named("kubeloom");
        let (certificate, key) = self.sign(params, ExtendedKeyUsagePurpose::ServerAuth)?;
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .map_err(failed)?
            .with_client_cert_verifier(Arc::new(JudgeLater(self.verifier()?)))
            .with_single_cert(vec![certificate.into()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())
            .map_err(failed)?;
        config.ignore_client_order = true;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Arc::new(config))
    }

    /// A client certificate with the name and groups of `user`.
    pub fn issue(&self, user: &User) -> Result<Certificate, KeyError> {
        let mut params = CertificateParams::default();
        params.distinguished_name = named(&user.name);
        for (index, group) in (0..).zip(&user.groups) {
            // rcgen keeps one value per attribute, so groups after the first get numbered attributes below `O`.
            let attribute = ORGANIZATION.into_iter().chain((index > 0).then_some(index)).collect();
            params.distinguished_name.push(DnType::CustomDnType(attribute), group.as_str());
        }
        let (certificate, key) = self.sign(params, ExtendedKeyUsagePurpose::ClientAuth)?;
        Ok(Certificate { certificate: certificate.pem(), key: sec1_pem(&key)? })
    }

    /// What the certificates that a client sent in its handshake prove.
    pub fn peer(&self, chain: Option<&[CertificateDer<'_>]>) -> Peer {
        let Some([leaf, intermediates @ ..]) = chain else {
            return Peer::Unknown;
        };
        self.certified(leaf, intermediates).unwrap_or(Peer::Untrusted)
    }

    fn certified(&self, leaf: &CertificateDer<'_>, intermediates: &[CertificateDer<'_>]) -> Option<Peer> {
        let (_, certificate) = parse_x509_certificate(leaf).ok()?;
        let validity = certificate.validity();
        // The chain is judged as of its first day, since only the cluster's clock can tell whether it has expired. That
        // never runs backwards, so nothing that was signed here is still to become valid.
        let first_day = Duration::from_secs(validity.not_before.timestamp().try_into().ok()?);
        self.verifier().ok()?.verify_client_cert(leaf, intermediates, UnixTime::since_unix_epoch(first_day)).ok()?;
        let expiry = Timestamp::from_second(validity.not_after.timestamp()).unwrap_or(Timestamp::MAX);
        Some(holder(&certificate).map_or(Peer::Unknown, |user| Peer::Certified { user: Arc::new(user), expiry }))
    }

    pub(super) fn authority_key(&self) -> Result<KeyPair, KeyError> {
        KeyPair::from_pem(&self.authority.key).map_err(failed)
    }

    pub(super) fn token_key(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, &self.token_key)
    }

    fn sign(
        &self,
        mut params: CertificateParams,
        purpose: ExtendedKeyUsagePurpose,
    ) -> Result<(rcgen::Certificate, KeyPair), KeyError> {
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![purpose];
        // Python's strict verification refuses a certificate that does not identify its issuer's key.
        params.use_authority_key_identifier_extension = true;
        let issuer = Issuer::new(authority_params(), self.authority_key()?);
        let key = new_key()?;
        Ok((params.signed_by(&key, &issuer).map_err(failed)?, key))
    }

    fn verifier(&self) -> Result<Arc<dyn ClientCertVerifier>, KeyError> {
        let mut roots = RootCertStore::empty();
        let root = CertificateDer::from_pem_slice(self.root_certificate().as_bytes()).map_err(failed)?;
        roots.add(root).map_err(failed)?;
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider()).build().map_err(failed)
    }
}

pub(super) fn secret<const N: usize>() -> Result<[u8; N], KeyError> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|_| failed("the system gave no random numbers"))?;
    Ok(bytes)
}

pub(super) fn pem(label: &str, der: &[u8]) -> String {
    let text = BASE64_STANDARD.encode(der);
    let lines: Vec<_> = text.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

fn named(common_name: &str) -> DistinguishedName {
    let mut name = DistinguishedName::new();
    name.push(DnType::CommonName, common_name);
    name
}

fn authority_params() -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = named("kubeloom-ca");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
    params
}

fn holder(certificate: &X509Certificate<'_>) -> Option<User> {
    let subject = certificate.subject();
    let name = subject.iter_common_name().next()?.as_str().ok().filter(|name| !name.is_empty())?;
    let groups = subject.iter_attributes().filter(|entry| entry.attr_type().as_bytes().starts_with(&ORGANIZATION_DER));
    let mut user = User::new(name, groups.filter_map(|group| group.as_str().ok()));
    let fingerprint = digest::digest(&digest::SHA256, certificate.as_raw());
    let hex: String = fingerprint.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    user.extra.insert("authentication.kubernetes.io/credential-id".into(), vec![format!("X509SHA256={hex}")]);
    Some(user)
}

/// rcgen's default, P-384, would add milliseconds to a cluster's start and to each handshake.
fn new_key() -> Result<KeyPair, KeyError> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).map_err(failed)
}

/// A P-256 key as an `EC PRIVATE KEY`. rcgen writes only PKCS#8, which Fabric8 takes for an RSA key.
fn sec1_pem(key: &KeyPair) -> Result<String, KeyError> {
    // For one curve every length is fixed, and so is the DER around the two numbers.
    const SEQUENCE: &[u8] = b"\x30\x77";
    const BEFORE_SECRET: &[u8] = b"\x02\x01\x01\x04\x20";
    const CURVE: &[u8] = b"\xa0\x0a\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07";
    const BEFORE_POINT: &[u8] = b"\xa1\x44\x03\x42\x00";
    let secret = key.serialized_der().windows(BEFORE_SECRET.len() + 32).find(|part| part.starts_with(BEFORE_SECRET));
    let secret = secret.ok_or_else(|| failed("a new key is not on the curve P-256"))?;
    Ok(pem("EC PRIVATE KEY", &[SEQUENCE, secret, CURVE, BEFORE_POINT, key.public_key_raw()].concat()))
}

/// Named outright, since rustls panics when left to choose in a program that enables two.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, which loopback does not need")]
fn provider() -> Arc<CryptoProvider> {
    let mut provider = rustls::crypto::ring::default_provider();
    // Given the choice, rustls picks P-384, which costs each side milliseconds for a handshake.
    provider.kx_groups.retain(|group| group.name() != NamedGroup::secp384r1);
    // Upstream's choice, and the fastest.
    provider.cipher_suites.sort_by_key(|suite| suite.suite() != CipherSuite::TLS13_AES_128_GCM_SHA256);
    Arc::new(provider)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_proves_its_user_to_its_own_cluster_only() {
        let (keys, user) = (Keys::generate().unwrap(), User::new("zoë", ["dev", "ops", "on call"]));
        let chain = [CertificateDer::from_pem_slice(keys.issue(&user).unwrap().certificate.as_bytes()).unwrap()];
        let restored: Keys = serde_json::from_value(serde_json::to_value(&keys).unwrap()).unwrap();
        let Peer::Certified { user: known, .. } = restored.peer(Some(&chain)) else { panic!("it is not trusted") };
        assert_eq!((&known.name, &known.groups), (&user.name, &user.groups));
        assert!(matches!(Keys::generate().unwrap().peer(Some(&chain)), Peer::Untrusted));
        assert!(matches!(keys.peer(Some(&[CertificateDer::from(vec![1, 2])])), Peer::Untrusted));
        assert!(matches!(keys.peer(None), Peer::Unknown));
    }

    #[test]
    fn an_issued_key_says_that_it_is_elliptic_and_fits_its_certificate() {
        let issued = Keys::generate().unwrap().issue(&User::named("ann")).unwrap();
        let key = rustls::pki_types::PrivateSec1KeyDer::from_pem_slice(issued.key.as_bytes()).unwrap();
        let chain = vec![CertificateDer::from_pem_slice(issued.certificate.as_bytes()).unwrap()];
        rustls::sign::CertifiedKey::from_der(chain, key.into(), &provider()).unwrap().keys_match().unwrap();
    }
}
