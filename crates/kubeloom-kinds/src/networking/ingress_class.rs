//! IngressClass.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_label;
use kubeloom_api::value::Value;

use super::validate_reference;
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

const MAX_CONTROLLER_BYTES: usize = 250;

pub struct IngressClass;

impl Strategy for IngressClass {
    fn traits(&self) -> Traits {
        Traits { generation: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, object: &mut Value) {
        // `""` is a value here, and an invalid one.
        if let Some(parameters) = object.at_mut("spec.parameters") {
            parameters.set_if_null("scope", "Cluster");
        }
    }

    fn validate(&self, object: Field<'_>, _write: &Write<'_>) {
        let controller = object.at("spec.controller");
        controller.max_bytes(MAX_CONTROLLER_BYTES);
        controller.domain_prefixed_path();
        controller.immutable();
        object.given("spec.parameters").into_iter().for_each(validate_parameters);
    }

    fn columns(&self) -> Vec<Column> {
        let parameters = Column::string("Parameters", |class| match &class["spec"]["parameters"] {
            Value::Null => "<none>".into(),
            given => {
                let group = given["apiGroup"].as_str().map(|group| format!(".{group}")).unwrap_or_default();
                format!("{}{group}/{}", given["kind"].text(), given["name"].text())
            }
        });
        vec![Column::name(), Column::text("Controller", "spec.controller"), parameters, Column::age()]
    }
}

fn validate_parameters(parameters: Field<'_>) {
    validate_reference(parameters);
    let (scope, namespace) = (parameters.at("scope"), parameters.at("namespace"));
    match scope.text() {
        "Cluster" => namespace.absent("`parameters.scope` is set to 'Cluster'"),
        "Namespace" if namespace.is_null() => namespace.missing("`parameters.scope` is set to 'Namespace'"),
        "Namespace" => namespace.format(dns_label),
        _ => scope.unsupported(&["Cluster", "Namespace"]),
    }
}
