//! Nodes, and what their pods take of them.

use std::collections::BTreeSet;

use kubeloom::{FieldSelector, Object, Result};
use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::{Amounts, limits, requests};
use kubeloom_api::quantity::Quantity;
use serde_json::Value;

use super::pod::taint;
use super::sheet::Sheet;
use super::storage::timed_condition;
use super::subject::Subject;
use super::words::{age, date, join, joined, or, show};

const SYSTEM: [(&str, &str); 10] = [
    ("  Machine ID", "machineID"),
    ("  System UUID", "systemUUID"),
    ("  Boot ID", "bootID"),
    ("  Kernel Version", "kernelVersion"),
    ("  OS Image", "osImage"),
    ("  Operating System", "operatingSystem"),
    ("  Architecture", "architecture"),
    ("  Container Runtime Version", "containerRuntimeVersion"),
    ("  Kubelet Version", "kubeletVersion"),
    ("  Kube-Proxy Version", "kubeProxyVersion"),
];
const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

pub async fn node(out: &mut Sheet, subject: &Subject<'_>) -> Result<()> {
    let (node, spec, status) = (subject.object, &subject.object["spec"], &subject.object["status"]);
    out.identity(node);
    out.field("Roles", or(join(roles(node), ","), "<none>"));
    out.labels_and_annotations(node);
    out.field("CreationTimestamp", date(node.at("metadata.creationTimestamp")));
    let mut taints: Vec<_> = spec["taints"].items().iter().collect();
    taints.sort_by_key(|taint| (taint["effect"].text(), taint["key"].text()));
    out.list("Taints", taints.into_iter().map(taint));
    out.field("Unschedulable", spec["unschedulable"].flag());
    lease(out, subject).await;
    if !status["conditions"].is_blank() {
        out.line("Conditions:");
        out.titles("  ", "Type\tStatus\tLastHeartbeatTime\tLastTransitionTime\tReason\tMessage");
    }
    status["conditions"].items().iter().for_each(|it| timed_condition(out, it, "lastHeartbeatTime"));
    out.line("Addresses:");
    status["addresses"]
        .items()
        .iter()
        .for_each(|it| out.field(&format!("  {}", it["type"].text()), it["address"].text()));
    for (label, amounts) in [("Capacity:", &status["capacity"]), ("Allocatable:", &status["allocatable"])] {
        if !amounts.is_blank() {
            out.line(label);
        }
        amounts.entries().for_each(|(name, amount)| out.field(&format!("  {name}"), show(amount)));
    }
    out.line("System Info:");
    out.fields(&status["nodeInfo"], &SYSTEM);
    out.present(spec, &[("PodCIDR", "podCIDR")]);
    spec.get("podCIDRs").inspect(|ranges| out.field("PodCIDRs", joined(ranges, ",")));
    out.present(spec, &[("ProviderID", "providerID")]);

    let alive: FieldSelector = "status.phase!=Succeeded,status.phase!=Failed".parse().unwrap_or_default();
    let pods = subject.nearby("v1", "pods").everywhere().with_field("spec.nodeName", node.name());
    match subject.list(pods.matching_fields(&alive)).await {
        Ok(pods) => {
            usage(out, &pods, &status[if status["allocatable"].is_blank() { "capacity" } else { "allocatable" }])
        }
        Err(error) if error.is_forbidden() => out.field("Pods", "not authorized"),
        Err(error) => return Err(error),
    }
    Ok(())
}

fn roles(node: &Value) -> BTreeSet<String> {
    let roles = node.at("metadata.labels").entries().filter_map(|(key, value)| match key {
        "kubernetes.io/role" => Some(value.text()),
        _ => key.strip_prefix("node-role.kubernetes.io/"),
    });
    roles.filter(|role| !role.is_empty()).map(str::to_owned).collect()
}

async fn lease(out: &mut Sheet, subject: &Subject<'_>) {
    let leases = subject.nearby("coordination.k8s.io/v1", "leases").within("kube-node-lease");
    match leases.named(subject.object.name()).require().await {
        Err(error) => out.field("Lease", format_args!("Failed to get lease: {}", error.message())),
        Ok(lease) => {
            out.line("Lease:");
            out.field("  HolderIdentity", or(lease.at("spec.holderIdentity").text(), "<unset>"));
            for (label, field) in [("  AcquireTime", "acquireTime"), ("  RenewTime", "renewTime")] {
                out.field(label, lease["spec"].get(field).map_or("<unset>".to_owned(), date));
            }
        }
    }
}

fn usage(out: &mut Sheet, pods: &[Object], allocatable: &Value) {
    let share = |amount: Quantity, name: &str| {
        let (part, whole) = (amount.units() as f64, Quantity::of(&allocatable[name]));
        let ratio =
            if name == "cpu" { amount.millis() as f64 / whole.millis() as f64 } else { part / whole.units() as f64 };
        format!("{amount} ({}%)", if whole.is_zero() { 0 } else { (ratio * 100.0) as i64 })
    };
    out.field("Non-terminated Pods", format_args!("({} in total)", pods.len()));
    out.titles("  ", "Namespace\tName\t\tCPU Requests\tCPU Limits\tMemory Requests\tMemory Limits\tAge");
    let demands: Vec<_> = pods.iter().map(|pod| [requests(&pod["spec"]), limits(&pod["spec"])]).collect();
    let amount = |side: &Amounts, name: &str| side.get(name).copied().unwrap_or_default();
    for (pod, sides) in pods.iter().zip(&demands) {
        let shares = ["cpu", "memory"].map(|name| join(sides.iter().map(|side| share(amount(side, name), name)), "\t"));
        let (namespace, age) = (pod.namespace().unwrap_or_default(), age(pod.at("metadata.creationTimestamp")));
        out.line(format_args!("  {namespace}\t{}\t\t{}\t{age}", pod.name(), shares.join("\t")));
    }
    out.line("Allocated resources:\n  (Total limits may be over 100 percent, i.e., overcommitted.)");
    out.titles("  ", "Resource\tRequests\tLimits");
    let others = allocatable.entries().map(|(name, _)| name).filter(|name| !STANDARD.contains(name) && *name != "pods");
    let (pages, extended): (Vec<_>, Vec<_>) = others.partition(|name| name.starts_with("hugepages-"));
    for name in STANDARD.iter().chain(&pages).chain(&extended) {
        let totals = [0, 1].map(|side| demands.iter().map(|sides| amount(&sides[side], name)).sum::<Quantity>());
        let cells = totals.map(|total| if extended.contains(name) { total.to_string() } else { share(total, name) });
        out.line(format_args!("  {name}\t{}", cells.join("\t")));
    }
}
