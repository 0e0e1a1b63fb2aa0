//! Pods, and the templates that workloads make them from.

use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::{is_being_deleted, is_ended_pod};
use serde_json::Value;

use super::container::{containers, resources, seccomp};
use super::sheet::Sheet;
use super::volume::volumes;
use super::words::{around, date, each, or, pairs, phase, selector, show};

pub fn pod(out: &mut Sheet, pod: &Value) {
    let (spec, status) = (&pod["spec"], &pod["status"]);
    out.identity(pod);
    out.present(spec, &[("Priority", "priority"), ("Priority Class Name", "priorityClassName")]);
    out.present(spec, &[("Runtime Class Name", "runtimeClassName"), ("Service Account", "serviceAccountName")]);
    out.field("Node", or(around("", &spec["nodeName"], &format!("/{}", status["hostIP"].text())), "<none>"));
    if !status["startTime"].is_null() {
        out.field("Start Time", date(&status["startTime"]));
    }
    out.labels_and_annotations(pod);
    if !is_being_deleted(pod) || is_ended_pod(pod) {
        out.fields(status, &[("Status", "phase")]);
    } else {
        out.field("Status", phase(pod));
        out.field("Termination Grace Period", around("", pod.at("metadata.deletionGracePeriodSeconds"), "s"));
    }
    out.present(status, &[("Reason", "reason"), ("Message", "message")]);
    seccomp(out, "", spec);
    out.fields(status, &[("IP", "podIP")]);
    out.section("IPs", status["podIPs"].is_blank());
    each(&status["podIPs"], "ip").for_each(|ip| out.field("  IP", ip));
    out.controller(pod);
    out.present(status, &[("NominatedNodeName", "nominatedNodeName")]);
    if !spec["resources"].is_null() {
        out.line("Resources:");
        resources(out, "  ", &spec["resources"]);
    }
    containers(out, "", spec, pod);
    conditions(out, pod);
    volumes(out, "", &spec["volumes"]);
    out.fields(status, &[("QoS Class", "qosClass")]);
    placement(out, "", spec);
    spread(out, "", spec);
}

pub fn template(out: &mut Sheet, template: &Value) {
    let spec = &template["spec"];
    out.line("Pod Template:");
    out.list("  Labels", pairs(template.at("metadata.labels")));
    if !template.at("metadata.annotations").is_blank() {
        out.annotations("  Annotations", template);
    }
    out.present(spec, &[("  Service Account", "serviceAccountName")]);
    containers(out, "  ", spec, &Value::Null);
    volumes(out, "  ", &spec["volumes"]);
    spread(out, "  ", spec);
    out.present(spec, &[("  Priority Class Name", "priorityClassName")]);
    placement(out, "  ", spec);
}

fn conditions(out: &mut Sheet, pod: &Value) {
    let (gates, conditions) = (pod.at("spec.readinessGates"), pod.at("status.conditions").items());
    if !gates.is_blank() {
        out.line("Readiness Gates:\n  Type\tStatus");
    }
    for gate in each(gates, "conditionType") {
        let status = conditions.iter().find(|it| it["type"] == gate).map_or("<none>", |it| it["status"].text());
        out.line(format_args!("  {gate} \t{status} "));
    }
    if !conditions.is_empty() {
        out.line("Conditions:\n  Type\tStatus");
    }
    conditions.iter().for_each(|it| out.line(format_args!("  {} \t{} ", it["type"].text(), it["status"].text())));
}

fn placement(out: &mut Sheet, indent: &str, spec: &Value) {
    out.list(&format!("{indent}Node-Selectors"), pairs(&spec["nodeSelector"]));
    let mut tolerations: Vec<_> = spec["tolerations"].items().iter().collect();
    tolerations.sort_by_key(|toleration| toleration["key"].text());
    let spell = |toleration: &Value| {
        let mut text = taint(toleration);
        if toleration["operator"] == "Exists" && toleration["value"].is_blank() {
            text += if text.is_empty() { "op=Exists" } else { " op=Exists" };
        }
        text + &around(" for ", &toleration["tolerationSeconds"], "s")
    };
    out.list(&format!("{indent}Tolerations"), tolerations.into_iter().map(spell));
}

/// `key=value:effect`, less the parts that are absent.
pub fn taint(taint: &Value) -> String {
    show(&taint["key"]) + &around("=", &taint["value"], "") + &around(":", &taint["effect"], "")
}

fn spread(out: &mut Sheet, indent: &str, spec: &Value) {
    let mut constraints: Vec<_> = spec["topologySpreadConstraints"].items().iter().collect();
    constraints.sort_by_key(|constraint| constraint["topologyKey"].text());
    let spell = |it: &Value| {
        let [key, action, skew] = ["topologyKey", "whenUnsatisfiable", "maxSkew"].map(|field| show(&it[field]));
        let among = it.get("labelSelector").map(|labels| format!(" for selector {}", or(selector(labels), "<none>")));
        format!("{key}:{action} when max skew {skew} is exceeded{}", among.unwrap_or_default())
    };
    if !constraints.is_empty() {
        out.list(&format!("{indent}Topology Spread Constraints"), constraints.into_iter().map(spell));
    }
}
