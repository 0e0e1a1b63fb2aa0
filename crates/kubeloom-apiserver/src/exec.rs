//! What `pods/exec`, `pods/attach` and `pods/portforward` need of whoever runs containers.

use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::value::Value;
use serde::Deserialize;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;

/// Reaches into running pods. Each call says why, if it cannot.
#[async_trait]
pub trait Executor: Send + Sync {
    /// Runs `arguments`, as they are, in one `container` of `pod`, on a terminal of their own if `tty` says so.
    fn exec(
        self: Arc<Self>,
        pod: &Value,
        container: &Value,
        arguments: &[String],
        tty: bool,
    ) -> Result<Streams, String>;

    /// Joins the container's own process, and its input too if `stdin` says so.
    fn attach(&self, pod: &Value, container: &Value, stdin: bool) -> Result<Streams, String>;

    /// Connects to a TCP port of `pod`.
    async fn dial(&self, pod: &Value, port: u16) -> Result<Box<dyn Duplex>, String>;
}

/// A client's ends of a process.
pub struct Streams {
    /// What the process does.
    pub session: Box<dyn Session>,
    /// None if it takes no input from this client.
    pub input: Option<Input>,
    /// None unless it has one.
    pub terminal: Option<Arc<dyn Terminal>>,
}

/// What a process does. One that was started for this is killed when this is dropped.
#[async_trait]
pub trait Session: Send {
    /// What it does next. Nothing is lost if the wait is given up.
    async fn next(&mut self) -> Event;
}

/// A process's standard input, which ends when the last of these is dropped.
pub type Input = mpsc::Sender<Vec<u8>>;

/// Something that a process does.
pub enum Event {
    /// It prints this.
    Stdout(Vec<u8>),
    /// It prints this as an error.
    Stderr(Vec<u8>),
    /// It ends with this code.
    Exit(i64),
    /// There is no more for a client that attached, which Kubernetes tells no exit code.
    Detached,
}

/// The terminal of a process.
pub trait Terminal: Send + Sync {
    /// Changes its size, and signals the process.
    fn resize(&self, size: Size);
}

/// The size of a terminal in characters, as clients send it.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Size {
    /// Its columns.
    #[serde(alias = "width")]
    pub width: u16,
    /// Its rows.
    #[serde(alias = "height")]
    pub height: u16,
}

/// A connection to a pod.
pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
