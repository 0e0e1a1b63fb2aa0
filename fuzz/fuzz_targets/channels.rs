//! The input is a message of a WebSocket, and also the bytes of a SPDY connection, from a client and from a server.
//! Taken as data, it arrives whole when either side frames it and the other reads it.

#![no_main]
// Each side's framing is built from its own file, and not all that its crate needs is called here.
#![allow(dead_code)]

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use client_exec::Output;
use server_exec::{Channel, Incoming};
use server_spdy::{Frame, Reader, Writer};

#[path = "../../crates/kubeloom/src/streams/channel.rs"]
mod client_exec;
#[path = "../../crates/kubeloom/src/streams/port_forward/frame.rs"]
mod client_spdy;
#[path = "../../crates/kubeloom-apiserver/src/server/spdy/dictionary.rs"]
mod dictionary;
#[path = "../../crates/kubeloom-apiserver/src/server/exec/channel.rs"]
mod server_exec;
#[path = "../../crates/kubeloom-apiserver/src/server/port_forward/channel.rs"]
mod server_ports;
#[path = "../../crates/kubeloom-apiserver/src/server/spdy/frame.rs"]
mod server_spdy;

/// The least that a frame of SPDY takes.
const HEAD: usize = 8;

fn at_once<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("bytes in memory were waited for"),
    }
}

fn read_as_message(message: &Bytes) {
    match Incoming::read(message.clone()) {
        Some(Incoming::Stdin(bytes)) => assert_eq!(Channel::Stdin.message(&bytes), *message),
        Some(Incoming::Resize(bytes)) => assert_eq!(Channel::Resize.message(&bytes), *message),
        Some(Incoming::EndOfStdin) => assert_eq!(client_exec::END_OF_STDIN, message),
        None => {}
    }
    match Output::read(message) {
        Some(Output::Stdout(bytes)) => assert_eq!(Channel::Stdout.message(&bytes), *message),
        Some(Output::Stderr(bytes)) => assert_eq!(Channel::Stderr.message(&bytes), *message),
        Some(Output::Outcome(bytes)) => {
            assert_eq!(Channel::Outcome.message(&bytes), *message);
            if let Some(code) = serde_json::from_slice(&bytes).ok().as_ref().and_then(client_exec::exit_code) {
                assert_eq!(client_exec::exit_code(&server_exec::outcome_of(code.into()).into()), Some(code));
            }
        }
        None => {}
    }
    if let Some((position, data)) = server_ports::data_in(message) {
        assert_eq!(server_ports::message(2 * position as u32, &data), *message);
    }
}

fn send_as_messages(data: &Bytes, ports: &[u16]) {
    let arrived = client_exec::stdin(data.clone()).flat_map(|message| match Incoming::read(message.into()) {
        Some(Incoming::Stdin(bytes)) => bytes,
        _ => panic!("input was taken for something else"),
    });
    assert_eq!(Vec::from_iter(arrived), *data);
    if let [columns, rows, ..] = *ports {
        assert!(matches!(Incoming::read(client_exec::resize(columns, rows).into()), Some(Incoming::Resize(_))));
    }
    if server_ports::check(ports).is_ok() {
        let on_data_channels = server_ports::greetings(ports).into_iter().filter_map(|greeting| {
            server_ports::data_in(&greeting.into()).map(|(position, port)| (position, port.to_vec()))
        });
        assert!(on_data_channels.eq(ports.iter().map(|port| port.to_le_bytes().to_vec()).enumerate()));
    }
}

/// Both sides cut a connection into the same frames, though the server also refuses some.
fn read_as_spdy(connection: &[u8]) {
    let (mut server, mut rest) = (Reader::new(connection), connection);
    while let Ok(frame) = at_once(server.next()) {
        let before = rest;
        let (head, flags, payload) = at_once(client_spdy::read_frame(&mut rest)).unwrap();
        assert_eq!(client_spdy::frame(head, flags, &payload), before[..HEAD + payload.len()]);
        if let Frame::Data { stream, bytes, is_last } = frame {
            assert_eq!((stream, is_last, &*bytes), (head, flags & client_spdy::FIN != 0, &*payload));
        }
    }
}

fn send_as_spdy(data: &Bytes, port: u16) {
    use client_spdy::{DATA_STREAM, ERROR_STREAM, FIN, SYN_REPLY};

    let sent = [client_spdy::openings(port).unwrap().concat(), client_spdy::frame(DATA_STREAM, FIN, data)].concat();
    let (mut reader, mut answer) = (Reader::new(sent.as_slice()), Vec::new());
    let mut writer = Writer::new(&mut answer);
    for opened in [(ERROR_STREAM, "error"), (DATA_STREAM, "data")] {
        let Ok(Frame::Open { stream, headers }) = at_once(reader.next()) else { panic!("{opened:?}") };
        assert_eq!(((stream, headers.get("streamtype")), headers.get("port").parse()), (opened, Ok(port)));
        at_once(writer.accept(stream)).unwrap();
    }
    let last = Frame::Data { stream: DATA_STREAM, bytes: data.clone(), is_last: true };
    assert_eq!(at_once(reader.next()).unwrap(), last);
    at_once(writer.data(DATA_STREAM, data)).unwrap();

    let mut rest = answer.as_slice();
    let frames = Vec::from_iter(std::iter::from_fn(|| at_once(client_spdy::read_frame(&mut rest)).ok()));
    let [(SYN_REPLY, ..), (SYN_REPLY, ..), echoed @ ..] = frames.as_slice() else { panic!("{frames:?}") };
    assert!(echoed.iter().flat_map(|(.., payload)| payload).eq(data));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let ports = Vec::from_iter(input.as_chunks().0.iter().map(|port| u16::from_le_bytes(*port)));
    let bytes = Bytes::copy_from_slice(input);
    read_as_message(&bytes);
    send_as_messages(&bytes, &ports);
    read_as_spdy(input);
    send_as_spdy(&bytes, ports.first().copied().unwrap_or(80));
});
