//! The streams of a container's own process, which go to its log and to every client that has attached.

use std::io::{self, Write};
use std::process::Command;
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_apiserver::exec::{Event, Input, Session, Streams, Terminal};
use kubeloom_apiserver::logs::LogWriter;
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::output::{self, Copying};
use super::stdio::{BACKLOG, Ends};
use super::system::Pts;

/// The attached clients. They are let go with the last hold on this: once the process and its output have both ended.
type Audience = Mutex<Vec<mpsc::Sender<Event>>>;

/// What a client can attach to.
pub struct Console {
    audience: Weak<Audience>,
    input: Option<Input>,
    /// Whether the first client that takes the input ends it by leaving.
    is_input_once: bool,
    terminal: Option<Arc<dyn Terminal>>,
}

/// The copying of a process's output, to be finished when the process has ended.
pub struct Recording {
    copies: Vec<Copying>,
    _audience: Arc<Audience>,
}

impl Console {
    /// Gives `command` the streams that `container` asks for.
    pub fn connect(
        command: &mut Command,
        container: &Value,
        log: LogWriter,
    ) -> io::Result<(Self, Option<Pts>, Recording)> {
        let [stdin, is_input_once, tty] = ["stdin", "stdinOnce", "tty"].map(|field| container[field].flag());
        let Ends { input, outputs, terminal, pts } = match (tty, stdin) {
            (true, _) => Ends::terminal(command)?,
            (false, true) => Ends::pipes(command)?,
            (false, false) => Ends::one_pipe(command)?,
        };
        let audience = Arc::default();
        let tee = |event| Tee { log: log.clone(), audience: Arc::clone(&audience), event };
        let copies = outputs.into_iter().map(|(source, event)| output::copy(source, tee(event)));
        let copies = copies.collect::<io::Result<_>>()?;
        let console =
            Self { audience: Arc::downgrade(&audience), input: input.filter(|_| stdin), is_input_once, terminal };
        Ok((console, pts, Recording { copies, _audience: audience }))
    }

    /// None if the process has ended.
    pub fn attach(&mut self, stdin: bool) -> Option<Streams> {
        let (sender, events) = mpsc::channel(BACKLOG);
        let audience = self.audience.upgrade()?;
        let mut clients = audience.lock();
        clients.retain(|client| !client.is_closed());
        clients.push(sender);
        let input = match (stdin, self.is_input_once && self.terminal.is_none()) {
            (false, _) => None,
            (true, true) => self.input.take(),
            (true, false) => self.input.clone(),
        };
        Some(Streams { session: Box::new(Attached(events)), input, terminal: self.terminal.clone() })
    }
}

impl Recording {
    pub fn finish(self) {
        self.copies.into_iter().for_each(Copying::finish);
    }
}

struct Attached(mpsc::Receiver<Event>);

#[async_trait]
impl Session for Attached {
    async fn next(&mut self) -> Event {
        self.0.recv().await.unwrap_or(Event::Detached)
    }
}

struct Tee {
    log: LogWriter,
    audience: Arc<Audience>,
    event: fn(Vec<u8>) -> Event,
}

impl Write for Tee {
    /// A slow client holds the process up, and so misses nothing.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let clients = self.audience.lock().clone();
        self.log.append(bytes);
        clients.iter().for_each(|client| drop(client.blocking_send((self.event)(bytes.into()))));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
