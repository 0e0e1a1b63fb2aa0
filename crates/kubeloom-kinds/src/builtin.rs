//! Which strategy each built-in kind has.

use std::sync::Arc;

use crate::strategy::Strategy;
use crate::{
    admission_registration, api_service, apps, autoscaling, batch, core, crd, devices, discovery, events, flow_control,
    lease, networking, plain, pod, policy, priority_class, rbac, runtime_class, signing_request, storage,
};

/// The strategy of a built-in kind.
pub fn strategy_for(api_version: &str, kind: &str) -> Arc<dyn Strategy> {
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
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition") => Arc::new(crd::CustomResourceDefinition),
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
