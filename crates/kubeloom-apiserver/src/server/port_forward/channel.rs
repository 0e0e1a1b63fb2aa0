//! The messages of a port-forward over a plain WebSocket.
//!
//! The first byte of a message names its channel. Each port has two, and each of those begins with the port's number.

use bytes::Bytes;
use kubeloom_api::status::Status;

/// As many as a byte has pairs of channels for.
const MAX_PORTS: usize = 128;

pub fn check(ports: &[u16]) -> Result<(), Status> {
    Err(Status::bad_request(match ports.len() {
        0 => r#"query parameter "port" is required"#.into(),
        _ if ports.contains(&0) => r#"port "0" must be > 0"#.into(),
        1..=MAX_PORTS => return Ok(()),
        _ => format!("one WebSocket forwards at most {MAX_PORTS} ports"),
    }))
}

pub fn message(channel: u32, bytes: &[u8]) -> Vec<u8> {
    [&[channel as u8], bytes].concat()
}

/// The first message of each channel.
pub fn greetings(ports: &[u16]) -> Vec<Vec<u8>> {
    let each_twice = ports.iter().flat_map(|port| [port, port]);
    (0..).zip(each_twice).map(|(channel, port)| message(channel, &port.to_le_bytes())).collect()
}

/// The position of the port that a client's message has data for, and that data.
pub fn data_in(message: &Bytes) -> Option<(usize, Bytes)> {
    let channel = message.first().filter(|channel| *channel % 2 == 0)?;
    Some((usize::from(channel / 2), message.slice(1..)))
}
