//! A pod's row in a table.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::{has_ended, is_sidecar};
use kubeloom_api::value::Value;

use crate::Column;
use crate::table::{condition, since};

pub fn all() -> Vec<Column> {
    vec![
        Column::name(),
        Column::string("Ready", ready),
        Column::string("Status", state),
        Column::timed("Restarts", restarts),
        Column::age(),
        Column::text_or("IP", "status.podIP", "<none>").wide(),
        Column::text_or("Node", "spec.nodeName", "<none>").wide(),
        Column::text_or("Nominated Node", "status.nominatedNodeName", "<none>").wide(),
        Column::string("Readiness Gates", readiness_gates).wide(),
    ]
}

fn holds(pod: &Value, ty: &str) -> bool {
    condition(pod, ty)["status"] == "True"
}

/// How far a pod has come through its init containers.
struct Progress<'a> {
    pod: &'a Value,
    /// The statuses of those that no longer hold it up.
    passed: &'a [Value],
    /// The status of the one that does.
    pending: Option<&'a Value>,
}

impl<'a> Progress<'a> {
    fn of(pod: &'a Value) -> Self {
        let statuses = pod["status"]["initContainerStatuses"].items();
        let has_passed = |status: &&Value| {
            status["state"]["terminated"]["exitCode"] == 0
                || (status["started"].flag() && belongs_to_sidecar(pod, status))
        };
        let (passed, rest) = statuses.split_at(statuses.iter().take_while(has_passed).count());
        Self { pod, passed, pending: rest.first() }
    }

    /// The statuses of the main containers, which count once the pod is initialised.
    fn main(&self) -> Option<&'a [Value]> {
        (self.pending.is_none() || holds(self.pod, "Initialized"))
            .then(|| self.pod["status"]["containerStatuses"].items())
    }

    fn init_state(&self) -> Option<String> {
        let state = &self.pending?["state"];
        let total = self.pod["spec"]["initContainers"].items().len();
        Some(match state["waiting"]["reason"].text() {
            _ if !state["terminated"].is_null() => format!("Init:{}", ending(&state["terminated"])),
            "" | "PodInitializing" => format!("Init:{}/{total}", self.passed.len()),
            reason => format!("Init:{reason}"),
        })
    }
}

fn belongs_to_sidecar(pod: &Value, status: &Value) -> bool {
    pod["spec"]["initContainers"].items().iter().any(|init| init["name"] == status["name"] && is_sidecar(init))
}

fn is_serving(status: &Value) -> bool {
    status["ready"].flag() && !status["state"]["running"].is_null()
}

fn ready(pod: &Value) -> String {
    let (spec, progress) = (&pod["spec"], Progress::of(pod));
    let total = spec["containers"].items().len()
        + spec["initContainers"].items().iter().filter(|init| is_sidecar(*init)).count();
    let sidecars =
        progress.passed.iter().filter(|status| status["ready"].flag() && status["state"]["terminated"].is_null());
    let main = progress.main().unwrap_or_default().iter().filter(|status| is_serving(status));
    format!("{}/{total}", sidecars.count() + main.count())
}

fn state(pod: &Value) -> String {
    let (status, progress) = (&pod["status"], Progress::of(pod));
    if !pod["metadata"]["deletionTimestamp"].is_null() {
        if status["reason"] == "NodeLost" {
            return "Unknown".into();
        } else if !has_ended(pod) {
            return "Terminating".into();
        }
    }
    let main = progress.main().unwrap_or_default();
    let overall = || match status["reason"].as_str() {
        _ if condition(pod, "PodScheduled")["reason"] == "SchedulingGated" => "SchedulingGated".to_owned(),
        reason => reason.unwrap_or(status["phase"].text()).to_owned(),
    };
    let state = main.iter().find_map(stoppage).or_else(|| progress.init_state()).unwrap_or_else(overall);
    if state != "Completed" {
        return state;
    }
    // One container that has completed does not speak for others that still run, or that failed.
    let failed = main.iter().map(|status| &status["state"]["terminated"]).find(|end| end["exitCode"].int() != 0);
    match (main.iter().any(is_serving), failed) {
        (true, _) if holds(pod, "Ready") => "Running".into(),
        (_, Some(end)) => ending(end),
        (true, None) => "NotReady".into(),
        (false, None) => state,
    }
}

/// Why a container is not running, if its status says.
fn stoppage(status: &Value) -> Option<String> {
    let state = &status["state"];
    state["waiting"]["reason"].as_str().map(str::to_owned).or_else(|| state.get("terminated").map(ending))
}

fn ending(terminated: &Value) -> String {
    match (terminated["reason"].text(), terminated["signal"].int()) {
        ("", 0) => format!("ExitCode:{}", terminated["exitCode"].int()),
        ("", signal) => format!("Signal:{signal}"),
        (reason, _) => reason.to_owned(),
    }
}

fn restarts(pod: &Value, now: Timestamp) -> String {
    let progress = Progress::of(pod);
    let init = progress.passed.iter().chain(progress.pending);
    let counted: Vec<_> = match progress.main() {
        Some(main) => init.filter(|status| belongs_to_sidecar(pod, status)).chain(main).collect(),
        None => init.collect(),
    };
    let count: i64 = counted.iter().map(|status| status["restartCount"].int()).sum();
    // Stored times are all in UTC, so they sort as text.
    let ends = counted.iter().map(|status| &status["lastState"]["terminated"]["finishedAt"]);
    match ends.filter(|end| !end.is_null()).max_by_key(|end| end.text()) {
        Some(latest) if count != 0 => format!("{count} ({} ago)", since(latest, now)),
        _ => count.to_string(),
    }
}

fn readiness_gates(pod: &Value) -> String {
    match pod["spec"]["readinessGates"].items() {
        [] => "<none>".into(),
        gates => {
            format!("{}/{}", gates.iter().filter(|gate| holds(pod, gate["conditionType"].text())).count(), gates.len())
        }
    }
}
