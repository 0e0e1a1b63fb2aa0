//! IPAddress.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_subdomain, path_segment};
use kubeloom_api::value::Value;

use crate::addresses::canonical_ip;
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct IpAddress;

impl Strategy for IpAddress {
    fn traits(&self) -> Traits {
        Traits { name: canonical_ip, ..Traits::BUILT_IN }
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let parent = object.at("spec.parentRef");
        if write.old.is_some() {
            return parent.immutable();
        }
        if parent.is_null() {
            return parent.missing("");
        }
        parent.at("group").format_if_set(dns_subdomain);
        parent.at("resource").required_format(path_segment);
        parent.at("name").required_format(path_segment);
        parent.at("namespace").format_if_set(path_segment);
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::string("ParentRef", |address| parent(&address["spec"]["parentRef"]))]
    }
}

fn parent(reference: &Value) -> String {
    let group = reference["group"].as_str().map(|group| format!(".{group}")).unwrap_or_default();
    let namespace = reference["namespace"].as_str().map(|namespace| format!("/{namespace}")).unwrap_or_default();
    format!("{}{group}{namespace}/{}", reference["resource"].text().to_lowercase(), reference["name"].text())
}
