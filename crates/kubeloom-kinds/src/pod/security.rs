//! Security contexts, the host's namespaces, and what each operating system allows.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_subdomain;
use kubeloom_api::value::{Value, json};

use super::projections::descending_path;
use super::{containers, visit_containers};
use crate::Field;
use crate::formats::broken;

const LINUX_POD_FIELDS: &[&str] = &[
    "securityContext.appArmorProfile",
    "securityContext.seLinuxOptions",
    "hostUsers",
    "hostPID",
    "hostIPC",
    "securityContext.seccompProfile",
    "securityContext.fsGroup",
    "securityContext.fsGroupChangePolicy",
    "securityContext.sysctls",
    "shareProcessNamespace",
    "securityContext.runAsUser",
    "securityContext.runAsGroup",
    "securityContext.supplementalGroups",
    "securityContext.supplementalGroupsPolicy",
    "securityContext.seLinuxChangePolicy",
];
const LINUX_CONTAINER_FIELDS: &[&str] = &[
    "appArmorProfile",
    "seLinuxOptions",
    "seccompProfile",
    "capabilities",
    "readOnlyRootFilesystem",
    "privileged",
    "allowPrivilegeEscalation",
    "procMount",
    "runAsUser",
    "runAsGroup",
];

pub fn validate_pod(spec: Field<'_>) {
    let context = spec.at("securityContext");
    if spec["shareProcessNamespace"].flag() && spec["hostPID"].flag() {
        let field = context.at("shareProcessNamespace");
        field.invalid_as(true, "ShareProcessNamespace and HostPID cannot both be enabled");
    }
    if context.is_blank() {
        return;
    }
    id(context.at("fsGroup"));
    context.at("supplementalGroups").each().for_each(id);
    sysctls(context.at("sysctls"), &spec);
    context.at("fsGroupChangePolicy").one_of(&["Always", "OnRootMismatch"]);
    context.at("supplementalGroupsPolicy").one_of(&["Merge", "Strict"]);
    context.at("seLinuxChangePolicy").one_of(&["Recursive"]);
    common(context);
}

pub fn validate_container(context: Field<'_>, spec: &Value) {
    let proc_mount = context.at("procMount");
    proc_mount.one_of(&["Default", "Unmasked"]);
    if proc_mount.text() == "Unmasked" && spec["hostUsers"] != false {
        proc_mount.invalid("`hostUsers` must be false to use `Unmasked`");
    }
    common(context);
    if context["allowPrivilegeEscalation"] == false {
        if context["privileged"].flag() {
            context.invalid("cannot set `allowPrivilegeEscalation` to false and `privileged` to true");
        }
        if context["capabilities"]["add"].items().iter().any(|capability| capability == "CAP_SYS_ADMIN") {
            context.invalid("cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN");
        }
    }
}

fn common(context: Field<'_>) {
    id(context.at("runAsUser"));
    id(context.at("runAsGroup"));
    if let Some(seccomp) = context.given("seccompProfile") {
        profile(seccomp, "seccompProfile", "seccomp");
        seccomp.at("localhostProfile").format(descending_path);
    }
    if let Some(windows) = context.given("windowsOptions") {
        windows_options(windows);
    }
    if let Some(apparmor) = context.given("appArmorProfile") {
        profile(apparmor, "appArmorProfile", "AppArmor");
        let name = apparmor.at("localhostProfile");
        if name.text().trim() != name.text() {
            name.invalid("must not be padded with whitespace");
        } else if *name == "" {
            name.missing("must be set when AppArmor type is Localhost");
        }
        name.max_bytes(4095);
    }
}

fn id(id: Field<'_>) {
    id.between(0..=i32::MAX.into());
}

fn profile(profile: Field<'_>, field: &str, system: &str) {
    let (ty, name) = (profile.at("type"), profile.at("localhostProfile"));
    if ty.is_blank() {
        ty.missing(format_args!("type is required when {field} is set"));
    } else {
        ty.one_of(&["Localhost", "RuntimeDefault", "Unconfined"]);
    }
    match (ty.text() == "Localhost", name.is_null()) {
        (true, true) => name.missing(format_args!("must be set when {system} type is Localhost")),
        (false, false) => {
            let shown = json!({"Type": ty.text(), "LocalhostProfile": name.text()});
            name.invalid_as(shown, format_args!("can only be set when {system} type is Localhost"));
        }
        _ => {}
    }
}

fn sysctls(sysctls: Field<'_>, spec: &Value) {
    let mut names = HashSet::new();
    for sysctl in sysctls.each() {
        let name = sysctl.at("name");
        name.required_format(sysctl_name);
        name.unique(sysctl.value["name"].text(), &mut names);
        let dotted = name.text().replace('/', ".");
        let is_ipc = dotted == "kernel.sem"
            || ["kernel.shm", "kernel.msg", "fs.mqueue."].iter().any(|group| dotted.starts_with(group));
        for (is_affected, shared) in [(dotted.starts_with("net."), "hostNetwork"), (is_ipc, "hostIPC")] {
            if is_affected && spec[shared].flag() {
                name.invalid(format_args!("may not be specified when '{shared}' is true"));
            }
        }
    }
}

fn sysctl_name(name: &str) -> Vec<String> {
    broken([(
        !dns_subdomain(&name.replace('/', ".").replace('_', "-")).is_empty(),
        r"must have at most 253 characters and match regex ^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$",
    )])
}

fn windows_options(options: Field<'_>) {
    if let Some(name) = options.given("gmsaCredentialSpecName") {
        name.format(dns_subdomain);
    }
    if let Some(credentials) = options.given("gmsaCredentialSpec") {
        credentials.format(|text| {
            broken([
                (text.is_empty(), "gmsaCredentialSpec cannot be an empty string"),
                (text.len() > 64 << 10, "gmsaCredentialSpec size must be under 64 KiB"),
            ])
        });
    }
    if let Some(user) = options.given("runAsUserName") {
        user.format(windows_user);
    }
}

fn windows_user(name: &str) -> Vec<String> {
    let (domain, user) = name.split_once('\\').unwrap_or(("", name));
    broken([
        (name.is_empty(), "runAsUserName cannot be an empty string"),
        (name.contains(char::is_control), "runAsUserName cannot contain control characters"),
        (user.contains('\\'), "runAsUserName cannot contain more than one backslash"),
        (domain.len() >= 256, "runAsUserName's Domain length must be under 256 characters"),
        (!name.is_empty() && user.is_empty(), "runAsUserName's User cannot be empty"),
        (user.len() > 104, "runAsUserName's User length must not be longer than 104 characters"),
        (
            !user.is_empty() && user.trim_matches(['.', ' ']).is_empty(),
            "runAsUserName's User cannot contain only periods or spaces",
        ),
        (
            user.contains(|sign| r#""/:;|=,+*?<>@[]"#.contains(sign)),
            r#"runAsUserName's User cannot contain the following characters: "/\:;|=,+*?<>@[]"#,
        ),
    ])
}

/// Windows host processes, and what a pod in its own user namespace cannot have.
pub fn validate_host_access(spec: Field<'_>) {
    host_processes(spec);
    if spec["hostUsers"] != false {
        return;
    }
    for (field, shown) in [("hostNetwork", "hostNetwork"), ("hostPID", "HostPID"), ("hostIPC", "HostIPC")] {
        spec.at(shown).holding(&spec.value[field]).absent("when `hostUsers` is false");
    }
    visit_containers(spec, |container| container.at("volumeDevices").absent("when `hostUsers` is false"));
}

fn host_processes(spec: Field<'_>) {
    const PATH: &str = "securityContext.windowsOptions.hostProcess";
    let inherited = spec.at(PATH).as_bool();
    visit_containers(spec, |container| {
        if let Some(own) = container.given(PATH).filter(|own| inherited.is_some_and(|pod| pod != own.flag())) {
            own.invalid(format_args!(
                "pod hostProcess value must be identical if both are specified, was {}",
                !own.flag()
            ));
        }
    });
    let is_host_process = |container: &Value| container.at(PATH).as_bool().or(inherited) == Some(true);
    if !containers(&spec).any(is_host_process) {
        return;
    }
    if !containers(&spec).all(is_host_process) {
        spec.invalid_as(
            "",
            "If pod contains any hostProcess containers then all containers must be HostProcess containers",
        );
    }
    if !spec["hostNetwork"].flag() {
        spec.at("hostNetwork").invalid_as(false, "hostNetwork must be true if pod contains any hostProcess containers");
    }
}

pub fn validate_os(spec: Field<'_>) {
    let Some(os) = spec.given("os") else { return };
    let (pod_fields, container_fields, why): (&[&str], &[&str], _) = match os["name"].text() {
        "linux" => {
            (&["securityContext.windowsOptions"], &["windowsOptions"], "windows options cannot be set for a linux pod")
        }
        "windows" => (LINUX_POD_FIELDS, LINUX_CONTAINER_FIELDS, "cannot be set for a windows pod"),
        "" => return os.at("name").missing(""),
        _ => return os.holding(&os.value["name"]).unsupported(&["linux", "windows"]),
    };
    pod_fields.iter().for_each(|field| spec.at(field).absent(why));
    visit_containers(spec, |container| {
        container_fields.iter().for_each(|field| container.at("securityContext").at(field).absent(why));
    });
}
