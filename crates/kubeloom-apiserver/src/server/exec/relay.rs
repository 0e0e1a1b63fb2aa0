//! Carrying a process's streams to and from a client, whatever the protocol.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use serde_json::Deserializer;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::channel::outcome_of;
use super::{Channel, Incoming, Order, Output};
use crate::exec::{Event, Input, Session, Streams, Terminal};
use crate::server::websocket::upgrade::{FAREWELL, PING_PERIOD};

/// How long a command has for the rest of its input once its client has gone. In the fourth protocol, to hang up is the
/// only way to end the input, and so Fabric8 uploads a file.
const LAST_INPUT: Duration = Duration::from_secs(2);

impl Order {
    /// Serves the client until the process ends, or `incoming` does, which says that the client has gone.
    pub(super) async fn run(self, incoming: impl Stream<Item = Incoming>, mut output: impl Output) {
        let (mut session, input, terminal) = match self.begin() {
            Ok(Streams { session, input, terminal }) => (Ok(session), input, terminal),
            Err(error) => (Err(error), None, None),
        };
        let (stdin_ended, reads_to_the_end) =
            (Notify::new(), self.command.is_some() && input.is_some() && terminal.is_none());
        let mut listening = pin!(listen(incoming, input, terminal, &stdin_ended));
        tokio::select! {
            () = &mut listening => {}
            _ = self.report(&mut session, &stdin_ended, &mut output) => drop(timeout(FAREWELL, listening).await),
        }
        if let (Ok(session), true) = (&mut session, reads_to_the_end) {
            let _ = timeout(LAST_INPUT, async { while !matches!(session.next().await, Event::Exit(_)) {} }).await;
        }
    }

    fn begin(&self) -> Result<Streams, String> {
        let Self { executor, pod, container, command, channels } = self;
        let stdin = channels.contains(&Channel::Stdin);
        match command {
            Some(words) => Arc::clone(executor)
                .exec(pod, container, words, channels.contains(&Channel::Resize))
                .map(|streams| Streams { input: streams.input.filter(|_| stdin), ..streams })
                .map_err(|why| format!("error executing command in container: {why}")),
            None => {
                executor.attach(pod, container, stdin).map_err(|why| format!("error attaching to container: {why}"))
            }
        }
    }

    /// As under containerd, the end of an attached client's input is its leave, unless it ends the container's too.
    fn ends_with_stdin(&self) -> bool {
        let has = |field: &str| self.container[field].flag();
        self.command.is_none() && has("stdin") && (has("tty") || !has("stdinOnce"))
    }

    async fn report(
        &self,
        session: &mut Result<Box<dyn Session>, String>,
        stdin_ended: &Notify,
        output: &mut impl Output,
    ) -> io::Result<()> {
        let outcome = match session {
            Ok(session) => self.relay(session.as_mut(), stdin_ended, output).await?,
            Err(why) => Value::serialized(&Status::internal(why.as_str()).to_object()),
        };
        output.send(Channel::Outcome, outcome.to_string().as_bytes()).await?;
        output.finish().await
    }

    /// Passes the output on, and gives the outcome.
    async fn relay(
        &self,
        session: &mut dyn Session,
        stdin_ended: &Notify,
        output: &mut impl Output,
    ) -> io::Result<Value> {
        loop {
            let event = tokio::select! {
                event = timeout(PING_PERIOD, session.next()) => event,
                () = stdin_ended.notified(), if self.ends_with_stdin() => Ok(Event::Detached),
            };
            let (channel, bytes) = match event {
                Ok(Event::Stdout(bytes)) => (Channel::Stdout, bytes),
                Ok(Event::Stderr(bytes)) => (Channel::Stderr, bytes),
                Ok(Event::Detached) => return Ok(outcome_of(0)),
                Ok(Event::Exit(code)) => return Ok(outcome_of(code)),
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

/// Passes the input and the sizes on, and returns when the client has gone.
async fn listen(
    incoming: impl Stream<Item = Incoming>,
    mut input: Option<Input>,
    terminal: Option<Arc<dyn Terminal>>,
    stdin_ended: &Notify,
) {
    let mut incoming = pin!(incoming);
    while let Some(message) = incoming.next().await {
        match (message, &input, &terminal) {
            // A process may close its input and go on.
            (Incoming::Stdin(bytes), Some(input), _) => drop(input.send(bytes.into()).await),
            (Incoming::EndOfStdin, Some(_), _) => {
                input = None;
                stdin_ended.notify_one();
            }
            (Incoming::Resize(sizes), _, Some(terminal)) => {
                Deserializer::from_slice(&sizes).into_iter().map_while(Result::ok).for_each(|it| terminal.resize(it));
            }
            _ => {}
        }
    }
}
