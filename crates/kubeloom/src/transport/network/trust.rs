//! Which servers are believed.
//!
//! Chains and names are rustls's to check. Two rules are Go's, and so kubectl's: a trusted certificate may itself be
//! the server's, and it vouches for others only if it is an authority that has not expired.

use std::sync::OnceLock;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};
use x509_parser::prelude::{FromDer, X509Certificate, X509Version};

use super::tls::{CRYPTO, certificates};

/// The certificates that vouch for a server.
#[derive(Debug)]
pub(crate) enum Trust {
    /// The system's, read on first use.
    System(OnceLock<Vec<CertificateDer<'static>>>),
    Only(Vec<CertificateDer<'static>>),
    /// `insecure-skip-tls-verify`
    Anyone,
}

impl Trust {
    /// The certificates in `pem`, or the system's if it is empty.
    pub fn from_pem(pem: &[u8]) -> crate::Result<Self> {
        match pem {
            [] => Ok(Self::System(OnceLock::new())),
            _ => certificates(pem, "the certificate authority").map(Self::Only),
        }
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let trusted = match self {
            Self::System(found) => found.get_or_init(|| rustls_native_certs::load_native_certs().certs),
            Self::Only(trusted) => trusted,
            Self::Anyone => return Ok(ServerCertVerified::assertion()),
        };
        let parsed = ParsedCertificate::try_from(server)?;
        if trusted.contains(server) {
            may_serve(&current(server, now)?)?;
        } else {
            let mut roots = RootCertStore::empty();
            let authorities = trusted.iter().filter(|it| current(it, now).is_ok_and(|it| may_sign(&it)));
            roots.add_parsable_certificates(authorities.cloned());
            let algorithms = CRYPTO.signature_verification_algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, algorithms)?;
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self {
            Self::Anyone => Ok(HandshakeSignatureValid::assertion()),
            _ => verify_tls12_signature(message, server, signed, &CRYPTO.signature_verification_algorithms),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self {
            Self::Anyone => Ok(HandshakeSignatureValid::assertion()),
            _ => verify_tls13_signature(message, server, signed, &CRYPTO.signature_verification_algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        CRYPTO.signature_verification_algorithms.supported_schemes()
    }
}

/// The certificate, if `now` is within its life.
fn current(der: &[u8], now: UnixTime) -> Result<X509Certificate<'_>, CertificateError> {
    let (_, certificate) = X509Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)?;
    let life = certificate.validity();
    match i64::try_from(now.as_secs()).unwrap_or(i64::MAX) {
        now if now < life.not_before.timestamp() => Err(CertificateError::NotValidYet),
        now if now > life.not_after.timestamp() => Err(CertificateError::Expired),
        _ => Ok(certificate),
    }
}

fn may_serve(certificate: &X509Certificate<'_>) -> Result<(), CertificateError> {
    match certificate.extended_key_usage() {
        Ok(usage) if usage.as_ref().is_none_or(|usage| usage.value.server_auth || usage.value.any) => Ok(()),
        _ => Err(CertificateError::InvalidPurpose),
    }
}

/// Version 1 has no extensions with which to say so.
fn may_sign(certificate: &X509Certificate<'_>) -> bool {
    (certificate.is_ca() || certificate.version() == X509Version::V1)
        && certificate.key_usage().is_ok_and(|usage| usage.is_none_or(|usage| usage.value.key_cert_sign()))
}
