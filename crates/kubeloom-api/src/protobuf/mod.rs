//! `application/vnd.kubernetes.protobuf`, which kubectl and client-go prefer for built-in kinds.
//!
//! The type table gives each field's number, so no code is generated. An object travels in an envelope that names its
//! kind, and a watch is a run of frames, each with one event.

mod envelope;
mod read;
#[cfg(test)]
mod tests;
mod transcode;
mod wire;

use jiff::civil::DateTime;

pub use envelope::{EncodeError, ListEncoder, encode, encode_event, events};
pub use read::{ProtobufError, decode};

const MAGIC: &[u8] = b"k8s\0";
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
