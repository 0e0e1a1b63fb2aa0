//! The containers of a pod or a template.

use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::in_divisors;
use kubeloom_api::quantity::Quantity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::sheet::Sheet;
use super::words::{around, bracketed, capitalised, date, join, or, show};

const GROUPS: [(&str, &str, &str); 3] = [
    ("Init Containers", "initContainers", "initContainerStatuses"),
    ("Containers", "containers", "containerStatuses"),
    ("Ephemeral Containers", "ephemeralContainers", "ephemeralContainerStatuses"),
];

/// What is escaped in the path of a probe's URL.
const ESCAPED: &AsciiSet = &{
    let (mut set, mut kept) = (NON_ALPHANUMERIC.remove(b'/'), b"-_.~$&+,:;=@".as_slice());
    while let [first, rest @ ..] = kept {
        (set, kept) = (set.remove(*first), rest);
    }
    set
};

/// `pod` is null for a template.
pub fn containers(out: &mut Sheet, indent: &str, spec: &Value, pod: &Value) {
    for (title, field, statuses) in GROUPS.into_iter().filter(|(_, field, _)| !spec[field].is_blank()) {
        out.line(format_args!("{indent}{title}:"));
        for it in spec[field].items() {
            out.line(format_args!("{}{}:", if indent.is_empty() { "  " } else { "   " }, it["name"].text()));
            container(out, it, pod["status"][statuses].items().iter().find(|status| status["name"] == it["name"]));
            environment(out, it, pod);
            mounts(out, it);
        }
    }
}

fn container(out: &mut Sheet, container: &Value, status: Option<&Value>) {
    status.inspect(|status| out.fields(status, &[("    Container ID", "containerID")]));
    out.fields(container, &[("    Image", "image")]);
    status.inspect(|status| out.fields(status, &[("    Image ID", "imageID")]));
    let ports = container["ports"].items();
    for (label, field) in [("Port", "containerPort"), ("Host Port", "hostPort")] {
        let port =
            |it: &Value| format!("{}/{}{}", it[field].int(), it["protocol"].text(), around(" (", &it["name"], ")"));
        let plural = if ports.len() > 1 { "s" } else { "" };
        out.field(&format!("    {label}{plural}"), or(join(ports.iter().map(port), ", "), "<none>"));
    }
    seccomp(out, "    ", container);
    for (label, words) in [("Command", &container["command"]), ("Args", &container["args"])] {
        if !words.is_blank() {
            out.line(format_args!("    {label}:"));
        }
        words
            .items()
            .iter()
            .flat_map(|word| word.text().split('\n'))
            .for_each(|it| out.line(format_args!("      {it}")));
    }
    if let Some(status) = status {
        state(out, "    State", &status["state"]);
        if !status.at("lastState.terminated").is_null() {
            state(out, "    Last State", &status["lastState"]);
        }
        out.field("    Ready", capitalised(&status["ready"]));
        out.field("    Restart Count", status["restartCount"].int());
    }
    resources(out, "    ", &container["resources"]);
    for label in ["Liveness", "Readiness", "Startup"] {
        if let Some(check) = container.get(format!("{}Probe", label.to_lowercase())) {
            out.field(&format!("    {label}"), probe(check));
        }
    }
}

pub fn seccomp(out: &mut Sheet, indent: &str, holder: &Value) {
    let deeper = if indent.is_empty() { "" } else { "  " };
    let (kind, file) = (format!("{indent}SeccompProfile"), format!("{indent}{deeper}LocalhostProfile"));
    out.present(holder.at("securityContext.seccompProfile"), &[(&kind, "type"), (&file, "localhostProfile")]);
}

pub fn resources(out: &mut Sheet, indent: &str, resources: &Value) {
    for (label, amounts) in [("Limits", &resources["limits"]), ("Requests", &resources["requests"])] {
        if !amounts.is_blank() {
            out.line(format_args!("{indent}{label}:"));
        }
        amounts.entries().for_each(|(name, amount)| out.field(&format!("{indent}  {name}"), show(amount)));
    }
}

fn state(out: &mut Sheet, label: &str, state: &Value) {
    if let Some(running) = state.get("running") {
        out.field(label, "Running");
        out.field("      Started", date(&running["startedAt"]));
    } else if let Some(ended) = state.get("terminated") {
        out.field(label, "Terminated");
        out.present(ended, &[("      Reason", "reason"), ("      Message", "message")]);
        out.present(ended, &[("      Exit Code", "exitCode"), ("      Signal", "signal")]);
        out.field("      Started", date(&ended["startedAt"]));
        out.field("      Finished", date(&ended["finishedAt"]));
    } else {
        out.field(label, "Waiting");
        out.present(state, &[("      Reason", "waiting.reason")]);
    }
}

fn probe(probe: &Value) -> String {
    let at = |path| show(probe.at(path));
    let action = if let Some(exec) = probe.get("exec") {
        format!("exec {}", bracketed(&exec["command"]))
    } else if let Some(get) = probe.get("httpGet") {
        let path = get["path"].text();
        let path = utf8_percent_encode(path.strip_prefix('/').unwrap_or(path), ESCAPED);
        format!(
            "http-get {}://{}:{}/{path}",
            at("httpGet.scheme").to_lowercase(),
            at("httpGet.host"),
            at("httpGet.port")
        )
    } else if probe.get("tcpSocket").is_some() {
        format!("tcp-socket {}:{}", at("tcpSocket.host"), at("tcpSocket.port"))
    } else if probe.get("grpc").is_some() {
        format!("grpc <pod>:{} {}", at("grpc.port"), at("grpc.service"))
    } else {
        "unknown".to_owned()
    };
    let [delay, timeout, period, success, failure] =
        ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"]
            .map(|field| probe[field].int());
    format!("{action} delay={delay}s timeout={timeout}s period={period}s #success={success} #failure={failure}")
}

fn environment(out: &mut Sheet, container: &Value, pod: &Value) {
    if !container["envFrom"].is_blank() {
        out.line("    Environment Variables from:");
    }
    for source in container["envFrom"].items() {
        let (kind, from) = source.get("secretRef").map_or(("ConfigMap", &source["configMapRef"]), |it| ("Secret", it));
        let prefix = around(" with prefix '", &source["prefix"], "'");
        out.line(format_args!("      {}\t{kind}{prefix}\tOptional: {}", from["name"].text(), from["optional"].flag()));
    }
    out.section("    Environment", container["env"].is_blank());
    for variable in container["env"].items() {
        let value = match variable["valueFrom"].entries().next() {
            None => Some(variable["value"].text().replace('\n', "\n      \t")),
            Some((kind, from)) => reference(kind, from, container, pod),
        };
        value.inspect(|value| out.field(&format!("      {}", variable["name"].text()), value));
    }
}

fn reference(kind: &str, from: &Value, container: &Value, pod: &Value) -> Option<String> {
    let [name, key, path, resource] = ["name", "key", "fieldPath", "resource"].map(|field| from[field].text());
    let optional = from["optional"].flag();
    Some(match kind {
        "fieldRef" => {
            let known = if matches!(path, "metadata.name" | "metadata.namespace") { pod.at(path).text() } else { "" };
            format!("{known} ({}:{path})", from["apiVersion"].text())
        }
        "resourceFieldRef" => match in_divisors(from, Quantity::of(container["resources"].at(resource))) {
            0 if matches!(resource, "limits.cpu" | "limits.memory") => format!("node allocatable ({resource})"),
            amount => format!("{amount} ({resource})"),
        },
        "secretKeyRef" => format!("<set to the key '{key}' in secret '{name}'>\tOptional: {optional}"),
        "configMapKeyRef" => format!("<set to the key '{key}' of config map '{name}'>\tOptional: {optional}"),
        _ => return None,
    })
}

fn mounts(out: &mut Sheet, container: &Value) {
    let sorted = |list: &str, path: &str| {
        let mut items: Vec<_> = container[list].items().iter().map(|it| (it[path].text(), it)).collect();
        items.sort_by_key(|(path, _)| *path);
        items
    };
    let (mounts, devices) = (sorted("volumeMounts", "mountPath"), sorted("volumeDevices", "devicePath"));
    out.section("    Mounts", mounts.is_empty());
    for (path, mount) in &mounts {
        let mode = if mount["readOnly"].flag() { "ro" } else { "rw" };
        let part = around(",path=\"", &mount["subPath"], "\"");
        out.line(format_args!("      {path} from {} ({mode}{part})", mount["name"].text()));
    }
    if !devices.is_empty() {
        // kubectl's `<none>` here, too, says that there are no mounts.
        out.section("    Devices", mounts.is_empty());
    }
    devices.iter().for_each(|(path, device)| out.line(format_args!("      {path} from {}", device["name"].text())));
}
