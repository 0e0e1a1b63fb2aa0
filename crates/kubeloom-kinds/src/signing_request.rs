//! CertificateSigningRequest, with its `approval` and `status`.

use std::collections::HashSet;

use kubeloom_api::age::human_duration;
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain, path_segment};
use kubeloom_api::status::Status;
use kubeloom_api::time::stamp;
use kubeloom_api::user::MASTERS;
use kubeloom_api::value::Value;
use x509_parser::prelude::{FromDer, X509CertificationRequest};

use super::table::condition;
use super::{Column, Field, Strategy, Traits};
use crate::certificate_request::{CertificateRequest, pem_blocks};
use crate::signature;
use crate::strategy::{Write, at_own_paths};

/// The conditions that are never taken back.
const VERDICTS: [&str; 3] = ["Approved", "Denied", "Failed"];
#[rustfmt::skip]
const USAGES: &[&str] = &[
    "any", "cert sign", "client auth", "code signing", "content commitment", "crl sign", "data encipherment",
    "decipher only", "digital signature", "email protection", "encipher only", "ipsec end system", "ipsec tunnel",
    "ipsec user", "key agreement", "key encipherment", "microsoft sgc", "netscape sgc", "ocsp signing", "s/mime",
    "server auth", "signing", "timestamping",
];

pub struct SigningRequest;

impl Strategy for SigningRequest {
    fn traits(&self) -> Traits {
        Traits { name: path_segment, ..Traits::BUILT_IN }
    }

    fn prepare(&self, object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        match write.old {
            Some(old) => revise(object, old, write),
            None => {
                let requester = Value::serialized(write.user);
                for field in ["username", "uid", "groups", "extra"] {
                    object.field("spec").copy_field(field, &requester);
                }
            }
        }
        Ok(())
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        validate_spec(object.at("spec"));
        conditions(object.at("status.conditions"));
        if let Some(old) = write.old {
            verdicts_stand(object, old, write.subresource == "approval");
            certificate(object.at("status.certificate"));
        }
    }

    fn columns(&self) -> Vec<Column> {
        let duration = |object: &Value| object["spec"]["expirationSeconds"].as_i64().map(human_duration);
        vec![
            Column::name(),
            Column::age(),
            Column::text_or("SignerName", "spec.signerName", "<none>"),
            Column::text("Requestor", "spec.username"),
            Column::string("RequestedDuration", move |object| duration(object).unwrap_or_else(|| "<none>".into())),
            Column::string("Condition", progress),
        ]
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        at_own_paths(&["spec.signerName"])
    }
}

/// Undoes what this write may not change, and dates the conditions.
fn revise(object: &mut Value, old: &Value, write: &Write<'_>) {
    object.copy_field("spec", old);
    let status = object.field("status");
    if write.subresource == "approval" {
        status.copy_field("certificate", &old["status"]);
    }
    for new in status.get_mut("conditions").into_iter().flat_map(Value::items_mut) {
        let before = condition(old, new["type"].text());
        if before["status"] == new["status"] && new["lastTransitionTime"].is_null() {
            new.copy_field("lastTransitionTime", before);
        }
        new.set_if_null("lastUpdateTime", stamp(write.now));
        new.set_if_null("lastTransitionTime", stamp(write.now));
    }
}

/// Whether the `spec.request` of a CertificateSigningRequest puts its subject in `system:masters`.
pub fn asks_for_masters(request: &Value) -> bool {
    CertificateRequest::parse(request.text())
        .is_some_and(|request| request.organizations().iter().any(|it| it == MASTERS))
}

fn validate_spec(spec: Field<'_>) {
    let request = spec.at("request");
    match pem_blocks(request.text()).first().filter(|block| block.label == "CERTIFICATE REQUEST") {
        None => request.invalid_as(request.value.clone(), "PEM block type must be CERTIFICATE REQUEST"),
        Some(block) => match X509CertificationRequest::from_der(&block.contents) {
            Ok((_, parsed)) => signature::verify(&parsed).err().into_iter().for_each(|why| request.invalid(why)),
            Err(why) => request.invalid(why),
        },
    }
    let (usages, mut seen) = (spec.at("usages"), HashSet::new());
    usages.required();
    for usage in usages.each() {
        usage.one_of(USAGES);
        usage.unique(usage.text(), &mut seen);
    }
    signer(spec.at("signerName"));
    if let Some(seconds) = spec.given("expirationSeconds").filter(|seconds| seconds.int() < 600) {
        seconds.invalid("may not specify a duration less than 600 seconds (10 minutes)");
    }
}

fn signer(name: Field<'_>) {
    if !name.required() {
        return;
    }
    if name.text() == "kubernetes.io/legacy-unknown" {
        return name.invalid("the legacy signerName is not allowed via this API version");
    }
    let Some((domain, path)) = name.text().split_once('/').filter(|(_, path)| !path.contains('/')) else {
        return name.invalid("must be a fully qualified domain and path of the form 'example.com/signer-name'");
    };
    for (part, format) in [(domain, dns_label as fn(&str) -> _), (path, dns_subdomain)] {
        let first = part.split('.').map(|label| (label, format(label))).find(|(_, faults)| !faults.is_empty());
        if let Some((label, faults)) = first {
            faults.iter().for_each(|why| name.invalid_as(part, format_args!("validating label {label:?}: {why}")));
        }
    }
    if !domain.contains('.') {
        name.invalid_as(domain, "should be a domain with at least two segments separated by dots");
    }
}

fn conditions(conditions: Field<'_>) {
    let mut seen = HashSet::new();
    for condition in conditions.each() {
        let kind = condition.value["type"].text();
        condition.at("type").required();
        let statuses: &[_] = if VERDICTS.contains(&kind) { &["True"] } else { &["False", "True", "Unknown"] };
        condition.at("status").required_one_of(statuses);
        condition.at("type").unique(kind, &mut seen);
        if matches!(kind, "Approved" | "Denied") && seen.contains("Approved") && seen.contains("Denied") {
            conditions.invalid_as(kind, "Approved and Denied conditions are mutually exclusive");
        }
    }
}

fn verdicts_stand(object: Field<'_>, old: &Value, is_approval: bool) {
    for kind in VERDICTS {
        let deed = match (condition(old, kind), condition(&object, kind)) {
            (before, after) if before == after => continue,
            (_, Value::Null) => "remove",
            _ if is_approval || kind == "Failed" => continue,
            (Value::Null, _) => "add",
            _ => "modify",
        };
        object.at("status.conditions").forbidden(format_args!("updates may not {deed} a condition of type {kind:?}"));
    }
}

fn certificate(certificate: Field<'_>) {
    if !certificate.changed() {
        return;
    }
    if certificate.old().is_some_and(|old| !old.is_blank()) {
        certificate.forbidden("updates may not modify existing certificate content");
    }
    let blocks = pem_blocks(certificate.text());
    let why = match blocks.iter().find(|block| block.label != "CERTIFICATE") {
        Some(other) => Some(format!("only CERTIFICATE PEM blocks are allowed, found {:?}", other.label)),
        None if certificate.is_blank() => None,
        None if blocks.is_empty() => Some("must contain at least one CERTIFICATE PEM block".into()),
        None => blocks.iter().find_map(|block| block.parse_x509().err()).map(|why| why.to_string()),
    };
    why.into_iter().for_each(|why| certificate.invalid_as("<certificate data>", why));
}

fn progress(object: &Value) -> String {
    let has = |kind: &&str| !condition(object, kind).is_null();
    let decision = ["Denied", "Approved"].into_iter().find(has).unwrap_or("Pending");
    let issued = (!object["status"]["certificate"].is_blank()).then_some("Issued");
    [Some(decision), Some("Failed").filter(has), issued].into_iter().flatten().collect::<Vec<_>>().join(",")
}
