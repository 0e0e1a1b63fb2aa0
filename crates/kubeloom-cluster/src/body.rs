//! The body of an answer, which a fault may hold back or cut short.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use futures_util::task::AtomicWaker;
use http_body::{Frame, SizeHint};
use kubeloom_apiserver::server::{self, Panicked};

use crate::error::Error;

/// The body of an answer from the cluster: whole, or a stream such as a watch.
pub struct Body {
    content: server::Body,
    faults: Option<(Arc<Gate>, Ending)>,
}

type Ending = BoxFuture<'static, Result<Vec<u8>, Error>>;

/// Keeps a body's content from its reader while it is shut.
#[derive(Default)]
pub struct Gate {
    is_shut: AtomicBool,
    reader: AtomicWaker,
}

impl Gate {
    pub fn set_shut(&self, is_shut: bool) {
        self.is_shut.store(is_shut, Ordering::Release);
        self.reader.wake();
    }

    fn poll_open(&self, context: &Context<'_>) -> Poll<()> {
        self.reader.register(context.waker());
        if self.is_shut.load(Ordering::Acquire) { Poll::Pending } else { Poll::Ready(()) }
    }
}

impl Body {
    /// The same body behind `gate`, until `ending` is ready, which then gives its last chunk or breaks it.
    pub(crate) fn disturbed_by(self, gate: Arc<Gate>, ending: Ending) -> Self {
        Self { faults: Some((gate, ending)), ..self }
    }
}

impl From<server::Body> for Body {
    fn from(content: server::Body) -> Self {
        Self { content, faults: None }
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        if let Some((gate, ending)) = &mut self.faults {
            if let Poll::Ready(last) = ending.poll_unpin(context) {
                *self = server::Body::whole("").into();
                return Poll::Ready(Some(last.map(|chunk| Frame::data(chunk.into()))));
            }
            ready!(gate.poll_open(context));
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
