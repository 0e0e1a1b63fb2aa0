//! Seeing a container's run through to its end, whether it is simulated or a process.

use std::time::Duration;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::{after, time_in};

use super::container::{Container, Exit, KILLED, Role, Stage, TERMINATED};
use super::step::Step;
use crate::outcomes::{Ending, Outcome, Subject};
use crate::runtime::has_command;

/// How long a process has between SIGTERM and SIGKILL at the least, in seconds.
const SHORTEST_GRACE: i64 = 2;

impl Step<'_> {
    /// Takes a container one stage on, if it is time.
    pub fn advance(&mut self, container: &mut Container<'_>) {
        // One that has been asked to stop does so, even if its old image is put back.
        let is_outdated = container.spec["image"] != container.image || container.memory.stopping_since.is_some();
        match container.stage {
            Stage::Running { .. } if container.role != Role::Init && is_outdated => {
                let message = format!("Container {} definition changed, will be restarted", container.name());
                self.stop(container, 0, message);
                if !container.is_running() {
                    self.start(container);
                }
            }
            Stage::Running { since } if container.memory.is_process => {
                container.passes_probe = true;
                if let Some(code) = self.exit_code(container) {
                    self.finish(container, Exit::new(since, self.now, code));
                }
            }
            Stage::Running { since } if self.has_lost_process(container) => {
                let (reason, message) = ("ContainerStatusUnknown".into(), "The cluster was restarted".into());
                self.finish(container, Exit { reason, message, ..Exit::new(since, self.now, KILLED) });
            }
            Stage::Running { since } => self.simulate(container, since),
            _ if self.is_done(container) => {}
            _ => self.start(container),
        }
    }

    /// Whether it has ended and its restart policy leaves it so.
    pub fn is_done(&self, container: &Container<'_>) -> bool {
        let policy = self.pod["spec"]["restartPolicy"].text();
        match &container.stage {
            Stage::Exited(_) if container.role == Role::Ephemeral => true,
            Stage::Exited(_) if self.is_server(container) => false,
            Stage::Exited(exit) => exit.code == 0 || policy == "Never",
            Stage::Abandoned => true,
            Stage::Waiting(_) | Stage::Running { .. } => false,
        }
    }

    /// Stops it with its pod. In a simulation a server shuts down cleanly, and work that is cut short fails.
    pub fn shut_down(&mut self, container: &mut Container<'_>) {
        let code = if self.is_server(container) { 0 } else { TERMINATED };
        self.stop(container, code, format!("Stopping container {}", container.name()));
    }

    /// What a test asks of the run that has this `restartCount`.
    pub fn outcome(&self, container: &Container<'_>, run: i64) -> Option<Outcome> {
        self.host.pod_rules.outcome_of(&Subject {
            pod: self.pod,
            name: container.name(),
            image: container.spec["image"].text(),
            is_main: container.role == Role::Main,
            attempt: run.saturating_add(container.memory.failed_pulls.into()),
        })
    }

    /// Ends a run that ended by itself. A restart is a step of its own, so that watchers see the exit.
    pub fn finish(&mut self, container: &mut Container<'_>, exit: Exit) {
        let Stage::Running { since } = container.stage else { return };
        container.stage = Stage::Exited(exit);
        if !self.is_done(container) {
            container.memory.note_crash(container.image, since, self.now);
            self.look_again_at(self.now);
        }
    }

    pub fn end_of_run(&self, container: &Container<'_>, since: Timestamp, outcome: &Outcome) -> Timestamp {
        let default = if self.is_server(container) { Duration::MAX } else { Duration::ZERO };
        later(since, outcome.lifetime().unwrap_or(default))
    }

    pub fn probe(&mut self, container: &mut Container<'_>, since: Timestamp, outcome: &Outcome) {
        let passes = outcome.ready_after.is_zero() || self.has_reached(later(since, outcome.ready_after));
        if container.passes_probe && !passes && container.role != Role::Init {
            self.warn(container, "Unhealthy", "Readiness probe failed: simulated failure".into());
        }
        container.passes_probe = passes;
    }

    /// Whether it is meant to run for as long as its pod does.
    fn is_server(&self, container: &Container<'_>) -> bool {
        match container.role {
            Role::Init => false,
            Role::Sidecar => true,
            Role::Main => self.pod["spec"]["restartPolicy"] == "Always",
            // A shell waits for its user.
            Role::Ephemeral => container.spec["stdin"].flag(),
        }
    }

    /// Whether a run of which nothing is remembered was a process, which ended with the cluster's previous life.
    fn has_lost_process(&self, container: &Container<'_>) -> bool {
        self.host.runtime.is_some()
            && has_command(container.spec)
            && container.memory.started.is_none()
            && self.outcome(container, container.restarts).is_none()
    }

    fn simulate(&mut self, container: &mut Container<'_>, since: Timestamp) {
        let outcome = self.outcome(container, container.restarts).unwrap_or_default();
        if !self.has_reached(self.end_of_run(container, since, &outcome)) {
            return self.probe(container, since, &outcome);
        }
        let exit = match outcome.ending.unwrap_or(Ending::Exit(0)) {
            Ending::Exit(code) => Exit::new(since, self.now, code.into()),
            Ending::OutOfMemory => Exit { reason: "OOMKilled".into(), ..Exit::new(since, self.now, KILLED) },
        };
        self.finish(container, exit);
    }

    /// A simulated container ends with `code`, unless it has to be killed. One that takes its time takes further calls.
    fn stop(&mut self, container: &mut Container<'_>, code: i64, why: String) {
        let Stage::Running { since } = container.stage else { return };
        if container.memory.stopping_since.is_none() {
            self.tell(container, "Killing", why);
        }
        let asked = *container.memory.stopping_since.get_or_insert(self.now);
        let ended = match container.memory.is_process {
            true => self.stop_process(container),
            false => self.stop_simulation(container, asked, code),
        };
        if let Some(code) = ended {
            container.memory.stopping_since = None;
            container.stage = Stage::Exited(Exit::new(since, self.now, code));
        }
    }

    fn stop_process(&mut self, container: &Container<'_>) -> Option<i64> {
        let code = self.exit_code(container);
        if code.is_none() {
            let kill_at =
                self.host.runtime.as_ref()?.stop(self.uid(), container.name(), self.grace(self.now), self.now)?;
            self.look_again_at(kill_at);
        }
        code
    }

    fn stop_simulation(&mut self, container: &Container<'_>, asked: Timestamp, code: i64) -> Option<i64> {
        let stop_after = self.outcome(container, container.restarts).unwrap_or_default().stop_after;
        let (stopped, killed) = (later(asked, stop_after), after(asked, self.grace(asked)));
        (stop_after.is_zero() || self.has_reached(stopped.min(killed))).then_some(if stopped <= killed {
            code
        } else {
            KILLED
        })
    }

    fn exit_code(&self, container: &Container<'_>) -> Option<i64> {
        self.host.runtime.as_ref()?.exit_code(self.uid(), container.name())
    }

    /// How many seconds a container has that is `asked` to stop at that time.
    fn grace(&self, asked: Timestamp) -> i64 {
        let left = time_in(&self.pod["metadata"]["deletionTimestamp"]).map(|end| end.as_second() - asked.as_second());
        left.unwrap_or(self.pod["spec"]["terminationGracePeriodSeconds"].int()).max(SHORTEST_GRACE)
    }
}

fn later(time: Timestamp, by: Duration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}
