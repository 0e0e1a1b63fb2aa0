//! The signals that ask a program to end.

use std::future::pending;
use std::io::{self, IsTerminal};
use std::process::Command;

use futures_util::FutureExt;
use futures_util::future::select_all;
use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

use crate::error::{Error, Result};
use crate::session::Session;

/// From its creation on, SIGINT and SIGTERM no longer end the process. The default catches none.
#[derive(Default)]
pub struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    pub fn catch() -> Result<Self> {
        Self(Vec::new()).and(Signal::INT)?.and(Signal::TERM)
    }

    /// All with which a user or a terminal ends a program, for one that has something to undo.
    pub fn catch_all() -> Result<Self> {
        Self::catch()?.and_hangup()?.and(Signal::QUIT)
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
        if arrivals.len() == 0 { pending().await } else { select_all(arrivals).await.0 }
    }

    /// The outcome of `work`, or none if a signal comes first. It is then dropped, and the exit code is a shell's,
    /// or on a terminal 1, as in kubectl.
    pub async fn interrupting<T>(&mut self, session: &Session, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            signal = self.next() => {
                let shells = u8::try_from(128 + signal.as_raw()).ok().filter(|_| !io::stdin().is_terminal());
                session.exit_with(shells.unwrap_or(1));
                None
            }
            outcome = work => Some(outcome),
        }
    }
}
