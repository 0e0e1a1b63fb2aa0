//! Namespace. A deleted one stays, Terminating, until the `finalize` subresource has emptied `spec.finalizers`.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, qualified_name};
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use crate::metadata::{UNQUALIFIED_FINALIZER, is_qualified_finalizer};
use crate::strategy::{Write, at_own_paths};
use crate::{Column, Field, Strategy, Traits};

pub struct Namespace;

impl Strategy for Namespace {
    fn traits(&self) -> Traits {
        Traits { name: dns_label, returns_deleted: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, object: &mut Value) {
        let name = object["metadata"]["name"].clone();
        if dns_label(name.text()).is_empty() {
            object.field("metadata").field("labels").set("kubernetes.io/metadata.name", name);
        }
    }

    fn prepare(&self, object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        // A generated name is known only now.
        self.set_defaults(object);
        object.field("status").set_default("phase", "Active");
        let spec = object.field("spec");
        match write.old {
            None if spec["finalizers"].items().iter().any(|name| name == "kubernetes") => {}
            None => spec.field("finalizers").push("kubernetes"),
            Some(_) if write.subresource == "finalize" => {}
            Some(old) => spec.clone_from(&old["spec"]),
        }
        Ok(())
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        let finalizers = object.at("spec.finalizers");
        for name in finalizers.items().iter().map(Value::text) {
            finalizers.format_of(name, qualified_name);
            if !is_qualified_finalizer(name) {
                finalizers.invalid_as(name, UNQUALIFIED_FINALIZER);
            }
        }
        let is_deleted = !object["metadata"]["deletionTimestamp"].is_null();
        let (expected, when) = if is_deleted { ("Terminating", "not empty") } else { ("Active", "empty") };
        let phase = object["status"]["phase"].text();
        if phase != expected {
            let why = format!("may only be '{expected}' if `deletionTimestamp` is {when}");
            object.at("status.Phase").invalid_as(phase, why);
        }
    }

    fn begin_deletion(&self, object: &mut Value, _: Timestamp) {
        object.field("status").set("phase", "Terminating");
    }

    fn outlives_deletion(&self, object: &Value) -> bool {
        !object["spec"]["finalizers"].is_blank()
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Status", "status.phase"), Column::age()]
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        at_own_paths(&["status.phase"])
    }
}
