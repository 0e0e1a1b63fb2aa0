//! The checks of the `baseline` level, which keep a pod from reaching into its node.

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use super::pod::{Offenders, Pod, Violation, counted, plural, quoted, uses};
use super::policy::Version::{self, V1};

const APP_ARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP_PREFIX: &str = "container.seccomp.security.alpha.kubernetes.io/";
const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";

const DEFAULT_CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// Each with the version from which it is allowed.
type Allowed = [(&'static str, Version)];

const SE_LINUX_TYPES: &Allowed = &[
    ("", V1(0)),
    ("container_t", V1(0)),
    ("container_init_t", V1(0)),
    ("container_kvm_t", V1(0)),
    ("container_engine_t", V1(31)),
];

const SAFE_SYSCTLS: &Allowed = &[
    ("kernel.shm_rmid_forced", V1(0)),
    ("net.ipv4.ip_local_port_range", V1(0)),
    ("net.ipv4.ip_unprivileged_port_start", V1(0)),
    ("net.ipv4.ping_group_range", V1(0)),
    ("net.ipv4.tcp_syncookies", V1(0)),
    ("net.ipv4.ip_local_reserved_ports", V1(27)),
    ("net.ipv4.tcp_fin_timeout", V1(29)),
    ("net.ipv4.tcp_keepalive_intvl", V1(29)),
    ("net.ipv4.tcp_keepalive_probes", V1(29)),
    ("net.ipv4.tcp_keepalive_time", V1(29)),
    ("net.ipv4.tcp_rmem", V1(32)),
    ("net.ipv4.tcp_wmem", V1(32)),
];

fn allows(allowed: &Allowed, name: &str, version: Version) -> bool {
    allowed.iter().any(|&(known, since)| known == name && version >= since)
}

/// Whether the type of an AppArmor or a seccomp profile is set, and to one that does not confine.
fn is_unconfined(kind: &Value) -> bool {
    !matches!(kind.as_str(), None | Some("RuntimeDefault" | "Localhost"))
}

/// The same for the annotations that came before those fields, each with its key.
fn unconfined_annotations<'a>(all: impl Iterator<Item = (&'a str, &'a Value)>, also_allowed: &str) -> BTreeSet<String> {
    let confines = |profile: &str| profile == "runtime/default" || profile.starts_with("localhost/");
    let unconfined = all.filter(|(_, profile)| !confines(profile.text()) && *profile != also_allowed);
    unconfined.map(|(key, profile)| format!("{key}={profile}")).collect()
}

pub fn app_armor(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let fields = pod.setting("appArmorProfile.type", is_unconfined);
    let annotations = pod.annotations.entries().filter(|(key, _)| key.starts_with(APP_ARMOR_PREFIX));
    let annotations = unconfined_annotations(annotations, "");
    let types = fields.iter().flat_map(Offenders::texts);
    let profiles: Vec<_> = types.chain(annotations.iter().map(String::as_str)).collect();
    let reason = match profiles.len() {
        0 => return None,
        1 => "forbidden AppArmor profile",
        _ => "forbidden AppArmor profiles",
    };
    let annotated = (!annotations.is_empty()).then(|| plural("annotation", annotations.len()));
    let who = Vec::from_iter(fields.iter().map(Offenders::who).chain(annotated)).join(" and ");
    Some(Violation::new(reason, format!("{who} must not set AppArmor profile type to {}", quoted(profiles))))
}

pub fn capabilities(pod: Pod<'_>, _: Version) -> Option<Violation> {
    Some(Violation::new("non-default capabilities", pod.capabilities_beyond(DEFAULT_CAPABILITIES)?))
}

pub fn host_namespaces(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let shared = ["hostNetwork", "hostPID", "hostIPC"].into_iter().filter(|field| pod.spec[field].flag());
    Violation::listing("host namespaces", shared.map(|field| format!("{field}=true")), ", ")
}

pub fn host_paths(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let volumes = pod.spec["volumes"].items().iter().filter(|volume| !volume["hostPath"].is_null());
    let names: Vec<_> = volumes.map(|volume| volume["name"].text()).collect();
    (!names.is_empty()).then(|| Violation::new("hostPath volumes", counted("volume", &names)))
}

pub fn host_ports(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let users = pod.containers_with(|container| {
        container["ports"].items().iter().map(|port| &port["hostPort"]).filter(|number| number.int() != 0)
    })?;
    // Upstream sorts them as text.
    let ports: BTreeSet<_> = users.values.iter().map(ToString::to_string).collect();
    let (noun, ports) = (plural("hostPort", ports.len()), Vec::from_iter(ports).join(", "));
    Some(Violation::new("hostPort", format!("{} {} {noun} {ports}", users.who(), uses(users.names.len()))))
}

/// A probe or a hook that names a host has the kubelet call it, from the node's network.
pub fn handler_hosts(pod: Pod<'_>, _: Version) -> Option<Violation> {
    const HANDLERS: [&str; 5] =
        ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];
    let mut users = pod.containers_with(|container| {
        let handlers = HANDLERS.into_iter().map(|path| container.at(path));
        handlers.flat_map(|it| [&it["httpGet"]["host"], &it["tcpSocket"]["host"]]).filter(|host| !host.is_blank())
    })?;
    // Of all the checks, only this one sorts its containers.
    users.names.sort_unstable();
    let (reason, verb) = ("probe or lifecycle host", uses(users.names.len()));
    Some(Violation::new(reason, format!("{} {verb} {}", users.who(), counted(reason, &users.texts()))))
}

pub fn privileged(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let who = pod.containers_setting("privileged", Value::flag)?.who();
    Some(Violation::new("privileged", format!("{who} must not set securityContext.privileged=true")))
}

pub fn proc_mount(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let setters = pod.containers_setting("procMount", |mount| !mount.is_null() && mount != "Default")?;
    let detail = format!("{} must not set securityContext.procMount to {}", setters.who(), quoted(setters.texts()));
    Some(Violation::new("procMount", detail))
}

pub fn se_linux(pod: Pod<'_>, version: Version) -> Option<Violation> {
    let is_forbidden = |kind: &str| !allows(SE_LINUX_TYPES, kind, version);
    let setters = pod.setting("seLinuxOptions", |options| {
        is_forbidden(options["type"].text()) || !options["user"].is_blank() || !options["role"].is_blank()
    })?;
    let types = setters.values.iter().map(|options| options["type"].text());
    let types: BTreeSet<_> = types.filter(|kind| is_forbidden(kind)).collect();
    let mut faults = Vec::from_iter((!types.is_empty()).then(|| counted("type", &types)));
    for field in ["user", "role"] {
        if setters.values.iter().any(|options| !options[field].is_blank()) {
            faults.push(format!("{field} may not be set"));
        }
    }
    let detail = format!("{} set forbidden securityContext.seLinuxOptions: {}", setters.who(), faults.join("; "));
    Some(Violation::new("seLinuxOptions", detail))
}

/// Up to v1.18 only the annotations count, and after it only the fields.
pub fn seccomp(pod: Pod<'_>, version: Version) -> Option<Violation> {
    let detail = if version >= V1(19) { seccomp_fields(pod) } else { seccomp_annotations(pod) };
    Some(Violation::new("seccompProfile", detail?))
}

fn seccomp_fields(pod: Pod<'_>) -> Option<String> {
    let setters = pod.setting("seccompProfile.type", is_unconfined)?;
    Some(format!("{} must not set securityContext.seccompProfile.type to {}", setters.who(), quoted(setters.texts())))
}

fn seccomp_annotations(pod: Pod<'_>) -> Option<String> {
    let names: BTreeSet<_> = pod.containers().map(|container| container["name"].text()).collect();
    let counts =
        |key: &str| key == POD_SECCOMP || key.strip_prefix(SECCOMP_PREFIX).is_some_and(|it| names.contains(it));
    let found = unconfined_annotations(pod.annotations.entries().filter(|(key, _)| counts(key)), "docker/default");
    let found = Vec::from_iter(found);
    (!found.is_empty()).then(|| format!("forbidden {} {}", plural("annotation", found.len()), found.join(", ")))
}

pub fn sysctls(pod: Pod<'_>, version: Version) -> Option<Violation> {
    let names = pod.spec["securityContext"]["sysctls"].items().iter().map(|sysctl| sysctl["name"].text());
    let forbidden = names.filter(|name| !allows(SAFE_SYSCTLS, name, version));
    Violation::listing("forbidden sysctls", forbidden.map(str::to_owned), ", ")
}

pub fn host_process(pod: Pod<'_>, _: Version) -> Option<Violation> {
    let who = pod.setting("windowsOptions.hostProcess", Value::flag)?.who();
    Some(Violation::new("hostProcess", format!("{who} must not set securityContext.windowsOptions.hostProcess=true")))
}
