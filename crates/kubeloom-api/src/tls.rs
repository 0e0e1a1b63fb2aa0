//! Which servers are believed, by a client or by an API server that calls a webhook.
//!
//! Chains and names are rustls's to check. The other rules are Go's: a trusted certificate may itself be the server's,
//! and it vouches for others only within its own limits, which rustls does not read.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, TrustAnchor, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, NamedGroup, OtherError, RootCertStore, SignatureScheme};
use webpki::{EndEntityCert, KeyUsage, VerifiedPath};
use x509_parser::prelude::{FromDer, X509Certificate, X509Version};

/// The program's own provider, if it has installed one.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange; a program can install a provider that has it")]
pub static CRYPTO: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| {
    CryptoProvider::get_default().cloned().unwrap_or_else(|| {
        let mut provider = rustls::crypto::ring::default_provider();
        // A client offers a key of its first group, and P-384 costs each side milliseconds.
        provider.kx_groups.sort_by_key(|group| group.name() == NamedGroup::secp384r1);
        Arc::new(provider)
    })
});

/// The certificates that vouch for a server.
#[derive(Debug)]
#[non_exhaustive]
pub enum Trust {
    /// The system's, read on first use.
    System(LazyLock<Vec<CertificateDer<'static>>>),
    /// These alone.
    Only(Vec<CertificateDer<'static>>),
    /// `insecure-skip-tls-verify`
    Anyone,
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
            Self::System(found) => &**found,
            Self::Only(trusted) => trusted,
            Self::Anyone => return Ok(ServerCertVerified::assertion()),
        };
        if trusted.contains(server) {
            usable(server, now)?;
        } else {
            verify_chain(server, intermediates, trusted, now)?;
        }
        verify_server_name(&ParsedCertificate::try_from(server)?, name).map(|()| ServerCertVerified::assertion())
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

fn verify_chain(
    server: &CertificateDer<'_>,
    intermediates: &[CertificateDer<'_>],
    trusted: &[CertificateDer<'_>],
    now: UnixTime,
) -> Result<(), rustls::Error> {
    let signs = |der: &&CertificateDer<'_>| X509Certificate::from_der(der).is_ok_and(|(_, it)| may_sign(&it));
    let intermediates: Vec<_> = intermediates.iter().filter(signs).cloned().collect();
    let (roots, depths): (Vec<_>, Vec<_>) = trusted.iter().filter_map(|der| authority(der, now)).unzip();
    let (store, algorithms) = (RootCertStore { roots }, CRYPTO.signature_verification_algorithms.all);
    let parsed = ParsedCertificate::try_from(server)?;
    verify_server_cert_signed_by_trust_anchor(&parsed, &store, &intermediates, now, algorithms)?;
    if depths.iter().all(|&depth| depth >= intermediates.len()) {
        return Ok(());
    }
    let is_short_enough = |path: &VerifiedPath<'_>| {
        let length = path.intermediate_certificates().count();
        let fits = store.roots.iter().zip(&depths).any(|(root, &depth)| root == path.anchor() && depth >= length);
        fits.then_some(()).ok_or(webpki::Error::PathLenConstraintViolated)
    };
    let refused = |cause| CertificateError::Other(OtherError(Arc::new(cause)));
    EndEntityCert::try_from(server)
        .map_err(refused)?
        .verify_for_usage(
            algorithms,
            &store.roots,
            &intermediates,
            now,
            KeyUsage::server_auth(),
            None,
            Some(&is_short_enough),
        )
        .map_err(refused)?;
    Ok(())
}

/// A trusted certificate that may vouch for others, with the number of intermediates that it allows.
fn authority(der: &CertificateDer<'_>, now: UnixTime) -> Option<(TrustAnchor<'static>, usize)> {
    let certificate = usable(der, now).ok().filter(may_sign)?;
    let limit = certificate.basic_constraints().ok()?.and_then(|it| it.value.path_len_constraint);
    Some((webpki::anchor_from_trusted_cert(der).ok()?.to_owned(), limit.map_or(usize::MAX, |limit| limit as usize)))
}

/// A trusted certificate, if `now` is within its life and nothing in it rules out servers.
fn usable(der: &[u8], now: UnixTime) -> Result<X509Certificate<'_>, CertificateError> {
    let (_, certificate) = X509Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)?;
    let life = certificate.validity();
    match i64::try_from(now.as_secs()).unwrap_or(i64::MAX) {
        now if now < life.not_before.timestamp() => Err(CertificateError::NotValidYet),
        now if now > life.not_after.timestamp() => Err(CertificateError::Expired),
        _ if certificate.iter_extensions().any(|it| it.critical && it.parsed_extension().unsupported()) => {
            Err(CertificateError::UnhandledCriticalExtension)
        }
        _ if !may_serve(&certificate) => Err(CertificateError::InvalidPurpose),
        _ => Ok(certificate),
    }
}

fn may_serve(certificate: &X509Certificate<'_>) -> bool {
    certificate.extended_key_usage().is_ok_and(|usage| usage.is_none_or(|it| it.value.server_auth || it.value.any))
}

/// Whether it may vouch for others. Version 1 has no extensions with which to say so.
pub fn may_sign(certificate: &X509Certificate<'_>) -> bool {
    (certificate.is_ca() || certificate.version() == X509Version::V1)
        && certificate.key_usage().is_ok_and(|usage| usage.is_none_or(|usage| usage.value.key_cert_sign()))
}
