//! Fetching a pod's archive, over as many connections as it may take.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryStreamExt;
use tokio::sync::mpsc;

use super::remote::{Remote, judge, keep};
use crate::request::backoff;
use crate::streams::session::ExecEvent;
use crate::{Error, ErrorKind, Result};

/// How much is fetched a second time, to see that the archive is still the same.
const OVERLAP: usize = 16 << 10;
/// An archive ends with this many zeros or more.
const END: usize = 1024;

/// How often a download is resumed, and who hears of it.
#[derive(Clone)]
pub struct Retries {
    pub limit: u32,
    pub listener: Arc<dyn Fn(u32, u64) + Send + Sync>,
}

pub struct Download {
    pub from: Remote,
    pub follows_links: bool,
    pub retries: Option<Retries>,
}

/// What has been passed on.
#[derive(Default)]
struct Received {
    count: u64,
    last: VecDeque<u8>,
}

impl Download {
    /// Passes the archive on until `tar` has ended, or its reader has given up. The inner outcome is that of `tar`.
    pub async fn run(self, archive: mpsc::Sender<Bytes>) -> Result<Result<()>> {
        let (mut received, mut retry) = (Received::default(), 0);
        loop {
            let outcome = self.attempt(&mut received, &archive).await;
            let is_cut_short = match &outcome {
                // Some runtimes drop the last of a command's output, and report its success.
                Ok(tar) => tar.is_ok() && !received.has_end() && !archive.is_closed(),
                Err(error) => error.is_outage(),
            };
            let Some(retries) = self.retries.as_ref().filter(|it| is_cut_short && retry < it.limit) else {
                return outcome;
            };
            tokio::time::sleep(backoff(retry)).await;
            retry += 1;
            (retries.listener)(retry, received.count);
        }
    }

    async fn attempt(&self, received: &mut Received, archive: &mpsc::Sender<Bytes>) -> Result<Result<()>> {
        let (mut known, mut stderr) = (received.last.clone(), Vec::new());
        let mut events = self.from.create_archive(self.follows_links, received.count - known.len() as u64).await?;
        loop {
            let event = tokio::select! {
                event = events.try_next() => event?,
                () = archive.closed() => return Ok(Ok(())),
            };
            match event {
                Some(ExecEvent::Stdout(mut bytes)) => {
                    let repeated = bytes.split_to(bytes.len().min(known.len()));
                    if !known.drain(..repeated.len()).eq(repeated) {
                        return Err(Error::new(ErrorKind::Conflict, "the files changed while the copy was broken off")
                            .with_hint("copy them again"));
                    }
                    received.add(&bytes);
                    archive.send(bytes).await.ok();
                }
                Some(ExecEvent::Stderr(bytes)) => keep(&mut stderr, &bytes),
                Some(ExecEvent::Exit(code)) => return Ok(judge(code, &stderr)),
                None => return Ok(Ok(())),
            }
        }
    }
}

impl Received {
    fn add(&mut self, bytes: &[u8]) {
        self.count += bytes.len() as u64;
        self.last.extend(bytes);
        self.last.drain(..self.last.len().saturating_sub(OVERLAP));
    }

    fn has_end(&self) -> bool {
        self.last.iter().rev().take_while(|byte| **byte == 0).nth(END - 1).is_some()
    }
}
