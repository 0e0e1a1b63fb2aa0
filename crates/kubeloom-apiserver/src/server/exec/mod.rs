//! `pods/NAME/exec`: a command in a running container, whose streams share the client's connection.

mod spdy;
mod websocket;

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::handler::Handler;
use super::reply::Reply;
use super::websocket::upgrade::FAREWELL;
use crate::exec::{Event, Executor, Input, Session};

const V4: &str = "v4.channel.k8s.io";
/// It differs from the fourth only in that a WebSocket can end its input.
const V5: &str = "v5.channel.k8s.io";

/// While a command leaves its input unread, only a write can show that the client has gone.
const PING_PERIOD: Duration = Duration::from_secs(5);

/// One of a command's streams, with the number that it has on a WebSocket.
#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Stdin = 0,
    Stdout = 1,
    Stderr = 2,
    /// Carries one Status, which says how the command ended.
    Outcome = 3,
}

/// What a client sends.
enum Stdin {
    Data(Bytes),
    End,
}

/// The way to a client.
trait Output {
    fn send(&mut self, channel: Channel, bytes: &[u8]) -> impl Future<Output = io::Result<()>> + Send;
    fn ping(&mut self) -> impl Future<Output = io::Result<()>> + Send;
    /// Says that there is no more on any channel.
    fn finish(&mut self) -> impl Future<Output = io::Result<()>> + Send;
}

/// What a request asks to run, and where.
struct Order {
    executor: Arc<dyn Executor>,
    pod: Value,
    container: Value,
    arguments: Vec<String>,
    /// Those that the client wants, in order. The last is always the outcome.
    channels: Vec<Channel>,
}

impl Handler<'_> {
    /// kubectl answers any refusal by asking again over SPDY and showing that answer, so the handshake is judged last.
    pub fn exec(&self, options: &Value) -> Result<Reply, Status> {
        let (order, head) = (self.order(options)?, self.request.head);
        if let Some(handshake) = websocket::handshake(head)? {
            Ok(handshake.accept(self.server, |socket| websocket::serve(order, socket)))
        } else if let Some(upgrade) = spdy::handshake(head) {
            Ok(spdy::accept(self.server, upgrade, order))
        } else {
            let why = format!("exec needs an upgrade to WebSocket ({V5} or {V4}) or to SPDY ({V4})");
            Err(Status::bad_request(why))
        }
    }

    fn order(&self, options: &Value) -> Result<Order, Status> {
        let pod = self.pod_to_connect_to(options["container"].text())?;
        let executor = self.server.executor.clone().ok_or_else(|| {
            Status::bad_request(
                "the embedded cluster executes nothing unless it is started with --run-commands \
                 (in Rust, Builder::run_commands): its pods are simulated",
            )
        })?;
        let name = options["container"].as_str().unwrap_or(pod["spec"]["containers"][0]["name"].text());
        let find = |lists: [&str; 3]| lists.iter().flat_map(|list| pod.at(list).items()).find(|it| it["name"] == name);
        let status =
            find(["status.containerStatuses", "status.initContainerStatuses", "status.ephemeralContainerStatuses"]);
        let container = find(["spec.containers", "spec.initContainers", "spec.ephemeralContainers"])
            .filter(|_| status.is_some_and(|status| !status["state"]["running"].is_null()))
            .ok_or_else(|| Status::bad_request(format!("container {name} of pod {} is not running", self.name)))?
            .clone();
        let arguments: Vec<_> = options["command"].items().iter().map(|it| it.text().to_owned()).collect();
        let wanted =
            [Channel::Stdin, Channel::Stdout, Channel::Stderr].into_iter().filter(|it| options[it.name()].flag());
        let channels: Vec<_> = wanted.chain([Channel::Outcome]).collect();
        let why = match () {
            () if arguments.is_empty() => "you must specify a command",
            () if channels == [Channel::Outcome] => "you must specify at least 1 of stdin, stdout, stderr",
            () if options["tty"].flag() => "the embedded cluster has no terminals: exec without tty (-t)",
            () => return Ok(Order { executor, pod, container, arguments, channels }),
        };
        Err(Status::bad_request(why))
    }
}

impl Channel {
    /// As a query parameter, and as the type of a SPDY stream.
    fn name(self) -> &'static str {
        match self {
            Self::Stdin => "stdin",
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
            Self::Outcome => "error",
        }
    }
}

impl Order {
    /// Runs the command until it ends, or `stdin` does, which says that the client has gone.
    async fn run(self, stdin: impl Stream<Item = Stdin>, mut output: impl Output) {
        let (session, input) = match Arc::clone(&self.executor).exec(&self.pod, &self.container, &self.arguments) {
            Ok((session, input)) => (Ok(session), self.channels.contains(&Channel::Stdin).then_some(input)),
            Err(error) => (Err(error), None),
        };
        let mut listening = pin!(listen(stdin, input));
        tokio::select! {
            () = &mut listening => {}
            _ = self.report(session, &mut output) => drop(timeout(FAREWELL, listening).await),
        }
    }

    async fn report(&self, session: Result<Box<dyn Session>, String>, output: &mut impl Output) -> io::Result<()> {
        let outcome = match session {
            Ok(session) => exit_status(self.relay(session, output).await?),
            Err(error) => json!(Status::internal(format!("error executing command in container: {error}")).to_object()),
        };
        output.send(Channel::Outcome, outcome.to_string().as_bytes()).await?;
        output.finish().await
    }

    /// Passes the output on, and gives the exit code.
    async fn relay(&self, mut session: Box<dyn Session>, output: &mut impl Output) -> io::Result<i64> {
        loop {
            let (channel, bytes) = match timeout(PING_PERIOD, session.next()).await {
                Ok(Event::Stdout(bytes)) => (Channel::Stdout, bytes),
                Ok(Event::Stderr(bytes)) => (Channel::Stderr, bytes),
                Ok(Event::Exit(code)) => return Ok(code),
                Err(_) => {
                    output.ping().await?;
                    continue;
                }
            };
            if self.channels.contains(&channel) {
                output.send(channel, &bytes).await?;
            }
        }
    }
}

/// Passes the input on, and returns when the client has gone.
async fn listen(stdin: impl Stream<Item = Stdin>, mut input: Option<Input>) {
    let mut stdin = pin!(stdin);
    while let Some(piece) = stdin.next().await {
        match (piece, &input) {
            // A command may close its input and go on.
            (Stdin::Data(bytes), Some(input)) => drop(input.send(bytes.into()).await),
            (Stdin::Data(_), None) => {}
            (Stdin::End, _) => input = None,
        }
    }
}

fn exit_status(code: i64) -> Value {
    if code == 0 {
        return json!({"metadata": {}, "status": "Success"});
    }
    json!({
        "metadata": {},
        "status": "Failure",
        "message": format!("command terminated with non-zero exit code: exit status {code}"),
        "reason": "NonZeroExitCode",
        "details": {"causes": [{"reason": "ExitCode", "message": code.to_string()}]},
    })
}
