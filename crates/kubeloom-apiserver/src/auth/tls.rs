//! The server's end of TLS: the certificate that it shows, and whom a client's proves.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kubeloom_api::tls::may_sign;
use kubeloom_api::user::User;
use ring::digest;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::sign::{CertifiedKey, SigningKey, SingleCertAndKey};
use rustls::{CipherSuite, NamedGroup, RootCertStore, ServerConfig};
use x509_parser::prelude::{X509Certificate, parse_x509_certificate};

use super::secrets::{Secrets, pem};
use super::verifier::JudgeLater;
use super::{Cause, KeyError, Peer, failed, unusable};
use crate::options::ApiServerOptions;

/// The attribute that holds a group (`O`), as DER.
const ORGANIZATION_DER: [u8; 3] = [0x55, 4, 10];

pub struct Tls {
    /// None for a cluster that makes its own, which it need not do unless it listens.
    given: Option<Arc<CertifiedKey>>,
    own_authority: Authorities,
    given_authorities: Option<Authorities>,
}

struct Authorities {
    certificates: Vec<CertificateDer<'static>>,
    verifier: Arc<dyn ClientCertVerifier>,
}

impl Tls {
    pub fn new(secrets: &Secrets, options: &ApiServerOptions) -> Result<Self, KeyError> {
        let given = options.tls_certificate.as_ref().map(|(chain, key)| certified_key(chain, key));
        let given_authorities = options.client_ca.as_deref().map(|pem| Authorities::of(certificates(pem)?));
        Ok(Self {
            given: given.transpose().map_err(unusable("the serving certificate and its key"))?,
            own_authority: certificates(&secrets.authority.certificate).and_then(Authorities::of).map_err(failed)?,
            given_authorities: given_authorities.transpose().map_err(unusable("the client CA"))?,
        })
    }

    /// The handshake takes any client certificate or none; [`Self::peer`] judges it.
    pub fn config(&self, secrets: &Secrets) -> Result<Arc<ServerConfig>, KeyError> {
        let own =
            || secrets.serving_certificate().and_then(|it| certified_key(&it.certificate, &it.key).map_err(failed));
        let identity = self.given.clone().map_or_else(own, Ok)?;
        // A client may pick its certificate by the authorities that the handshake names.
        let all = self.given_authorities.iter().chain([&self.own_authority]).flat_map(|it| it.certificates.clone());
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .map_err(failed)?
            .with_client_cert_verifier(Arc::new(JudgeLater(Authorities::of(all.collect()).map_err(failed)?.verifier)))
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
        config.ignore_client_order = true;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Arc::new(config))
    }

    /// What the certificates that a client sent in its handshake prove.
    pub fn peer(&self, chain: &[CertificateDer<'_>]) -> Peer {
        let [leaf, intermediates @ ..] = chain else { return Peer::Unknown };
        self.certified(leaf, intermediates).unwrap_or(Peer::Untrusted)
    }

    fn certified(&self, leaf: &CertificateDer<'_>, intermediates: &[CertificateDer<'_>]) -> Option<Peer> {
        let (_, certificate) = parse_x509_certificate(leaf).ok()?;
        let validity = certificate.validity();
        let signs = |it: &Authorities, time| it.verifier.verify_client_cert(leaf, intermediates, time).is_ok();
        // What was signed here is judged as of its first day, since only the cluster's clock can tell whether it has
        // expired. That never runs backwards, so none of it is still to become valid.
        let first_day = Duration::from_secs(validity.not_before.timestamp().try_into().unwrap_or_default());
        let is_own = signs(&self.own_authority, UnixTime::since_unix_epoch(first_day));
        // As in Go, a trusted certificate may itself be the client's.
        let is_given = || match &self.given_authorities {
            Some(given) if given.certificates.contains(leaf) => validity.is_valid() && may_log_in(&certificate),
            Some(given) => given.in_force().is_some_and(|it| signs(&it, UnixTime::now())),
            None => false,
        };
        if !is_own && !is_given() {
            return None;
        }
        let expiry = Timestamp::from_second(validity.not_after.timestamp()).unwrap_or(Timestamp::MAX);
        Some(holder(&certificate).map_or(Peer::Unknown, |user| Peer::Certified { user: Arc::new(user), expiry }))
    }
}

impl Authorities {
    fn of(certificates: Vec<CertificateDer<'static>>) -> Result<Self, Cause> {
        let mut roots = RootCertStore::empty();
        certificates.iter().try_for_each(|certificate| roots.add(certificate.clone()))?;
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider()).build()?;
        Ok(Self { certificates, verifier })
    }

    /// Those that may sign today. rustls reads neither the dates nor the limits of what it is told to trust.
    fn in_force(&self) -> Option<Self> {
        let signs = |der: &&CertificateDer<'_>| {
            parse_x509_certificate(der).is_ok_and(|(_, it)| it.validity().is_valid() && may_sign(&it))
        };
        Self::of(self.certificates.iter().filter(signs).cloned().collect()).ok()
    }
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, Cause> {
    let all: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>()?;
    if all.is_empty() { Err("there is no certificate in PEM".into()) } else { Ok(all) }
}

/// The certificates in `text`, without the private key or anything else that shares their file.
pub fn only_certificates(text: &str) -> String {
    certificates(text).iter().flatten().map(|der| pem("CERTIFICATE", der)).collect()
}

fn certified_key(chain: &str, key: &str) -> Result<Arc<CertifiedKey>, Cause> {
    let pair = CertifiedKey::new(certificates(chain)?, private_key(key)?);
    match pair.keys_match() {
        Err(rustls::Error::InconsistentKeys(_)) => Err("the key is not that of the first certificate".into()),
        // rustls cannot read every certificate that a client can, such as one of version 1.
        _ => Ok(Arc::new(pair)),
    }
}

/// The first private key in `pem`, whichever of the three usual forms it has.
pub(super) fn private_key(pem: &str) -> Result<Arc<dyn SigningKey>, Cause> {
    let der =
        PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| "there is no unencrypted private key in PEM")?;
    load(der)
}

pub(super) fn load(der: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, Cause> {
    let loaded = provider().key_provider.load_private_key(der);
    Ok(loaded.map_err(|_| "the key is not RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519")?)
}

fn may_log_in(certificate: &X509Certificate<'_>) -> bool {
    certificate.extended_key_usage().is_ok_and(|usage| usage.is_none_or(|it| it.value.client_auth || it.value.any))
}

fn holder(certificate: &X509Certificate<'_>) -> Option<User> {
    let subject = certificate.subject();
    let name = subject.iter_common_name().last()?.as_str().ok().filter(|name| !name.is_empty())?;
    let groups = subject.iter_attributes().filter(|entry| entry.attr_type().as_bytes().starts_with(&ORGANIZATION_DER));
    let mut user = User::new(name, groups.filter_map(|group| group.as_str().ok()));
    let fingerprint = digest::digest(&digest::SHA256, certificate.as_raw());
    let hex: String = fingerprint.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    user.extra.insert("authentication.kubernetes.io/credential-id".into(), vec![format!("X509SHA256={hex}")]);
    Some(user)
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
