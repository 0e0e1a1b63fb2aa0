//! Certificates for the keys of others. They are laid out here, by RFC 5280, since rcgen keeps one value for each
//! attribute of a subject, and a user has an `O` for each group.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use kubeloom_kinds::{AltNames, Attribute, CertificateRequest};
use rcgen::SigningKey;
use x509_parser::prelude::{ParsedExtension, X509Certificate, parse_x509_pem};
use yasna::models::{ObjectIdentifier, TaggedDerValue};
use yasna::tags::{TAG_GENERALIZEDTIME, TAG_OID, TAG_PRINTABLESTRING, TAG_UTCTIME, TAG_UTF8STRING};
use yasna::{DERWriter, DERWriterSeq, Tag, construct_der};

use super::secrets::{pem, secret};
use super::{KeyError, Keys, failed};

const VERSION_3: u8 = 2;
const KEY_USAGE: &[u64] = &[2, 5, 29, 15];
const SUBJECT_ALT_NAME: &[u64] = &[2, 5, 29, 17];
const BASIC_CONSTRAINTS: &[u64] = &[2, 5, 29, 19];
const AUTHORITY_KEY_IDENTIFIER: &[u64] = &[2, 5, 29, 35];
const EXTENDED_KEY_USAGE: &[u64] = &[2, 5, 29, 37];

/// The usages that a built-in signer can grant: bits of `keyUsage`, and purposes in `extendedKeyUsage`.
const USAGE_BITS: [(&str, u8); 2] = [("digital signature", 0x80), ("key encipherment", 0x20)];
const PURPOSES: [(&str, &[u64]); 2] =
    [("server auth", &[1, 3, 6, 1, 5, 5, 7, 3, 1]), ("client auth", &[1, 3, 6, 1, 5, 5, 7, 3, 2])];

impl Keys {
    /// The certificate for `request`, in PEM. It is never an authority's. `usages` are named as in the API.
    pub fn certify(
        &self,
        request: &CertificateRequest,
        usages: &[String],
        validity: RangeInclusive<Timestamp>,
    ) -> Result<String, KeyError> {
        let (_, root) = parse_x509_pem(self.secrets.authority.certificate.as_bytes()).map_err(failed)?;
        let (root, serial_number) = (root.parse_x509().map_err(failed)?, secret::<16>()?);
        let signed = sequence(|fields| {
            fields.next().write_tagged(Tag::context(0), |version| version.write_u8(VERSION_3));
            fields.next().write_bigint_bytes(&serial_number, true);
            algorithm(fields.next(), &root);
            fields.next().write_der(root.subject().as_raw());
            fields.next().write_sequence(|ends| {
                time(ends.next(), *validity.start());
                time(ends.next(), *validity.end());
            });
            fields.next().write_sequence(|name| subject(name, &request.subject));
            fields.next().write_der(&request.public_key);
            fields.next().write_tagged(Tag::context(3), |field| {
                field.write_sequence(|list| extensions(list, request, usages, &root));
            });
        });
        let signature = self.secrets.authority_key()?.sign(&signed).map_err(failed)?;
        let certificate = sequence(|fields| {
            fields.next().write_der(&signed);
            algorithm(fields.next(), &root);
            fields.next().write_bitvec_bytes(&signature, 8 * signature.len());
        });
        Ok(pem("CERTIFICATE", &certificate))
    }
}

/// The values of one attribute form a set, which DER sorts. So a user's groups come shortest first, as upstream.
fn subject(name: &mut DERWriterSeq<'_>, attributes: &[(Attribute, Vec<String>)]) {
    let is_printable = |byte: u8| byte.is_ascii_alphanumeric() || b" '()+,-./:=?".contains(&byte);
    for (attribute, values) in attributes {
        name.next().write_set_of(|set| {
            for value in values {
                let tag = if value.bytes().all(is_printable) { TAG_PRINTABLESTRING } else { TAG_UTF8STRING };
                set.next().write_sequence(|entry| {
                    oid(entry.next(), &attribute.oid());
                    primitive(entry.next(), tag, value.as_bytes());
                });
            }
        });
    }
}

fn extensions(
    list: &mut DERWriterSeq<'_>,
    request: &CertificateRequest,
    usages: &[String],
    root: &X509Certificate<'_>,
) {
    let mut add = |id, is_critical, value: Vec<u8>| {
        list.next().write_sequence(|extension| {
            oid(extension.next(), id);
            if is_critical {
                extension.next().write_bool(true);
            }
            extension.next().write_bytes(&value);
        });
    };
    let is_asked = |name: &str| usages.iter().any(|usage| usage == name);
    let bits = USAGE_BITS.iter().filter(|(name, _)| is_asked(name)).fold(0, |bits, (_, bit)| bits | bit);
    if bits != 0 {
        let length = 8 - bits.trailing_zeros() as usize;
        add(KEY_USAGE, true, construct_der(|value| value.write_bitvec_bytes(&[bits], length)));
    }
    let purposes = PURPOSES.iter().filter(|(name, _)| is_asked(name));
    add(EXTENDED_KEY_USAGE, false, sequence(|value| purposes.for_each(|(_, id)| oid(value.next(), id))));
    // Left empty, it says that this is no authority.
    add(BASIC_CONSTRAINTS, true, sequence(|_| {}));
    for extension in root.extensions() {
        if let ParsedExtension::SubjectKeyIdentifier(key) = extension.parsed_extension() {
            let value = sequence(|value| primitive(value.next(), Tag::context(0), key.0));
            add(AUTHORITY_KEY_IDENTIFIER, false, value);
        }
    }
    if !request.alt_names.is_empty() {
        let value = sequence(|value| alt_names(value, &request.alt_names));
        add(SUBJECT_ALT_NAME, request.subject.is_empty(), value);
    }
}

fn alt_names(list: &mut DERWriterSeq<'_>, names: &AltNames) {
    let mut add = |kind, name: &[u8]| primitive(list.next(), Tag::context(kind), name);
    names.dns.iter().for_each(|name| add(2, name.as_bytes()));
    names.emails.iter().for_each(|address| add(1, address.as_bytes()));
    names.ips.iter().for_each(|address| match address {
        IpAddr::V4(address) => add(7, &address.octets()),
        IpAddr::V6(address) => add(7, &address.octets()),
    });
    names.uris.iter().for_each(|uri| add(6, uri.as_bytes()));
}

/// A year has two digits until 2050. A manual clock may be set before 1970, but rustls reads no such date.
fn time(writer: DERWriter<'_>, time: Timestamp) {
    const YEAR_2050: Timestamp = Timestamp::constant(2_524_608_000, 0);
    let (tag, format) =
        if time < YEAR_2050 { (TAG_UTCTIME, "%y%m%d%H%M%SZ") } else { (TAG_GENERALIZEDTIME, "%Y%m%d%H%M%SZ") };
    primitive(writer, tag, time.max(Timestamp::UNIX_EPOCH).strftime(format).to_string().as_bytes());
}

/// The authority signs as it signed itself.
fn algorithm(writer: DERWriter<'_>, root: &X509Certificate<'_>) {
    writer.write_sequence(|fields| primitive(fields.next(), TAG_OID, root.signature_algorithm.algorithm.as_bytes()));
}

fn sequence(fields: impl FnOnce(&mut DERWriterSeq<'_>)) -> Vec<u8> {
    construct_der(|writer| writer.write_sequence(fields))
}

fn oid(writer: DERWriter<'_>, arcs: &[u64]) {
    writer.write_oid(&ObjectIdentifier::from_slice(arcs));
}

fn primitive(writer: DERWriter<'_>, tag: Tag, contents: &[u8]) {
    writer.write_tagged_der(&TaggedDerValue::from_tag_and_bytes(tag, contents.into()));
}
