//! The kinds of `resource.k8s.io`, and the rules that they share.

mod claim;
mod class;
mod selector;
mod slice;

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain};

pub use claim::{Claim, ClaimTemplate};
pub use class::DeviceClass;
pub use slice::Slice;

use super::formats::c_identifier;
use super::{Field, Traits};

const TRAITS: Traits = Traits { is_costly: true, returns_deleted: true, ..Traits::BUILT_IN };
/// How many selectors, requests, constraints or configurations one list may have.
const MAX_ITEMS: usize = 32;

/// A list of at most `limit` items, each with a name of its own.
fn named(list: Field<'_>, limit: usize) {
    list.max_items(limit);
    let mut seen = HashSet::new();
    for item in list.each() {
        item.at("name").format(dns_label);
        item.at("name").unique(item.value["name"].text(), &mut seen);
    }
}

fn selectors(selectors: Field<'_>) {
    selectors.max_items(MAX_ITEMS);
    for selector in selectors.each() {
        if selector.at("cel").required() {
            selector::validate(selector.at("cel.expression"));
        }
    }
}

fn configurations(configurations: Field<'_>) {
    configurations.max_items(MAX_ITEMS);
    for configuration in configurations.each().filter(|configuration| configuration.at("opaque").required()) {
        configuration.at("opaque.driver").driver_name();
        let parameters = configuration.at("opaque.parameters");
        if parameters.is_null() {
            parameters.missing("");
        } else if !parameters.is_object() {
            parameters.invalid_as("<value omitted>", "must be a valid JSON object");
        }
    }
}

/// The name of an attribute or a capacity: an identifier, perhaps after a domain.
fn attribute_name(field: Field<'_>, name: &str) {
    let identifier = name.split_once('/').map_or(name, |(domain, identifier)| {
        field.format_of(domain, |domain| dns_subdomain(&domain.to_lowercase()));
        identifier
    });
    if identifier.len() > 32 {
        field.too_long(32);
    }
    field.format_of(identifier, c_identifier);
}
