//! What a pod's status says of the logs of one container. The kubelet serves those of its last two runs.

use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::is_ended_pod;
use serde_json::Value;

use crate::Object;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub id: String,
    pub restart: u32,
    pub is_running: bool,
    /// Whether its log is asked for as `previous`.
    pub is_previous: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Status {
    /// The runs that have a log, the older first.
    pub runs: Vec<Run>,
    /// Whether the container will never run again.
    pub is_final: bool,
}

impl Status {
    pub fn of(pod: &Object, container: &str) -> Self {
        let status = pod.container_status(container).unwrap_or(&Value::Null);
        let (id, state, is_final) = (status["containerID"].text(), &status["state"], is_ended_pod(pod));
        let restarts = u32::try_from(status["restartCount"].int()).unwrap_or_default();

        let current = match state["running"].is_object() {
            true => id,
            false => state.at("terminated.containerID").text(),
        };
        let last = status.at("lastState.terminated.containerID").text();
        let mut runs = Vec::new();
        if !last.is_empty() && last != current {
            // While it waits to be restarted, the count is still that of the run which ended.
            let restart = if last == id { restarts } else { restarts.saturating_sub(1) };
            runs.push(Run { id: last.into(), restart, is_running: false, is_previous: true });
        }
        if !current.is_empty() {
            let is_running = state["running"].is_object() && !is_final;
            runs.push(Run { id: current.into(), restart: restarts, is_running, is_previous: false });
        }
        Self { runs, is_final }
    }

    pub fn find(&self, id: &str) -> Option<&Run> {
        self.runs.iter().find(|run| run.id == id)
    }

    /// The first that came after `run`. It goes by id, since the count may start again when a node does.
    pub fn run_after(&self, run: Option<&Run>) -> Option<&Run> {
        let position = run.and_then(|run| self.runs.iter().position(|it| it.id == run.id));
        self.runs.get(position.map_or(0, |position| position + 1))
    }

    /// Whether a request that was meant for `run` leads to it.
    pub fn leads_to(&self, run: &Run) -> bool {
        let served = self.runs.iter().rfind(|it| it.is_previous || !run.is_previous);
        served.is_some_and(|served| served.id == run.id)
    }
}
