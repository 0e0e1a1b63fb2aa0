//! The few frames of SPDY/3 that one forwarded connection needs.

use std::io::{self, Write};

use bytes::BufMut;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use tokio::io::{AsyncRead, AsyncReadExt};

// A frame begins with its stream, or with a set bit, the version and a type. Then come its flags and its length.
pub const ERROR_STREAM: u32 = 1;
pub const DATA_STREAM: u32 = 3;
const SYN_STREAM: u32 = 0x8003_0001;
pub const SYN_REPLY: u32 = 0x8003_0002;
pub const RST_STREAM: u32 = 0x8003_0003;
pub const PING: u32 = 0x8003_0006;
pub const FIN: u8 = 1;

/// A frame's first word, its flags and its payload.
pub async fn read_frame(source: &mut (impl AsyncRead + Unpin)) -> io::Result<(u32, u8, Vec<u8>)> {
    let (head, flags_and_length) = (source.read_u32().await?, source.read_u32().await?);
    let mut payload = vec![0; (flags_and_length & 0x00ff_ffff) as usize];
    source.read_exact(&mut payload).await?;
    Ok((head, (flags_and_length >> 24) as u8, payload))
}

pub fn frame(head: u32, flags: u8, payload: &[u8]) -> Vec<u8> {
    let flags_and_length = u32::from(flags) << 24 | payload.len() as u32;
    [&head.to_be_bytes(), &flags_and_length.to_be_bytes(), payload].concat()
}

/// The frames that open both streams. Their headers are pieces of one zlib stream.
pub fn openings(port: u16) -> io::Result<Vec<Vec<u8>>> {
    let (mut zlib, port) = (ZlibEncoder::new(Vec::new(), Compression::none()), port.to_string());
    let open = |(stream, kind): (u32, &str)| {
        let (headers, mut block) = ([["streamtype", kind], ["port", &port], ["requestid", "0"]], Vec::new());
        block.put_u32(headers.len() as u32);
        for text in headers.as_flattened() {
            block.put_u32(text.len() as u32);
            block.put(text.as_bytes());
        }
        zlib.write_all(&block).and_then(|()| zlib.flush())?;
        let compressed = std::mem::take(zlib.get_mut());
        // It belongs to no other stream, and has no priority.
        let payload = [stream.to_be_bytes().as_slice(), &[0; 6], &compressed].concat();
        Ok(frame(SYN_STREAM, 0, &payload))
    };
    [(ERROR_STREAM, "error"), (DATA_STREAM, "data")].into_iter().map(open).collect()
}
