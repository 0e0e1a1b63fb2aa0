//! A shorthand for each common built-in kind. [`Client::resources`] reaches the others.

use k8s_openapi::api::{apps, autoscaling, batch, coordination, core, discovery, networking, policy, rbac, storage};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions;

use crate::{Client, Resources};

macro_rules! accessors {
    ($($method:ident: $group:ident::$version:ident::$kind:ident,)*) => {
        impl Client {$(
            #[doc = concat!("The ", stringify!($kind), " objects.")]
            pub fn $method(&self) -> Resources<$group::$version::$kind> {
                self.resources()
            }
        )*}
    };
}

accessors! {
    cluster_role_bindings: rbac::v1::ClusterRoleBinding,
    cluster_roles: rbac::v1::ClusterRole,
    config_maps: core::v1::ConfigMap,
    cron_jobs: batch::v1::CronJob,
    custom_resource_definitions: apiextensions::v1::CustomResourceDefinition,
    daemon_sets: apps::v1::DaemonSet,
    deployments: apps::v1::Deployment,
    endpoint_slices: discovery::v1::EndpointSlice,
    events: core::v1::Event,
    horizontal_pod_autoscalers: autoscaling::v2::HorizontalPodAutoscaler,
    ingresses: networking::v1::Ingress,
    jobs: batch::v1::Job,
    leases: coordination::v1::Lease,
    limit_ranges: core::v1::LimitRange,
    namespaces: core::v1::Namespace,
    network_policies: networking::v1::NetworkPolicy,
    nodes: core::v1::Node,
    persistent_volume_claims: core::v1::PersistentVolumeClaim,
    persistent_volumes: core::v1::PersistentVolume,
    pod_disruption_budgets: policy::v1::PodDisruptionBudget,
    pods: core::v1::Pod,
    replica_sets: apps::v1::ReplicaSet,
    replication_controllers: core::v1::ReplicationController,
    resource_quotas: core::v1::ResourceQuota,
    role_bindings: rbac::v1::RoleBinding,
    roles: rbac::v1::Role,
    secrets: core::v1::Secret,
    service_accounts: core::v1::ServiceAccount,
    services: core::v1::Service,
    stateful_sets: apps::v1::StatefulSet,
    storage_classes: storage::v1::StorageClass,
}
