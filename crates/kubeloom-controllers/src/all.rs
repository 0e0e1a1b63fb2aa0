//! Which controllers a cluster has, and whom each writes as.

use std::collections::BTreeSet;
use std::sync::Arc;

use kubeloom_api::user::User;
use kubeloom_apiserver::auth::Keys;
use kubeloom_apiserver::{API_SERVER, Client, Reader, Registry};

use crate::choice;
use crate::controller::{CONTROLLER_MANAGER, Controller, KUBELET, SCHEDULER};
use crate::host::Host;
use crate::kubelet::Kubelet;
use crate::runner::Registration;
use crate::{
    aggregation, api_service, binder, certificates, crd, cron_job, daemon_set, deployment, disruption, endpoints,
    garbage, job, load_balancer, namespace, nodes, policy_status, protection, quota, replicas, retention, scheduler,
    stateful_set, token_secret,
};

/// What the controllers need to know of their cluster.
pub struct Settings {
    /// Those that are to run, of the ones that it can do without.
    pub chosen: BTreeSet<choice::Controller>,
    /// What signs certificates and tokens, and has the certificate that `kube-root-ca.crt` publishes.
    pub keys: Arc<Keys>,
    /// How many simulated nodes it began with.
    pub nodes: usize,
    /// The objects up to this revision are the defaults, as they were installed.
    pub untouched_until: u64,
    /// What they work with, outside the store.
    pub host: Host,
}

/// The controllers of a cluster.
pub fn all(registry: &Arc<Registry>, settings: Settings) -> Vec<Registration> {
    use choice::Controller::*;
    let reader = &Reader::new(Arc::clone(registry));
    let client = |user, manager| Client::new(Arc::clone(registry), user, manager);
    let managed_as = |name, manager| client(User::service_account("kube-system", name), manager);
    let account = |name| managed_as(name, CONTROLLER_MANAGER);
    let api_server = || client(User::api_server(), API_SERVER);
    // The accounts of the others depend on tokens, so the controller of tokens has none.
    let controller_manager = client(User::named("system:kube-controller-manager"), CONTROLLER_MANAGER);
    let aggregator = "clusterrole-aggregation-controller";
    let type_checker = managed_as("validatingadmissionpolicy-status-controller", "validatingadmissionpolicy-status");
    let Settings { chosen, keys, nodes, untouched_until, host } = settings;
    let (signer, node_account) = (|| account("certificate-controller"), || account("node-controller"));
    let cloud = managed_as("service-controller", "cloud-controller-manager");
    let mut all = Roster { chosen: &chosen, nodes, registrations: Vec::new() };
    all.if_chosen(GarbageCollector, garbage::GarbageCollector::new(), account("generic-garbage-collector"));
    all.if_chosen(ReplicaSet, replicas::ReplicaController::of_replica_sets(), account("replicaset-controller"));
    all.if_chosen(
        ReplicationController,
        replicas::ReplicaController::of_replication_controllers(),
        account("replication-controller"),
    );
    all.if_chosen(Deployment, deployment::DeploymentController::new(), account("deployment-controller"));
    all.if_chosen(CronJob, cron_job::CronJobController::new(), account("cronjob-controller"));
    all.if_chosen(StatefulSet, stateful_set::StatefulSetController::new(), account("statefulset-controller"));
    all.if_chosen(DaemonSet, daemon_set::DaemonSetController::new(), account("daemon-set-controller"));
    all.if_chosen(Job, job::JobController::new(), account("job-controller"));
    all.if_chosen(TtlAfterFinished, job::TtlAfterFinished, account("ttl-after-finished-controller"));
    all.if_chosen(ServiceAccount, namespace::ServiceAccountController, account("service-account-controller"));
    all.if_chosen(
        RootCaCertificatePublisher,
        namespace::RootCaPublisher::new(keys.root_certificates()),
        account("root-ca-cert-publisher"),
    );
    all.if_chosen(Namespace, namespace::NamespaceController::default(), account("namespace-controller"));
    if chosen.contains(&StorageProtection) || chosen.contains(&Namespace) {
        let protector = protection::StorageProtector::new(chosen.contains(&StorageProtection));
        all.always(protector, account("pvc-protection-controller"));
    }
    all.if_chosen(PersistentVolumeBinder, binder::Binder::new(nodes > 0), account("persistent-volume-binder"));
    all.if_chosen(
        EphemeralVolume,
        binder::EphemeralVolumeController::default(),
        account("ephemeral-volume-controller"),
    );
    all.if_chosen(Endpoints, endpoints::EndpointsController::new(reader), account("endpoint-controller"));
    all.if_chosen(EndpointSliceMirroring, endpoints::MirroringController, account("endpointslicemirroring-controller"));
    all.if_chosen(Disruption, disruption::DisruptionController::default(), account("disruption-controller"));
    all.if_chosen(TaintEviction, nodes::TaintEvictionController::new(reader), node_account());
    all.if_chosen(ResourceQuota, quota::ResourceQuotaController::new(&host), account("resourcequota-controller"));
    all.if_chosen(CsrApproving, certificates::CsrApprover::default(), signer());
    all.if_chosen(CsrSigning, certificates::CsrSigner::new(Arc::clone(&keys)), signer());
    all.if_chosen(CsrCleaner, certificates::CsrCleaner, signer());
    all.if_chosen(ServiceAccountToken, token_secret::TokenController::new(keys), controller_manager);
    all.always(retention::EventExpiry::new(reader), api_server());
    all.always(retention::EventLimit::default(), api_server());
    all.if_chosen(NodeLifecycle, nodes::NodeController::new(reader), node_account());
    all.always(crd::CrdController::new(chosen.contains(&GarbageCollector)), api_server());
    all.always(api_service::AvailabilityController::default(), api_server());
    all.if_chosen(
        ClusterRoleAggregation,
        aggregation::RoleAggregator::new(untouched_until),
        managed_as(aggregator, aggregator),
    );
    all.if_chosen(ValidatingAdmissionPolicyStatus, policy_status::PolicyStatusController, type_checker);
    all.with_nodes(Some(ServiceLb), load_balancer::LoadBalancerController, cloud);
    all.with_nodes(Some(NodeLifecycle), nodes::NodeLifecycleController::default(), node_account());
    all.with_nodes(Some(PodGarbageCollector), nodes::PodGcController::default(), account("pod-garbage-collector"));
    all.with_nodes(None, scheduler::Scheduler::default(), client(User::named("system:kube-scheduler"), SCHEDULER));
    all.with_nodes(None, Kubelet::new(reader, host), client(User::default(), KUBELET));
    all.registrations
}

struct Roster<'a> {
    chosen: &'a BTreeSet<choice::Controller>,
    nodes: usize,
    registrations: Vec<Registration>,
}

impl Roster<'_> {
    fn always(&mut self, controller: impl Controller + 'static, client: Client) {
        self.registrations.push(Registration { controller: Box::new(controller), client });
    }

    fn if_chosen(&mut self, name: choice::Controller, controller: impl Controller + 'static, client: Client) {
        if self.chosen.contains(&name) {
            self.always(controller, client);
        }
    }

    /// One that waits for the first simulated node, if the cluster starts with none.
    fn with_nodes(&mut self, name: Option<choice::Controller>, controller: impl Controller + 'static, client: Client) {
        match self.nodes {
            _ if name.is_some_and(|name| !self.chosen.contains(&name)) => {}
            0 => self.always(nodes::Confined::new(Box::new(controller)), client),
            _ => self.always(controller, client),
        }
    }
}
