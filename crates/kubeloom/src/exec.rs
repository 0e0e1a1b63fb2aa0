//! Running a command in a pod's container.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::{self, BoxFuture};
use futures_util::stream::{self, BoxStream, SplitSink, SplitStream};
use futures_util::{SinkExt, Stream, StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Pod;
use kubeloom_api::json::ValueExt;
use serde_json::Value;
use tokio_tungstenite::tungstenite::Message;

use crate::debug::debug_by;
use crate::handles::{Address, Verb};
use crate::request::{Pulse, Socket};
use crate::{Error, ErrorKind, Named, Result};

/// The only protocol in which the input can end. Kubernetes has it from 1.30 on.
const WITH_CLOSE: &str = "v5.channel.k8s.io";
const ANY_PROTOCOL: &str = "v5.channel.k8s.io, v4.channel.k8s.io";
// The first byte of a message names its stream.
const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const OUTCOME: u8 = 3;
const CLOSE: u8 = 255;
/// How much input goes into one message, well below any server's limit.
const PIECE: usize = 32 << 10;

/// A command that has yet to be started. Awaiting it gives all its output and its exit code, zero or not.
///
/// It needs the right to `get` `pods/exec`. It is never repeated, and has no terminal.
///
/// ```no_run
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let pod = client.pods().named("web-0");
/// let sorted = pod.exec(["sort", "-r"]).container("app").stdin("a\nb\n").await?;
/// assert_eq!((sorted.code, sorted.text()), (0, "b\na\n".into()));
/// # Ok(()) }
/// ```
#[must_use = "a command is started when it is awaited"]
pub struct Exec {
    address: Address,
    command: Vec<String>,
    container: Option<String>,
    input: Option<BoxStream<'static, Bytes>>,
}

debug_by!(Exec { address, container });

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

/// Something that a running command did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExecEvent {
    /// It wrote this to its standard output.
    Stdout(Bytes),
    /// It wrote this to its standard error.
    Stderr(Bytes),
    /// It ended with this code. Nothing follows.
    Exit(i32),
}

impl Named<Pod> {
    /// Runs a program with its arguments in the pod. No shell is added.
    pub fn exec(&self, command: impl IntoIterator<Item = impl Into<String>>) -> Exec {
        let address = self.address.with(|it| it.subresource = Some("exec".into()));
        Exec { address, command: command.into_iter().map(Into::into).collect(), container: None, input: None }
    }
}

impl Exec {
    /// Chooses the container, which is required if the pod has several.
    pub fn container(mut self, name: &str) -> Self {
        self.container = Some(name.into());
        self
    }

    /// Gives the command this input. It needs Kubernetes 1.30 or later.
    pub fn stdin(self, input: impl Into<Bytes>) -> Self {
        self.stdin_from(stream::iter([input.into()]))
    }

    /// Gives the command its input piece by piece, and ends it when `pieces` ends. It needs Kubernetes 1.30 or later.
    pub fn stdin_from(mut self, pieces: impl Stream<Item = Bytes> + Send + 'static) -> Self {
        self.input = Some(pieces.boxed());
        self
    }

    /// Gives the output as it arrives, and last the exit code or an error. Dropping the stream hangs up.
    pub async fn stream(self) -> Result<BoxStream<'static, Result<ExecEvent>>> {
        let request = self.address.request(Verb::Get)?.query("stdout", "true").query("stderr", "true");
        let request = self.command.iter().fold(request, |request, word| request.query("command", word));
        let request = self.container.iter().fold(request, |request, name| request.query("container", name));
        let request = match self.input {
            Some(_) => request.query("stdin", "true").for_websocket(WITH_CLOSE),
            None => request.for_websocket(ANY_PROTOCOL),
        };
        let (sink, source) = request.websocket().await?.split();
        let pulse = Arc::new(Pulse::new(self.address.client.settings().keep_alive));
        let feeding = Box::pin(feed(sink, self.input, pulse.clone()));
        let events = stream::try_unfold(Some((source, feeding, pulse)), async |state| {
            let Some((mut source, mut feeding, pulse)) = state else { return Ok(None) };
            let event = match future::select(std::pin::pin!(next_event(&mut source, &pulse)), &mut feeding).await {
                future::Either::Left((event, _)) => event?,
                future::Either::Right((never, _)) => match never {},
            };
            let goes_on = !matches!(event, ExecEvent::Exit(_));
            Ok(Some((event, goes_on.then_some((source, feeding, pulse)))))
        });
        Ok(events.map_err(move |error| request.blame(error)).boxed())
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

/// It never returns, since only the reader can tell a command that has ended from a connection that has broken.
async fn feed(
    mut sink: SplitSink<Socket, Message>,
    input: Option<BoxStream<'static, Bytes>>,
    pulse: Arc<Pulse>,
) -> std::convert::Infallible {
    let input = stream::iter(input).flat_map(|input| {
        let pieces = input.flat_map(|bytes| {
            stream::iter(bytes.chunks(PIECE).map(|piece| [&[STDIN], piece].concat()).collect::<Vec<_>>())
        });
        pieces.chain(stream::iter([vec![CLOSE, STDIN]])).map(Message::binary)
    });
    sink.send_all(&mut pulse.among(input.boxed()).map(Ok)).await.ok();
    future::pending().await
}

async fn next_event(source: &mut SplitStream<Socket>, pulse: &Pulse) -> Result<ExecEvent> {
    let broken = || Error::new(ErrorKind::Connection, "the connection ended before the command did");
    loop {
        let message =
            pulse.listen(source.next()).await?.ok_or_else(broken)?.map_err(|cause| broken().with_source(cause))?;
        let Message::Binary(bytes) = message else { continue };
        match &*bytes {
            [STDOUT, _, ..] => return Ok(ExecEvent::Stdout(bytes.slice(1..))),
            [STDERR, _, ..] => return Ok(ExecEvent::Stderr(bytes.slice(1..))),
            [OUTCOME, status @ ..] if !status.is_empty() => return exit_code(status).map(ExecEvent::Exit),
            _ => {}
        }
    }
}

/// A failure with no exit code is that of a command which could not be started.
fn exit_code(status: &[u8]) -> Result<i32> {
    let status: Value = serde_json::from_slice(status).map_err(Error::undecodable)?;
    let cause = status.at("details.causes").items().iter().find(|cause| cause["reason"] == "ExitCode");
    match cause.and_then(|cause| cause["message"].text().parse().ok()) {
        Some(code) => Ok(code),
        None if status["status"] == "Success" => Ok(0),
        None => Err(Error::from_status(serde_json::from_value(status).map_err(Error::undecodable)?, None)),
    }
}
