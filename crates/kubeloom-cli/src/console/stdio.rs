//! Our standard streams. Each blocks on a thread that nobody waits for, so that a stuck one holds up no signal.

use std::io::{self, BufRead, Write};

use bytes::Bytes;
use kubeloom::streams::Input;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use crate::error::{Error, Result};
use crate::print;

/// One reader serves all of a command's sessions: a read cannot be called off, and would take the next one's input.
#[derive(Default)]
pub struct Stdin(Option<mpsc::Receiver<Bytes>>);

impl Stdin {
    /// Returns when the input or the session has ended.
    pub async fn send_to(&mut self, input: &Input) -> Result<()> {
        let pieces = match &mut self.0 {
            Some(pieces) => pieces,
            unread => unread.insert(start_reading()?),
        };
        while let Some(piece) = pieces.recv().await
            && input.send(piece).await.is_ok()
        {}
        Ok(())
    }
}

fn start_reading() -> Result<mpsc::Receiver<Bytes>> {
    let (sender, pieces) = mpsc::channel(1);
    let read = move || {
        let mut stdin = io::stdin().lock();
        loop {
            match stdin.fill_buf().map(Bytes::copy_from_slice) {
                Ok(piece) if !piece.is_empty() && sender.blocking_send(piece.clone()).is_ok() => {
                    stdin.consume(piece.len());
                }
                Ok(_) => return,
                Err(cause) => return print::warning(format_args!("cannot read standard input: {cause}")),
            }
        }
    };
    std::thread::Builder::new().spawn(read).map_err(Error::Runtime)?;
    Ok(pieces)
}

/// Writes to stdout, and gives the number of bytes.
pub async fn out(bytes: Bytes) -> Result<usize> {
    let length = bytes.len();
    spawn_blocking(|| print::out(bytes)).await.map_err(|cause| Error::Output(cause.into()))??;
    Ok(length)
}

/// The same for stderr. If that is closed, there is nobody left to tell.
pub async fn err(bytes: Bytes) -> usize {
    let length = bytes.len();
    spawn_blocking(move || io::stderr().write_all(&bytes)).await.ok();
    length
}
