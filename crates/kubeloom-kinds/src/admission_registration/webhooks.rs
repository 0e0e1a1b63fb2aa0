//! MutatingWebhookConfiguration and ValidatingWebhookConfiguration.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_1035_label, dns_subdomain};
use serde_json::Value;

use super::{FAILURE_POLICIES, REQUEST_VARIABLES, TRAITS, matching};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits, api_service};

pub enum Webhooks {
    Mutating,
    Validating,
}

impl Strategy for Webhooks {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, object: &mut Value) {
        for webhook in object.get_mut("webhooks").into_iter().flat_map(Value::items_mut) {
            matching::set_defaults(webhook);
            webhook.set_if_null("failurePolicy", "Fail");
            webhook.set_if_null("timeoutSeconds", 10);
            if matches!(self, Self::Mutating) {
                webhook.set_if_null("reinvocationPolicy", "Never");
            }
            api_service::default_port(webhook.field("clientConfig"));
        }
    }

    fn is_new_generation(&self, old: &Value, new: &Value) -> bool {
        old["webhooks"] != new["webhooks"]
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        let mut seen = HashSet::new();
        for webhook in object.at("webhooks").each() {
            validate_webhook(webhook);
            if let Some(name) = webhook.given("name").filter(|name| !name.is_blank()) {
                name.unique(name.text().to_owned(), &mut seen);
            }
        }
    }

    fn columns(&self) -> Vec<Column> {
        let count = Column::typed("Webhooks", "integer", |object| object["webhooks"].items().len());
        vec![Column::name(), count, Column::age()]
    }
}

fn validate_webhook(webhook: Field<'_>) {
    webhook.at("name").required_format(|name| match dns_subdomain(name) {
        faults if faults.is_empty() && name.split('.').count() < 3 => {
            vec!["should be a domain with at least three segments separated by dots".into()]
        }
        faults => faults,
    });
    matching::validate(webhook);
    webhook.at("failurePolicy").one_of(FAILURE_POLICIES);
    let (effects, timeout) = (webhook.at("sideEffects"), webhook.at("timeoutSeconds"));
    if effects.is_null() {
        effects.missing("must specify one of None, NoneOnDryRun");
    }
    effects.one_of(&["None", "NoneOnDryRun"]);
    if !(1..=30).contains(&timeout.int()) {
        timeout.invalid("the timeout value must be between 1 and 30 seconds");
    }
    webhook.at("reinvocationPolicy").one_of(&["IfNeeded", "Never"]);
    let client = webhook.at("clientConfig");
    match (client.given("url"), client.given("service")) {
        (Some(address), None) => url(address),
        (None, Some(reference)) => service(reference),
        _ => client.missing("exactly one of url or service is required"),
    }
    matching::conditions(webhook.at("matchConditions"), REQUEST_VARIABLES);
    review_versions(webhook.at("admissionReviewVersions"));
}

/// A URL parser would repair or refuse as a whole what upstream names part by part.
fn url(url: Field<'_>) {
    const FORM: &str = "desired format: https://host[/path]";
    let (rest, fragment) = url.text().split_once('#').unwrap_or((url.text(), ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (scheme, rest) = rest.split_once(':').unwrap_or(("", rest));
    let authority = rest.strip_prefix("//").and_then(|rest| rest.split('/').next()).unwrap_or_default();
    if !scheme.eq_ignore_ascii_case("https") {
        url.invalid_as(scheme, format_args!("'https' is the only allowed URL scheme; {FORM}"));
    }
    if authority.is_empty() || authority.ends_with('@') {
        url.invalid_as("", format_args!("host must be specified; {FORM}"));
    }
    if let Some((user, _)) = authority.rsplit_once('@') {
        url.invalid_as(user, "user information is not permitted in the URL");
    }
    for (part, what) in [(fragment, "fragments"), (query, "query parameters")] {
        if !part.is_empty() {
            url.invalid_as(part, format_args!("{what} are not permitted in the URL"));
        }
    }
}

fn service(service: Field<'_>) {
    // Upstream reports each of these two under the other's path.
    for (field, reported) in [("namespace", "name"), ("name", "namespace")] {
        service.at(reported).holding(&service.value[field]).required();
    }
    api_service::validate_port(service.at("port"));
    let path = service.at("path");
    if matches!(path.text(), "" | "/") {
        return;
    }
    if !path.text().starts_with('/') {
        path.invalid("must start with a '/'");
    }
    let steps = &path.text()[path.text().ceil_char_boundary(1)..];
    for (index, step) in steps.strip_suffix('/').unwrap_or(steps).split('/').enumerate() {
        match step {
            "" => path.invalid(format_args!("segment[{index}] may not be empty")),
            _ => dns_subdomain(step).iter().for_each(|why| path.invalid(format_args!("segment[{index}]: {why}"))),
        }
    }
}

fn review_versions(versions: Field<'_>) {
    if versions.is_blank() {
        return versions.missing("must specify one of v1, v1beta1");
    }
    let mut seen = HashSet::new();
    for version in versions.each() {
        if seen.insert(version.text()) { version.format(dns_1035_label) } else { version.invalid("duplicate version") }
    }
    if !seen.contains("v1") && !seen.contains("v1beta1") {
        versions.invalid("must include at least one of v1, v1beta1");
    }
}
