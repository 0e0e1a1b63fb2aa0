//! Certificates and keys, and the TLS settings made of them.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use kubeloom_api::tls::{CRYPTO, Trust};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, InconsistentKeys};

use crate::{Error, ErrorKind, Result};

/// Certificates or a key, as a kubeconfig gives them.
#[derive(Clone)]
pub(crate) enum Pem {
    File(PathBuf),
    Data(Vec<u8>),
}

/// A client certificate with its key.
#[derive(Clone)]
pub(crate) struct Identity(Arc<CertifiedKey>);

impl Pem {
    pub fn read(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::File(path) => std::fs::read(path).map(Cow::from).map_err(|cause| Error::unreadable(path, cause)),
            Self::Data(bytes) => Ok(bytes.into()),
        }
    }
}

impl Identity {
    pub fn new(certificate: &[u8], key: &[u8]) -> Result<Self> {
        let faulty = |problem| Error::new(ErrorKind::Config, problem);
        let chain = certificates(certificate, "the client certificate")?;
        let key = PrivateKeyDer::from_pem_slice(key)
            .map_err(|_| faulty("the client key is not an unencrypted key in PEM"))?;
        let key = CRYPTO.key_provider.load_private_key(key).map_err(|_| {
            faulty("the client key is not supported").with_hint("use RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519")
        })?;
        let pair = CertifiedKey::new(chain, key);
        // Any other failure is about the certificate's form, such as version 1, which is for the server to judge.
        match pair.keys_match() {
            Err(rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => {
                Err(faulty("the client key does not belong to the client certificate"))
            }
            _ => Ok(Self(Arc::new(pair))),
        }
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.0.cert == other.0.cert
    }
}

fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().collect();
    if found.is_empty() {
        return Err(Error::new(ErrorKind::Config, format!("{what} holds no certificate in PEM")));
    }
    Ok(found)
}

pub(super) fn config(trust: Arc<Trust>, identity: Option<&Identity>) -> Result<ClientConfig> {
    let builder = ClientConfig::builder_with_provider(CRYPTO.clone())
        .with_safe_default_protocol_versions()
        .map_err(|cause| Error::new(ErrorKind::Config, cause))?
        .dangerous()
        .with_custom_certificate_verifier(trust);
    Ok(match identity {
        Some(Identity(pair)) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(pair.clone()))),
        None => builder.with_no_client_auth(),
    })
}

/// The certificates in `pem`, or the system's if it is empty.
pub(crate) fn trust_in(pem: &[u8]) -> Result<Trust> {
    match pem {
        [] => Ok(Trust::System(LazyLock::new(|| rustls_native_certs::load_native_certs().certs))),
        _ => certificates(pem, "the certificate authority").map(Trust::Only),
    }
}
