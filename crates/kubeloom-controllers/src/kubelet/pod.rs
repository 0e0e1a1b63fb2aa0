//! One step in a pod's life: the order in which its containers start and stop.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::is_sidecar;
use kubeloom_api::time::{after, time_in};

use super::config::check_hostname;
use super::container::{Container, Role};
use super::memory::Memory;
use super::step::Step;

/// The `reason` and `message` of a pod that has run out of time.
const OVERDUE: (&str, &str) = ("DeadlineExceeded", "Pod was active on the node longer than the specified deadline");

/// A pod as its node sees it.
pub struct Pod<'a> {
    pub step: Step<'a>,
    /// In the order in which they start.
    pub containers: Vec<Container<'a>>,
    pub started: Timestamp,
    /// Whether its volumes are mounted and it has its address.
    pub has_sandbox: bool,
    /// The `reason` and `message` of a pod that its node has failed.
    pub failure: Option<(&'static str, &'static str)>,
    is_terminating: bool,
}

impl<'a> Pod<'a> {
    /// Takes up the pod where its status left it. `memories` are in the order of its containers.
    pub fn resume(step: Step<'a>, memories: Vec<Memory>) -> Self {
        let (spec, status, mut memories) = (&step.pod["spec"], &step.pod["status"], memories.into_iter());
        let init = spec["initContainers"].items().iter();
        let init = init.map(|spec| (spec, if is_sidecar(spec) { Role::Sidecar } else { Role::Init }));
        let main = spec["containers"].items().iter().map(|spec| (spec, Role::Main));
        // A write may reorder these, so they keep the order of their statuses, which is that of their memories.
        let (mut ephemeral, known) =
            (Vec::from_iter(spec["ephemeralContainers"].items()), &status["ephemeralContainerStatuses"]);
        ephemeral.sort_by_cached_key(|spec| known.items().iter().take_while(|it| it["name"] != spec["name"]).count());
        let ephemeral = ephemeral.into_iter().map(|spec| (spec, Role::Ephemeral));
        let resume = |(spec, role)| Container::resume(step.pod, spec, role, memories.next().unwrap_or_default());
        Self {
            containers: init.chain(main).chain(ephemeral).map(resume).collect(),
            started: time_in(&status["startTime"]).unwrap_or(step.now),
            has_sandbox: !status["podIP"].is_blank(),
            failure: (status["reason"] == OVERDUE.0).then_some(OVERDUE),
            is_terminating: false,
            step,
        }
    }

    pub fn main(&self) -> impl Iterator<Item = &Container<'a>> {
        self.containers.iter().filter(|container| container.role == Role::Main)
    }

    /// Whether none of its containers runs, or will again.
    pub fn has_ended(&self) -> bool {
        self.is_terminating && !self.containers.iter().any(Container::is_running)
    }

    /// Takes every container one stage on.
    pub fn advance(&mut self) {
        let spec = &self.step.pod["spec"];
        let deadline = spec["activeDeadlineSeconds"].as_i64().map(|seconds| after(self.started, seconds));
        if self.failure.is_none() && deadline.is_some_and(|deadline| self.step.has_reached(deadline)) {
            self.failure = Some(OVERDUE);
            self.step.tell_of_pod("Normal", OVERDUE.0, OVERDUE.1);
        }
        if !self.is_over() {
            self.advance_containers();
        }
        if self.is_over() {
            self.terminate();
        }
    }

    /// Stops what still runs, the sidecars once the others have ended.
    pub fn terminate(&mut self) {
        self.is_terminating = true;
        // The containers that a failed init container held up are left waiting.
        if !self.has_failed_to_initialize() {
            self.containers.iter_mut().for_each(Container::abandon);
        }
        let (sidecars, mut others): (Vec<_>, Vec<_>) =
            self.containers.iter_mut().partition(|container| container.role == Role::Sidecar);
        others.iter_mut().for_each(|container| self.step.shut_down(container));
        if !others.iter().any(|container| container.is_running()) {
            sidecars.into_iter().rev().for_each(|container| self.step.shut_down(container));
        }
    }

    fn is_over(&self) -> bool {
        self.failure.is_some()
            || self.has_failed_to_initialize()
            || self.main().all(|container| self.step.is_done(container))
    }

    fn has_failed_to_initialize(&self) -> bool {
        let mut init = self.containers.iter().filter(|container| container.role == Role::Init);
        init.any(|container| self.step.is_done(container) && !container.has_succeeded())
    }

    /// Mounts its volumes and gives it its address, or tells what stands in the way.
    fn create_sandbox(&mut self) -> bool {
        let (needs, step) = (self.step.needs(), &mut self.step);
        let lacks = needs.of_volumes();
        if !lacks.is_empty() {
            for lack in lacks {
                step.tell_of_pod("Warning", "FailedMount", &lack.message);
                step.awaited.push(lack.awaited);
            }
            return false;
        }
        if let missing @ [_, ..] = needs.missing_pull_secrets().as_slice() {
            let message = format!(
                "Unable to retrieve some image pull secrets ({}); attempting to pull the image may not succeed.",
                missing.join(", ")
            );
            step.tell_of_pod("Warning", "FailedToRetrieveImagePullSecret", &message);
        }
        // A pod on its host's network has no name of its own until a container needs one.
        match check_hostname(step.pod) {
            Err(why) if !step.pod["spec"]["hostNetwork"].flag() => {
                step.tell_of_pod("Warning", "FailedCreatePodSandBox", &format!("Failed to create pod sandbox: {why}"));
                false
            }
            _ => true,
        }
    }

    fn advance_containers(&mut self) {
        self.has_sandbox = self.has_sandbox || self.create_sandbox();
        if !self.has_sandbox {
            return;
        }
        let mut is_held_up = false;
        for container in &mut self.containers {
            if !is_held_up || container.has_run() || container.role == Role::Ephemeral {
                self.step.advance(container);
            }
            is_held_up |= container.holds_up_others();
        }
    }
}
