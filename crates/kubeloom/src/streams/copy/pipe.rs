//! Bytes between a task and the thread that does its blocking work. Either side learns when the other has gone.

use std::io::{self, Read, Write};

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use tokio::sync::mpsc;

/// How many pieces may be on their way.
const BACKLOG: usize = 8;

pub fn to_thread() -> (mpsc::Sender<Bytes>, Reader) {
    let (sender, pieces) = mpsc::channel(BACKLOG);
    (sender, Reader { pieces, rest: Bytes::new() })
}

pub fn from_thread() -> (Writer, BoxStream<'static, Bytes>) {
    let (sender, mut pieces) = mpsc::channel(BACKLOG);
    (Writer(sender), stream::poll_fn(move |context| pieces.poll_recv(context)).boxed())
}

pub struct Reader {
    pieces: mpsc::Receiver<Bytes>,
    rest: Bytes,
}

impl Read for Reader {
    fn read(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        while self.rest.is_empty() {
            let Some(piece) = self.pieces.blocking_recv() else { return Ok(0) };
            self.rest = piece;
        }
        buffer.write(&self.rest.split_to(self.rest.len().min(buffer.len())))
    }
}

pub struct Writer(mpsc::Sender<Bytes>);

impl Writer {
    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(Bytes::copy_from_slice(bytes)).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
