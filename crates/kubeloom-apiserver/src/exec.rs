//! What `pods/exec` needs of whoever runs containers.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::mpsc;

/// Runs further commands in running containers.
pub trait Executor: Send + Sync {
    /// Runs `arguments`, as they are, in one `container` of `pod`; or says why it cannot.
    fn exec(
        self: Arc<Self>,
        pod: &Value,
        container: &Value,
        arguments: &[String],
    ) -> Result<(Box<dyn Session>, Input), String>;
}

/// A command that runs until it ends, its container does, or this is dropped.
#[async_trait]
pub trait Session: Send {
    /// What the command does next. Nothing is lost if the wait is given up.
    async fn next(&mut self) -> Event;
}

/// The command's standard input, which ends when this is dropped.
pub type Input = mpsc::Sender<Vec<u8>>;

/// Something that a command does.
pub enum Event {
    /// It prints this.
    Stdout(Vec<u8>),
    /// It prints this as an error.
    Stderr(Vec<u8>),
    /// It ends with this code.
    Exit(i64),
}
