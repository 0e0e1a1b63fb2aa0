//! The body of a watch: one JSON event on each line.

use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Error, ErrorKind, Result};

/// How long the server is asked to keep one connection open. One that stays silent for longer is taken for dead.
pub(super) const CONNECTION_LIFE: Duration = Duration::from_secs(290);
const GRACE: Duration = Duration::from_secs(10);
const MAX_EVENT_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
pub(super) struct Line<'a> {
    pub r#type: Change,
    #[serde(borrow)]
    pub object: &'a RawValue,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Change {
    Added,
    Modified,
    Deleted,
    Bookmark,
    Error,
}

/// The lines of a body, however it is cut into chunks.
pub(super) struct Lines {
    chunks: BoxStream<'static, Result<Bytes>>,
    rest: Bytes,
}

impl Lines {
    pub fn new(chunks: BoxStream<'static, Result<Bytes>>) -> Self {
        Self { chunks, rest: Bytes::new() }
    }

    /// The next whole line, or `None` when the connection is over. A line that was cut off is sent again on resuming.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        while line.len() <= MAX_EVENT_BYTES {
            if let Some(end) = self.rest.iter().position(|&byte| byte == b'\n') {
                line.extend_from_slice(&self.rest.split_to(end + 1));
                return Ok(Some(line));
            }
            line.extend_from_slice(&self.rest);
            let chunk = tokio::time::timeout(CONNECTION_LIFE + GRACE, self.chunks.try_next()).await;
            let Some(chunk) = chunk.unwrap_or(Ok(None))? else { return Ok(None) };
            self.rest = chunk;
        }
        Err(Error::new(ErrorKind::UnexpectedResponse, "a watch event is larger than 64 MiB"))
    }
}
