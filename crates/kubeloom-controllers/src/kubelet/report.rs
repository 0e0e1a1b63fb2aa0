//! A pod's status, in the shape that a kubelet gives it.

use kubeloom_api::json::ValueExt;
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::conditions::set_condition;

use super::container::{Container, Role};
use super::pod::Pod;
use crate::views::Phase;

/// The kubelet's conditions, in its order. Those of others come before them.
const CONDITIONS: [&str; 5] = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];

/// Whether a condition holds, with its reason and message.
type Finding = (bool, &'static str, String);

const HOLDS: Finding = (true, "", String::new());

impl Pod<'_> {
    /// Brings `status` up to date.
    pub fn report(&self, status: &mut Value) {
        let (phase, generation) = (self.phase(), self.step.pod["metadata"]["generation"].int());
        status.set("phase", format!("{phase:?}"));
        status.set("observedGeneration", generation);
        if status["startTime"].is_null() {
            // A rejection that was put off has come to nothing.
            status.unset("reason");
            status.unset("message");
        }
        status.set("startTime", stamp(self.started));
        if let Some((reason, message)) = self.failure {
            status.set("reason", reason);
            status.set("message", message);
        }
        let pod_ip = if self.has_sandbox { self.step.pod_ip } else { "" };
        for (one, all, address) in [("hostIP", "hostIPs", self.step.host_ip), ("podIP", "podIPs", pod_ip)] {
            if !address.is_empty() && status[one].is_blank() {
                status.set(one, address);
                status.set(all, json!([{"ip": address}]));
            }
        }
        status.set("initContainerStatuses", self.init().map(Container::status).collect::<Value>());
        status.set("containerStatuses", self.main().map(Container::status).collect::<Value>());
        let ephemeral = self.containers.iter().filter(|container| container.role == Role::Ephemeral);
        status.set("ephemeralContainerStatuses", ephemeral.map(Container::status).collect::<Value>());

        let containers_ready = self.containers_ready(phase);
        let ready = if containers_ready.0 { self.gates_open(status) } else { containers_ready.clone() };
        let sandbox = (self.has_sandbox && !self.has_ended(), "", String::new());
        let findings = [sandbox, self.initialized(phase), ready, containers_ready, HOLDS];
        for (r#type, (holds, reason, message)) in CONDITIONS.into_iter().zip(findings) {
            let condition = json!({
                "type": r#type,
                "status": if holds { "True" } else { "False" },
                "reason": reason,
                "message": message,
                "observedGeneration": generation,
            });
            set_condition(status, condition, self.step.now);
        }
        let rank = |condition: &Value| CONDITIONS.iter().position(|r#type| condition["type"] == *r#type);
        status.field("conditions").items_mut().sort_by_key(rank);
    }

    fn init(&self) -> impl Iterator<Item = &Container<'_>> {
        self.containers.iter().filter(|container| matches!(container.role, Role::Init | Role::Sidecar))
    }

    fn phase(&self) -> Phase {
        match self.has_ended() {
            true if self.failure.is_none() && self.main().all(Container::has_succeeded) => Phase::Succeeded,
            true => Phase::Failed,
            false if self.main().all(Container::has_run) => Phase::Running,
            false => Phase::Pending,
        }
    }

    fn initialized(&self, phase: Phase) -> Finding {
        match names(self.init().filter(|container| container.holds_up_others() && !container.has_succeeded())) {
            _ if phase == Phase::Succeeded => (true, "PodCompleted", String::new()),
            _ if self.main().any(Container::has_run) => HOLDS,
            None => HOLDS,
            Some(names) => (false, "ContainersNotInitialized", format!("containers with incomplete status: {names}")),
        }
    }

    fn containers_ready(&self, phase: Phase) -> Finding {
        let serving = self.containers.iter().filter(|container| matches!(container.role, Role::Sidecar | Role::Main));
        let unready = serving.filter(|container| !container.is_ready());
        match (phase, names(unready)) {
            (Phase::Succeeded, _) => (false, "PodCompleted", String::new()),
            (Phase::Failed, _) => (false, "PodFailed", String::new()),
            (_, Some(names)) => (false, "ContainersNotReady", format!("containers with unready status: {names}")),
            (_, None) => HOLDS,
        }
    }

    fn gates_open(&self, status: &Value) -> Finding {
        let closed = self.step.pod["spec"]["readinessGates"].items().iter().filter_map(|gate| {
            let gate = &gate["conditionType"];
            match status["conditions"].items().iter().find(|condition| condition["type"] == *gate) {
                None => Some(format!("corresponding condition of pod readiness gate {gate} does not exist.")),
                Some(condition) => (condition["status"] != "True").then(|| {
                    format!(
                        "the status of pod readiness gate {gate} is not \"True\", but {}",
                        condition["status"].text()
                    )
                }),
            }
        });
        let closed: Vec<_> = closed.collect();
        if closed.is_empty() { HOLDS } else { (false, "ReadinessGatesNotReady", closed.join(", ")) }
    }
}

fn names<'c, 'a: 'c>(containers: impl Iterator<Item = &'c Container<'a>>) -> Option<String> {
    let names: Vec<_> = containers.map(Container::name).collect();
    (!names.is_empty()).then(|| format!("[{}]", names.join(" ")))
}
