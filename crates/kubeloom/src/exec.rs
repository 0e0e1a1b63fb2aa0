//! Running a command in a pod's container.

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Pod;

pub use crate::streams::session::ExecEvent;
use crate::streams::session::Session;
use crate::streams::{Input, TerminalSize};
use crate::{Named, Result};

/// A command that has yet to be started. Awaiting it gives all its output and its exit code, zero or not.
///
/// It needs the right to `get` `pods/exec`. It is never repeated.
///
/// ```no_run
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let pod = client.pods().named("web-0");
/// let sorted = pod.exec(["sort", "-r"]).container("app").stdin("a\nb\n").await?;
/// assert_eq!((sorted.code, sorted.text()), (0, "b\na\n".into()));
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "a command is started when it is awaited"]
pub struct Exec(Session);

/// What a command printed, and how it ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExecOutput {
    /// Its exit code.
    pub code: i32,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
}

impl Named<Pod> {
    /// Runs a program with its arguments in the pod. No shell is added.
    pub fn exec(&self, command: impl IntoIterator<Item = impl Into<String>>) -> Exec {
        Exec(Session::exec(&self.address, command.into_iter().map(Into::into).collect()))
    }
}

impl Exec {
    /// Chooses the container, which is required if the pod has several.
    pub fn container(mut self, name: &str) -> Self {
        self.0.container = Some(name.into());
        self
    }

    /// Gives the command this input. It needs Kubernetes 1.30 or later.
    pub fn stdin(self, input: impl Into<Bytes>) -> Self {
        self.stdin_from(stream::iter([input.into()]))
    }

    /// Gives the command its input piece by piece, and ends it when `pieces` ends. It needs Kubernetes 1.30 or later.
    pub fn stdin_from(mut self, pieces: impl Stream<Item = Bytes> + Send + 'static) -> Self {
        self.0.input = Some(pieces.boxed());
        self
    }

    /// Runs the command on a terminal, which takes this size a moment after the command has started.
    ///
    /// All output is then standard output, and the input is echoed and has no end: send Ctrl-D, the byte 4.
    pub fn terminal(mut self, size: TerminalSize) -> Self {
        self.0.terminal = Some(size);
        self
    }

    /// Gives the output as it arrives, and last the exit code or an error. Dropping the stream hangs up.
    pub async fn stream(self) -> Result<BoxStream<'static, Result<ExecEvent>>> {
        self.0.stream().await
    }

    /// The same, with the means to send input and resize the terminal along the way.
    pub async fn interact(self) -> Result<(Input, BoxStream<'static, Result<ExecEvent>>)> {
        self.0.interact().await
    }
}

impl ExecOutput {
    /// Whether the exit code is zero.
    pub fn success(&self) -> bool {
        self.code == 0
    }

    /// The standard output, with invalid UTF-8 replaced.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

impl IntoFuture for Exec {
    type Output = Result<ExecOutput>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let (mut events, mut output) = (self.stream().await?, ExecOutput::default());
            while let Some(event) = events.try_next().await? {
                match event {
                    ExecEvent::Stdout(bytes) => output.stdout.extend_from_slice(&bytes),
                    ExecEvent::Stderr(bytes) => output.stderr.extend_from_slice(&bytes),
                    ExecEvent::Exit(code) => output.code = code,
                }
            }
            Ok(output)
        })
    }
}
