//! A container's state, as its status holds it.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::{stamp, time_in};
use kubeloom_api::value::{Value, json};

use super::memory::Memory;

/// The exit code of a process that SIGTERM ended.
pub const TERMINATED: i64 = 143;
/// That of one that SIGKILL ended, which a kubelet also gives a container that never ran.
pub const KILLED: i64 = 137;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Init,
    /// An init container that keeps running beside the main ones.
    Sidecar,
    Main,
    /// Added to a running pod. It runs once, and has no bearing on the pod's phase or readiness.
    Ephemeral,
}

impl Role {
    /// The list that has its containers in a pod's spec, and the one in its status.
    pub fn lists(self) -> (&'static str, &'static str) {
        match self {
            Self::Init | Self::Sidecar => ("initContainers", "initContainerStatuses"),
            Self::Main => ("containers", "containerStatuses"),
            Self::Ephemeral => ("ephemeralContainers", "ephemeralContainerStatuses"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    Waiting(Wait),
    Running {
        since: Timestamp,
    },
    Exited(Exit),
    /// Its pod ended before it started.
    Abandoned,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    pub reason: &'static str,
    pub message: String,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Exit {
    pub since: Timestamp,
    pub until: Timestamp,
    pub code: i64,
    pub reason: String,
    pub message: String,
}

impl Exit {
    pub fn new(since: Timestamp, until: Timestamp, code: i64) -> Self {
        let reason = if code == 0 { "Completed" } else { "Error" };
        Self { since, until, code, reason: reason.into(), message: String::new() }
    }

    fn read(state: &Value) -> Option<Self> {
        let ended = &state["terminated"];
        Some(Self {
            since: time_in(&ended["startedAt"])?,
            until: time_in(&ended["finishedAt"])?,
            code: ended["exitCode"].int(),
            reason: ended["reason"].text().into(),
            message: ended["message"].text().into(),
        })
    }
}

pub struct Container<'a> {
    pub spec: &'a Value,
    /// Its status before this step.
    pub reported: &'a Value,
    pub role: Role,
    pub stage: Stage,
    /// The image that it was last started from, or will be.
    pub image: &'a str,
    pub passes_probe: bool,
    pub restarts: i64,
    pub memory: Memory,
    pod_uid: &'a str,
    /// The `state` that its previous run ended in.
    last_state: Value,
}

impl<'a> Container<'a> {
    /// The container `spec` of `pod`, as the pod's status last left it.
    pub fn resume(pod: &'a Value, spec: &'a Value, role: Role, memory: Memory) -> Self {
        let (_, list) = role.lists();
        let reported = pod["status"][list].items().iter().find(|entry| entry["name"] == spec["name"]);
        let reported = reported.unwrap_or(&Value::Null);
        let stage = match (time_in(&reported["state"]["running"]["startedAt"]), Exit::read(&reported["state"])) {
            (Some(since), _) => Stage::Running { since: memory.started.unwrap_or(since) },
            (_, Some(exit)) => Stage::Exited(exit),
            _ => {
                let reason =
                    if pod["spec"]["initContainers"].is_blank() { "ContainerCreating" } else { "PodInitializing" };
                Stage::Waiting(Wait { reason, message: String::new() })
            }
        };
        Self {
            spec,
            reported,
            role,
            image: if matches!(stage, Stage::Waiting(_)) { spec } else { reported }["image"].text(),
            stage,
            passes_probe: reported["ready"].flag(),
            restarts: reported["restartCount"].int(),
            memory,
            pod_uid: pod["metadata"]["uid"].text(),
            last_state: reported["lastState"].clone(),
        }
    }

    pub fn name(&self) -> &'a str {
        self.spec["name"].text()
    }

    pub fn is_running(&self) -> bool {
        matches!(self.stage, Stage::Running { .. })
    }

    pub fn has_run(&self) -> bool {
        matches!(self.stage, Stage::Running { .. } | Stage::Exited(_)) || self.last_state["terminated"].is_object()
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(self.stage, Stage::Exited(Exit { code: 0, .. }))
    }

    /// An init container is ready when it is done.
    pub fn is_ready(&self) -> bool {
        match self.role {
            Role::Init => self.has_succeeded(),
            Role::Sidecar | Role::Main => self.is_running() && self.passes_probe,
            Role::Ephemeral => false,
        }
    }

    /// Whether the containers after it have to wait for it.
    pub fn holds_up_others(&self) -> bool {
        match self.role {
            Role::Init => !self.has_succeeded(),
            Role::Sidecar => !self.is_running(),
            Role::Main | Role::Ephemeral => false,
        }
    }

    /// What its `restartCount` will be in its next run.
    pub fn next_run(&self) -> i64 {
        self.restarts.saturating_add(self.has_run().into())
    }

    pub fn wait(&mut self, wait: Wait) {
        self.enter(Stage::Waiting(wait));
    }

    pub fn start(&mut self, now: Timestamp) {
        let run = self.next_run();
        self.enter(Stage::Running { since: now });
        (self.restarts, self.image, self.passes_probe) = (run, self.spec["image"].text(), true);
    }

    /// Ends its wait for a run that will never come.
    pub fn abandon(&mut self) {
        if matches!(self.stage, Stage::Waiting(_)) {
            self.stage = Exit::read(&self.last_state.take()).map_or(Stage::Abandoned, Stage::Exited);
        }
    }

    fn enter(&mut self, stage: Stage) {
        if matches!(self.stage, Stage::Exited(_)) {
            self.last_state = self.state();
        }
        self.stage = stage;
    }

    /// Its entry in the pod's status.
    pub fn status(&self) -> Value {
        let mut status = json!({
            "name": self.name(),
            "image": self.image,
            "imageID": "",
            "ready": self.is_ready(),
            "started": self.is_running(),
            "restartCount": self.restarts,
        });
        status.set("state", self.state());
        status.set("lastState", self.last_state.clone());
        if self.has_run() {
            status.set("containerID", self.id(self.restarts));
            status.set("imageID", format!("kubeloom://{}", self.image));
            status.set("allocatedResources", self.spec["resources"]["requests"].clone());
            status.copy_field("resources", self.spec);
        }
        status
    }

    /// The `containerID` of the run with this `restartCount`.
    pub fn id(&self, run: i64) -> String {
        format!("kubeloom://{}-{}-{run}", self.pod_uid, self.name())
    }

    fn state(&self) -> Value {
        match &self.stage {
            Stage::Waiting(Wait { reason, message }) => json!({"waiting": {"reason": reason, "message": message}}),
            Stage::Running { since } => json!({"running": {"startedAt": stamp(*since)}}),
            Stage::Exited(exit) => json!({"terminated": {
                "containerID": self.id(self.restarts),
                "exitCode": exit.code,
                "reason": exit.reason,
                "message": exit.message,
                "startedAt": stamp(exit.since),
                "finishedAt": stamp(exit.until),
            }}),
            Stage::Abandoned => json!({"terminated": {
                "exitCode": KILLED,
                "reason": "ContainerStatusUnknown",
                "message": "The container could not be located when the pod was terminated",
            }}),
        }
    }
}
