//! The few frames of SPDY/3 that Kubernetes uses.
//!
//! A frame is a word that says what it is, a byte of flags, three bytes of length and a payload. The header blocks of
//! each direction are pieces of one zlib stream.

use std::io::{self, ErrorKind};

use bytes::{Buf, Bytes};
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::dictionary::DICTIONARY;

/// A control frame begins with this bit, then the version and its type. A data frame begins with its stream.
const CONTROL: u32 = 1 << 31;
const SYN_STREAM: u32 = CONTROL | 3 << 16 | 1;
const SYN_REPLY: u32 = CONTROL | 3 << 16 | 2;
const RST_STREAM: u32 = CONTROL | 3 << 16 | 3;
const PING: u32 = CONTROL | 3 << 16 | 6;
const FIN: u8 = 1;
/// A reason to reset a stream.
const REFUSED_STREAM: u32 = 3;
const MAX_PAYLOAD: usize = (1 << 24) - 1;
/// A stream has a few short headers.
const MAX_HEADER_BLOCK: usize = 16 << 10;

#[derive(Debug, PartialEq)]
pub enum Frame {
    Open {
        stream: u32,
        headers: Headers,
    },
    Data {
        stream: u32,
        bytes: Bytes,
        is_last: bool,
    },
    /// The client wants no more of a stream.
    Reset(u32),
    /// A ping of the client's own, which it expects back.
    Ping(u32),
    Other,
}

/// Those of a new stream. Their names are in lower case.
#[derive(Debug, PartialEq)]
pub struct Headers(Vec<(String, String)>);

pub struct Reader<R> {
    source: R,
    headers: Decompress,
}

impl<R: AsyncRead + Unpin> Reader<R> {
    pub fn new(source: R) -> Self {
        Self { source, headers: Decompress::new(true) }
    }

    pub async fn next(&mut self) -> io::Result<Frame> {
        let head = self.source.read_u32().await?;
        let [flags, length @ ..] = self.source.read_u32().await?.to_be_bytes();
        let mut payload = vec![0; usize::from(length[0]) << 16 | usize::from(length[1]) << 8 | usize::from(length[2])];
        self.source.read_exact(&mut payload).await?;
        let mut payload = Bytes::from(payload);
        Ok(match head {
            SYN_STREAM => {
                let stream = payload.try_get_u32()? & !CONTROL;
                // Past the stream that it belongs to, and its priority.
                let block = self.inflate(payload.get(6..).ok_or(ErrorKind::InvalidData)?)?;
                Frame::Open { stream, headers: Headers::parse(&block)? }
            }
            RST_STREAM => Frame::Reset(payload.try_get_u32()? & !CONTROL),
            PING => Some(payload.try_get_u32()?).filter(|id| id % 2 == 1).map_or(Frame::Other, Frame::Ping),
            CONTROL.. => Frame::Other,
            stream => Frame::Data { stream, bytes: payload, is_last: flags & FIN != 0 },
        })
    }

    fn inflate(&mut self, compressed: &[u8]) -> io::Result<Vec<u8>> {
        let (mut block, began) = (Vec::with_capacity(MAX_HEADER_BLOCK), self.headers.total_in());
        let unread = |headers: &Decompress| compressed.get((headers.total_in() - began) as usize..).unwrap_or_default();
        match self.headers.decompress_vec(compressed, &mut block, FlushDecompress::Sync) {
            Err(error) if error.needs_dictionary().is_some() => {
                self.headers.set_dictionary(DICTIONARY)?;
                self.headers.decompress_vec(unread(&self.headers), &mut block, FlushDecompress::Sync)?
            }
            outcome => outcome?,
        };
        if block.len() < MAX_HEADER_BLOCK { Ok(block) } else { Err(ErrorKind::InvalidData.into()) }
    }
}

impl Headers {
    /// A block is a count of headers, then each name and value after its length.
    fn parse(mut block: &[u8]) -> io::Result<Self> {
        let count = block.try_get_u32()?;
        let mut text = || {
            let length = block.try_get_u32()? as usize;
            let bytes = block.split_off(..length).ok_or(ErrorKind::InvalidData)?;
            io::Result::Ok(String::from_utf8_lossy(bytes).into_owned())
        };
        (0..count).map(|_| Ok((text()?, text()?))).collect::<io::Result<_>>().map(Self)
    }

    /// The value of one, or `""`.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(given, _)| given == name).map_or("", |(_, value)| value)
    }
}

pub struct Writer<W> {
    sink: W,
    /// A client can read a stream that does without the dictionary.
    headers: Compress,
}

impl<W: AsyncWrite + Unpin> Writer<W> {
    pub fn new(sink: W) -> Self {
        Self { sink, headers: Compress::new(Compression::none(), true) }
    }

    /// Answers a new stream, with no headers.
    pub async fn accept(&mut self, stream: u32) -> io::Result<()> {
        let mut payload = Vec::with_capacity(64);
        payload.extend(stream.to_be_bytes());
        self.headers.compress_vec(&0_u32.to_be_bytes(), &mut payload, FlushCompress::Sync)?;
        self.write(SYN_REPLY, 0, &payload).await
    }

    pub async fn refuse(&mut self, stream: u32) -> io::Result<()> {
        self.write(RST_STREAM, 0, &[stream.to_be_bytes(), REFUSED_STREAM.to_be_bytes()].concat()).await
    }

    pub async fn data(&mut self, stream: u32, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.chunks(MAX_PAYLOAD) {
            self.write(stream, 0, piece).await?;
        }
        Ok(())
    }

    pub async fn end(&mut self, stream: u32) -> io::Result<()> {
        self.write(stream, FIN, &[]).await
    }

    pub async fn ping(&mut self, id: u32) -> io::Result<()> {
        self.write(PING, 0, &id.to_be_bytes()).await
    }

    async fn write(&mut self, head: u32, flags: u8, payload: &[u8]) -> io::Result<()> {
        let flags_and_length = u32::from(flags) << 24 | payload.len() as u32;
        self.sink.write_all(&[&head.to_be_bytes(), &flags_and_length.to_be_bytes(), payload].concat()).await?;
        self.sink.flush().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames that open a stream for each of `blocks`, as a client writes them.
    async fn openings(blocks: &[&[u8]]) -> Vec<u8> {
        let (mut writer, mut headers) = (Writer::new(Vec::new()), Compress::new(Compression::best(), true));
        // The checksum by which a client's stream names the dictionary.
        assert_eq!(headers.set_dictionary(DICTIONARY).unwrap(), 0xe3c6_a7c2);
        for (stream, block) in (1_u32..).step_by(2).zip(blocks) {
            let mut payload = Vec::with_capacity(1024);
            payload.extend(stream.to_be_bytes().into_iter().chain([0; 6]));
            headers.compress_vec(block, &mut payload, FlushCompress::Sync).unwrap();
            writer.write(SYN_STREAM, 0, &payload).await.unwrap();
        }
        writer.sink
    }

    const ERROR: &[u8] = b"\0\0\0\x01\0\0\0\x0astreamtype\0\0\0\x05error";
    const STDIN: &[u8] = b"\0\0\0\x02\0\0\0\x04host\0\0\0\x01a\0\0\0\x0astreamtype\0\0\0\x05stdin";

    #[tokio::test]
    async fn header_blocks_share_one_zlib_stream() {
        let sent = [&openings(&[ERROR, STDIN]).await, b"\0\0\0\x03\x01\0\0\x02hi".as_slice()].concat();
        let mut reader = Reader::new(sent.as_slice());
        for opened in [(1, "error"), (3, "stdin")] {
            let Frame::Open { stream, headers } = reader.next().await.unwrap() else { panic!("{opened:?}") };
            assert_eq!((stream, headers.get("streamtype")), opened);
        }
        assert_eq!(reader.next().await.unwrap(), Frame::Data { stream: 3, bytes: "hi".into(), is_last: true });
    }

    #[tokio::test]
    async fn a_block_that_is_cut_short_or_too_large_is_an_error() {
        let padded = [ERROR, &[0; MAX_HEADER_BLOCK]].concat();
        for block in (0..ERROR.len()).map(|length| &ERROR[..length]).chain([padded.as_slice()]) {
            let sent = openings(&[block]).await;
            assert!(Reader::new(sent.as_slice()).next().await.is_err(), "{}", block.len());
        }
    }

    #[tokio::test]
    async fn damaged_frames_come_to_an_end() {
        let (sound, mut random) = (openings(&[ERROR, STDIN]).await, fastrand::Rng::with_seed(1));
        for _ in 0..500 {
            let mut sent = sound.clone();
            sent[random.usize(..sound.len())] = random.u8(..);
            let (mut reader, mut frames) = (Reader::new(sent.as_slice()), 0);
            while reader.next().await.is_ok() {
                frames += 1;
            }
            assert!(frames <= sent.len() / 8);
        }
    }
}
