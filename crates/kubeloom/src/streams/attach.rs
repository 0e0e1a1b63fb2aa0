//! Joining the process that a container runs.

use std::future::ready;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Pod;
use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::is_ended_pod;
use serde_json::Value;

use super::backlog::Backlog;
use super::session::{Events, ExecEvent, Input, Session, TerminalSize};
use crate::readiness::{Goal, Readiness, Wait, condition, one};
use crate::{Named, Object, Result};

/// An attachment to a container's own process that has yet to be made.
///
/// It gives what the process prints from then on. Kubernetes tells it no exit code, so there is no
/// [`ExecEvent::Exit`]: read the pod's status. It needs the right to `get` `pods/attach`.
///
/// With input and no terminal, the API server of 1.34 ends the output as usual if it loses the node. The pod's status
/// tells whether the process has ended.
///
/// ```no_run
/// # use futures_util::TryStreamExt;
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let (input, mut output) = client.pods().named("repl").attach().interact().await?;
/// input.send("6 * 7\n").await?;
/// println!("{:?}", output.try_next().await?);
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "nothing is attached until stream or interact is awaited"]
pub struct Attach {
    session: Session,
    pod: Named<Pod>,
    includes_earlier_output: bool,
}

impl Named<Pod> {
    /// Attaches to the process of its container.
    pub fn attach(&self) -> Attach {
        Attach { session: Session::attach(&self.address), pod: self.clone(), includes_earlier_output: false }
    }

    /// Waits until there is a process to attach to or a log to read: `container` has started, or the pod has ended.
    pub fn wait_started<'a>(&self, container: &str) -> Wait<'a, Pod> {
        let container = container.to_owned();
        let goal = Goal::new(format!("has not started {container:?}"), move |pod| Ok(judge_start(pod, &container)));
        Wait::new(&self.address, goal, one)
    }
}

impl Attach {
    /// Chooses the container, which is required if the pod has several.
    pub fn container(mut self, name: &str) -> Self {
        self.session.container = Some(name.into());
        self
    }

    /// Gives the process this input, if its container has `stdin`. With `stdinOnce` that is all of its input. With
    /// neither that nor a terminal, its end detaches, so wait for an answer with [`interact`](Self::interact).
    pub fn stdin(mut self, input: impl Into<Bytes>) -> Self {
        self.session.input = Some(stream::iter([input.into()]).boxed());
        self
    }

    /// Uses the container's terminal, at this size. It is required if the container has `tty`.
    pub fn terminal(mut self, size: TerminalSize) -> Self {
        self.session.terminal = Some(size);
        self
    }

    /// Gives first what the process has printed already, from its log. That needs the right to `get` `pods/log`, and
    /// comes as standard output, since a log has both outputs in one.
    ///
    /// What is printed during the attaching may be in both the log and the stream. It is recognised by its text, so
    /// output that repeats itself just then may come a few times too often or too seldom.
    pub fn including_earlier_output(mut self) -> Self {
        self.includes_earlier_output = true;
        self
    }

    /// Gives the output as it arrives, until the process ends. Dropping the stream detaches.
    pub async fn stream(mut self) -> Result<BoxStream<'static, Result<ExecEvent>>> {
        let backlog = self.backlog().await?;
        output(backlog, self.session.stream().await?).await
    }

    /// The same, with the means to send input and resize the terminal along the way.
    pub async fn interact(mut self) -> Result<(Input, BoxStream<'static, Result<ExecEvent>>)> {
        let backlog = self.backlog().await?;
        let (input, events) = self.session.interact().await?;
        Ok((input, output(backlog, events).await?))
    }

    /// It takes `&mut` to be `Send`: the input is not `Sync`.
    async fn backlog(&mut self) -> Result<Option<Backlog>> {
        if !self.includes_earlier_output {
            return Ok(None);
        }
        Backlog::read(self.pod.clone(), self.session.container.clone(), self.session.terminal.is_some()).await.map(Some)
    }
}

async fn output(backlog: Option<Backlog>, events: Events) -> Result<Events> {
    // The server says "success" however the process ended.
    let events = events.try_filter(|event| ready(*event != ExecEvent::Exit(0))).boxed();
    match backlog {
        Some(backlog) => backlog.followed_by(events).await,
        None => Ok(events),
    }
}

fn judge_start(pod: &Object, container: &str) -> Readiness {
    let status = pod.container_status(container).unwrap_or(&Value::Null);
    let has_run = ["state.running", "state.terminated", "lastState.terminated"].map(|run| status.at(run).is_object());
    // A pod is ready only with all its containers running, the ephemeral ones aside.
    let is_own = pod.at("spec.containers").items().iter().any(|it| it["name"] == container);
    let is_ready = is_own && condition(pod, "Ready", "True").is_some();
    if has_run.contains(&true) || is_ready || is_ended_pod(pod) {
        return Readiness::Ready;
    }
    Readiness::InProgress(match status.at("state.waiting.reason").as_str() {
        Some(reason) => [reason, status.at("state.waiting.message").text()].join(": ").trim_end_matches(": ").into(),
        None if pod.at("spec.nodeName").is_blank() => "it has no node".into(),
        None => "its node has not reported on that container".into(),
    })
}
