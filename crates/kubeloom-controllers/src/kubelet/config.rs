//! What a kubelet finds wrong with the spec of a pod or a container, without looking at an image.

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_apiserver::Reader;

use crate::runtime::{Launch, declared, expand_with};

const CLUSTER_DOMAIN: &str = "cluster.local";
const MAX_HOSTNAME_LENGTH: usize = 63;
/// Linux's limit for the name of a host.
const MAX_FQDN_LENGTH: usize = 64;

/// A pod as a kubelet's messages name it.
pub fn full_name(pod: &Value) -> String {
    let [name, namespace, uid] = ["name", "namespace", "uid"].map(|field| pod["metadata"][field].text());
    format!("{name}_{namespace}({uid})")
}

/// Fails if the pod's full name is to be its host's, and is too long for that.
pub fn check_hostname(pod: &Value) -> Result<(), String> {
    let (spec, metadata) = (&pod["spec"], &pod["metadata"]);
    if !spec["setHostnameAsFQDN"].flag() || spec["subdomain"].is_blank() {
        return Ok(());
    }
    let hostname = if spec["hostname"].is_blank() { &metadata["name"] } else { &spec["hostname"] }.text();
    let hostname = hostname.get(..MAX_HOSTNAME_LENGTH).unwrap_or(hostname).trim_end_matches(['-', '.']);
    let fqdn = [hostname, spec["subdomain"].text(), metadata["namespace"].text(), "svc", CLUSTER_DOMAIN].join(".");
    match fqdn.len() {
        ..=MAX_FQDN_LENGTH => Ok(()),
        length => Err(format!(
            "failed to construct FQDN from pod hostname and cluster domain, FQDN {fqdn} is too long \
             ({MAX_FQDN_LENGTH} characters is the max, {length} characters requested)"
        )),
    }
}

/// Fails for a container that must not run as root and is told to. One that leaves its user to its image passes.
pub fn check_user(pod: &Value, container: &Value) -> Result<(), String> {
    let setting = |name| container["securityContext"].get(name).unwrap_or(&pod["spec"]["securityContext"][name]);
    if setting("runAsNonRoot").flag() && *setting("runAsUser") == 0 {
        let (pod, container) = (full_name(pod), container["name"].text());
        return Err(format!("container's runAsUser breaks non-root policy (pod: {pod:?}, container: {container})"));
    }
    Ok(())
}

/// Fails if a variable is to hold the resources of a container that the pod does not have.
pub fn check_resource_fields(pod: &Value, container: &Value) -> Result<(), String> {
    let containers = || ["containers", "initContainers"].into_iter().flat_map(|kind| pod["spec"][kind].items());
    let mut names = container["env"].items().iter().map(|it| it.at("valueFrom.resourceFieldRef.containerName").text());
    match names.find(|name| !name.is_empty() && containers().all(|other| other["name"] != *name)) {
        Some(name) => Err(format!("container {name} not found")),
        None => Ok(()),
    }
}

/// Fails if a `subPathExpr` lacks a variable, or leads out of its volume.
pub fn check_sub_paths(reader: &Reader, launch: &Launch<'_>) -> Result<(), String> {
    let mounts = launch.container["volumeMounts"].items().iter();
    let mut expressions = mounts.filter_map(|mount| mount["subPathExpr"].as_str()).peekable();
    if expressions.peek().is_none() {
        return Ok(());
    }
    let variables = declared(reader, launch).map_err(|cause| cause.to_string())?;
    expressions.try_for_each(|expression| {
        let mut missing = BTreeSet::new();
        let path = expand_with(expression, |name| {
            let value = variables.get(name).filter(|value| !value.is_empty());
            missing.extend(value.is_none().then_some(name));
            value
        });
        match path.map_err(|cause| cause.to_string())? {
            _ if !missing.is_empty() => Err(format!("missing value for {}", Vec::from_iter(missing).join(", "))),
            path if path.starts_with('/') => Err(format!("error SubPath `{path}` must not be an absolute path")),
            path if path.split('/').any(|part| part == "..") => {
                Err(format!("unable to provision SubPath `{path}`: must not contain '..'"))
            }
            _ => Ok(()),
        }
    })
}
