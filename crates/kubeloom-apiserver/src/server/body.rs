//! The body of an answer.

use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::stream::{BoxStream, Stream, StreamExt};
use http_body::{Frame, SizeHint};

/// The body of an answer: whole, or a stream such as a watch.
pub struct Body(Content);

enum Content {
    Whole(Bytes),
    Stream(BoxStream<'static, Result<Vec<u8>, Panicked>>),
}

/// The code that streams an answer panicked, which is a bug.
#[derive(Debug, thiserror::Error)]
#[error("the answer broke off because its handler panicked")]
pub struct Panicked;

impl Body {
    /// One whose length is known.
    pub fn whole(bytes: impl Into<Bytes>) -> Self {
        Self(Content::Whole(bytes.into()))
    }

    /// One that is made as its client reads.
    pub fn stream(chunks: impl Stream<Item = Vec<u8>> + Send + 'static) -> Self {
        let chunks = AssertUnwindSafe(chunks).catch_unwind().map(|chunk| chunk.map_err(|_| Panicked));
        Self(Content::Stream(chunks.fuse().boxed()))
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Panicked;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Panicked>>> {
        let chunk = match &mut self.get_mut().0 {
            Content::Whole(bytes) => Poll::Ready(Some(std::mem::take(bytes)).filter(|bytes| !bytes.is_empty()).map(Ok)),
            Content::Stream(chunks) => chunks.poll_next_unpin(context).map_ok(Bytes::from),
        };
        chunk.map_ok(Frame::data)
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.0, Content::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Content::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Content::Stream(_) => SizeHint::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::stream;
    use http_body_util::BodyExt;

    use super::*;

    #[tokio::test]
    async fn a_panic_in_a_stream_breaks_it() {
        let mut body = Body::stream(stream::poll_fn(|_| -> Poll<Option<Vec<u8>>> { panic!("planted") }));
        assert!(matches!(body.frame().await, Some(Err(Panicked))));
        assert!(body.frame().await.is_none());
    }
}
