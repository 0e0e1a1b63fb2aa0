//! Starting a container, and what can stand in the way: a backoff, its image, its configuration, its command.

use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_apiserver::logs::LogWriter;
use kubeloom_kinds::image::{Reference, ReferenceError};

use super::config::{check_hostname, check_resource_fields, check_sub_paths, check_user, full_name};
use super::container::{Container, Exit, Role, Wait};
use super::memory::{Backoff, Setback};
use super::step::Step;
use crate::outcomes::Outcome;
use crate::runtime::{Launch, StartError, has_command};

/// The exit code that a runtime reports for a command that it could not start.
const NOT_STARTED: i64 = 128;

impl Step<'_> {
    /// Starts `container`, or leaves it waiting with the reason why not.
    pub fn start(&mut self, container: &mut Container<'_>) {
        let image = &container.spec["image"];
        if let Some(backoff) = container.memory.backoff.clone()
            && *image == backoff.image
            && !self.has_reached(backoff.until)
        {
            return self.back_off(container, &backoff);
        }
        if let Err(cause) = Reference::parse(image.text()) {
            return self.refuse_image(container, &cause);
        }
        let outcome = self.outcome(container, container.next_run());
        if outcome.as_ref().is_some_and(|outcome| outcome.pull_error) {
            return self.fail_pull(container);
        }
        let launch = Launch { pod: self.pod, container: container.spec, host_ip: self.host_ip, pod_ip: self.pod_ip };
        if let Err(message) = self.configure(&launch) {
            self.tell_pulled(container);
            self.warn(container, "Failed", format!("Error: {message}"));
            return container.wait(Wait { reason: "CreateContainerConfigError", message });
        }
        let launched = match (&outcome, &self.host.runtime) {
            (None, Some(runtime)) if has_command(container.spec) => {
                Some(Arc::clone(runtime).start(&launch, self.log(container)))
            }
            _ => None,
        };
        if matches!(launched, Some(Err(StartError::Full))) {
            return;
        }
        self.tell_pulled(container);
        self.tell(container, "Created", format!("Created container: {}", container.name()));
        if let Some(Outcome { log: lines, .. }) = outcome.as_ref().filter(|outcome| !outcome.log.is_empty()) {
            self.log(container).append(format!("{}\n", lines.join("\n")).as_bytes());
        }
        container.start(self.now);
        let memory = &mut container.memory;
        (memory.started, memory.backoff) = (outcome.as_ref().map(|_| self.now), None);
        (memory.is_process, memory.stopping_since) = (launched.is_some(), None);
        if let Some(Err(cause)) = launched {
            return self.fail_start(container, cause.to_string());
        }
        self.tell(container, "Started", format!("Started container {}", container.name()));
        if launched.is_none() {
            self.begin_simulation(container, outcome);
        }
    }

    /// Fails as a kubelet does when it puts a container's configuration together, and notes what could mend that.
    fn configure(&mut self, launch: &Launch<'_>) -> Result<(), String> {
        check_hostname(self.pod)?;
        if let Some(lack) = self.needs().of_environment(launch.container) {
            self.awaited.push(lack.awaited);
            return Err(lack.message);
        }
        check_resource_fields(self.pod, launch.container)?;
        check_sub_paths(self.reader, launch)
            .inspect_err(|_| self.awaited.extend(self.needs().sources_of(launch.container)))?;
        check_user(self.pod, launch.container)
    }

    /// A run is seen to begin before it ends, except that of a plain init container, which saves a write.
    fn begin_simulation(&mut self, container: &mut Container<'_>, outcome: Option<Outcome>) {
        if container.role == Role::Init && outcome.is_none() {
            return self.finish(container, Exit::new(self.now, self.now, 0));
        }
        let outcome = outcome.unwrap_or_default();
        self.probe(container, self.now, &outcome);
        self.look_again_at(self.end_of_run(container, self.now, &outcome));
    }

    /// Begins the log of its next run.
    fn log(&self, container: &Container<'_>) -> LogWriter {
        self.host.logs.open(self.uid(), container.name(), &container.id(container.next_run()))
    }

    fn tell_pulled(&mut self, container: &Container<'_>) {
        let message = format!("Container image {} already present on machine", container.spec["image"]);
        self.tell(container, "Pulled", message);
    }

    fn fail_start(&mut self, container: &mut Container<'_>, message: String) {
        self.warn(container, "Failed", format!("Error: {message}"));
        let exit = Exit::new(Timestamp::UNIX_EPOCH, self.now, NOT_STARTED);
        self.finish(container, Exit { reason: "StartError".into(), message, ..exit });
    }

    fn refuse_image(&mut self, container: &mut Container<'_>, cause: &ReferenceError) {
        let (image, reason) = (container.spec["image"].text(), "InvalidImageName");
        let message =
            format!("Failed to apply default image tag {image:?}: couldn't parse image name {image:?}: {cause}");
        self.warn(container, "InspectFailed", message.clone());
        self.warn(container, "Failed", format!("Error: {reason}"));
        container.wait(Wait { reason, message });
    }

    fn fail_pull(&mut self, container: &mut Container<'_>) {
        let (image, message) = (&container.spec["image"], pull_failure(container));
        self.tell(container, "Pulling", format!("Pulling image {image}"));
        self.warn(container, "Failed", format!("Failed to pull image {image}: {message}"));
        self.warn(container, "Failed", "Error: ErrImagePull".into());
        container.wait(Wait { reason: "ErrImagePull", message });
        container.memory.note_failed_pull(image.text(), self.now);
        self.look_again_at(self.now);
    }

    fn back_off(&mut self, container: &mut Container<'_>, backoff: &Backoff) {
        let name = container.name();
        let is_news = |reason| container.reported["state"]["waiting"]["reason"] != reason;
        let wait = match backoff.cause {
            Setback::Crash => {
                let reason = "CrashLoopBackOff";
                let pod = full_name(self.pod);
                if is_news(reason) {
                    self.warn(
                        container,
                        "BackOff",
                        format!("Back-off restarting failed container {name} in pod {pod}"),
                    );
                }
                let message = format!("back-off {} restarting failed container={name} pod={pod}", backoff.length());
                Wait { reason, message }
            }
            Setback::Pull => {
                let (reason, summary) = ("ImagePullBackOff", format!("Back-off pulling image {:?}", backoff.image));
                if is_news(reason) {
                    self.tell(container, "BackOff", summary.clone());
                    self.warn(container, "Failed", format!("Error: {reason}"));
                }
                Wait { reason, message: format!("{summary}: ErrImagePull: {}", pull_failure(container)) }
            }
        };
        container.wait(wait);
    }
}

fn pull_failure(container: &Container<'_>) -> String {
    format!("failed to pull and unpack image {}: not found (simulated)", container.spec["image"])
}
