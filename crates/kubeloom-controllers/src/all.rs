//! Which controllers a cluster has, and whom each writes as.

use std::sync::Arc;

use kubeloom_api::user::User;
use kubeloom_apiserver::auth::{Authorizer, Keys};
use kubeloom_apiserver::quota::Ledger;
use kubeloom_apiserver::{Client, Reader, Registry};

use crate::controller::{CONTROLLER_MANAGER, Controller, KUBELET, SCHEDULER};
use crate::kubelet::{Host, Kubelet};
use crate::runner::Registration;
use crate::{
    aggregation, api_service, binder, certificates, crd, cron_job, daemon_set, deployment, disruption, endpoints,
    garbage, job, load_balancer, namespace, nodes, policy_status, protection, quota, replicas, retention, scheduler,
    stateful_set, token_secret,
};

/// What the controllers need to know of their cluster.
pub struct Settings {
    /// What signs certificates and tokens, and has the certificate that `kube-root-ca.crt` publishes.
    pub keys: Arc<Keys>,
    /// Says who may have a request approved unasked.
    pub authorizer: Authorizer,
    /// How many simulated nodes it began with.
    pub nodes: usize,
    /// The objects up to this revision are the defaults, as they were installed.
    pub untouched_until: u64,
    /// The totals that admission holds quotas to.
    pub ledger: Arc<Ledger>,
    /// What the kubelet works with.
    pub host: Host,
}

/// Every controller of a cluster.
pub fn all(registry: &Arc<Registry>, settings: Settings) -> Vec<Registration> {
    let reader = &Reader::new(Arc::clone(registry));
    let client = |user, manager| Client::new(Arc::clone(registry), user, manager);
    let managed_as = |name, manager| client(User::service_account("kube-system", name), manager);
    let account = |name| managed_as(name, CONTROLLER_MANAGER);
    let api_server = || client(User::api_server(), "kube-apiserver");
    // The accounts of the others depend on tokens, so the controller of tokens has none.
    let controller_manager = client(User::named("system:kube-controller-manager"), CONTROLLER_MANAGER);
    let aggregator = "clusterrole-aggregation-controller";
    let type_checker = managed_as("validatingadmissionpolicy-status-controller", "validatingadmissionpolicy-status");
    let mut all = vec![
        register(garbage::GarbageCollector::new(), account("generic-garbage-collector")),
        register(replicas::ReplicaController::of_replica_sets(), account("replicaset-controller")),
        register(replicas::ReplicaController::of_replication_controllers(), account("replication-controller")),
        register(deployment::DeploymentController::new(), account("deployment-controller")),
        register(cron_job::CronJobController::new(), account("cronjob-controller")),
        register(stateful_set::StatefulSetController::new(), account("statefulset-controller")),
        register(daemon_set::DaemonSetController::new(), account("daemon-set-controller")),
        register(job::JobController::new(), account("job-controller")),
        register(job::TtlAfterFinished, account("ttl-after-finished-controller")),
        register(namespace::ServiceAccountController, account("service-account-controller")),
        register(namespace::RootCaPublisher::new(settings.keys.root_certificate()), account("root-ca-cert-publisher")),
        register(namespace::NamespaceController::default(), account("namespace-controller")),
        register(protection::StorageProtector::default(), account("pvc-protection-controller")),
        register(binder::Binder::new(settings.nodes > 0), account("persistent-volume-binder")),
        register(binder::EphemeralVolumeController::default(), account("ephemeral-volume-controller")),
        register(endpoints::EndpointsController::new(reader), account("endpoint-controller")),
        register(endpoints::MirroringController, account("endpointslicemirroring-controller")),
        register(disruption::DisruptionController::default(), account("disruption-controller")),
        register(nodes::TaintEvictionController::new(reader), account("node-controller")),
        register(quota::ResourceQuotaController::new(settings.ledger), account("resourcequota-controller")),
        register(certificates::CsrApprover::new(settings.authorizer), account("certificate-controller")),
        register(certificates::CsrSigner::new(Arc::clone(&settings.keys)), account("certificate-controller")),
        register(certificates::CsrCleaner, account("certificate-controller")),
        register(token_secret::TokenController::new(settings.keys), controller_manager),
        register(retention::EventExpiry::new(reader), api_server()),
        register(retention::EventLimit::default(), api_server()),
        register(nodes::NodeController::new(reader), account("node-controller")),
        register(crd::CrdController::default(), api_server()),
        register(api_service::AvailabilityController::default(), api_server()),
        register(aggregation::RoleAggregator::new(settings.untouched_until), managed_as(aggregator, aggregator)),
        register(policy_status::PolicyStatusController, type_checker),
    ];
    let of_nodes = [
        register(load_balancer::LoadBalancerController, managed_as("service-controller", "cloud-controller-manager")),
        register(nodes::NodeLifecycleController::default(), account("node-controller")),
        register(nodes::PodGcController::default(), account("pod-garbage-collector")),
        register(scheduler::Scheduler::default(), client(User::named("system:kube-scheduler"), SCHEDULER)),
        register(Kubelet::new(reader, settings.host), client(User::default(), KUBELET)),
    ];
    all.extend(of_nodes.map(|Registration { controller, client }| match settings.nodes {
        0 => register(nodes::Confined::new(controller), client),
        _ => Registration { controller, client },
    }));
    all
}

fn register(controller: impl Controller + 'static, client: Client) -> Registration {
    Registration { controller: Box::new(controller), client }
}
