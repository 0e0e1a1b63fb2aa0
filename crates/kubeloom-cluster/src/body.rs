//! The body of an answer, which a fault may cut short.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http_body::{Frame, SizeHint};
use kubeloom_apiserver::server::{self, Panicked};

use crate::error::Error;

/// The body of an answer from the cluster: whole, or a stream such as a watch.
pub struct Body {
    content: server::Body,
    ending: Option<BoxFuture<'static, Result<Vec<u8>, Error>>>,
}

impl Body {
    /// The same body until `ending` is ready, which then gives its last chunk or breaks it.
    pub(crate) fn cut_short_by(self, ending: impl Future<Output = Result<Vec<u8>, Error>> + Send + 'static) -> Self {
        Self { ending: Some(ending.boxed()), ..self }
    }
}

impl From<server::Body> for Body {
    fn from(content: server::Body) -> Self {
        Self { content, ending: None }
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        if let Some(Poll::Ready(last)) = self.ending.as_mut().map(|ending| ending.poll_unpin(context)) {
            *self = server::Body::whole("").into();
            return Poll::Ready(Some(last.map(|chunk| Frame::data(chunk.into()))));
        }
        Pin::new(&mut self.content).poll_frame(context).map_err(|Panicked| Error::Panicked)
    }

    fn is_end_stream(&self) -> bool {
        self.content.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.content.size_hint()
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").finish_non_exhaustive()
    }
}
