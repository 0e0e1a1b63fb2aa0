//! What differs from kind to kind: defaults, validation and table columns, one kind to a file.

mod addresses;
mod admission_registration;
mod api_service;
mod apps;
mod autoscaling;
mod batch;
mod check;
mod conditions;
mod core;
mod custom;
pub mod definition;
mod devices;
mod discovery;
mod events;
mod expression;
mod flow_control;
mod formats;
mod gated;
mod inert;
mod lease;
mod metadata;
mod networking;
mod plain;
mod pod;
mod policy;
mod priority_class;
mod rbac;
mod rules;
mod runtime_class;
mod signing_request;
mod storage;
mod table;
mod workload;

use std::sync::Arc;

use kubeloom_api::status::FieldError;
use serde_json::Value;

pub use autoscaling::Scale;
pub use check::Field;
pub use custom::{Custom, resources_of};
pub use gated::drop_gated_fields;
pub use inert::warn_if_inert;
pub use networking::INGRESS_CLASS_ANNOTATION;
pub use pod::resources::{is_extended, is_huge_pages, qos_class, totals};
pub use pod::{MIRROR_ANNOTATION, claim_of, claims_of};
pub use rules::{Column, Rules, Traits};
pub use storage::{StorageClass, attributes_classes_of, reservation_of, storage_class_of};

use crate::registry::Write;

/// The rules of a built-in kind.
pub fn rules_for(api_version: &str, kind: &str) -> Arc<dyn Rules> {
    match (api_version, kind) {
        ("v1", "Pod") => Arc::new(pod::Pod),
        ("v1", "PodTemplate") => Arc::new(pod::PodTemplate),
        ("v1", "ComponentStatus") => Arc::new(core::ComponentStatus),
        ("v1", "ConfigMap") => Arc::new(core::ConfigMap),
        ("v1", "Endpoints") => Arc::new(core::Endpoints),
        ("v1", "Event") => Arc::new(core::Event),
        ("v1", "Namespace") => Arc::new(core::Namespace),
        ("v1", "Node") => Arc::new(core::Node),
        ("v1", "ReplicationController") => Arc::new(core::ReplicationController),
        ("v1", "LimitRange") => Arc::new(core::LimitRange),
        ("v1", "PersistentVolume") => Arc::new(storage::PersistentVolume),
        ("v1", "PersistentVolumeClaim") => Arc::new(storage::PersistentVolumeClaim),
        ("v1", "ResourceQuota") => Arc::new(core::ResourceQuota),
        ("v1", "Secret") => Arc::new(core::Secret),
        ("v1", "Service") => Arc::new(core::Service),
        ("v1", "ServiceAccount") => Arc::new(core::ServiceAccount),
        ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration") => {
            Arc::new(admission_registration::Webhooks::Mutating)
        }
        ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration") => {
            Arc::new(admission_registration::Webhooks::Validating)
        }
        ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy") => Arc::new(admission_registration::Policy),
        ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding") => {
            Arc::new(admission_registration::PolicyBinding)
        }
        ("apiregistration.k8s.io/v1", "APIService") => Arc::new(api_service::ApiService),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition") => Arc::new(definition::Definition),
        ("apps/v1", "ControllerRevision") => Arc::new(apps::ControllerRevision),
        ("apps/v1", "DaemonSet") => Arc::new(apps::DaemonSet),
        ("apps/v1", "Deployment") => Arc::new(apps::Deployment),
        ("apps/v1", "ReplicaSet") => Arc::new(apps::ReplicaSet),
        ("apps/v1", "StatefulSet") => Arc::new(apps::StatefulSet),
        ("autoscaling/v1", "HorizontalPodAutoscaler") => Arc::new(autoscaling::AutoscalerV1),
        ("autoscaling/v2", "HorizontalPodAutoscaler") => Arc::new(autoscaling::Autoscaler),
        ("batch/v1", "CronJob") => Arc::new(batch::CronJob),
        ("batch/v1", "Job") => Arc::new(batch::Job),
        ("certificates.k8s.io/v1", "CertificateSigningRequest") => Arc::new(signing_request::SigningRequest),
        ("coordination.k8s.io/v1", "Lease") => Arc::new(lease::Lease),
        ("discovery.k8s.io/v1", "EndpointSlice") => Arc::new(discovery::EndpointSlice),
        ("events.k8s.io/v1", "Event") => Arc::new(events::Event),
        ("flowcontrol.apiserver.k8s.io/v1", "FlowSchema") => Arc::new(flow_control::FlowSchema),
        ("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration") => Arc::new(flow_control::PriorityLevel),
        ("networking.k8s.io/v1", "IPAddress") => Arc::new(networking::IpAddress),
        ("networking.k8s.io/v1", "Ingress") => Arc::new(networking::Ingress),
        ("networking.k8s.io/v1", "IngressClass") => Arc::new(networking::IngressClass),
        ("networking.k8s.io/v1", "NetworkPolicy") => Arc::new(networking::NetworkPolicy),
        ("networking.k8s.io/v1", "ServiceCIDR") => Arc::new(networking::ServiceCidr),
        ("node.k8s.io/v1", "RuntimeClass") => Arc::new(runtime_class::RuntimeClass),
        ("policy/v1", "PodDisruptionBudget") => Arc::new(policy::DisruptionBudget),
        ("rbac.authorization.k8s.io/v1", "Role" | "ClusterRole") => Arc::new(rbac::Role),
        ("rbac.authorization.k8s.io/v1", "RoleBinding" | "ClusterRoleBinding") => Arc::new(rbac::Binding),
        ("resource.k8s.io/v1", "DeviceClass") => Arc::new(devices::DeviceClass),
        ("resource.k8s.io/v1", "ResourceClaim") => Arc::new(devices::Claim),
        ("resource.k8s.io/v1", "ResourceClaimTemplate") => Arc::new(devices::ClaimTemplate),
        ("resource.k8s.io/v1", "ResourceSlice") => Arc::new(devices::Slice),
        ("scheduling.k8s.io/v1", "PriorityClass") => Arc::new(priority_class::PriorityClass),
        ("storage.k8s.io/v1", "CSIDriver") => Arc::new(storage::CsiDriver),
        ("storage.k8s.io/v1", "CSINode") => Arc::new(storage::CsiNode),
        ("storage.k8s.io/v1", "CSIStorageCapacity") => Arc::new(storage::CsiStorageCapacity),
        ("storage.k8s.io/v1", "StorageClass") => Arc::new(storage::StorageClass),
        ("storage.k8s.io/v1", "VolumeAttachment") => Arc::new(storage::VolumeAttachment),
        ("storage.k8s.io/v1", "VolumeAttributesClass") => Arc::new(storage::VolumeAttributesClass),
        _ => Arc::new(plain::Plain),
    }
}

/// Every fault in an object that is about to be stored.
pub fn validate(object: &Value, write: &Write<'_>) -> Vec<FieldError> {
    let earlier_warnings = write.warnings.borrow().len();
    let faults = check::faults(object, &write.resource.ty, write.old, |object| {
        metadata::validate(object.at("metadata"), write);
        write.resource.rules.validate(object, write);
    });
    if !faults.is_empty() {
        // Upstream has doubts only about what it accepts.
        write.warnings.borrow_mut().truncate(earlier_warnings);
    }
    faults
}
