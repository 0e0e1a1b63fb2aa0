//! Which plugins a cluster runs, and in what order.

use std::sync::Arc;

use super::{
    Chain, Plugin, capacity, certificates, escalation, ingress_class, lifecycle, limit_range, node_taint, optional,
    owner_rights, owners, pod_security, policies, priority, quota, runtime_class, service_account, storage,
    tolerations, webhooks,
};
use crate::options::ApiServerOptions;
use crate::quota::Ledger;
use crate::webhook::Webhooks;

/// Upstream's plugins that have nothing to do: one admits everything, and the others wait for a feature gate.
const IDLE: [&str; 4] = ["AlwaysAdmit", "ClusterTrustBundleAttest", "MutatingAdmissionPolicy", "PodTopologyLabels"];
/// Upstream's plugins that are missing here. None runs there by default.
const MISSING: [&str; 7] = [
    "AlwaysDeny",
    "EventRateLimit",
    "ImagePolicyWebhook",
    "NamespaceAutoProvision",
    "NodeRestriction",
    "PodNodeSelector",
    "PodTolerationRestriction",
];

/// What the plugins need to know of their cluster.
pub struct Settings {
    /// How many pods it may hold.
    pub max_pods: usize,
    /// The totals that quotas are held to. None where no controller reports them, and a quota's own status counts.
    pub ledger: Option<Arc<Ledger>>,
    /// Whether a controller gives each namespace its `default` account.
    pub makes_default_accounts: bool,
    /// The way to the webhooks.
    pub webhooks: Arc<Webhooks>,
    /// They come after the built-in ones, and before the policies and the webhooks.
    pub further: Vec<Arc<dyn Plugin>>,
}

/// Why the admission plugins that were named cannot be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PluginError {
    /// Upstream has no such plugin either.
    #[error("the admission plugin {0:?} is unknown; names are those of Kubernetes, such as ServiceAccount")]
    Unknown(String),
    /// Upstream has it, and kubeloom does not.
    #[error("kubeloom does not have the admission plugin {0}; leave it out, or use upstream's kube-apiserver")]
    Missing(String),
    /// It is in both lists.
    #[error("the admission plugin {0} is both enabled and disabled; take it off one of the lists")]
    Contradictory(String),
}

/// What decides whether a plugin runs.
#[derive(Clone, Copy)]
enum Switch {
    /// Upstream has its rule elsewhere than in admission, or not at all.
    Always,
    /// It runs unless this name is disabled.
    On(&'static str),
    /// It runs if this name is enabled.
    Off(&'static str),
}

/// The plugins that `options` choose.
pub fn chain(settings: Settings, options: &ApiServerOptions) -> Result<Chain, PluginError> {
    let (all, enabled, disabled) = (
        all(settings, &options.enable_admission_plugins),
        &options.enable_admission_plugins,
        &options.disable_admission_plugins,
    );
    for name in enabled.iter().chain(disabled) {
        let is_here = all.iter().any(|(switch, _)| matches!(switch, Switch::On(own) | Switch::Off(own) if own == name));
        let is_missing = MISSING.contains(&name.as_str());
        match (enabled.contains(name), disabled.contains(name)) {
            _ if !is_here && !is_missing && !IDLE.contains(&name.as_str()) => {
                return Err(PluginError::Unknown(name.clone()));
            }
            (true, true) => return Err(PluginError::Contradictory(name.clone())),
            (true, false) if is_missing => return Err(PluginError::Missing(name.clone())),
            _ => {}
        }
    }
    let runs = |switch| match switch {
        Switch::Always => true,
        Switch::On(name) => !disabled.iter().any(|it| it == name),
        Switch::Off(name) => enabled.iter().any(|it| it == name),
    };
    Ok(Chain::new(all.into_iter().filter_map(|(switch, plugin)| runs(switch).then_some(plugin)).collect()))
}

fn all(settings: Settings, enabled: &[String]) -> Vec<(Switch, Arc<dyn Plugin>)> {
    use Switch::{Always, Off, On};
    let Settings { max_pods, ledger, makes_default_accounts, webhooks, further } = settings;
    // Without its controller no pod would be admitted, which only those who name the plugin can have meant.
    let requires_default_account = !makes_default_accounts && enabled.iter().any(|name| name == "ServiceAccount");
    let first: Vec<(Switch, Arc<dyn Plugin>)> = vec![
        (On("NamespaceLifecycle"), Arc::new(lifecycle::NamespaceLifecycle)),
        (Off("NamespaceExists"), Arc::new(lifecycle::NamespaceExists)),
        (Always, Arc::new(lifecycle::CrdLifecycle)),
        (Always, Arc::new(owners::DistinctOwners)),
        (On("StorageObjectInUseProtection"), Arc::new(storage::StorageObjectInUseProtection)),
        (On("DefaultStorageClass"), Arc::new(storage::DefaultStorageClass)),
        (On("DefaultIngressClass"), Arc::new(ingress_class::DefaultIngressClass)),
        (Always, Arc::new(capacity::Capacity { max_pods })),
        (Off("LimitPodHardAntiAffinityTopology"), Arc::new(optional::LimitPodHardAntiAffinityTopology)),
        (On("LimitRanger"), Arc::new(limit_range::LimitRanger)),
        (On("ServiceAccount"), Arc::new(service_account::ServiceAccount { requires_default_account })),
        (On("TaintNodesByCondition"), Arc::new(node_taint::TaintNodesByCondition)),
        (Off("AlwaysPullImages"), Arc::new(optional::AlwaysPullImages)),
        (On("PodSecurity"), Arc::new(pod_security::PodSecurity)),
        (On("Priority"), Arc::new(priority::Priority)),
        (On("Priority"), Arc::new(priority::OneDefaultClass)),
        (On("DefaultTolerationSeconds"), Arc::new(tolerations::DefaultTolerationSeconds)),
        (Off("ExtendedResourceToleration"), Arc::new(optional::ExtendedResourceToleration)),
        (Off("OwnerReferencesPermissionEnforcement"), Arc::new(owner_rights::OwnerReferencesPermissionEnforcement)),
        (On("RuntimeClass"), Arc::new(runtime_class::RuntimeClass)),
        (On("PersistentVolumeClaimResize"), Arc::new(storage::PersistentVolumeClaimResize)),
        (On("CertificateApproval"), Arc::new(certificates::Certificates::Approval)),
        (On("CertificateSigning"), Arc::new(certificates::Certificates::Signing)),
        (On("CertificateSubjectRestriction"), Arc::new(certificates::Certificates::SubjectRestriction)),
        (Off("DenyServiceExternalIPs"), Arc::new(optional::DenyServiceExternalIPs)),
        (Always, Arc::new(escalation::RbacEscalation)),
        (Always, Arc::new(policies::ParamAccess)),
    ];
    let last: Vec<(Switch, Arc<dyn Plugin>)> = vec![
        (On("MutatingAdmissionWebhook"), Arc::new(webhooks::MutatingAdmissionWebhook::new(Arc::clone(&webhooks)))),
        (On("ValidatingAdmissionPolicy"), Arc::new(policies::ValidatingAdmissionPolicy)),
        (On("ValidatingAdmissionWebhook"), Arc::new(webhooks::ValidatingAdmissionWebhook::new(webhooks))),
        match ledger {
            Some(ledger) => (On("ResourceQuota"), Arc::new(quota::ResourceQuota { ledger })),
            None => (On("ResourceQuota"), Arc::new(quota::ReportedQuota)),
        },
    ];
    first.into_iter().chain(further.into_iter().map(|plugin| (Always, plugin))).chain(last).collect()
}
