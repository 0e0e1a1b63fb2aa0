//! MutatingWebhookConfiguration and ValidatingWebhookConfiguration.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_1035_label, dns_subdomain};
use kubeloom_api::value::Value;

use super::{FAILURE_POLICIES, TRAITS, matching};
use crate::expression::{Expression, Tolerated};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits, client_config};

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
            client_config::default_port(webhook.field("clientConfig"));
        }
    }

    fn is_new_generation(&self, old: &Value, new: &Value) -> bool {
        old["webhooks"] != new["webhooks"]
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        let stored = object.old().into_iter().flat_map(|old| old["webhooks"].items());
        let stored = Vec::from_iter(stored.flat_map(|webhook| Expression::conditions(&webhook["matchConditions"])));
        let (tolerated, mut seen) = (Tolerated::among(&stored), HashSet::new());
        for webhook in object.at("webhooks").each() {
            validate_webhook(webhook, &tolerated);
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

fn validate_webhook(webhook: Field<'_>, tolerated: &Tolerated) {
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
        (Some(address), None) => client_config::url(address),
        (None, Some(reference)) => service(reference),
        _ => client.missing("exactly one of url or service is required"),
    }
    let conditions = webhook.at("matchConditions");
    matching::conditions(conditions, &Expression::conditions(&conditions), tolerated);
    review_versions(webhook.at("admissionReviewVersions"));
}

fn service(service: Field<'_>) {
    // Upstream reports each of these two under the other's path.
    for (field, reported) in [("namespace", "name"), ("name", "namespace")] {
        service.at(reported).holding(&service.value[field]).required();
    }
    client_config::validate_port(service.at("port"));
    client_config::path(service.at("path"));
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
