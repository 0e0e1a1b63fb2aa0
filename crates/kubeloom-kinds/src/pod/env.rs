//! A container's environment, and the references to the pod's own fields that volumes share with it.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{config_key, dns_subdomain, qualified_name};

use crate::Field;
use crate::formats::broken;

const VARIABLE_FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
pub const FILE_FIELDS: &[&str] =
    &["metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"];
/// Fields that upstream knows by name, and offers in neither place.
const OTHER_FIELDS: &[&str] = &["spec.restartPolicy", "spec.schedulerName", "status.phase"];
const RESOURCES: &[&str] = &[
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
];
const BYTE_DIVISORS: &[&str] = &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

pub fn validate(container: Field<'_>) {
    for variable in container.at("env").unless_stored().iter().flat_map(Field::each) {
        variable.at("name").required_format(variable_name);
        if let Some(source) = variable.given("valueFrom") {
            value_source(source, !variable["value"].is_blank());
        }
    }
    let imports = container.at("envFrom");
    for import in imports.each() {
        import.at("prefix").format_if_set(variable_name);
        let sources = ["configMapRef", "secretRef"].map(|source| import.given(source));
        sources.iter().flatten().for_each(|source| source.at("name").required_format(dns_subdomain));
        match sources {
            [None, None] => imports.invalid_as("", "must specify one of: `configMapRef` or `secretRef`"),
            [Some(_), Some(_)] => imports.invalid_as("", "may not have more than one field specified at a time"),
            _ => {}
        }
    }
}

fn variable_name(name: &str) -> Vec<String> {
    broken([(
        !name.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'='),
        "a valid environment variable name must consist only of printable ASCII characters other than '='",
    )])
}

fn value_source(source: Field<'_>, has_value: bool) {
    if let Some(reference) = source.given("fieldRef") {
        field_reference(reference, VARIABLE_FIELDS);
    }
    if let Some(reference) = source.given("resourceFieldRef") {
        resource_reference(reference);
    }
    for reference in ["configMapKeyRef", "secretKeyRef"].into_iter().filter_map(|name| source.given(name)) {
        reference.at("name").format(dns_subdomain);
        reference.at("key").required_format(config_key);
    }
    let fault = match source.entries().count() {
        0 => "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`",
        _ if has_value => "may not be specified when `value` is not empty",
        1 => return,
        _ => "may not have more than one field specified at a time",
    };
    source.invalid_as("", fault);
}

pub fn field_reference(reference: Field<'_>, offered: &[&str]) {
    let (path, version) = (reference.at("fieldPath"), reference["apiVersion"].text());
    if !path.required() {
        return;
    }
    let unreadable = |why: &str, what: &str| path.invalid(format_args!("error converting fieldPath: {why}: {what}"));
    let label = if path.text() == "spec.host" { "spec.nodeName" } else { path.text() };
    match label.strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        _ if version != "v1" => unreadable("unsupported pod version", version),
        Some(("metadata.labels", key)) => reference.format_of(key, qualified_name),
        Some(("metadata.annotations", key)) => reference.format_of(key, |key| qualified_name(&key.to_lowercase())),
        Some(_) => unreadable("field label does not support subscript", label),
        None if offered.contains(&label) => {}
        None if [VARIABLE_FIELDS, FILE_FIELDS, OTHER_FIELDS].concat().contains(&label) => path.unsupported(offered),
        None => unreadable("field label not supported", label),
    }
}

pub fn resource_reference(reference: Field<'_>) {
    let (resource, divisor) = (reference.at("resource"), reference.at("divisor"));
    let subject = match resource.text().split_once('.') {
        Some(("limits" | "requests", "cpu")) => "cpu",
        Some(("limits" | "requests", "memory")) => "memory",
        Some(("limits" | "requests", "ephemeral-storage")) => "local ephemeral storage",
        Some(("limits" | "requests", name)) if super::resources::is_huge_pages(name) => "hugepages",
        _ => return resource.required_one_of(RESOURCES),
    };
    let (allowed, separator) = if subject == "cpu" { (&["1m", "1"][..], " and ") } else { (BYTE_DIVISORS, ", ") };
    if divisor.text() != "0" && !allowed.contains(&divisor.text()) {
        let allowed = allowed.join(separator);
        divisor.invalid_as(
            resource.text(),
            format_args!("only divisor's values {allowed} are supported with the {subject} resource"),
        );
    }
}
