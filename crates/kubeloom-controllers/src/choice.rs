//! The controllers that a cluster can run or leave out.

use std::fmt;
use std::str::FromStr;

macro_rules! controllers {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A controller that a cluster can do without. Its name is kube-controller-manager's, less `-controller`.
        ///
        /// What belongs to the API server, such as establishing CRDs, is not among them. Nor are the scheduler and the
        /// kubelet, which come with simulated nodes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Controller {
            $($(#[$doc])* $variant,)*
        }

        impl Controller {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name, such as `garbage-collector`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

controllers! {
    /// Approves the kubelets' requests for client certificates.
    CsrApproving = "certificatesigningrequest-approving",
    /// Deletes old CertificateSigningRequests.
    CsrCleaner = "certificatesigningrequest-cleaner",
    /// Signs approved CertificateSigningRequests.
    CsrSigning = "certificatesigningrequest-signing",
    /// Fills in aggregated ClusterRoles. Without it `admin`, `edit` and `view` allow nothing.
    ClusterRoleAggregation = "clusterrole-aggregation",
    /// Makes a CronJob's Jobs.
    CronJob = "cronjob",
    /// Makes a DaemonSet's pods.
    DaemonSet = "daemonset",
    /// Makes a Deployment's ReplicaSets.
    Deployment = "deployment",
    /// Keeps the status of PodDisruptionBudgets.
    Disruption = "disruption",
    /// Lists a Service's pods, as Endpoints and as EndpointSlices.
    Endpoints = "endpoints",
    /// Mirrors hand-made Endpoints as EndpointSlices.
    EndpointSliceMirroring = "endpointslice-mirroring",
    /// Makes the PVCs of a pod's ephemeral volumes.
    EphemeralVolume = "ephemeral-volume",
    /// Deletes the objects whose owners have gone, and finishes foreground and orphaning deletions.
    GarbageCollector = "garbage-collector",
    /// Makes a Job's pods.
    Job = "job",
    /// Empties a deleted namespace, and lets it go.
    Namespace = "namespace",
    /// Taints nodes by their state.
    NodeLifecycle = "node-lifecycle",
    /// Binds, provisions and reclaims volumes.
    PersistentVolumeBinder = "persistentvolume-binder",
    /// Deletes the pods of a node that has gone.
    PodGarbageCollector = "pod-garbage-collector",
    /// Makes a ReplicaSet's pods.
    ReplicaSet = "replicaset",
    /// Makes a ReplicationController's pods.
    ReplicationController = "replicationcontroller",
    /// Counts what is used of each ResourceQuota. Without it a quota binds only as its status says.
    ResourceQuota = "resourcequota",
    /// Gives each namespace the ConfigMap `kube-root-ca.crt`.
    RootCaCertificatePublisher = "root-ca-certificate-publisher",
    /// Gives LoadBalancer Services a simulated address.
    ServiceLb = "service-lb",
    /// Gives each namespace the ServiceAccount `default`.
    ServiceAccount = "serviceaccount",
    /// Fills in token Secrets.
    ServiceAccountToken = "serviceaccount-token",
    /// Makes a StatefulSet's pods and PVCs.
    StatefulSet = "statefulset",
    /// Lets a deleted PVC, PV or VolumeAttributesClass go once nothing uses it. Upstream has a controller for each.
    StorageProtection = "storage-protection",
    /// Evicts pods for a `NoExecute` taint.
    TaintEviction = "taint-eviction",
    /// Deletes finished Jobs after their time to live.
    TtlAfterFinished = "ttl-after-finished",
    /// Reports the type checking of ValidatingAdmissionPolicies.
    ValidatingAdmissionPolicyStatus = "validatingadmissionpolicy-status",
}

/// A name that is no [`Controller`]'s.
#[derive(Debug, thiserror::Error)]
#[error("there is no controller {0:?}; there are {all}", all = Vec::from_iter(Controller::ALL.iter().map(|it| it.name())).join(", "))]
pub struct UnknownController(String);

/// Upstream's spellings count too: `garbage-collector-controller` and `garbagecollector`.
impl FromStr for Controller {
    type Err = UnknownController;

    fn from_str(text: &str) -> Result<Self, UnknownController> {
        let letters = |name: &str| name.replace('-', "");
        let spellings = [text, text.trim_end_matches("-controller")].map(letters);
        let found = Self::ALL.iter().find(|it| spellings.contains(&letters(it.name())));
        found.copied().ok_or_else(|| UnknownController(text.into()))
    }
}

impl fmt::Display for Controller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
