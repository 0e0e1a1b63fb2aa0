//! Pods that start out `restricted`, and then have some of the fields that Pod Security reads set or removed.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::pick;

const LISTS: [&str; 2] = ["initContainers", "containers"];
const HANDLERS: &[&str] =
    &["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];

const CAPABILITIES: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID \
    SETPCAP SETUID SYS_CHROOT NET_BIND_SERVICE NET_RAW NET_ADMIN SYS_ADMIN SYS_PTRACE ALL chown CAP_CHOWN a\"b";
const SYSCTLS: &str = "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start \
    net.ipv4.ping_group_range net.ipv4.tcp_syncookies net.ipv4.ip_local_reserved_ports net.ipv4.tcp_fin_timeout \
    net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time net.ipv4.tcp_rmem \
    net.ipv4.tcp_wmem net.core.somaxconn kernel.msgmax net/ipv4/tcp_syncookies net.ipv4.tcp_notsent_lowat \
    net.ipv4.tcp_slow_start_after_idle";
const SE_LINUX_TYPES: &[&str] =
    &["", "container_t", "container_init_t", "container_kvm_t", "container_engine_t", "spc_t", "unconfined_t"];

pub fn generate(rng: &mut Rng) -> Value {
    let mut pod = json!({"metadata": {}, "spec": {"securityContext": confined()}});
    // Out of order, to tell a message that sorts them from one that does not.
    let mut names = vec!["a", "b", "c", "d", "e"];
    rng.shuffle(&mut names);
    for (list, count) in LISTS.into_iter().zip([rng.usize(..3), rng.usize(1..4)]) {
        pod["spec"][list] = names.drain(..count).map(|name| container(rng, name)).collect();
    }
    for _ in 0..pick(rng, &[0, 1, 1, 2, 3, 5, 8, 16, 32]) {
        change(rng, &mut pod);
    }
    match rng.u8(..12) {
        0 | 1 => make_windows(rng, &mut pod["spec"]),
        2 => pod["spec"]["os"] = json!({"name": "linux"}),
        _ => {}
    }
    make_valid(&mut pod);
    pod
}

pub fn ephemeral_container(rng: &mut Rng, name: &str) -> Value {
    let mut container = container(rng, name);
    for _ in 0..rng.usize(..4) {
        change_container_context(rng, &mut container["securityContext"]);
    }
    container
}

fn confined() -> Value {
    json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}})
}

fn container(rng: &mut Rng, name: &str) -> Value {
    let mut context = if rng.bool() { confined() } else { json!({}) };
    context["allowPrivilegeEscalation"] = false.into();
    context["capabilities"] = json!({"drop": ["ALL"]});
    json!({"name": name, "image": "app:1", "securityContext": context})
}

fn containers(spec: &mut Value) -> Vec<&mut Value> {
    let lists = spec.as_object_mut().into_iter().flatten().filter(|(key, _)| LISTS.contains(&key.as_str()));
    lists.flat_map(|(_, list)| list.items_mut()).collect()
}

/// Up to `most` of the `words`, each once.
fn some_of<'a>(rng: &mut Rng, words: &'a str, most: usize) -> Vec<&'a str> {
    let mut words: Vec<_> = words.split(' ').collect();
    rng.shuffle(&mut words);
    words.truncate(rng.usize(1..=most));
    words
}

fn change(rng: &mut Rng, pod: &mut Value) {
    let (choice, spec) = (rng.u8(..26), &mut pod["spec"]);
    let Some(container) = rng.choice(containers(spec)) else { return };
    match choice {
        0..8 => change_container_context(rng, &mut container["securityContext"]),
        8 | 9 => {
            let port = if rng.bool() { rng.u16(1..200) } else { rng.u16(1..) };
            let host_port = pick(rng, &[port, port, port, 0]);
            container.field("ports").push(json!({"containerPort": port, "hostPort": host_port}));
        }
        10..13 => {
            let action = json!({"port": 80, "host": pick(rng, &["", "example.test", "192.0.2.1", "localhost"])});
            let handler = pick(rng, HANDLERS).split('.').fold(&mut *container, Value::field);
            *handler = json!({pick(rng, &["httpGet", "tcpSocket"]): action});
        }
        13 | 14 | 22 => {
            let (key, profile) = annotation(rng, container["name"].text());
            // Mostly in place of the fields, with which it would have to agree.
            if rng.u8(..8) > 0 {
                let field = if key.contains("seccomp") { "seccompProfile" } else { "appArmorProfile" };
                container["securityContext"].unset(field);
                spec["securityContext"].unset(field);
            }
            pod["metadata"].field("annotations").set(&key, profile);
        }
        15..18 => change_shared_context(rng, &mut spec["securityContext"]),
        18 => spec.set(pick(rng, &["hostNetwork", "hostPID", "hostIPC", "hostUsers"]), rng.u8(..4) > 0),
        19 | 20 => {
            let sysctls = some_of(rng, SYSCTLS, 4).into_iter().map(|name| json!({"name": name, "value": "1"}));
            spec["securityContext"]["sysctls"] = sysctls.collect();
        }
        21 => spec["securityContext"] = json!({}),
        _ => {
            let mut volume = volume_source(rng);
            volume["name"] = format!("{}{}", rng.lowercase(), spec["volumes"].items().len()).into();
            spec.field("volumes").push(volume);
        }
    }
}

fn change_container_context(rng: &mut Rng, context: &mut Value) {
    match rng.u8(..14) {
        0 | 1 => context["privileged"] = (rng.u8(..4) > 0).into(),
        2 => context["allowPrivilegeEscalation"] = pick(rng, &[Some(true), None]).into(),
        3..6 => context["capabilities"]["add"] = some_of(rng, CAPABILITIES, 3).into(),
        6 => context["capabilities"]["drop"] = some_of(rng, "ALL all NET_RAW CHOWN", 2).into(),
        7 => context["procMount"] = pick(rng, &["Default", "Unmasked", "Unmasked"]).into(),
        8 => *context = Value::Null,
        _ => change_shared_context(rng, context),
    }
    if context["privileged"].flag() {
        context.unset("allowPrivilegeEscalation");
    }
}

/// The fields that a pod and its containers both have.
fn change_shared_context(rng: &mut Rng, context: &mut Value) {
    match rng.u8(..6) {
        0 => context["runAsNonRoot"] = pick(rng, &[Some(true), Some(false), None]).into(),
        1 => context["runAsUser"] = pick(rng, &[0, 0, 1000]).into(),
        2 | 3 => {
            context[pick(rng, &["seccompProfile", "appArmorProfile"])] = match rng.u8(..5) {
                0 => Value::Null,
                1 => json!({"type": "RuntimeDefault"}),
                2 => json!({"type": "Localhost", "localhostProfile": "mine"}),
                _ => json!({"type": "Unconfined"}),
            }
        }
        4 => context["seLinuxOptions"]["type"] = pick(rng, SE_LINUX_TYPES).into(),
        _ => context["seLinuxOptions"][pick(rng, &["user", "role", "level"])] = pick(rng, &["x", "x", ""]).into(),
    }
}

fn annotation(rng: &mut Rng, container: &str) -> (String, &'static str) {
    let profile = pick(rng, &["unconfined", "unconfined", "runtime/default", "localhost/mine"]);
    let seccomp = pick(rng, &[profile, profile, profile, "docker/default"]);
    match rng.u8(..6) {
        0 => ("seccomp.security.alpha.kubernetes.io/pod".into(), seccomp),
        1 => ("container.seccomp.security.alpha.kubernetes.io/absent".into(), seccomp),
        2 | 3 => (format!("container.seccomp.security.alpha.kubernetes.io/{container}"), seccomp),
        _ => {
            (format!("container.apparmor.security.beta.kubernetes.io/{container}"), pick(rng, &[profile, profile, ""]))
        }
    }
}

fn volume_source(rng: &mut Rng) -> Value {
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let sources = json!({
        "awsElasticBlockStore": {"volumeID": "v"},
        "azureDisk": {"diskName": "d", "diskURI": "https://example.test/d.vhd"},
        "azureFile": {"secretName": "s", "shareName": "s"},
        "cephfs": {"monitors": ["m"]},
        "cinder": {"volumeID": "v"},
        "configMap": {"name": "c"},
        "csi": {"driver": "example.test"},
        "downwardAPI": {},
        "emptyDir": {},
        "ephemeral": {"volumeClaimTemplate": {"spec": claim}},
        "fc": {"wwids": ["w"]},
        "flexVolume": {"driver": "d"},
        "flocker": {"datasetName": "d"},
        "gcePersistentDisk": {"pdName": "d"},
        "gitRepo": {"repository": "r"},
        "glusterfs": {"endpoints": "e", "path": "p"},
        "image": {"reference": "data:1"},
        "iscsi": {"targetPortal": "t", "iqn": "iqn.2001-04.test.example:a", "lun": 0},
        "nfs": {"server": "s", "path": "/p"},
        "persistentVolumeClaim": {"claimName": "c"},
        "photonPersistentDisk": {"pdID": "d"},
        "portworxVolume": {"volumeID": "v"},
        "projected": {},
        "quobyte": {"registry": "r:1", "volume": "v"},
        "rbd": {"monitors": ["m"], "image": "i"},
        "scaleIO": {"gateway": "g", "system": "s", "volumeName": "v", "secretRef": {"name": "s"}},
        "secret": {"secretName": "s"},
        "storageos": {"volumeName": "v"},
        "vsphereVolume": {"volumePath": "p"},
    });
    match rng.choice(Vec::from_iter(sources.entries())) {
        Some((kind, source)) if rng.u8(..4) > 0 => json!({kind: source}),
        _ => json!({"hostPath": {"path": "/var"}}),
    }
}

/// Some keep only the fields that Windows has. The others say nothing of their OS, and so are not exempt.
fn make_windows(rng: &mut Rng, spec: &mut Value) {
    let (is_declared, is_host_process, by_pod) = (rng.bool(), rng.bool(), rng.bool());
    let adapt = |owner: &mut Value, says_so: bool| {
        let context = &mut owner["securityContext"];
        if is_declared {
            *context = json!({"runAsNonRoot": context["runAsNonRoot"]});
        }
        if says_so {
            context["windowsOptions"] = json!({"hostProcess": is_host_process});
        }
    };
    adapt(spec, by_pod);
    containers(spec).into_iter().for_each(|container| adapt(container, !by_pod || rng.bool()));
    if is_host_process {
        spec["hostNetwork"] = true.into();
    }
    if is_declared {
        spec["os"] = json!({"name": "windows"});
        ["hostPID", "hostIPC", "hostUsers"].into_iter().for_each(|field| drop(spec.unset(field)));
    }
}

/// Settles the common conflicts between fields, since an invalid pod never reaches Pod Security.
fn make_valid(pod: &mut Value) {
    let spec = &mut pod["spec"];
    let shares_host = ["hostNetwork", "hostPID", "hostIPC"].into_iter().any(|field| spec[field].flag());
    let mut is_unmasked = false;
    for container in containers(spec) {
        let context = &mut container["securityContext"];
        if shares_host && context["procMount"] == "Unmasked" {
            context.unset("procMount");
        }
        is_unmasked |= context["procMount"] == "Unmasked";
    }
    if shares_host {
        spec.unset("hostUsers");
        let sysctls = spec["securityContext"].get_mut("sysctls");
        sysctls.into_iter().for_each(|sysctls| *sysctls = json!([{"name": "vm.swappiness", "value": "1"}]));
    } else if is_unmasked {
        spec["hostUsers"] = false.into();
    }
    // Only a sidecar may have probes and hooks.
    for container in spec["initContainers"].items_mut() {
        if HANDLERS.iter().any(|path| !container.at(path).is_null()) {
            container["restartPolicy"] = "Always".into();
        }
    }
}
