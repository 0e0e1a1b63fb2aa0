//! The messages of `exec` and `attach`, apart from the socket that carries them.

use bytes::Bytes;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

// The first byte of a message names its stream.
const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const OUTCOME: u8 = 3;
const RESIZE: u8 = 4;
const CLOSE: u8 = 255;
/// How much input goes into one message, well below any server's limit.
pub const PIECE: usize = 32 << 10;

pub const END_OF_STDIN: &[u8] = &[CLOSE, STDIN];

/// What a server sends.
pub enum Output {
    Stdout(Bytes),
    Stderr(Bytes),
    /// A Status, as JSON.
    Outcome(Bytes),
}

impl Output {
    /// None for a message that is empty, or on no stream of a server's.
    pub fn read(message: &Bytes) -> Option<Self> {
        match **message {
            [STDOUT, _, ..] => Some(Self::Stdout(message.slice(1..))),
            [STDERR, _, ..] => Some(Self::Stderr(message.slice(1..))),
            [OUTCOME, _, ..] => Some(Self::Outcome(message.slice(1..))),
            _ => None,
        }
    }
}

pub fn stdin(mut bytes: Bytes) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        let piece = bytes.split_to(bytes.len().min(PIECE));
        (!piece.is_empty()).then(|| [&[STDIN], &*piece].concat())
    })
}

pub fn resize(columns: u16, rows: u16) -> Vec<u8> {
    [&[RESIZE], json!({"Width": columns, "Height": rows}).to_string().as_bytes()].concat()
}

/// None for the outcome of a command which could not be started.
pub fn exit_code(outcome: &Value) -> Option<i32> {
    let cause = outcome.at("details.causes").items().iter().find(|cause| cause["reason"] == "ExitCode");
    cause.and_then(|cause| cause["message"].text().parse().ok()).or((outcome["status"] == "Success").then_some(0))
}
