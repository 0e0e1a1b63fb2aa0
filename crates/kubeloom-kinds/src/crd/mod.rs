//! CustomResourceDefinition.

mod budget;
mod extensions;
mod names;
mod semantics;
mod structural;
mod validation;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};

pub use names::{Names, NamesView, Naming, group_of, version_priority};

use super::{Column, Field, Strategy, Traits};
use crate::strategy::Write;

/// Keeps a deleted CRD until its objects have gone.
pub const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";
/// Says who agreed to a CRD in one of Kubernetes' own groups.
pub const APPROVAL_ANNOTATION: &str = "api-approved.kubernetes.io";

pub(crate) struct CustomResourceDefinition;

impl Strategy for CustomResourceDefinition {
    fn traits(&self) -> Traits {
        Traits {
            heeds_propagation: false,
            // Each CRD is written again for its status as soon as it is made, so this is always full of whole copies.
            history_limit: Some(4 << 20),
            is_costly: true,
            generation: true,
            unconditional_update: false,
            ..Traits::PLAIN
        }
    }

    fn set_defaults(&self, definition: &mut Value) {
        let spec = definition.field("spec");
        let kind = spec["names"]["kind"].text().to_owned();
        if !kind.is_empty() {
            spec.field("names").set_default("singular", kind.to_lowercase());
            spec.field("names").set_default("listKind", format!("{kind}List"));
        }
        spec.set_default("conversion", json!({"strategy": "None"}));
        spec.at_mut("conversion.webhook.clientConfig").into_iter().for_each(crate::client_config::default_port);
    }

    fn prepare(&self, definition: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        let storage = definition["spec"]["versions"].items().iter().find(|version| version["storage"].flag());
        if let Some(name) = storage.map(|version| version["name"].clone())
            && write.subresource.is_empty()
            && !definition["status"]["storedVersions"].items().contains(&name)
        {
            definition.field("status").field("storedVersions").push(name);
        }
        Ok(())
    }

    fn validate(&self, definition: Field<'_>, write: &Write<'_>) {
        validation::validate(definition, write);
    }

    fn begin_deletion(&self, definition: &mut Value, now: Timestamp) {
        let finalizers = definition.field("metadata").field("finalizers");
        if !finalizers.items().iter().any(|name| name == CLEANUP_FINALIZER) {
            finalizers.push(CLEANUP_FINALIZER);
        }
        definition.field("status").field("conditions").push(json!({
            "type": "Terminating",
            "status": "True",
            "lastTransitionTime": stamp(now),
            "reason": "InstanceDeletionPending",
            "message": "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon",
        }));
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::created_at()]
    }
}

/// Whether `group` belongs to the Kubernetes project.
pub fn is_protected(group: &str) -> bool {
    let is_under = |domain| group.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    is_under("k8s.io") || is_under("kubernetes.io")
}
