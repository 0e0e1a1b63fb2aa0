//! The terminal that is our standard input.

use std::io;

use kubeloom::streams::{Input, TerminalSize};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::error::{Error, Result};

pub struct Terminal {
    resizings: Signal,
}

/// While it lasts, every key goes to the container as it is, Ctrl-C too.
#[must_use]
pub struct Raw {
    before: Termios,
}

impl Terminal {
    /// No change of size from now on is missed.
    pub fn watch() -> Result<Self> {
        Ok(Self { resizings: signal(SignalKind::window_change()).map_err(Error::Signals)? })
    }

    pub fn size(&self) -> Result<TerminalSize> {
        let size = tcgetwinsize(io::stdin()).map_err(failure("read the terminal's size"))?;
        Ok(TerminalSize { columns: size.ws_col, rows: size.ws_row })
    }

    /// Passes on each change of size. A terminal or a session that is gone shows in the input and the output.
    pub async fn send_sizes_to(&mut self, input: &Input) {
        while self.resizings.recv().await.is_some() {
            if let Ok(size) = self.size() {
                input.resize(size).await.ok();
            }
        }
    }

    pub fn make_raw(&self) -> Result<Raw> {
        let before = tcgetattr(io::stdin()).map_err(failure("read the terminal's modes"))?;
        let mut raw = before.clone();
        raw.make_raw();
        tcsetattr(io::stdin(), OptionalActions::Now, &raw).map_err(failure("set the terminal's modes"))?;
        Ok(Raw { before })
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        // A terminal that has hung up has no modes to restore, and one that is not read would never drain.
        tcsetattr(io::stdin(), OptionalActions::Now, &self.before).ok();
    }
}

fn failure(action: &str) -> impl FnOnce(rustix::io::Errno) -> Error {
    move |cause| Error::io(action)(cause.into())
}
