//! The conversation with a process in a pod, for `exec` and `attach`.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt, TryStreamExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_tungstenite::tungstenite::Message;

use super::channel::{self, END_OF_STDIN, Output};
use crate::debug::debug_by;
use crate::handles::{Address, Verb};
use crate::request::{Pulse, Socket};
use crate::{Error, ErrorKind, Result};

/// The API server passes this one through to the node, so that the outcome is the node's own word.
const DIRECT: &str = "v4.channel.k8s.io";
/// The only protocol in which the input can end. Kubernetes has it from 1.30 on. The API server translates it, and
/// reports success if it loses the node, so it is used only where it is needed.
const WITH_CLOSE: &str = "v5.channel.k8s.io";

/// Something that a running command did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExecEvent {
    /// It wrote this to its standard output, or to its terminal.
    Stdout(Bytes),
    /// It wrote this to its standard error.
    Stderr(Bytes),
    /// It ended with this code. Nothing follows.
    Exit(i32),
}

/// The size of a terminal, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TerminalSize {
    /// Its width.
    pub columns: u16,
    /// Its height.
    pub rows: u16,
}

/// The way to a running process. Dropping it ends the process's input, unless that is a terminal.
#[derive(Debug)]
pub struct Input {
    messages: mpsc::Sender<Message>,
    has_terminal: bool,
}

impl Input {
    /// Sends `bytes`, and waits while the process is behind with its reading.
    pub async fn send(&self, bytes: impl Into<Bytes>) -> Result<()> {
        for message in stdin_messages(bytes.into()) {
            self.pass(message).await?;
        }
        Ok(())
    }

    /// Changes the size of the terminal. It may take effect after input that is sent later.
    pub async fn resize(&self, size: TerminalSize) -> Result<()> {
        if !self.has_terminal {
            let error = Error::new(ErrorKind::Invalid, "there is no terminal to resize");
            return Err(error.with_hint("ask for one with .terminal(size)"));
        }
        self.pass(resize_message(size)).await
    }

    async fn pass(&self, message: Message) -> Result<()> {
        let over = |_| Error::new(ErrorKind::Connection, "the session is over").with_hint("its output tells why");
        self.messages.send(message).await.map_err(over)
    }
}

pub(crate) type Events = BoxStream<'static, Result<ExecEvent>>;

/// A session that has yet to be opened.
pub(crate) struct Session {
    address: Address,
    command: Vec<String>,
    pub container: Option<String>,
    pub input: Option<BoxStream<'static, Bytes>>,
    pub terminal: Option<TerminalSize>,
}

debug_by!(Session { address, container, terminal });

impl Session {
    pub fn exec(pod: &Address, command: Vec<String>) -> Self {
        Self::new(pod, "exec", command)
    }

    pub fn attach(pod: &Address) -> Self {
        Self::new(pod, "attach", Vec::new())
    }

    fn new(pod: &Address, subresource: &str, command: Vec<String>) -> Self {
        let address = pod.with(|it| it.subresource = Some(subresource.into()));
        Self { address, command, container: None, input: None, terminal: None }
    }

    /// The output, and last the exit code or an error.
    pub async fn stream(mut self) -> Result<Events> {
        let input = self.given_input();
        self.open(input).await
    }

    /// The same, with further input after any that was given.
    pub async fn interact(mut self) -> Result<(Input, Events)> {
        let ((messages, mut typed), has_terminal) = (mpsc::channel(1), self.terminal.is_some());
        let typed = stream::poll_fn(move |context| typed.poll_recv(context));
        let input = stream::iter(self.given_input()).flatten().chain(typed);
        Ok((Input { messages, has_terminal }, self.open(Some(input.boxed())).await?))
    }

    fn given_input(&mut self) -> Option<BoxStream<'static, Message>> {
        Some(self.input.take()?.flat_map(|bytes| stream::iter(stdin_messages(bytes))).boxed())
    }

    async fn open(self, input: Option<BoxStream<'static, Message>>) -> Result<Events> {
        let Self { address, command, container, terminal, .. } = self;
        let flags = ["stdout", if terminal.is_some() { "tty" } else { "stderr" }].into_iter();
        let flags = flags.chain(input.is_some().then_some("stdin"));
        let request = flags.fold(address.request(Verb::Get)?, |request, flag| request.query(flag, "true"));
        let request = command.iter().fold(request, |request, word| request.query("command", word));
        let request = container.iter().fold(request, |request, name| request.query("container", name));
        let end = (input.is_some() && terminal.is_none()).then(|| Message::binary(END_OF_STDIN));
        let request = request.for_websocket(if end.is_some() { WITH_CLOSE } else { DIRECT });

        let (sink, source) = request.websocket().await?.split();
        let pulse = Arc::new(Pulse::new(address.client.settings().keep_alive));
        let messages =
            stream::iter(terminal.map(resize_message)).chain(stream::iter(input).flatten()).chain(stream::iter(end));
        // A task of its own, so that input flows while nobody reads. It ends with the set.
        let mut feeding = JoinSet::new();
        feeding.spawn(feed(sink, messages.boxed(), Arc::clone(&pulse)));
        let events = stream::try_unfold(Some((source, pulse, feeding)), async |state| {
            let Some((mut source, pulse, feeding)) = state else { return Ok(None) };
            let event = next_event(&mut source, &pulse).await?;
            let goes_on = !matches!(event, ExecEvent::Exit(_));
            Ok(Some((event, goes_on.then_some((source, pulse, feeding)))))
        });
        Ok(events.map_err(move |error| request.blame(error)).boxed())
    }
}

fn stdin_messages(bytes: Bytes) -> impl Iterator<Item = Message> {
    channel::stdin(bytes).map(Message::binary)
}

fn resize_message(TerminalSize { columns, rows }: TerminalSize) -> Message {
    Message::binary(channel::resize(columns, rows))
}

/// A failure is left to the reader, which alone can tell a command that has ended from a connection that has broken.
async fn feed(mut sink: SplitSink<Socket, Message>, messages: BoxStream<'static, Message>, pulse: Arc<Pulse>) {
    sink.send_all(&mut pulse.among(messages).map(Ok)).await.ok();
}

async fn next_event(source: &mut SplitStream<Socket>, pulse: &Pulse) -> Result<ExecEvent> {
    let broken = || Error::new(ErrorKind::Connection, "the connection ended before the command did");
    loop {
        let message =
            pulse.listen(source.next()).await?.ok_or_else(broken)?.map_err(|cause| broken().with_source(cause))?;
        let Message::Binary(bytes) = message else { continue };
        match Output::read(&bytes) {
            Some(Output::Stdout(bytes)) => return Ok(ExecEvent::Stdout(bytes)),
            Some(Output::Stderr(bytes)) => return Ok(ExecEvent::Stderr(bytes)),
            Some(Output::Outcome(status)) => return exit_code(&status).map(ExecEvent::Exit),
            None => {}
        }
    }
}

fn exit_code(status: &[u8]) -> Result<i32> {
    let status = serde_json::from_slice(status).map_err(Error::undecodable)?;
    match channel::exit_code(&status) {
        Some(code) => Ok(code),
        None => Err(Error::from_status(serde_json::from_value(status).map_err(Error::undecodable)?, None)),
    }
}
