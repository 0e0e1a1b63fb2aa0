//! Every flag of upstream's kube-apiserver, and what becomes of it here.

use Treatment::{Honoured, Only, Refused, Tuning};

#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    /// Its value is read, and refused if it cannot be had.
    Honoured,
    /// The cluster behaves as upstream does with this value, so no other is taken.
    Only(&'static str),
    /// It turns on something that is missing, for this reason.
    Refused(&'static str),
    /// It changes no answer, or matters only beside one that is refused.
    Tuning,
}

/// A `?` marks a switch, which needs no value.
const FLAGS: &[(Treatment, &str)] = &[
    (
        Honoured,
        "anonymous-auth? api-audiences authorization-mode bind-address cert-dir client-ca-file \
         disable-admission-plugins enable-admission-plugins etcd-prefix etcd-servers feature-gates help? \
         runtime-config secure-port service-account-issuer service-account-jwks-uri service-account-key-file \
         service-account-max-token-expiration service-account-signing-key-file service-cluster-ip-range \
         service-node-port-range tls-cert-file tls-private-key-file token-auth-file version?",
    ),
    (
        Only("true"),
        "allow-privileged? enable-garbage-collector? service-account-extend-token-expiration? service-account-lookup?",
    ),
    (Only("300"), "default-not-ready-toleration-seconds default-unreachable-toleration-seconds"),
    (Only("1.34"), "emulated-version"),
    (Only("1h"), "event-ttl"),
    (Only("0"), "insecure-port kubernetes-service-node-port"),
    (Refused("it keeps no audit log"), "audit-log-path audit-webhook-config-file"),
    (
        Refused("it knows users only by client certificates, service account tokens and --token-auth-file"),
        "authentication-config authentication-token-webhook-config-file enable-bootstrap-token-auth? \
         oidc-issuer-url requestheader-client-ca-file",
    ),
    (
        Refused("it authorizes by RBAC alone"),
        "authorization-config authorization-policy-file authorization-webhook-config-file",
    ),
    (
        Refused("it takes only --enable-admission-plugins and --disable-admission-plugins"),
        "admission-control admission-control-config-file",
    ),
    (Refused("it does not encrypt what it stores"), "encryption-provider-config"),
    (Refused("it signs tokens only with a key in a file"), "service-account-signing-endpoint"),
    (Refused("it serves one certificate"), "tls-sni-cert-key"),
    (Refused("it sends no CORS headers"), "cors-allowed-origins"),
    (Refused("it calls webhooks directly, and sends no traces"), "egress-selector-config-file tracing-config-file"),
    (
        Tuning,
        "advertise-address aggregator-reject-forwarding-redirect? allow-metric-labels allow-metric-labels-manifest \
         apiserver-count audit-log-batch-buffer-size audit-log-batch-max-size audit-log-batch-max-wait \
         audit-log-batch-throttle-burst audit-log-batch-throttle-enable? audit-log-batch-throttle-qps \
         audit-log-compress? audit-log-format audit-log-maxage audit-log-maxbackup audit-log-maxsize audit-log-mode \
         audit-log-truncate-enabled? audit-log-truncate-max-batch-size audit-log-truncate-max-event-size \
         audit-log-version audit-policy-file audit-webhook-batch-buffer-size audit-webhook-batch-max-size \
         audit-webhook-batch-max-wait audit-webhook-batch-throttle-burst audit-webhook-batch-throttle-enable? \
         audit-webhook-batch-throttle-qps audit-webhook-initial-backoff audit-webhook-mode \
         audit-webhook-truncate-enabled? audit-webhook-truncate-max-batch-size \
         audit-webhook-truncate-max-event-size audit-webhook-version authentication-token-webhook-cache-ttl \
         authentication-token-webhook-version authorization-webhook-cache-authorized-ttl \
         authorization-webhook-cache-unauthorized-ttl authorization-webhook-version contention-profiling? \
         coordinated-leadership-lease-duration coordinated-leadership-renew-deadline \
         coordinated-leadership-retry-period debug-socket-path default-watch-cache-size delete-collection-workers \
         disable-http2-serving? disabled-metrics emulation-forward-compatible? enable-aggregator-routing? \
         enable-logs-handler? enable-priority-and-fairness? encryption-provider-config-automatic-reload? \
         endpoint-reconciler-type etcd-cafile etcd-certfile etcd-compaction-interval etcd-count-metric-poll-period \
         etcd-db-metric-poll-interval etcd-healthcheck-timeout etcd-keyfile etcd-readycheck-timeout \
         etcd-servers-overrides external-hostname goaway-chance http2-max-streams-per-connection \
         kubelet-certificate-authority kubelet-client-certificate kubelet-client-key kubelet-port \
         kubelet-preferred-address-types kubelet-read-only-port kubelet-timeout lease-reuse-duration-seconds \
         livez-grace-period log-flush-frequency log-json-info-buffer-size log-json-split-stream? \
         log-text-info-buffer-size log-text-split-stream? logging-format max-connection-bytes-per-sec \
         max-mutating-requests-inflight max-requests-inflight min-request-timeout oidc-ca-file oidc-client-id \
         oidc-groups-claim oidc-groups-prefix oidc-required-claim oidc-signing-algs oidc-username-claim \
         oidc-username-prefix peer-advertise-ip peer-advertise-port peer-ca-file permit-address-sharing? \
         permit-port-sharing? profiling? proxy-client-cert-file proxy-client-key-file request-timeout \
         requestheader-allowed-names requestheader-extra-headers-prefix requestheader-group-headers \
         requestheader-uid-headers requestheader-username-headers runtime-config-emulation-forward-compatible? \
         show-hidden-metrics-for-version shutdown-delay-duration shutdown-send-retry-after? \
         shutdown-watch-termination-grace-period storage-backend storage-initialization-timeout storage-media-type \
         strict-transport-security-directives tls-cipher-suites tls-min-version v vmodule watch-cache-sizes \
         watch-cache?",
    ),
];

#[derive(Clone, Copy)]
pub struct Flag {
    pub name: &'static str,
    pub is_switch: bool,
    pub treatment: Treatment,
}

fn all() -> impl Iterator<Item = Flag> {
    FLAGS.iter().flat_map(|&(treatment, names)| {
        names.split(' ').map(move |name| Flag {
            name: name.trim_end_matches('?'),
            is_switch: name.ends_with('?'),
            treatment,
        })
    })
}

pub fn find(name: &str) -> Option<Flag> {
    all().find(|flag| flag.name == name)
}

/// envtest reads it, and would ask for a port without TLS if a line began with `--insecure-port`.
pub fn help() -> String {
    let honoured = all().filter(|flag| flag.treatment == Honoured).map(|flag| format!("  --{}\n", flag.name));
    format!(
        "kubeloom, standing in for kube-apiserver. It honours these of upstream's flags:\n\n{}\n\
         It accepts those that only tune upstream, and refuses any other that would change its answers.\n",
        String::from_iter(honoured)
    )
}
