//! What a signer takes from a PKCS #10 request: the subject, the alternative names and the public key. Whatever else it
//! asks for, such as to be an authority, is never read.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use x509_parser::asn1_rs::Tag;
use x509_parser::pem::Pem;
use x509_parser::prelude::{
    AttributeTypeAndValue, FromDer, GeneralName, ParsedExtension, X509CertificationRequest, X509Name,
};

/// The `spec.request` of a CertificateSigningRequest.
pub struct CertificateRequest {
    /// Each attribute that the subject has, with its values, in the order of upstream's certificates.
    pub subject: Vec<(Attribute, Vec<String>)>,
    /// Its `subjectAltName`.
    pub alt_names: AltNames,
    /// Its `SubjectPublicKeyInfo`, in DER.
    pub public_key: Vec<u8>,
}

/// The parts of a subject that upstream's signers keep, each numbered as in its object identifier, 2.5.4.N.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are X.520's own")]
pub enum Attribute {
    Country = 6,
    Province = 8,
    Locality = 7,
    Street = 9,
    PostalCode = 17,
    Organization = 10,
    OrganizationalUnit = 11,
    CommonName = 3,
    SerialNumber = 5,
}

/// The kinds of alternative name that upstream's signers keep.
#[derive(Default)]
#[expect(missing_docs, reason = "each is its own description")]
pub struct AltNames {
    pub dns: Vec<String>,
    pub emails: Vec<String>,
    pub ips: Vec<IpAddr>,
    pub uris: Vec<String>,
}

impl CertificateRequest {
    /// Reads a PEM file in base64, as the API carries it.
    pub fn parse(encoded: &str) -> Option<Self> {
        let block = pem_blocks(encoded).into_iter().next()?;
        let (_, request) = X509CertificationRequest::from_der(&block.contents).ok()?;
        let mut alt_names = AltNames::default();
        for extension in request.requested_extensions().into_iter().flatten() {
            if let ParsedExtension::SubjectAlternativeName(names) = extension {
                names.general_names.iter().for_each(|name| alt_names.add(name));
            }
        }
        let info = &request.certification_request_info;
        let subject = Attribute::ALL.into_iter().map(|attribute| (attribute, attribute.values_in(&info.subject)));
        let subject = subject.filter(|(_, values)| !values.is_empty()).collect();
        Some(Self { subject, alt_names, public_key: info.subject_pki.raw.into() })
    }

    /// The user that its certificate would stand for; empty if it names none.
    pub fn common_name(&self) -> &str {
        self.values(Attribute::CommonName).first().map_or("", String::as_str)
    }

    /// The groups of that user.
    pub fn organizations(&self) -> &[String] {
        self.values(Attribute::Organization)
    }

    fn values(&self, wanted: Attribute) -> &[String] {
        self.subject.iter().find(|(attribute, _)| *attribute == wanted).map_or(&[], |(_, values)| values)
    }
}

impl Attribute {
    const ALL: [Self; 9] = [
        Self::Country,
        Self::Province,
        Self::Locality,
        Self::Street,
        Self::PostalCode,
        Self::Organization,
        Self::OrganizationalUnit,
        Self::CommonName,
        Self::SerialNumber,
    ];

    /// Its object identifier.
    pub fn oid(self) -> [u64; 4] {
        [2, 5, 4, self as u64]
    }

    fn values_in(self, subject: &X509Name<'_>) -> Vec<String> {
        let is_own = |entry: &&AttributeTypeAndValue<'_>| entry.attr_type().iter().is_some_and(|it| it.eq(self.oid()));
        let values = subject.iter_attributes().filter(is_own).filter_map(text);
        match self {
            // A subject has one of each, and the last one given counts.
            Self::CommonName | Self::SerialNumber => values.last().filter(|it| !it.is_empty()).into_iter().collect(),
            _ => values.collect(),
        }
    }
}

/// Older tools still write Latin-1 and UTF-16.
fn text(entry: &AttributeTypeAndValue<'_>) -> Option<String> {
    let bytes = entry.as_slice();
    match entry.attr_value().tag() {
        Tag::T61String => Some(bytes.iter().copied().map(char::from).collect()),
        Tag::BmpString => {
            let units = bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes);
            char::decode_utf16(units).map(Result::ok).collect()
        }
        _ => entry.as_str().ok().map(String::from),
    }
}

impl AltNames {
    /// Whether there is none of any kind.
    pub fn is_empty(&self) -> bool {
        self.dns.is_empty() && self.emails.is_empty() && self.ips.is_empty() && self.uris.is_empty()
    }

    fn add(&mut self, name: &GeneralName<'_>) {
        match *name {
            GeneralName::DNSName(name) => self.dns.push(name.into()),
            GeneralName::RFC822Name(address) => self.emails.push(address.into()),
            GeneralName::URI(uri) => self.uris.push(uri.into()),
            GeneralName::IPAddress(octets) => {
                let v4 = <[u8; 4]>::try_from(octets).map(IpAddr::from);
                let address = v4.or_else(|_| <[u8; 16]>::try_from(octets).map(IpAddr::from));
                self.ips.extend(address.map(|address| address.to_canonical()));
            }
            _ => {}
        }
    }
}

/// When the first certificate in a `status.certificate` expires.
pub fn certificate_expiry(encoded: &str) -> Option<Timestamp> {
    let seconds = pem_blocks(encoded).first()?.parse_x509().ok()?.validity().not_after.timestamp();
    Timestamp::from_second(seconds).ok()
}

pub(crate) fn pem_blocks(encoded: &str) -> Vec<Pem> {
    let text = BASE64_STANDARD.decode(encoded).unwrap_or_default();
    Pem::iter_from_buffer(&text).map_while(Result::ok).collect()
}
