//! What to add to the manifests, when they wait for something that a real cluster would have had.

use std::collections::{BTreeSet, HashSet};

use kubeloom::apply::{Applied, Report};
use kubeloom::cluster::Controller;
use kubeloom::{Client, Object, Result};
use kubeloom_api::json::ValueExt;
use serde_json::json;

use crate::flags::Controllers;

/// The provisioner of a class whose volumes are made by hand.
const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";
const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
const OR_NO_WAIT: &str = "or pass --no-wait";

/// Each piece of advice once, however many pods it would free.
pub async fn gather(
    client: &Client,
    report: &Report,
    runs_commands: bool,
    controllers: &Controllers,
) -> Result<BTreeSet<String>> {
    let has_simulated_jobs = !runs_commands && report.applied.iter().any(|it| it.manifest.kind() == "Job");
    let mut advice = BTreeSet::new();
    for applied in report.unready() {
        let (state, namespace) = (applied.readiness.to_string(), applied.object.namespace().unwrap_or_default());
        let causes = applied.obstacle.iter().chain([&state]);
        advice.extend(causes.filter_map(|cause| for_missing_data(cause, namespace, has_simulated_jobs)));
        let missing = missing_controller(applied, controllers);
        advice.extend(
            missing.map(|name| format!("the controller {name} is not running: add it to --controllers, {OR_NO_WAIT}")),
        );
        let hold = hold_on(&applied.object);
        advice.extend(hold.map(|hold| format!("{} has `{hold}`: change that, {OR_NO_WAIT}", applied.manifest)));
    }

    let pods = client.pods().untyped().everywhere().with_field("status.phase", "Pending").list().await?;
    let awaited: HashSet<_> = pods.iter().flat_map(claims_of).collect();
    let claims = client.persistent_volume_claims().untyped().everywhere().list().await?;
    let classes = client.storage_classes().untyped().list().await?;
    let awaited = claims.iter().filter(|claim| awaited.contains(&(claim.namespace(), claim.name())));
    advice.extend(awaited.filter_map(|claim| for_claim(claim, &classes)));
    Ok(advice)
}

/// A controller without which this workload gets no pods.
pub fn missing_controller(workload: &Applied, running: &Controllers) -> Option<Controller> {
    let needed: &[Controller] = match workload.manifest.kind() {
        "DaemonSet" => &[Controller::DaemonSet],
        "Deployment" => &[Controller::Deployment, Controller::ReplicaSet],
        "Job" => &[Controller::Job],
        "ReplicaSet" => &[Controller::ReplicaSet],
        "ReplicationController" => &[Controller::ReplicationController],
        "StatefulSet" => &[Controller::StatefulSet],
        _ => &[],
    };
    needed.iter().copied().find(|controller| !running.0.contains(controller))
}

/// The setting with which a workload is told to make no pods.
pub fn hold_on(workload: &Object) -> Option<String> {
    let holds = [("suspend", json!(true)), ("paused", json!(true)), ("parallelism", json!(0))];
    let (field, value) = holds.into_iter().find(|(field, value)| workload["spec"][field] == *value)?;
    Some(format!("{field}: {value}"))
}

/// A kubelet names what is missing in its message and nowhere else.
fn for_missing_data(cause: &str, namespace: &str, has_simulated_jobs: bool) -> Option<String> {
    let (kind, name) = ["Secret", "ConfigMap"].into_iter().find_map(|kind| {
        let (resource, name) = cause.split_once("\" not found")?.0.rsplit_once(" \"")?;
        resource.trim_end_matches('s').ends_with(&kind.to_lowercase()).then_some((kind, name))
    })?;
    let maker = match has_simulated_jobs {
        true => ", and a Job that would make it is only simulated",
        false => "",
    };
    Some(format!("the {kind} {namespace}/{name} does not exist{maker}: load a stand-in with -f, {OR_NO_WAIT}"))
}

fn claims_of(pod: &Object) -> impl Iterator<Item = (Option<&str>, &str)> {
    let names =
        pod.at("spec.volumes").items().iter().filter_map(|it| it.at("persistentVolumeClaim.claimName").as_str());
    names.map(|name| (pod.namespace(), name))
}

fn for_claim(claim: &Object, classes: &[Object]) -> Option<String> {
    let spec = &claim["spec"];
    let wanted = claim.at("metadata.annotations")[CLASS_ANNOTATION].as_str().or(spec["storageClassName"].as_str());
    let class = classes.iter().find(|class| Some(class.name()) == wanted);
    let takes_a_given_volume = !spec["volumeName"].is_blank() || !spec["selector"].is_null();
    let (namespace, name) = (claim.namespace().unwrap_or_default(), claim.name());
    let needs_a_volume = || {
        format!("nothing provisions the claim {namespace}/{name}: load a PersistentVolume that fits it, {OR_NO_WAIT}")
    };
    match (wanted, class) {
        _ if claim.at("status.phase") == "Bound" => None,
        _ if takes_a_given_volume || wanted == Some("") => Some(needs_a_volume()),
        (_, Some(class)) if class["provisioner"] == NO_PROVISIONER => Some(needs_a_volume()),
        (Some(name), None) => Some(format!(
            "the StorageClass {name} does not exist, and any provisioner is simulated: load \
             {{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {name:?}}}, provisioner: example.com/any}} \
             with -f, {OR_NO_WAIT}"
        )),
        _ => spec.get("dataSource").map(|source| {
            let (kind, source) = (source["kind"].text(), source["name"].text());
            format!("the claim {namespace}/{name} is a copy of the {kind} {source}: load that with -f, {OR_NO_WAIT}")
        }),
    }
}
