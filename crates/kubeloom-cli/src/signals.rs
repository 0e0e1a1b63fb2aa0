//! The signals that ask a program to end.

use std::process::Command;

use futures_util::FutureExt;
use futures_util::future::select_all;
use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

use crate::error::{Error, Result};

/// From its creation on, SIGINT and SIGTERM no longer end the process.
pub struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    pub fn catch() -> Result<Self> {
        Self(Vec::new()).and(Signal::INT)?.and(Signal::TERM)
    }

    /// Catches SIGHUP too, unless it is ignored: catching it would undo `nohup`, for our children as well.
    pub fn and_hangup(self) -> Result<Self> {
        // Safe Rust cannot read a signal's disposition, but a child inherits it.
        let probe = Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status();
        if probe.is_ok_and(|status| status.success()) { Ok(self) } else { self.and(Signal::HUP) }
    }

    pub fn and(mut self, signal: Signal) -> Result<Self> {
        self.0.push((signal, unix::signal(SignalKind::from_raw(signal.as_raw())).map_err(Error::Signals)?));
        Ok(self)
    }

    pub async fn next(&mut self) -> Signal {
        let arrivals = self.0.iter_mut().map(|(signal, stream)| Box::pin(stream.recv().map(|_| *signal)));
        select_all(arrivals).await.0
    }
}
