//! Whether a certificate request was signed by its own key. What cannot be verified is refused.
//!
//! `ring` is fast, but lacks keys and hashes that upstream takes, such as P-521 and RSA of 1,024 bits. So what it does
//! not pass is worked out again on the big integers that the X.509 parser brings. All the numbers are public, so that
//! need not take constant time. RustCrypto's curves and RSA would lengthen every user's first build for these rare keys.

mod ecdsa;
mod rsa;

use ring::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY as SHA1, SHA256, SHA384, SHA512};
use x509_parser::asn1_rs::Tag;
use x509_parser::prelude::{AlgorithmIdentifier, SubjectPublicKeyInfo, X509CertificationRequest};
use x509_parser::signature_algorithm::RsaSsaPssParams;

const UNIMPLEMENTED: &str = "x509: cannot verify signature: algorithm unimplemented";

enum Key {
    Rsa(rsa::Key),
    Ecdsa(Box<ecdsa::Key>),
    Ed25519,
}

#[derive(Clone, Copy)]
enum Scheme {
    Pkcs1(&'static Algorithm),
    Pss(&'static Algorithm),
    Ecdsa(&'static Algorithm),
    Ed25519,
}

/// Fails with the reason, in upstream's words, why a request does not show that its sender holds the key.
pub fn verify(request: &X509CertificationRequest<'_>) -> Result<(), String> {
    let info = &request.certification_request_info;
    let (key, scheme) = (Key::of(&info.subject_pki)?, Scheme::of(&request.signature_algorithm)?);
    let (message, signature) = (info.raw, &*request.signature_value.data);
    let ring_passes = || request.verify_signature().is_ok();
    let is_sound = match (&key, scheme) {
        (Key::Rsa(key), Scheme::Pkcs1(hash)) => ring_passes() || key.signed_pkcs1(hash, message, signature),
        (Key::Rsa(key), Scheme::Pss(hash)) => ring_passes() || key.signed_pss(hash, message, signature),
        (Key::Ecdsa(key), Scheme::Ecdsa(hash)) => ring_passes() || key.signed(hash, message, signature),
        (Key::Ed25519, Scheme::Ed25519) => ring_passes(),
        _ => return Err("x509: the signature algorithm is for another type of key".into()),
    };
    match key {
        _ if is_sound => Ok(()),
        Key::Rsa(_) => Err("crypto/rsa: verification error".into()),
        Key::Ecdsa(_) => Err("x509: ECDSA verification failure".into()),
        Key::Ed25519 => Err("x509: Ed25519 verification failure".into()),
    }
}

impl Key {
    fn of(info: &SubjectPublicKeyInfo<'_>) -> Result<Self, String> {
        let bytes = &*info.subject_public_key.data;
        match info.algorithm.algorithm.to_id_string().as_str() {
            "1.2.840.113549.1.1.1" => rsa::Key::parse(bytes).map(Self::Rsa),
            "1.2.840.10045.2.1" => {
                let name = info.algorithm.parameters().filter(|it| it.tag() == Tag::Oid);
                let curve = name.and_then(|it| it.as_oid().ok()).ok_or("x509: invalid ECDSA parameters")?;
                Ok(Self::Ecdsa(Box::new(ecdsa::Key::parse(&curve.to_id_string(), bytes)?)))
            }
            "1.3.101.112" => Ok(Self::Ed25519),
            _ => Err(UNIMPLEMENTED.into()),
        }
    }
}

impl Scheme {
    fn of(identifier: &AlgorithmIdentifier<'_>) -> Result<Self, &'static str> {
        Ok(match identifier.algorithm.to_id_string().as_str() {
            "1.2.840.113549.1.1.4" => return Err("x509: cannot verify signature: insecure algorithm MD5-RSA"),
            "1.2.840.113549.1.1.5" | "1.3.14.3.2.29" => Self::Pkcs1(&SHA1),
            "1.2.840.113549.1.1.10" => Self::Pss(pss_hash(identifier).ok_or(UNIMPLEMENTED)?),
            "1.2.840.113549.1.1.11" => Self::Pkcs1(&SHA256),
            "1.2.840.113549.1.1.12" => Self::Pkcs1(&SHA384),
            "1.2.840.113549.1.1.13" => Self::Pkcs1(&SHA512),
            "1.2.840.10045.4.1" => Self::Ecdsa(&SHA1),
            "1.2.840.10045.4.3.2" => Self::Ecdsa(&SHA256),
            "1.2.840.10045.4.3.3" => Self::Ecdsa(&SHA384),
            "1.2.840.10045.4.3.4" => Self::Ecdsa(&SHA512),
            "1.3.101.112" => Self::Ed25519,
            _ => return Err(UNIMPLEMENTED),
        })
    }
}

/// Upstream takes PSS only with one hash for the message and the mask, and a salt of that hash's length.
fn pss_hash(identifier: &AlgorithmIdentifier<'_>) -> Option<&'static Algorithm> {
    const MGF1: &str = "1.2.840.113549.1.1.8";
    let parameters = RsaSsaPssParams::try_from(identifier.parameters()?).ok()?;
    let (name, mask) = (parameters.hash_algorithm_oid().to_id_string(), parameters.mask_gen_algorithm().ok()?);
    let hash = match name.as_str() {
        "2.16.840.1.101.3.4.2.1" => &SHA256,
        "2.16.840.1.101.3.4.2.2" => &SHA384,
        "2.16.840.1.101.3.4.2.3" => &SHA512,
        _ => return None,
    };
    let is_usual = mask.mgf.to_id_string() == MGF1
        && mask.hash.to_id_string() == name
        && parameters.salt_length() as usize == hash.output_len()
        && parameters.trailer_field() == 1;
    is_usual.then_some(hash)
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use x509_parser::prelude::FromDer;

    use super::*;

    fn verdict(der: &[u8]) -> String {
        verify(&X509CertificationRequest::from_der(der).unwrap().1).err().unwrap_or_else(|| "accepted".into())
    }

    #[test]
    fn a_request_and_its_forgery_get_upstreams_verdicts() {
        for line in include_str!("requests.txt").lines().filter(|line| !line.starts_with('#')) {
            let [name, as_signed, as_forged, request] = line.split(" | ").collect::<Vec<_>>().try_into().unwrap();
            let mut der = BASE64_STANDARD.decode(request).unwrap();
            assert_eq!(verdict(&der), as_signed, "{name}");
            let subject = der.windows(7).position(|bytes| bytes == b"ann-the").unwrap();
            der[subject..subject + 3].copy_from_slice(b"eve");
            assert_eq!(verdict(&der), as_forged, "{name}");
        }
    }
}
