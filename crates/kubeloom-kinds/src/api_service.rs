//! APIService.

use base64::prelude::{BASE64_STANDARD, Engine};
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_1035_label, dns_subdomain, path_segment};
use kubeloom_api::status::Status;
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};

use super::table::condition;
use super::{Column, Field, Strategy, Traits};
use crate::client_config::{default_port, validate_port};
use crate::strategy::Write;

pub struct ApiService;

impl Strategy for ApiService {
    fn traits(&self) -> Traits {
        Traits { name: path_segment, ..Traits::RECENT }
    }

    fn set_defaults(&self, object: &mut Value) {
        default_port(object.field("spec"));
    }

    fn prepare(&self, object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        if write.old.is_none() && object["spec"]["service"].is_null() {
            object.field("status").field("conditions").push(json!({
                "type": "Available",
                "status": "True",
                "lastTransitionTime": stamp(write.now),
                "reason": "Local",
                "message": "Local APIServices are always available",
            }));
        }
        Ok(())
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        let spec = object.at("spec");
        let (group, version) = (spec.at("group"), spec.at("version"));
        let expected = format!("{}.{}", version.text(), group.text());
        let names = ["metadata.generateName", "metadata.name"].into_iter().filter_map(|name| object.given(name));
        for name in names.filter(|name| name.text() != expected) {
            name.invalid(format_args!(r#"must be `spec.version+"."+spec.group`: {expected:?}"#));
        }
        if group.is_blank() && version.text() != "v1" {
            group.missing("only v1 may have an empty group and it better be legacy kube");
        }
        group.format_if_set(dns_subdomain);
        version.format(dns_1035_label);
        for (priority, limit) in [(spec.at("groupPriorityMinimum"), 20_000), (spec.at("versionPriority"), 1000)] {
            if !(1..=limit).contains(&priority.int()) {
                priority.invalid(format_args!("must be positive and less than {limit}"));
            }
        }
        backend(spec);
        for condition in object.at("status.conditions").each() {
            condition.at("status").one_of(&["True", "False", "Unknown"]);
        }
    }

    fn columns(&self) -> Vec<Column> {
        let service = Column::string("Service", |object| match object.at("spec.service") {
            Value::Null => "Local".into(),
            service => format!("{}/{}", service["namespace"].text(), service["name"].text()),
        });
        let available = Column::string("Available", |object| {
            let available = condition(object, "Available");
            match (available["status"].as_str().unwrap_or("Unknown"), available["reason"].text()) {
                (status @ "True", _) | (status, "") => status.into(),
                (status, reason) => format!("{status} ({reason})"),
            }
        });
        vec![Column::name(), service, available, Column::age()]
    }
}

fn backend(spec: Field<'_>) {
    let (bundle, insecure) = (spec.at("caBundle"), spec.at("insecureSkipTLSVerify"));
    if let Some(service) = spec.given("service") {
        service.at("namespace").required();
        service.at("name").required();
        validate_port(service.at("port"));
        if insecure.flag() && !bundle.is_blank() {
            insecure.invalid("may not be true if caBundle is present");
        }
        return;
    }
    if !bundle.is_blank() {
        let length = BASE64_STANDARD.decode(bundle.text()).unwrap_or_default().len();
        bundle.invalid_as(format!("{length} bytes"), "local APIServices may not have a caBundle");
    }
    if insecure.flag() {
        insecure.invalid("local APIServices may not have insecureSkipTLSVerify");
    }
}
