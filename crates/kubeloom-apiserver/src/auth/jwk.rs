//! The keys that sign and verify JSON Web Tokens, by RFC 7517 and 7518.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use kubeloom_api::value::{Value, json};
use ring::digest::{SHA256, digest};
use ring::signature::{self, UnparsedPublicKey, VerificationAlgorithm};
use rustls::SignatureScheme;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::{PemObject, SectionKind};
use rustls::sign::{self, Signer};
use x509_parser::oid_registry::{OID_EC_P256, OID_NIST_EC_P384};
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo, parse_x509_certificate};
use x509_parser::public_key::PublicKey as Parsed;

use super::{Cause, tls};

const UNSUPPORTED: &str = "a key is not RSA of 2048 bits or more, P-256 or P-384";

/// As upstream, it follows from the kind of key.
#[derive(Clone, Copy, PartialEq)]
enum Algorithm {
    Rs256,
    Es256,
    Es384,
}

impl Algorithm {
    fn name(self) -> &'static str {
        match self {
            Self::Rs256 => "RS256",
            Self::Es256 => "ES256",
            Self::Es384 => "ES384",
        }
    }

    fn verification(self) -> &'static dyn VerificationAlgorithm {
        match self {
            Self::Rs256 => &signature::RSA_PKCS1_2048_8192_SHA256,
            Self::Es256 => &signature::ECDSA_P256_SHA256_FIXED,
            Self::Es384 => &signature::ECDSA_P384_SHA384_FIXED,
        }
    }

    fn scheme(self) -> SignatureScheme {
        match self {
            Self::Rs256 => SignatureScheme::RSA_PKCS1_SHA256,
            Self::Es256 => SignatureScheme::ECDSA_NISTP256_SHA256,
            Self::Es384 => SignatureScheme::ECDSA_NISTP384_SHA384,
        }
    }
}

#[derive(Clone)]
pub struct PublicKey {
    /// The `kid`, which is a digest of the key.
    pub id: String,
    algorithm: Algorithm,
    /// As ring takes it.
    bits: Vec<u8>,
    /// The modulus and the exponent, or the two coordinates.
    numbers: [Vec<u8>; 2],
}

impl PublicKey {
    /// Those of every public key, certificate and private key in `pem`.
    pub fn all_in(pem: &str) -> Result<Vec<Self>, Cause> {
        let mut keys = Vec::new();
        for section in <(SectionKind, Vec<u8>)>::pem_slice_iter(pem.as_bytes()) {
            match section? {
                (SectionKind::PublicKey, der) => keys.push(Self::parse(&der)?),
                (SectionKind::Certificate, der) => {
                    keys.push(Self::parse(parse_x509_certificate(&der)?.1.public_key().raw)?)
                }
                (kind, der) => {
                    let Some(private) = PrivateKeyDer::from_pem(kind, der) else { continue };
                    keys.push(Self::of(&*tls::load(private).map_err(|_| UNSUPPORTED)?)?);
                }
            }
        }
        if keys.is_empty() { Err("there is no key or certificate in PEM".into()) } else { Ok(keys) }
    }

    fn of(private: &dyn sign::SigningKey) -> Result<Self, Cause> {
        Self::parse(&private.public_key().ok_or(UNSUPPORTED)?)
    }

    /// `der` is a SubjectPublicKeyInfo.
    fn parse(der: &[u8]) -> Result<Self, Cause> {
        let (_, info) = SubjectPublicKeyInfo::from_der(der)?;
        let curve = info.algorithm.parameters.as_ref().and_then(|parameters| parameters.as_oid().ok());
        let coordinates = |point: &[u8]| {
            let both = point.strip_prefix(&[4]).ok_or("a key's point is compressed")?;
            Ok::<_, Cause>(<[_; 2]>::from(both.split_at(both.len() / 2)).map(Vec::from))
        };
        let (algorithm, numbers) = match info.parsed()? {
            Parsed::RSA(key) if unsigned(key.modulus).len() >= 256 => {
                (Algorithm::Rs256, [key.modulus, key.exponent].map(|number| unsigned(number).to_vec()))
            }
            Parsed::EC(point) if curve == Some(OID_EC_P256) => (Algorithm::Es256, coordinates(point.data())?),
            Parsed::EC(point) if curve == Some(OID_NIST_EC_P384) => (Algorithm::Es384, coordinates(point.data())?),
            _ => return Err(UNSUPPORTED.into()),
        };
        let id = BASE64.encode(digest(&SHA256, der));
        Ok(Self { id, algorithm, bits: info.subject_public_key.data.to_vec(), numbers })
    }

    /// The `alg` of what it verifies.
    pub fn algorithm(&self) -> &'static str {
        self.algorithm.name()
    }

    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        UnparsedPublicKey::new(self.algorithm.verification(), &self.bits).verify(message, signature).is_ok()
    }

    pub fn to_jwk(&self) -> Value {
        let (kid, alg, [first, second]) =
            (&self.id, self.algorithm(), self.numbers.each_ref().map(|it| BASE64.encode(it)));
        let on_curve =
            |crv| json!({"use": "sig", "kty": "EC", "kid": kid, "crv": crv, "alg": alg, "x": first, "y": second});
        match self.algorithm {
            Algorithm::Rs256 => json!({"use": "sig", "kty": "RSA", "kid": kid, "alg": alg, "n": first, "e": second}),
            Algorithm::Es256 => on_curve("P-256"),
            Algorithm::Es384 => on_curve("P-384"),
        }
    }
}

pub struct SigningKey {
    pub public: PublicKey,
    signer: Box<dyn Signer>,
}

impl SigningKey {
    pub fn parse(pem: &str) -> Result<Self, Cause> {
        let private = tls::private_key(pem)?;
        let public = PublicKey::of(&*private)?;
        Ok(Self { signer: private.choose_scheme(&[public.algorithm.scheme()]).ok_or(UNSUPPORTED)?, public })
    }

    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Cause> {
        let signature = self.signer.sign(message)?;
        if self.public.algorithm == Algorithm::Rs256 {
            return Ok(signature);
        }
        // TLS writes the two numbers as DER, and a token side by side, each as wide as a coordinate.
        let width = self.public.numbers[0].len();
        let numbers = yasna::parse_der(&signature, |pair| pair.collect_sequence_of(|it| it.read_bigint_bytes()));
        let padded = |(number, _): &(Vec<u8>, bool)| {
            let digits = unsigned(number);
            [&vec![0; width.saturating_sub(digits.len())], digits].concat()
        };
        Ok(numbers.map_err(|error| error.to_string())?.iter().flat_map(padded).collect())
    }
}

/// DER puts a zero before a number whose first bit is set.
fn unsigned(number: &[u8]) -> &[u8] {
    number.strip_prefix(&[0]).unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_ECDSA_P384_SHA384, PKCS_ED25519};

    use super::*;

    /// One signature in 128 has a number that is short of its width.
    #[test]
    fn each_signature_has_the_width_that_verifies() {
        let key = SigningKey::parse(&KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap().serialize_pem()).unwrap();
        for message in (0..600_u32).map(u32::to_be_bytes) {
            assert!(key.public.verifies(&message, &key.sign(&message).unwrap()));
        }
        assert!(!key.public.verifies(b"another", &key.sign(b"one").unwrap()));
    }

    #[test]
    fn a_key_has_one_id_in_all_its_forms() {
        let pair = KeyPair::generate_for(&PKCS_ECDSA_P384_SHA384).unwrap();
        let certificate = rcgen::CertificateParams::default().self_signed(&pair).unwrap();
        let all =
            PublicKey::all_in(&[pair.serialize_pem(), pair.public_key_pem(), certificate.pem()].concat()).unwrap();
        let signing = SigningKey::parse(&pair.serialize_pem()).unwrap().public.to_jwk();
        assert_eq!(all.iter().map(PublicKey::to_jwk).collect::<Vec<_>>(), vec![signing.clone(); 3]);
        assert_eq!([&signing["alg"], &signing["crv"]], ["ES384", "P-384"]);
    }

    #[test]
    fn a_key_that_upstream_would_not_take_is_refused() {
        let edwards = KeyPair::generate_for(&PKCS_ED25519).unwrap().serialize_pem();
        assert_eq!(SigningKey::parse(&edwards).err().unwrap().to_string(), UNSUPPORTED);
        assert!(PublicKey::all_in("not a key").is_err());
    }
}
