//! What passes between a process and its client. On a WebSocket, the first byte of each message names the channel that
//! the rest belongs to.

use bytes::Bytes;
use kubeloom_api::value::{Value, json};

const STDIN: u8 = Channel::Stdin as u8;
const RESIZE: u8 = Channel::Resize as u8;
/// Ends the channel that the next byte names.
const CLOSE: u8 = 255;

/// One of a process's streams, with the number that it has on a WebSocket.
#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Stdin = 0,
    Stdout = 1,
    Stderr = 2,
    /// Carries one Status, which says how the process ended.
    Outcome = 3,
    /// Carries the terminal's sizes, as JSON.
    Resize = 4,
}

/// What a client sends.
pub enum Incoming {
    Stdin(Bytes),
    EndOfStdin,
    Resize(Bytes),
}

impl Channel {
    /// As a query parameter, and as the type of a SPDY stream.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stdin => "stdin",
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
            Self::Outcome => "error",
            Self::Resize => "resize",
        }
    }

    /// The message of a WebSocket that carries `bytes` on it.
    pub fn message(self, bytes: &[u8]) -> Vec<u8> {
        [&[self as u8], bytes].concat()
    }
}

impl Incoming {
    /// What a message of a WebSocket has for the process, if anything.
    pub fn read(message: Bytes) -> Option<Self> {
        match *message {
            [STDIN, ..] => Some(Self::Stdin(message.slice(1..))),
            [RESIZE, ..] => Some(Self::Resize(message.slice(1..))),
            [CLOSE, STDIN] => Some(Self::EndOfStdin),
            _ => None,
        }
    }
}

/// The Status for a process that has ended with `code`.
pub fn outcome_of(code: i64) -> Value {
    if code == 0 {
        return json!({"metadata": {}, "status": "Success"});
    }
    json!({
        "metadata": {},
        "status": "Failure",
        "message": format!("command terminated with non-zero exit code: exit status {code}"),
        "reason": "NonZeroExitCode",
        "details": {"causes": [{"reason": "ExitCode", "message": code.to_string()}]},
    })
}
