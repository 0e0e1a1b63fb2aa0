//! The kernel parameters that a node lets a pod set.

use kubeloom_api::json::ValueExt;
use kubeloom_store::Object;

use crate::views::PodSpec;

/// On a Node, it stands for a kubelet's `--allowed-unsafe-sysctls`.
const ALLOWED_ANNOTATION: &str = "kubeloom.dev/allowed-unsafe-sysctls";

/// Those that cannot affect another pod.
const SAFE: [&str; 12] = [
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.ping_group_range",
    "net.ipv4.tcp_fin_timeout",
    "net.ipv4.tcp_keepalive_intvl",
    "net.ipv4.tcp_keepalive_probes",
    "net.ipv4.tcp_keepalive_time",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_syncookies",
    "net.ipv4.tcp_wmem",
];

/// The first that the pod with this `spec` sets and `node` does not allow.
pub fn forbidden(spec: &PodSpec, node: &Object) -> Option<String> {
    let names = spec.security_context.sysctls.iter().map(|sysctl| dotted(&sysctl.name));
    let mut risky = names.filter(|name| !SAFE.contains(&name.as_str())).peekable();
    risky.peek()?;
    let annotations = node.at("metadata.annotations");
    let allowed: Vec<_> = annotations[ALLOWED_ANNOTATION].text().split(',').map(|it| dotted(it.trim())).collect();
    let covers =
        |pattern: &str, name: &str| pattern.strip_suffix('*').map_or(pattern == name, |it| name.starts_with(it));
    risky.find(|name| !allowed.iter().any(|pattern| covers(pattern, name)))
}

/// A name whose first separator is a slash has slashes and dots the other way round.
fn dotted(name: &str) -> String {
    let is_path = name.matches(['.', '/']).next() == Some("/");
    let swap = |sign| match sign {
        '/' if is_path => '.',
        '.' if is_path => '/',
        other => other,
    };
    name.chars().map(swap).collect()
}
