//! Carrying what a process prints to whoever reads it.

use std::io::{self, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

/// A descendant that has left its process group can hold a pipe open for ever.
pub const LINGER: Duration = Duration::from_secs(2);

/// A copy in progress. Dropping this does not end it.
pub struct Copying(Receiver<()>);

/// Copies on a thread of its own, until the pipe ends or `sink` fails.
pub fn copy(mut pipe: impl Read + Send + 'static, mut sink: impl Write + Send + 'static) -> io::Result<Copying> {
    let (busy, done) = mpsc::channel();
    thread::Builder::new().name("kubeloom-output".into()).spawn(move || {
        let _ = io::copy(&mut pipe, &mut sink).and_then(|_| sink.flush());
        drop((sink, busy));
    })?;
    Ok(Copying(done))
}

impl Copying {
    /// Waits for the last words of a process that has ended.
    pub fn finish(self) {
        let _ = self.0.recv_timeout(LINGER);
    }
}
