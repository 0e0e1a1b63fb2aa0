//! The input is a certificate request in DER. One whose signature is accepted is refused for another subject.

#![no_main]

use x509_parser::oid_registry::OID_SIG_ED25519;
use x509_parser::prelude::{FromDer, X509CertificationRequest};

#[path = "../../crates/kubeloom-kinds/src/signature/mod.rs"]
mod signature;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok((_, mut request)) = X509CertificationRequest::from_der(input) else { return };
    // Ed25519 is ring's alone, and has keys for which one signature fits every message.
    if signature::verify(&request).is_ok() && request.signature_algorithm.algorithm != OID_SIG_ED25519 {
        request.certification_request_info.raw = b"another subject";
        assert!(signature::verify(&request).is_err());
    }
});
