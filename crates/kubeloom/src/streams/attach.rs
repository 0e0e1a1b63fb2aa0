//! Joining the process that a container runs.

use std::future::ready;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Pod;

use super::session::{Events, ExecEvent, Input, Session, TerminalSize};
use crate::{Named, Result};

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
pub struct Attach(Session);

impl Named<Pod> {
    /// Attaches to the process of its container.
    pub fn attach(&self) -> Attach {
        Attach(Session::attach(&self.address))
    }
}

impl Attach {
    /// Chooses the container, which is required if the pod has several.
    pub fn container(mut self, name: &str) -> Self {
        self.0.container = Some(name.into());
        self
    }

    /// Gives the process this input, if its container has `stdin`. With `stdinOnce` that is all of its input. With
    /// neither that nor a terminal, its end detaches, so wait for an answer with [`interact`](Self::interact).
    pub fn stdin(mut self, input: impl Into<Bytes>) -> Self {
        self.0.input = Some(stream::iter([input.into()]).boxed());
        self
    }

    /// Uses the container's terminal, at this size. It is required if the container has `tty`.
    pub fn terminal(mut self, size: TerminalSize) -> Self {
        self.0.terminal = Some(size);
        self
    }

    /// Gives the output as it arrives, until the process ends. Dropping the stream detaches.
    pub async fn stream(self) -> Result<BoxStream<'static, Result<ExecEvent>>> {
        self.0.stream().await.map(without_exit)
    }

    /// The same, with the means to send input and resize the terminal along the way.
    pub async fn interact(self) -> Result<(Input, BoxStream<'static, Result<ExecEvent>>)> {
        self.0.interact().await.map(|(input, events)| (input, without_exit(events)))
    }
}

/// The server says "success" however the process ended.
fn without_exit(events: Events) -> Events {
    events.try_filter(|event| ready(*event != ExecEvent::Exit(0))).boxed()
}
