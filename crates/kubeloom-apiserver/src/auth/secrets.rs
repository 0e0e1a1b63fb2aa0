//! The keys that a cluster makes for itself, and the certificates that it makes from them.
//!
//! Those certificates are valid for millennia, so that neither the cluster's clock nor the machine's, by which a client
//! judges ours, can fall outside them.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use kubeloom_api::user::User;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};

use super::{KeyError, failed};

/// The attribute that holds a group (`O`).
const ORGANIZATION: [u64; 4] = [2, 5, 4, 10];

/// What a cluster has to keep for its credentials to outlast a restart. Its serialised form is part of a data folder's
/// format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Secrets {
    pub(super) authority: Certificate,
    /// Verifies the HS256 tokens that a folder may have issued before it had a signing key.
    pub(super) token_key: [u8; 32],
    pub(super) admin_token: String,
    /// Signs service account tokens. It is in PEM, and empty until [`Self::complete`].
    #[serde(default)]
    pub(super) signing_key: String,
}

/// A certificate and its private key, both in PEM.
#[derive(Clone, Serialize, Deserialize)]
pub struct Certificate {
    pub certificate: String,
    pub key: String,
}

impl Secrets {
    /// Those of a new cluster.
    pub fn generate() -> Result<Self, KeyError> {
        let key = new_key()?;
        let certificate = authority_params().self_signed(&key).map_err(failed)?;
        Ok(Self {
            authority: Certificate { certificate: certificate.pem(), key: key.serialize_pem() },
            token_key: secret()?,
            admin_token: BASE64_URL_SAFE_NO_PAD.encode(secret::<32>()?),
            signing_key: new_key()?.serialize_pem(),
        })
    }

    /// Adds the signing key if they were stored without one, and says whether it did.
    pub fn complete(&mut self) -> Result<bool, KeyError> {
        let was_missing = self.signing_key.is_empty();
        if was_missing {
            self.signing_key = new_key()?.serialize_pem();
        }
        Ok(was_missing)
    }

    /// A certificate for a server on loopback.
    pub(super) fn serving_certificate(&self) -> Result<Certificate, KeyError> {
        let mut params = CertificateParams::new(["localhost", "127.0.0.1", "::1"].map(String::from)).map_err(failed)?;
        params.distinguished_name = named("kubeloom");
        self.sign(params, ExtendedKeyUsagePurpose::ServerAuth)
    }

    /// A client certificate with the name and groups of `user`.
    pub(super) fn client_certificate(&self, user: &User) -> Result<Certificate, KeyError> {
        let mut params = CertificateParams::default();
        params.distinguished_name = named(&user.name);
        for (index, group) in (0..).zip(&user.groups) {
            // rcgen keeps one value per attribute, so groups after the first get numbered attributes below `O`.
            let attribute = ORGANIZATION.into_iter().chain((index > 0).then_some(index)).collect();
            params.distinguished_name.push(DnType::CustomDnType(attribute), group.as_str());
        }
        self.sign(params, ExtendedKeyUsagePurpose::ClientAuth)
    }

    pub(super) fn authority_key(&self) -> Result<KeyPair, KeyError> {
        KeyPair::from_pem(&self.authority.key).map_err(failed)
    }

    fn sign(&self, mut params: CertificateParams, purpose: ExtendedKeyUsagePurpose) -> Result<Certificate, KeyError> {
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![purpose];
        // Python's strict verification refuses a certificate that does not identify its issuer's key.
        params.use_authority_key_identifier_extension = true;
        let (issuer, key) = (Issuer::new(authority_params(), self.authority_key()?), new_key()?);
        Ok(Certificate { certificate: params.signed_by(&key, &issuer).map_err(failed)?.pem(), key: sec1_pem(&key)? })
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
